"""Curves and an outcome, cleaned, transformed and coded once for every step of an analysis."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TypeVar

import numpy as np
import pandas as pd

from ..core.aliases import Codes, Columns, Doubles, Mask, Rows
from ..design import MIN_UNITS, Fingerprint
from ..design.outcome import Outcome
from ..execution.memory import check_memory
from ..execution.threads import count_threads
from ..features.columns import VariableColumns, describe_columns, learn_columns, make_projections
from ..features.projection import Projection, row_chunks
from ..forest import CodedColumns, rank_codes
from ..inputs.curves import Curves
from ..inputs.scalars import as_numbers, kind_of
from ..preparation.cases import MIN_UNITS_TO_SPLIT, Cases
from ..preparation.gaps import complete
from ..preparation.table import code_frame
from ..preparation.value_outliers import blank_outlying_values
from ..selection.elimination import usable_columns
from ..selection.learners import MAX_ROWS_PER_TREE, ForestLearner
from ..selection.splits import Split, make_splits
from .request import Request

Name = TypeVar("Name", bound=Hashable)

N_FOLDS = 5
_N_PARTS = 40  # finer leaves take most of a large tree's time, and change no ranking
_BASE_BYTES = 500_000_000  # the libraries, and the compiler on a first run


@dataclass(frozen=True, eq=False)
class Study:
    """What every step starts from. All of it has the same rows, in their canonical order.

    Attributes
    ----------
    curves : Curves
        Usable and complete, each as far as it is observed.
    outcome : Outcome
        With the values that are learnt, such as the logarithms of a skewed number.
    learner : ForestLearner
        The coded columns and the outcome, without what the design allows for.
    columns : DataFrame
        What each coded column is. Variables are in order of name, so that the order in which they
        were given changes nothing.
    passed : array of shape (1 + splits, columns)
        What passes the threshold on all rows, and in each split.
    learned : dict
        By curve, how its columns are computed.
    source : Curves
        The usable curves as they were given, of which these are the `source_rows`.
    gaps : DataFrame
        See `Result`.
    """

    request: Request
    curves: Curves
    outcome: Outcome
    splits: Sequence[Split]
    learner: ForestLearner
    columns: pd.DataFrame
    passed: Mask
    learned: dict[str, VariableColumns]
    source: Curves
    source_rows: Rows
    gaps: pd.DataFrame

    @property
    def projections(self) -> dict[str, Projection]:
        return {name: each.projection for name, each in self.learned.items()}

    def thresholded(self, groups: Mapping[Name, Columns]) -> dict[Name, Columns]:
        """The groups with only the columns that pass on all rows."""
        return {name: usable_columns(columns, self.passed[0]) for name, columns in groups.items()}

    def curves_of(self, names: Sequence[str]) -> list[str]:
        """The curves among these variables, scalars and bundles."""
        return [name for name in self.curves.members_of(names) if name in self.curves.variables]

    def sample(self, max_rows: int, stream: str) -> tuple[Curves, Outcome]:
        """`curves` and `outcome` in about so many rows at most, sparing rare ones."""
        rows = self.outcome.thin(np.arange(len(self.outcome)), max_rows, self.request.rng(stream))
        if len(rows) == len(self.outcome):
            return self.curves, self.outcome
        return self.curves[rows], self.outcome.take(rows)


def fingerprint_of(curves: Curves) -> Fingerprint:
    numbers = [n for n in sorted(curves.scalars.columns) if kind_of(curves.part(n)) != "category"]
    parts = [curves.values_of(name) for name in sorted(curves.variables)]
    parts += [as_numbers(curves.part(name))[:, None] for name in numbers]
    return Fingerprint.of_variables(parts or [np.zeros((len(curves), 1))])


def prepare(source: Curves, given: Cases, request: Request) -> Study:
    """Order the rows, infer the design, fill the gaps, and compute the columns and the folds."""
    curves = every = source.reordered(given.rows)
    cases = given.drop_outliers(
        curves.ids, lambda: _code(completed(every, given.outcome, request)[0], [], request)[0].codes
    )
    tests = list(request.steps) != ["variables"]
    cases = cases.infer_design(MIN_UNITS if tests else MIN_UNITS_TO_SPLIT)
    outcome, rows = cases.outcome, np.flatnonzero(np.isin(given.rows, cases.rows))
    if len(rows) < len(curves):
        curves = curves.reordered(rows)
    curves, gaps = completed(curves, outcome, request)
    curves = curves.with_data({name: curves.part(name) for name in curves.names}, notes=cases.notes)
    splits = make_splits(outcome, N_FOLDS, 0, request.rng("splits"))
    coded, columns, passed, learned = _code(curves, splits, request)
    learner = learner_of(coded, outcome, request)
    parts = outcome, splits, learner, columns, passed, learned
    return Study(request, curves, *parts, source, given.rows[rows], gaps)


def on_curves(study: Study, curves: Curves, n_splits: int | None = None) -> Study:
    """The same outcome and the first splits, with other complete curves of the same rows."""
    groups = {curves.group_of(name) for name in curves.names}
    request = replace(
        study.request, adjust_for=[name for name in study.request.adjust_for if name in groups]
    )
    splits = study.splits[:n_splits]
    coded, columns, passed, learned = _code(curves, splits, request)
    learner = learner_of(coded, study.outcome, request)
    parts = study.outcome, splits, learner, columns, passed, learned
    return Study(request, curves, *parts, study.source, study.source_rows, study.gaps)


def learner_of(coded: CodedColumns, outcome: Outcome, request: Request) -> ForestLearner:
    return ForestLearner(coded, outcome, effort=request.effort, n_parts=_N_PARTS).adjusted()


def completed(curves: Curves, outcome: Outcome, request: Request) -> tuple[Curves, pd.DataFrame]:
    """The curves with wild values and gaps filled, and the table of what was filled."""
    curves = blank_outlying_values(curves, outcome, request.rng("wild samples"))
    return complete(curves, outcome, request.rng("filling"))


def _code(
    curves: Curves, splits: Sequence[Split], request: Request
) -> tuple[CodedColumns, pd.DataFrame, Mask, dict[str, VariableColumns]]:
    """The rank codes of all columns, and `columns`, `passed` and `learned` as `Study` has them."""
    curves, n_rows = curves.select(sorted(curves.names)), len(curves)
    subsets = np.array([np.isin(range(n_rows), s.training) for s in (Split.whole(n_rows), *splits)])
    projections = make_projections(curves, request.features.projection, request.n_jobs)
    widths, n_scalars = [len(each.table) for each in projections.values()], curves.scalars.shape[1]
    check_memory(_bytes_needed(n_rows, widths, request.n_jobs))
    # Each variable has room for all its candidates, so that a large fleet's codes exist only once.
    codes = np.empty((n_rows, sum(widths) + n_scalars), np.uint8)
    starts = dict(zip(projections, accumulate(widths, initial=0), strict=False))

    def store(name: str, columns: Doubles) -> None:
        codes[:, starts[name] : starts[name] + columns.shape[1]] = rank_codes(columns)

    has_model = bool(splits) and not {"variables", "horizon"}.isdisjoint(request.steps)
    learned = learn_columns(
        curves, projections, subsets, store=store, standardise=has_model, n_jobs=request.n_jobs
    )
    filled = [starts[name] + np.arange(len(each.used)) for name, each in learned.items()]
    categorical = np.zeros(sum(map(len, filled)), bool)
    if n_scalars:
        scalars = code_frame(curves.scalars)
        codes[:, -n_scalars:], categorical = scalars.codes, np.r_[categorical, scalars.categorical]
    filled.append(sum(widths) + np.arange(n_scalars))
    return (
        CodedColumns(_take_in_place(codes, np.concatenate(filled)), categorical),
        describe_columns(curves, learned, {name: [""] for name in curves.scalars.columns}),
        np.hstack([*(e.kept for e in learned.values()), np.ones((len(subsets), n_scalars), bool)]),
        learned,
    )


def _take_in_place(codes: Codes, columns: Columns) -> Codes:
    """`codes[:, columns]`, written over `codes`. No row reaches one that is still to be read."""
    taken = codes.ravel()[: len(codes) * len(columns)].reshape(len(codes), len(columns))
    for rows in row_chunks(codes):
        taken[rows] = codes[rows].take(columns, axis=1)
    return taken


def _bytes_needed(n_rows: int, widths: Sequence[int], n_jobs: int | None) -> int:
    """The codes, and what each thread holds at its largest."""
    codes = n_rows * sum(widths)
    one_variable = 20 * n_rows * max(widths, default=0)
    one_forest = 2 * min(n_rows, MAX_ROWS_PER_TREE) * sum(widths)
    return _BASE_BYTES + codes + count_threads(n_jobs) * max(one_variable, one_forest)
