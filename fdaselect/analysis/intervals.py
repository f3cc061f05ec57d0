"""The `intervals` step: when the variables matter, and by how much."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.aliases import Codes, Doubles
from ..core.errors import listed
from ..core.notes import Note
from ..execution.threads import in_threads
from ..features.transformers import WaveletFeatures
from ..forest import CodedColumns, rank_codes
from ..inference.differences import estimate_differences
from ..inference.terms import variables_of
from ..inference.whitening import count_cases
from ..inputs.curves import Curve
from ..results import MAX_ALPHA
from ..results.differences import pieces
from ..selection.learners import ForestRunner, side_by_side
from ..selection.splits import Split
from ..stretches.summaries import LEVEL, OSCILLATION, SLOPE, time_major
from .adjusting import residualised_study
from .rule import propose_rule
from .search import stepwise_search
from .sizes import Sizes
from .step import Findings
from .study import Study, learner_of
from .supports import time_curves
from .variables import leading_variables

_N_WINDOWS = 32  # of a curve, as many as the map of importance over time can show
_INTERVALS = "intervals, before their time curves"


def find_intervals(study: Study, runner: ForestRunner) -> Findings:
    """Tabulate the search's intervals with their sizes, and describe each curve over time."""
    request, search, sizes = study.request, stepwise_search(study), Sizes(study)
    curves, findings = search.scanner.curves.variables, Findings()
    runner.report(0.5)
    if curves:
        findings |= _differences(study)
        findings["time_importance"] = _window_importance(study)
    if search.selection.findings:
        findings["interval_candidates"] = _interval_table(study, sizes)
    alone = [term for term in search.selection.terms if term.variable in curves and not term.sides]

    def coefficients(name: str) -> pd.DataFrame:
        return sizes.coefficients(name, request.rng(f"coefficients of {name}"))

    if tables := list(in_threads(coefficients, variables_of(alone), request.n_jobs)):
        findings["coefficients"] = pd.concat(tables, ignore_index=True)
    if len(effects := sizes.of_scalars()):
        findings["scalar_effects"] = effects
    if sizes.dependence:
        findings["dependence"] = pd.concat(sizes.dependence, ignore_index=True)
    event = study.outcome.family.event(request.positive)
    if event and any(each.p_value <= request.alpha for each in search.selection.findings):
        findings["rule"] = propose_rule(study, event.family.y > 0)
    if sizes.left_out:
        message = (
            f"The intervals do not allow for {listed(sizes.left_out, 30)}: with these, the scalars "
            f"would need more than half of the {count_cases(study.outcome.design)} independent "
            "cases. An interval may only echo one of them. Merge categories, or give fewer scalars."
        )
        findings["notes"] = (Note("caution", message, variables=tuple(sizes.left_out)),)
    return {_INTERVALS: findings}


def add_time_curves(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    """Add the paper's curve of importance over time, for each leading variable."""
    findings: Findings = found[_INTERVALS]
    leading = study.curves_of(leading_variables(study, found["variables"]))
    names = [name for name in leading if name in stepwise_search(study).scanner.curves.variables]
    if names and isinstance(study.request.features, WaveletFeatures):
        beyond = residualised_study(study)
        own = runner.on(beyond.learner).portion(0.8, 1)
        findings["time_curve"] = time_curves(beyond, own, names)
    return findings


def _differences(study: Study) -> Findings:
    """The tables of each curve's change with the outcome, from which the regions follow."""
    request, scanner = study.request, stepwise_search(study).scanner
    contrasts, baseline = study.outcome.family.contrasts(request.positive), scanner.baseline
    table, reference = estimate_differences(
        scanner.curves.variables,
        {each.label: each.family.regressor()[stepwise_search(study).rows] for each in contrasts},
        baseline.columns,
        baseline.design,
        baseline.whiten,
        request.rng("differences"),
        request.n_jobs,
    )
    return {
        "difference_estimates": table,
        "critical_values": reference.table(),
        "region_pieces": pieces(table, MAX_ALPHA),
    }


def _interval_table(study: Study, sizes: Sizes) -> pd.DataFrame:
    """The table of intervals with their sizes, sorted by their importance in one forest."""
    search, blocks = stepwise_search(study), []
    for term in (finding.term for finding in search.selection.findings):
        curve = search.scanner.curves.variables[term.variable]
        # A waveform's own weights have seen the outcome, so the forest gets its cosines.
        named = term.waveform.columns(curve) if term.waveform else np.empty((len(curve.values), 0))
        own = [term.feature] * bool(term.form)
        blocks.append(
            rank_codes(
                np.column_stack([*own, named, *_basic_summaries(curve, term.start, term.stop)])
            )
        )
    table = pd.DataFrame([sizes.of_interval(finding) for finding in search.selection.findings])
    table["importance"] = _block_importance(study, blocks)
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _basic_summaries(curve: Curve, start: int, stop: int) -> list[Doubles]:
    """The level, slope and oscillation of a stretch, by which a forest sees it."""
    return [summary.of(curve, start, stop) for summary in (LEVEL, SLOPE, OSCILLATION)]


def _window_importance(study: Study) -> pd.DataFrame:
    """Importance of disjoint windows, each described by its own level, slope and oscillation."""
    curves = stepwise_search(study).scanner.curves.variables

    def describe(name: str) -> tuple[pd.DataFrame, list[Codes]]:
        curve = time_major(curves[name])
        times = curve.times
        edges = np.unique(np.linspace(0, len(times), _N_WINDOWS + 1).round().astype(np.intp))
        columns = [each.over(curve, edges[:-1], edges[1:]) for each in (LEVEL, SLOPE, OSCILLATION)]
        codes = rank_codes(np.stack(columns, axis=2).reshape(len(columns[0]), -1))
        table = pd.DataFrame(
            {"variable": name, "start": times[edges[:-1]], "end": times[edges[1:] - 1]}
        )
        return table, np.hsplit(codes, len(table))

    tables, codes = zip(*in_threads(describe, curves, study.request.n_jobs), strict=True)
    table: pd.DataFrame = pd.concat(tables, ignore_index=True)
    return table.assign(
        importance=_block_importance(study, [each for own in codes for each in own])
    )


def _block_importance(study: Study, blocks: Sequence[Codes]) -> Doubles:
    """The permutation importance of each block of codes (rows, columns), in one forest on all."""
    columns, groups = side_by_side([np.arange(block.shape[1]) for block in blocks])
    coded = CodedColumns(np.hstack(blocks), np.zeros(len(columns), bool))
    outcome = residualised_study(study).outcome.take(stepwise_search(study).rows)
    learner = learner_of(coded, outcome, study.request)
    seed = np.random.SeedSequence(study.request.stream("importance of stretches"))
    everything, n_jobs = Split.whole(len(outcome)), study.request.n_jobs
    return learner.grow(np.arange(len(columns)), groups, everything, seed, n_jobs=n_jobs).importance
