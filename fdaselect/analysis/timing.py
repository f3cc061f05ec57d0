"""The `intervals` step: when the variables matter."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.aliases import Codes, Doubles
from ..core.errors import listed
from ..core.notes import Note
from ..design.outcome import Outcome
from ..execution.threads import in_threads
from ..features.transformers import WaveletFeatures
from ..forest import Coded, rank_codes
from ..intervals.baseline import Baseline
from ..intervals.search import Finding, IntervalSearch
from ..intervals.shapes import WAVEFORM
from ..intervals.waveform import held_out_feature
from ..selection.learners import ForestLearner, ForestRunner
from ..selection.splits import Split
from .step import Findings
from .study import Study
from .supports import time_curves
from .variables import leading_variables

_MAX_SEARCH_ROWS = 6000  # place an edge to within a cell for all but the weakest effects
_N_WINDOWS = 32  # as many as a map can show


def find_intervals(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    if not study.curves.variables:
        return {}
    request = study.request
    curves, outcome, _ = study.sample(_MAX_SEARCH_ROWS, "rows of the search")
    baseline = Baseline(outcome, curves.scalars)
    search = IntervalSearch(curves.variables, baseline, runner.n_jobs)
    intervals = search.run(request.alpha, request.rng("search"), runner.portion(0, 0.7).report)
    findings: Findings = {"time_importance": _windows(study, search, outcome)}
    if intervals:
        findings["interval_candidates"] = _table(study, search, outcome, intervals)
    if baseline.left_out:
        message = (
            f"The intervals do not allow for {listed(baseline.left_out, 30)}: with these, the "
            f"scalars would need more than half of the {baseline.n_cases} independent cases. An "
            "interval may only echo one of them. Merge categories, or give fewer scalars."
        )
        findings["notes"] = (Note("caution", message),)
    names = study.curves_of(leading_variables(study, found["variables"]))
    if names and isinstance(request.features, WaveletFeatures):
        findings["time_curve"] = time_curves(study, runner.portion(0.8, 1), names)
    return findings


def _table(
    study: Study, search: IntervalSearch, outcome: Outcome, found: Sequence[Finding]
) -> pd.DataFrame:
    rows, blocks = [], []
    for finding in found:
        interval, term = finding.interval, finding.interval.main
        channels = search.channels(term.variable)
        feature = held_out_feature(channels, finding.others, term)
        blocks.append(np.column_stack([feature, channels.summaries(interval.a, interval.b)[:, 0]]))
        slopes = finding.others.slopes(term.feature)
        output = int(np.abs(slopes).argmax())
        has_sign = term.shape is not WAVEFORM and finding.others.is_straight(term)
        labels = outcome.classes[-len(slopes) :] if has_sign else ()
        rows.append(
            {
                "variable": term.variable,
                "start": channels.starts[interval.a],
                "end": channels.ends[interval.b - 1],
                "importance": 0.0,
                "p_value": finding.p_value,
                "kind": term.shape.kind,
                "direction": int(np.sign(slopes[output])) * has_sign,
                "outcome_class": str(labels[output]) if labels else "",
                "stands_in_for": finding.stands_in_for,
            }
        )
    codes = rank_codes(np.hstack(blocks)).reshape(len(outcome), len(blocks), -1)
    table = pd.DataFrame(rows)
    table["importance"] = _importance(study, codes, outcome)
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _windows(study: Study, search: IntervalSearch, outcome: Outcome) -> pd.DataFrame:
    """Importance of disjoint windows, each described by its own level, slope and oscillation."""

    def describe(name: str) -> tuple[pd.DataFrame, Codes]:
        channels = search.channels(name)
        edges = np.unique(np.linspace(0, channels.n_cells, _N_WINDOWS + 1).round().astype(np.intp))
        summaries = channels.summaries(edges[:-1], edges[1:])
        bounds = {"start": channels.starts[edges[:-1]], "end": channels.ends[edges[1:] - 1]}
        codes = rank_codes(summaries.reshape(len(summaries), -1)).reshape(summaries.shape)
        return pd.DataFrame({"variable": name, **bounds}), codes

    described = in_threads(describe, sorted(study.curves.variables), study.request.n_jobs)
    tables, codes = zip(*described, strict=True)
    table: pd.DataFrame = pd.concat(tables, ignore_index=True)
    return table.assign(importance=_importance(study, np.hstack(codes), outcome))


def _importance(study: Study, codes: Codes, outcome: Outcome) -> Doubles:
    """Of each group, from codes (rows, groups, columns)."""
    groups = np.arange(codes[0].size).reshape(codes[0].shape)
    coded = Coded(codes.reshape(len(codes), -1), np.zeros(groups.size, bool))
    learner = ForestLearner(coded, outcome.adjusted(), effort=study.request.effort)
    seed = np.random.SeedSequence(study.request.stream("importance of stretches"))
    return learner.assess(list(groups), Split.whole(len(outcome)), seed).importance
