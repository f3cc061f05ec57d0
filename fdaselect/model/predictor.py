"""The fitted model, as a frozen value that holds no training curve."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from ..core.aliases import Doubles, Floats, Rows
from ..core.errors import InputError, listed, unknown
from ..execution.threads import in_threads
from ..features.cleaning import refuse_infinities
from ..inputs.arrays import USUAL_AXES
from ..inputs.curves import Curves, CurvesLike
from ..inputs.estimator_input import CurveInputMixin
from ..results.model import BASE
from .errors import reach_at
from .link import Link, probability_shares
from .sources import BAND_SHARES, CurveSource, Input
from .trees import Trees

_ROWS_AT_ONCE = 500  # bounds the memory, however many samples are scored
_MAX_UNSHARED = 32  # samples: too few to be worth a second thread


@dataclass(frozen=True, eq=False)
class Predictor:
    """A linear function of the inputs' columns, plus forests. See `Result.predict`.

    Attributes
    ----------
    intercept : array of shape (outputs,)
    weights : array of shape (columns, outputs)
    forests : tuple of (weight, Trees)
    classes : tuple
        Empty for regression. The scores of classes are logits at equal class sizes.
    prior : array of shape (outputs,)
        What turns those into logits at the training samples' class sizes.
    errors : array
        Evenly spaced quantiles of the size of held-out residuals, on the scale of the scores.
    """

    inputs: tuple[Input, ...]
    intercept: Doubles
    weights: Doubles
    forests: tuple[tuple[float, Trees], ...]
    classes: tuple[Hashable, ...]
    prior: Doubles
    link: Link
    errors: Doubles

    @property
    def variables(self) -> list[str]:
        return [each.name for each in self.inputs]

    def predict(self, curves: CurvesLike, n_jobs: int | None = -1) -> NDArray[np.generic]:
        scores = self.scores(curves, n_jobs)[1]
        if self.classes:
            return np.asarray(np.array(self.classes)[scores.argmax(axis=1)])
        return self.link(scores[:, 0])

    def predict_proba(self, curves: CurvesLike, n_jobs: int | None = -1) -> pd.DataFrame:
        if not self.classes:
            raise InputError("The outcome is a number, so use `predict` or `predict_interval`.")
        ids, scores = self.scores(curves, n_jobs)
        return pd.DataFrame(softmax(scores + self.prior, axis=1), ids, pd.Index(self.classes))

    def predict_interval(
        self, curves: CurvesLike, level: float, n_jobs: int | None = -1
    ) -> pd.DataFrame:
        if self.classes:
            raise InputError("The outcome is a class, so use `predict_proba`.")
        if not 0 < level < 1:
            raise InputError(f"The level must be between 0 and 1, such as 0.9, not {level!r}.")
        ids, scores = self.scores(curves, n_jobs)
        reach = reach_at(self.errors, level)
        return pd.DataFrame(self.link(scores + np.array([-reach, reach])), ids, ["lower", "upper"])

    def explain(
        self, curves: CurvesLike, outcome_class: Hashable | None, n_jobs: int | None = -1
    ) -> pd.DataFrame:
        ids, shares = self._in_batches(self._shares, curves, n_jobs)
        base = self._base
        if self.classes:
            which = self._explained(base + shares.sum(axis=1), outcome_class)
            found = probability_shares(base + self.prior, shares, which)
            start = softmax(base + self.prior)[which]
        elif outcome_class is not None:
            raise InputError("The outcome is a number, so there is no class to explain.")
        else:
            found, start = self.link.shares(base[0], shares[:, :, 0]), self.link(base)[0]
        return pd.DataFrame(found, ids, self._groups).assign(**{BASE: start})

    def _explained(self, scores: Doubles, label: Hashable | None) -> NDArray[np.intp]:
        if label is None:
            return scores.argmax(axis=1) if len(self.classes) > 2 else np.ones(len(scores), np.intp)
        if str(label) not in (names := [str(each) for each in self.classes]):
            raise unknown("class", label, names)
        return np.full(len(scores), names.index(str(label)))

    def unfamiliar(self, curves: CurvesLike) -> pd.DataFrame:
        ids, read = self.read(curves)
        beyond = np.array([np.zeros(len(ids)), *(each.strangeness(read) for each in self.inputs)])
        worst = beyond.argmax(axis=0)
        names = np.array(["", *self.variables])[worst]
        return pd.DataFrame({"unfamiliar": worst > 0, "variable": names}, ids)

    def beside_fleet(self, curves: CurvesLike) -> pd.DataFrame:
        ids, read = self.read(curves)
        if len(ids) != 1:
            raise InputError(f"Give one sample, such as `curves[0]`, and not {len(ids)}.")
        names = [f"q{100 * share:02.0f}" for share in BAND_SHARES]
        tables = [
            pd.DataFrame(source.bands.T, columns=names).assign(
                variable=each.name,
                group=each.group,
                time=source.times,
                value=read.values_of(each.name)[0],
            )
            for each in self.inputs
            if isinstance(source := each.source, CurveSource)
        ]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def scores(self, curves: CurvesLike, n_jobs: int | None) -> tuple[pd.Index, Doubles]:
        """The samples' ids, and their scores (samples, outputs)."""
        return self._in_batches(self._scores, curves, n_jobs)

    @property
    def _groups(self) -> list[str]:
        return list(dict.fromkeys(each.group for each in self.inputs))

    @property
    def _base(self) -> Doubles:
        return self.intercept + sum(weight * trees.base for weight, trees in self.forests)

    def _scores(self, X: Floats) -> Doubles:
        by_trees = sum(weight * trees.predict(X) for weight, trees in self.forests)
        return np.asarray(self.intercept + X @ self.weights + by_trees)

    def _shares(self, X: Floats) -> Doubles:
        """(samples, groups, outputs), which add up to the scores less `_base`."""
        groups = self._groups
        shares = np.zeros((len(X), len(groups), len(self.intercept)))
        places = [groups.index(each.group) for each in self.inputs]
        widths = [len(each.used) for each in self.inputs]
        for place, (a, b) in zip(places, pairwise(np.cumsum([0, *widths])), strict=True):
            shares[:, place] += X[:, a:b] @ self.weights[a:b]
        for weight, trees in self.forests:
            shares += weight * trees.shares(X, np.repeat(places, widths), len(groups))
        return shares

    def _in_batches(
        self, compute: Callable[[Floats], Doubles], given: CurvesLike, n_jobs: int | None
    ) -> tuple[pd.Index, Doubles]:
        """The samples' ids, and what `compute` makes of the model's columns."""
        ids, curves = self.read(given)

        def work(rows: Rows) -> Doubles:
            blocks = [each.columns(curves, rows) for each in self.inputs]
            return compute(np.hstack([np.empty((len(rows), 0), np.float32), *blocks]))

        # The batches do not depend on the threads, so neither does the round-off.
        n_batches = -(-len(ids) // _ROWS_AT_ONCE) + (len(ids) > _MAX_UNSHARED)
        batches = np.array_split(np.arange(len(ids)), max(n_batches, 1))
        return ids, np.concatenate(list(in_threads(work, batches, n_jobs if batches[1:] else 1)))

    def read(self, given: CurvesLike) -> tuple[pd.Index, Curves]:
        """The samples' ids, and the model's variables, checked against their grids."""
        if isinstance(given, np.ndarray) and given.ndim == 3:
            bare = Curves(given, axes=USUAL_AXES)
            given = {name: bare.values_of(name) for name in bare.names}
        if isinstance(given, Curves | Mapping):
            names = given.names if isinstance(given, Curves) else list(map(str, given))
            if lacking := [name for name in self.variables if name not in names]:
                raise InputError(
                    f"The model needs {listed(lacking)}, and the new samples have only "
                    f"{listed(names)}."
                )
        if self.inputs:
            curves = _Seen(self.inputs)._read_new(given, self.variables)
            refuse_infinities(curves)
        else:
            curves = given if isinstance(given, Curves) else Curves(given)
        return pd.Index(curves.ids, name="id"), curves


class _Seen(CurveInputMixin):
    """What an estimator would remember of these inputs, to check new curves in the same way."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        curves = {each.name: each.source for each in inputs if isinstance(each.source, CurveSource)}
        self.grids_ = {name: source.times for name, source in curves.items()}
        self._branches = {name: source.branch for name, source in curves.items() if source.branch}
