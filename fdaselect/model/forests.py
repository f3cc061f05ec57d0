"""The forests among the members: how many trees they get, and how they are kept."""

from dataclasses import replace

import numpy as np

from ..core.aliases import Codes, Doubles, Floats
from ..design.outcome import Outcome
from ..forest import N_CODES, Nodes
from ..selection.learners import MAX_ROWS_PER_TREE, ForestLearner
from .trees import Trees

_RESIDUAL_EFFORT = 0.5  # of the main forest's trees, since this one only corrects a linear fit
_MAX_CLASSES_AT_FULL_EFFORT = 10  # beyond it, trees times classes stays constant, to bound the time
# Rows that count the leaves' sizes. These move no prediction, only its sharing among the inputs.
_MAX_SIZING_ROWS = 1000


def class_effort(outcome: Outcome) -> float:
    """The share of the usual trees to grow: fewer for many classes, whose trees cost more."""
    return _MAX_CLASSES_AT_FULL_EFFORT / max(outcome.targets.shape[1], _MAX_CLASSES_AT_FULL_EFFORT)


def residual_learner(learner: ForestLearner, fitted: Doubles) -> ForestLearner | None:
    """A forest learner for the outcome's residuals from `fitted`; None for classes."""
    residuals = learner.outcome.less(fitted)
    return (
        replace(learner, outcome=residuals, effort=_RESIDUAL_EFFORT * learner.effort)
        if residuals
        else None
    )


def grow_kept_trees(
    learner: ForestLearner, X: Floats, seed: np.random.SeedSequence, n_jobs: int | None
) -> Trees:
    """Grow a forest on all rows, as `Trees` that read the values `X` and not their rank codes."""
    outcome, effort = learner.outcome, class_effort(learner.outcome)
    fewer = replace(learner, effort=effort * learner.effort, n_trees=int(effort * learner.n_trees))
    nodes = fewer.grow_to_keep(seed, n_jobs)
    thresholds = _value_thresholds(nodes, learner.coded.codes, X)
    size = np.zeros(len(thresholds), np.int32)
    votes = outcome.family.loss.vote_weights(outcome.quota(slice(None), MAX_ROWS_PER_TREE))
    trees = Trees(nodes.roots, nodes.column, thresholds, nodes.child, nodes.vote, size, votes)
    leaves = trees.leaves(X[:: 1 + len(X) // _MAX_SIZING_ROWS]).ravel()
    return replace(trees, size=np.bincount(leaves, minlength=len(size)).astype(np.int32))


def _value_thresholds(nodes: Nodes, codes: Codes, X: Floats) -> Floats:
    """Turn each split on rank `codes` into one on the values `X`, halfway between its sides."""
    thresholds, inner = np.zeros(len(nodes.child), np.float32), np.flatnonzero(nodes.child)
    used, at = np.unique(nodes.column[inner], return_inverse=True)
    ordered = np.sort(X[:, used].T)
    cells = (codes[:, used].T + N_CODES * np.arange(len(used))[:, None]).ravel()
    n_up_to = np.bincount(cells, minlength=N_CODES * len(used)).reshape(-1, N_CODES).cumsum(axis=1)
    last_left = n_up_to[at, nodes.threshold[inner]] - 1
    below, above = ordered[at, last_left], ordered[at, last_left + 1]
    # Halfway between two neighbouring floats can round to the upper one.
    thresholds[inner] = np.where((below + above) / 2 < above, (below + above) / 2, below)
    return thresholds
