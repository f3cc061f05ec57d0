"""A grown forest as flat arrays, which needs no compiled code to be applied."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.aliases import Columns, Doubles, Floats, Rows

_STEPS_AT_ONCE = 3  # between removals of the rows that reached a leaf; changes only the speed


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees. A node's children follow it, the right one after the left.

    Attributes
    ----------
    roots : array of shape (trees,)
    column, threshold : arrays of shape (nodes,)
        A value above the threshold goes right.
    child : array of shape (nodes,)
        The left child; 0 for a leaf.
    vote : array of shape (nodes,)
        A leaf's mean, or its class.
    size : array of shape (nodes,)
        The training rows that reach a leaf.
    class_weight : array of shape (classes,)
        The weight of a vote for each class; empty for regression.
    """

    roots: Rows
    column: NDArray[np.int32]
    threshold: Floats
    child: NDArray[np.int32]
    vote: Floats
    size: NDArray[np.int32]
    class_weight: Doubles

    def _steps(self, X: Floats) -> Iterator[tuple[Rows, Rows, Rows]]:
        """Yield, by depth, the rows that descend, the nodes they leave and those they reach."""
        rows, nodes = np.repeat(np.arange(len(X)), len(self.roots)), np.tile(self.roots, len(X))
        while (unfinished := self.child[nodes] > 0).any():
            rows, nodes = rows[unfinished], nodes[unfinished]
            goes_right = X[rows, self.column[nodes]] > self.threshold[nodes]
            reached = self.child[nodes].astype(np.intp) + goes_right
            yield rows, nodes, reached
            nodes = reached

    def leaves(self, X: Floats) -> Rows:
        """The leaf (trees, rows) that each row of `X` reaches in each tree."""
        cells, (column, threshold, child) = X.ravel(), self._self_looping
        found = np.repeat(self.roots, len(X))
        unfinished = np.arange(len(found))
        nodes, starts = found, np.tile(np.arange(len(X)) * X.shape[1], len(self.roots))
        while len(unfinished):
            for _ in range(_STEPS_AT_ONCE):
                goes_right = cells.take(starts + column.take(nodes)) > threshold.take(nodes)
                nodes = child.take(nodes) + goes_right
            found[unfinished] = nodes
            left = np.flatnonzero(self.child.take(nodes))
            unfinished, nodes, starts = unfinished.take(left), nodes.take(left), starts.take(left)
        return found.reshape(len(self.roots), len(X))

    @cached_property
    def _self_looping(self) -> tuple[Columns, Floats, Rows]:
        """`column`, `threshold` and `child`, changed so that a step from a leaf stays there."""
        is_leaf = self.child == 0
        return (
            np.where(is_leaf, 0, self.column).astype(np.intp),
            np.where(is_leaf, np.float32(np.inf), self.threshold),
            np.where(is_leaf, np.arange(len(is_leaf)), self.child),
        )

    def predict(self, X: Floats) -> Doubles:
        """Predict (rows, outputs): the mean vote, or each class's weighted share of the votes."""
        votes, n_classes = self.vote[self.leaves(X)], len(self.class_weight)
        if not n_classes:
            return np.asarray(votes.mean(axis=0, dtype=float)[:, None])
        cells = votes.astype(np.intp) + n_classes * np.arange(len(X))
        counts = np.bincount(cells.ravel(), minlength=n_classes * len(X))
        weighted = counts.reshape(len(X), n_classes) * self.class_weight
        return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))

    @cached_property
    def _node_means(self) -> Doubles:
        """The mean vote (nodes, outputs) of the training rows that pass each node."""
        values = self.vote[:, None].astype(float)
        if len(self.class_weight):
            values = np.diag(self.class_weight)[self.vote.astype(int)]
        levels, size = [self.roots], np.maximum(self.size, 1.0)[:, None]
        while len(inner := levels[-1][self.child[levels[-1]] > 0]):
            levels[-1:] = inner, np.r_[self.child[inner], self.child[inner] + 1]
        for inner in reversed(levels[:-1]):
            left, right = self.child[inner], self.child[inner] + 1
            size[inner] = size[left] + size[right]
            values[inner] = (size[left] * values[left] + size[right] * values[right]) / size[inner]
        return values

    @property
    def base(self) -> Doubles:
        """The prediction (outputs,) before any column is read: the mean of the roots."""
        start: Doubles = self._node_means[self.roots].mean(axis=0)
        return start / start.sum() if len(self.class_weight) else start

    def shares(self, X: Floats, owners: Columns, n_owners: int) -> Doubles:
        """Divide each prediction less `base` among groups of columns; `owners` gives their groups.

        Each split on a row's path credits its column with the change in the node's mean (Saabas,
        2014). Returns an array (rows, owners, outputs).
        """
        values = self._node_means
        changes = np.zeros((len(X) * n_owners, values.shape[1]))
        for rows, nodes, reached in self._steps(X):
            cells = rows * n_owners + owners[self.column[nodes]]
            change = values[reached] - values[nodes]
            for output in range(values.shape[1]):
                changes[:, output] += np.bincount(cells, change[:, output], len(changes))
        shares = changes.reshape(len(X), n_owners, values.shape[1])
        if not len(self.class_weight):
            return shares / len(self.roots)
        # Weighted votes are divided by their sum, which the splits move too.
        total = values[self.roots].sum() + shares.sum(axis=(1, 2), keepdims=True)
        return np.asarray((shares - self.base * shares.sum(axis=2, keepdims=True)) / total)
