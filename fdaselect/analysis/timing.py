"""The `intervals` step: when the variables matter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..forest import Coded, rank_codes
from ..intervals.model import Term
from ..intervals.search import IntervalSearch
from ..outcome import Outcome
from ..runner import Runner
from ..selection.learners import ForestLearner
from ..selection.resampling import Split
from ..threads import in_threads
from .study import Study

MAX_SEARCH_ROWS = 6000
_N_WINDOWS = 32


def analyze_intervals(study: Study, runner: Runner, alpha: float) -> dict[str, Any]:
    rng = np.random.default_rng((study.seed, 8))
    rows = study.outcome.thin(np.arange(len(study.outcome)), MAX_SEARCH_ROWS, rng)
    curves = study.curves if len(rows) == len(study.outcome) else study.curves[rows]
    outcome = study.outcome.take(rows)
    search = IntervalSearch(curves, outcome, runner.n_jobs)
    found = search.run(alpha, rng, runner.portion(0, 0.85).report)
    fields = {"time_importance": _windows(study, search, outcome, runner.n_jobs)}
    if found:
        fields["interval_candidates"] = _intervals(study, search, outcome, found)
    return fields


def _intervals(
    study: Study, search: IntervalSearch, outcome: Outcome, found: Sequence[tuple[Term, int]]
) -> pd.DataFrame:
    rows, blocks = [], []
    for term, direction in found:
        channels = search.channels(term.variable)
        blocks.append(np.column_stack([term.feature, channels.summaries(term.a, term.b)[:, 0]]))
        rows.append(
            {
                "variable": term.variable,
                "start": channels.starts[term.a],
                "end": channels.ends[term.b - 1],
                "importance": 0.0,
                "p_value": term.p_value,
                "kind": term.shape.kind,
                "direction": direction,
                "stands_in_for": term.stands_in_for,
            }
        )
    codes = rank_codes(np.hstack(blocks)).reshape(len(outcome), len(blocks), -1)
    table = pd.DataFrame(rows).assign(importance=_importance(codes, outcome, study.seed))
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _windows(
    study: Study, search: IntervalSearch, outcome: Outcome, n_jobs: int | None
) -> pd.DataFrame:
    """Importance of disjoint windows, each described by its own level, slope and oscillation."""

    def describe(name: str) -> tuple[pd.DataFrame, Any]:
        channels = search.channels(name)
        edges = np.unique(np.linspace(0, channels.n_cells, _N_WINDOWS + 1).round().astype(np.intp))
        summaries = channels.summaries(edges[:-1], edges[1:])
        bounds = {"start": channels.starts[edges[:-1]], "end": channels.ends[edges[1:] - 1]}
        codes = rank_codes(summaries.reshape(len(summaries), -1)).reshape(summaries.shape)
        return pd.DataFrame({"variable": name, **bounds}), codes

    tables, codes = zip(*in_threads(describe, sorted(study.curves.variables), n_jobs), strict=True)
    importance = _importance(np.hstack(codes), outcome, study.seed)
    return pd.concat(tables, ignore_index=True).assign(importance=importance)


def _importance(codes: Any, outcome: Outcome, seed: int) -> Any:
    """Of each group, from codes (rows, groups, columns)."""
    groups = np.arange(codes[0].size).reshape(codes[0].shape)
    learner = ForestLearner(
        Coded(codes.reshape(len(codes), -1), np.zeros(groups.size, bool)), outcome
    )
    everything = Split.whole(len(outcome))
    return learner.assess(list(groups), everything, np.random.SeedSequence((seed, 9))).importance
