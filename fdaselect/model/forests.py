"""What the forests among the members share."""

from dataclasses import replace

import numpy as np

from ..core.aliases import Doubles, Floats
from ..design.outcome import Outcome
from ..selection.learners import MAX_ROWS_PER_TREE, ForestLearner
from .trees import Trees

_RESIDUAL_EFFORT = 0.5
_FEW_CLASSES = 10
_MAX_SIZING_ROWS = 1000  # enough to weigh the branches, which moves only the split among shares


def effort_for(outcome: Outcome) -> float:
    """A tree's depth and the cost of a split both rise with the classes, so fewer are grown."""
    return _FEW_CLASSES / max(outcome.targets.shape[1], _FEW_CLASSES)


def residual_learner(learner: ForestLearner, fitted: Doubles) -> ForestLearner | None:
    """Of what `fitted` (rows, outputs) leaves, if a forest can learn that."""
    rest = learner.outcome.less(fitted)
    return (
        replace(learner, outcome=rest, effort=_RESIDUAL_EFFORT * learner.effort) if rest else None
    )


def kept_trees(
    learner: ForestLearner, X: Floats, seed: np.random.SeedSequence, n_jobs: int | None
) -> Trees:
    """With thresholds on the values `X`, halfway between the codes on either side."""
    outcome, effort = learner.outcome, effort_for(learner.outcome)
    fewer = replace(learner, effort=effort * learner.effort, n_trees=int(effort * learner.n_trees))
    nodes = fewer.grow_to_keep(seed, n_jobs)
    thresholds, inner = np.zeros(len(nodes.child), np.float32), np.flatnonzero(nodes.child)
    used, at = np.unique(nodes.column[inner], return_inverse=True)
    values, ranks = np.sort(X[:, used].T), learner.coded.codes[:, used].T
    cells = (ranks + 256 * np.arange(len(used))[:, None]).ravel()
    n_left = np.bincount(cells, minlength=256 * len(used)).reshape(-1, 256).cumsum(axis=1)
    last = n_left[at, nodes.threshold[inner]] - 1
    below, above = values[at, last], values[at, last + 1]
    thresholds[inner] = np.where((below + above) / 2 < above, (below + above) / 2, below)
    size = np.zeros(len(thresholds), np.int32)
    votes = outcome.family.loss.vote_weights(outcome.quota(slice(None), MAX_ROWS_PER_TREE))
    trees = Trees(nodes.roots, nodes.column, thresholds, nodes.child, nodes.vote, size, votes)
    leaves = trees.leaves(X[:: 1 + len(X) // _MAX_SIZING_ROWS]).ravel()
    return replace(trees, size=np.bincount(leaves, minlength=len(size)).astype(np.int32))
