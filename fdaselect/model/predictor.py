"""The fitted model, as a frozen value that holds no training curve."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.aliases import Doubles, Floats, Rows
from ..core.errors import InputError, listed
from ..design import Design
from ..execution.threads import in_threads
from ..families.links import Link
from ..features.cleaning import refuse_infinities
from ..features.patterns import Patterns
from ..inputs.curves import Curves, CurvesLike
from ..inputs.layout import Layout
from ..inputs.matching import InputSchema
from ..results.model import BASE
from ..results.screening import unfamiliar_table
from ..screening.fitting import fit_reference
from ..screening.limits import Limits, beyond_limits
from ..screening.profiles import BAND_SHARES
from ..screening.reference import Reference
from .occlusion import stretch_edges, stretch_shares
from .sources import CurveSource, ModelInput
from .terms import PATTERN_RIDGE, AdditiveTerm
from .trees import Trees

_ROWS_AT_ONCE = 500  # bounds the memory, however many samples are scored
_COLUMNS_AT_ONCE = 256  # stay in the cache
_MAX_REFERENCE_ROWS = 500  # five of them lie beyond the level at which a sample is unfamiliar
_MINOR_WEIGHT = 0.2  # in the blend: below it, patterns take most of the time and move little
_MAX_UNSHARED = 32  # samples: too few to be worth a second thread


@dataclass(frozen=True, eq=False)
class Predictor:
    """A linear function of the inputs' columns, plus forests and terms. See `Result.predict`.

    Attributes
    ----------
    intercept : array of shape (outputs,)
    weights : array of shape (columns, outputs)
    forests : tuple of (weight, Trees)
    link : Link
        From the sum of those, the linear predictor, to what is predicted.
    grids : tuple of (name, times)
        Of the curves that are given on a longer grid than the model reads.
    terms : tuple of AdditiveTerm
    members : tuple of (name, weight)
        The blend that all of this adds up to, for the record.
    layout : Layout or None
        The form in which the curves were given; None in a model of format 2.
    reference : Reference, or tuple of Limits
        What the training samples were like. A model of format 2 has limits.
    """

    inputs: tuple[ModelInput, ...]
    intercept: Doubles
    weights: Doubles
    forests: tuple[tuple[float, Trees], ...]
    link: Link
    grids: tuple[tuple[str, Doubles], ...] = ()
    terms: tuple[AdditiveTerm, ...] = ()
    members: tuple[tuple[str, float], ...] = ()
    layout: Layout | None = None
    reference: Reference | tuple[Limits, ...] = ()

    def on_grids_of(self, given: Curves) -> Predictor:
        """A copy that expects new samples in the form of `given`, before its grids were cropped."""
        grids = ((name, given.variables[name].times, own) for name, own in self._sources.items())
        longer = tuple((name, times) for name, times, own in grids if len(times) > len(own.times))
        return replace(self, grids=longer, layout=given.layout)

    def with_reference(self, given: Curves, rows: Rows, design: Design) -> Predictor:
        """A copy with the norms of these `rows` of `given`, against which `unfamiliar` tests."""
        clusters = design.blocks if design.n_blocks > 1 else design.units
        return replace(self, reference=fit_reference(given, rows, clusters, _MAX_REFERENCE_ROWS))

    @property
    def _sources(self) -> dict[str, CurveSource]:
        return {e.name: e.source for e in self.inputs if isinstance(e.source, CurveSource)}

    @property
    def variables(self) -> list[str]:
        return [each.name for each in self.inputs]

    def predict(self, curves: CurvesLike, n_jobs: int | None = -1) -> NDArray[np.generic]:
        return self.link.predict(self.scores(curves, n_jobs)[1])

    def predict_proba(self, curves: CurvesLike, n_jobs: int | None = -1) -> pd.DataFrame:
        ids, scores = self.scores(curves, n_jobs)
        return self.link.probabilities(scores).set_axis(ids)

    def predict_interval(
        self, curves: CurvesLike, level: float, n_jobs: int | None = -1
    ) -> pd.DataFrame:
        ids, scores = self.scores(curves, n_jobs)
        return self.link.interval(scores, _checked_level(level)).set_axis(ids)

    def predict_survival(self, curves: CurvesLike, times: ArrayLike) -> pd.DataFrame:
        ids, scores = self.scores(curves, -1)
        return self.link.survival(scores, _checked_times(times)).set_axis(ids)

    def predict_table(
        self, curves: CurvesLike, level: float, n_jobs: int | None = -1
    ) -> pd.DataFrame:
        ids, scores = self.scores(curves, n_jobs)
        table = self.link.uncertainty(scores, _checked_level(level))
        table.insert(0, "predicted", self.link.predict(scores))
        return table.set_axis(ids)

    def explain(
        self, curves: CurvesLike, outcome_class: Hashable | None, n_jobs: int | None = -1
    ) -> pd.DataFrame:
        ids, shares = self._in_batches(self._shares, curves, n_jobs)
        in_group = np.array([[e.group == group for e in self.inputs] for group in self._groups])
        by_group = in_group.reshape(len(self._groups), len(self.inputs)) @ shares
        found, start = self.link.explain(self._base, by_group, outcome_class)
        return pd.DataFrame(found, ids, self._groups).assign(**{BASE: start})

    def explain_by_time(
        self,
        curves: CurvesLike,
        outcome_class: Hashable | None,
        only: str | None = None,
        n_jobs: int | None = -1,
    ) -> pd.DataFrame:
        cut = {name: source for name, source in self._sources.items() if only in (None, name)}
        places: list[tuple[str, float, float]] = []
        for name in self.variables:
            times = cut[name].times if name in cut else np.array([np.nan])
            places += [
                (name, times[a], times[b - 1]) for a, b in pairwise(stretch_edges(len(times)))
            ]
        ids, shares = self._in_batches(partial(self._shares_by_time, cut), curves, n_jobs)
        table = pd.DataFrame(places, columns=["variable", "start", "end"])
        table = pd.DataFrame({"sample": ids}).merge(table, how="cross")
        return table.assign(share=self.link.explain(self._base, shares, outcome_class)[0].ravel())

    def _shares_by_time(
        self, cut: Mapping[str, CurveSource], curves: Curves, rows: Rows
    ) -> Doubles:
        """As `_shares`, with the inputs in `cut` shared among their stretches."""

        def placed(name: str, some: Rows, totals: Doubles) -> Doubles:
            def score(variants: Floats) -> Doubles:
                return placing._scores(curves, np.resize(some, len(variants)), {name: variants})

            placing, source = self._with_terms_along(name), cut[name]
            values = source.filled(curves.values_of(name)[some])
            return stretch_shares(score, values, source.bands[2], totals)

        totals = self._shares(curves, rows)
        found = [totals[:, :0]]
        for k, name in enumerate(self.variables):
            if source := cut.get(name):
                # Each sample has two variants for each stretch.
                n_variants = 2 * len(stretch_edges(len(source.times))) * len(rows)
                n_batches = max(min(n_variants // _ROWS_AT_ONCE, len(rows)), 1)
                batches = np.array_split(np.arange(len(rows)), n_batches)
                found.append(np.vstack([placed(name, rows[at], totals[at, k]) for at in batches]))
            else:
                found.append(totals[:, [k]])
        return np.hstack(found)

    def _with_terms_along(self, name: str) -> Predictor:
        """A copy with only the terms that decide where along this curve its share lies."""
        is_minor = dict(self.members).get(PATTERN_RIDGE, 0) < _MINOR_WEIGHT
        terms = [term for term in self.terms if name in term.source.names]
        terms = [term for term in terms if not (is_minor and isinstance(term.source, Patterns))]
        return replace(self, terms=tuple(terms))

    def unfamiliar(self, curves: CurvesLike) -> pd.DataFrame:
        # Reading refuses samples that could not be predicted.
        ids, read = self.read(curves)
        if isinstance(self.reference, Reference):
            return unfamiliar_table(self.reference.screen(curves, needed=self.variables))
        return beyond_limits(self.reference, ids, read)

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
        forests = chain(self.forests, *(term.forests for term in self.terms))
        return self.intercept + sum(weight * trees.base for weight, trees in forests)

    def _columns(
        self, curves: Curves, rows: Rows, altered: Mapping[str, Floats] | None = None
    ) -> Iterator[tuple[Predictor | AdditiveTerm, Floats]]:
        """Yield the predictor and each term, with its columns. `altered` replaces some curves."""
        sources, altered = self._sources, altered or {}
        filled = {name: s.filled(curves.values_of(name)[rows]) for name, s in sources.items()}
        filled |= altered
        # Rows repeat once for each variant of an altered curve, and the others are the same in all.
        distinct, at = np.unique(rows, return_inverse=True)
        blocks = [
            each.standardised(sources[each.name].project(altered[each.name]))
            if each.name in altered
            else each.columns(curves, distinct)[at if altered else slice(None)]
            for each in self.inputs
        ]
        X = np.hstack([np.empty((len(rows), 0), np.float32), *blocks])
        yield self, X
        yield from ((term, term.columns(filled, X)) for term in self.terms)

    def _scores(
        self, curves: Curves, rows: Rows, altered: Mapping[str, Floats] | None = None
    ) -> Doubles:
        found = np.tile(self.intercept, (len(rows), 1))
        for each, X in self._columns(curves, rows, altered):
            found += _product(X, each.weights)
            found += sum(weight * trees.predict(X) for weight, trees in each.forests)
        return found

    def _shares(self, curves: Curves, rows: Rows) -> Doubles:
        """Each input's share (samples, inputs, outputs) of the scores less `_base`."""
        shares = np.zeros((len(rows), len(self.inputs), len(self.intercept)))
        for (each, X), ownership in zip(self._columns(curves, rows), self._ownerships, strict=True):
            # Neighbouring columns with the same owners are summed first.
            starts = np.flatnonzero(np.diff(ownership, axis=0, prepend=np.nan).any(axis=1))
            edges = np.r_[starts, len(ownership)]
            owners = np.repeat(np.arange(len(starts)), np.diff(edges))
            moves = np.zeros((len(rows), len(starts), len(self.intercept)))
            for k, (a, b) in enumerate(pairwise(edges)):
                moves[:, k] = _product(X[:, a:b], each.weights[a:b])
            for weight, trees in each.forests:
                moves += weight * trees.shares(X, owners, len(starts))
            shares += ownership[starts].T @ moves
        return shares

    @property
    def _ownerships(self) -> Iterator[Doubles]:
        """For each item of `_columns`, each input's share (columns, inputs) in each column."""
        places = np.eye(len(self.inputs))
        yield places[np.repeat(np.arange(len(places)), [len(each.used) for each in self.inputs])]
        for source in (term.source for term in self.terms):
            yield source.ownership @ places[[self.variables.index(name) for name in source.names]]

    def _in_batches(
        self,
        compute: Callable[[Curves, Rows], Doubles],
        given: CurvesLike,
        n_jobs: int | None,
    ) -> tuple[pd.Index, Doubles]:
        """The samples' ids, and what `compute` makes of their rows."""
        ids, curves = self.read(given)
        work = partial(compute, curves)
        # The batches do not depend on the threads, so neither does the round-off.
        n_batches = -(-len(ids) // _ROWS_AT_ONCE) + (len(ids) > _MAX_UNSHARED)
        batches = np.array_split(np.arange(len(ids)), max(n_batches, 1))
        return ids, np.concatenate(list(in_threads(work, batches, n_jobs if batches[1:] else 1)))

    def read(self, given: CurvesLike) -> tuple[pd.Index, Curves]:
        """The samples' ids, and the model's variables on its own grids."""
        used = {name: source.times for name, source in self._sources.items()}
        branches = {name: source.branch for name, source in self._sources.items() if source.branch}
        expected = InputSchema(used | dict(self.grids), branches, self.layout)
        if self.inputs:
            curves = expected.match(given, self.variables, used)
            refuse_infinities(curves)
        else:
            curves = expected.read(given)
        return pd.Index(curves.ids, name="id"), curves


def _product(X: Floats, weights: Floats) -> Doubles:
    """`X @ weights` in double precision, so that no prediction depends on its batch."""
    found = np.zeros((len(X), weights.shape[1]))
    for first in range(0, len(weights), _COLUMNS_AT_ONCE):
        own = slice(first, first + _COLUMNS_AT_ONCE)
        found += X[:, own].astype(float) @ weights[own]
    return found


def _checked_level(level: float) -> float:
    if not 0 < level < 1:
        raise InputError(f"The level must be between 0 and 1, such as 0.9, not {level!r}.")
    return level


def _checked_times(given: ArrayLike) -> Doubles:
    times = np.atleast_1d(given)
    if times.ndim > 1 or times.dtype.kind not in "iuf" or not (times >= 0).all():
        raise InputError(
            "The times must be numbers of at least 0 in the outcome's unit, such as [100, 200], "
            f"not {listed(times.ravel(), 3)}."
        )
    return times
