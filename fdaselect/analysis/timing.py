"""The `intervals` step: when the variables matter."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from ..core.aliases import Codes, Doubles
from ..core.errors import listed
from ..core.notes import Note
from ..execution.threads import in_threads
from ..features.transformers import WaveletFeatures
from ..forest import Coded, rank_codes
from ..intervals.regions import find_regions
from ..intervals.search import Finding
from ..intervals.shapes import WAVEFORM
from ..intervals.waveform import held_out_feature
from ..results import MAX_ALPHA
from ..selection.learners import ForestRunner
from ..selection.splits import Split
from .adjusting import adjusted_names, beyond_known
from .events import positive_class, propose_rule
from .sizes import Sizes
from .step import Findings
from .stretches import StretchModel, stretch_model
from .study import Study, learner_of
from .supports import time_curves
from .variables import leading_variables


def find_intervals(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    request, model = study.request, stretch_model(study)
    runner.report(0.5)
    positive = positive_class(model.outcome, request.positive)
    sizes, findings = Sizes(model, positive, request.rng("sizes")), Findings()
    if model.search.cells:
        findings["time_importance"] = _windows(study, model)
        findings["region_pieces"] = _regions(model, positive)
    if model.found.findings:
        findings["interval_candidates"] = _table(study, model, sizes, positive)
    if len(effects := sizes.of_scalars()):
        findings["scalar_effects"] = effects
    if sizes.dependence:
        findings["dependence"] = pd.concat(sizes.dependence, ignore_index=True)
    free = sorted({*model.search.cells, *model.numbers} - set(adjusted_names(study)))
    if positive is not None and any(each.p_value <= request.alpha for each in model.found.findings):
        findings["rule"] = propose_rule(model, free, positive, request.rng("rule"))
    if model.left_out:
        message = (
            f"The intervals do not allow for {listed(model.left_out, 30)}: with these, the scalars "
            f"would need more than half of the {model.known.n_cases} independent cases. An "
            "interval may only echo one of them. Merge categories, or give fewer scalars."
        )
        findings["notes"] = (Note("caution", message, variables=tuple(model.left_out)),)
    leading = study.curves_of(leading_variables(study, found["variables"]))
    if (names := [n for n in leading if n in free]) and isinstance(
        request.features, WaveletFeatures
    ):
        beyond = beyond_known(study)
        findings["time_curve"] = time_curves(
            beyond, runner.on(beyond.learner).portion(0.8, 1), names
        )
    return findings


def _named(model: StretchModel, positive: int | None, output: int) -> tuple[int | None, int]:
    """The class that an output speaks of, and -1 if that is the other one of two."""
    n_classes = len(model.outcome.classes)
    return (
        (positive, 1 if positive else -1) if n_classes == 2 else (output if n_classes else None, 1)
    )


def _label(model: StretchModel, outcome_class: int | None) -> str:
    return "" if outcome_class is None else str(model.outcome.classes[outcome_class])


def _regions(model: StretchModel, positive: int | None) -> pd.DataFrame:
    rows, search, reached = [], model.search, None
    for region in find_regions(search.cells, model.known, search.scanner.shuffles, MAX_ALPHA):
        outcome_class, sign = _named(model, positive, region.output)
        start, end = search.span(region.variable, region.a, region.b)
        direction, label = sign * region.direction, _label(model, outcome_class)
        touches = reached == (region.variable, label, direction, region.a)
        rows.append((region.variable, start, end, region.p_value, direction, label, touches))
        reached = region.variable, label, direction, region.b
    columns = ["variable", "start", "end", "p_value", "direction", "outcome_class", "touches"]
    return pd.DataFrame(rows, columns=columns)


def _table(study: Study, model: StretchModel, sizes: Sizes, positive: int | None) -> pd.DataFrame:
    found, blocks = model.found.findings, []
    for finding in found:
        interval, term = finding.interval, finding.interval.main
        channels = model.search.channels(term.variable)
        feature = held_out_feature(channels, finding.others, term)
        blocks.append(np.column_stack([feature, channels.summaries(interval.a, interval.b)[:, 0]]))
    table = pd.DataFrame([_row(model, finding, sizes, positive) for finding in found])
    codes = rank_codes(np.hstack(blocks)).reshape(len(model.rows), len(found), -1)
    table["importance"] = _importance(study, model, codes)
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _row(
    model: StretchModel, finding: Finding, sizes: Sizes, positive: int | None
) -> dict[str, object]:
    term, others = finding.interval.main, finding.others
    start, end = model.search.span(*finding.interval.stretch)
    slopes = others.slopes(term.feature)
    output = int(np.abs(slopes).argmax())
    has_sign = term.shape is not WAVEFORM and not finding.with_variable and others.is_straight(term)
    outcome_class, sign = _named(model, positive, output)
    size = sizes.of_interval(finding, start, end, outcome_class, has_sign)
    # A mark is found against a whitened background, which can turn its sign; its size cannot.
    rise = size.effect - (outcome_class is not None)
    direction = np.sign(rise if np.isfinite(rise) else sign * slopes[output] * has_sign)
    return {
        "variable": term.variable,
        "start": start,
        "end": end,
        "importance": 0.0,
        "p_value": finding.p_value,
        "kind": term.shape.kind,
        "direction": int(direction),
        "stands_in_for": finding.stands_in_for,
        **asdict(size),
        "outcome_class": _label(model, outcome_class),
        "with_variable": finding.with_variable,
    }


def _windows(study: Study, model: StretchModel) -> pd.DataFrame:
    """Importance of disjoint windows, each described by its own level, slope and oscillation."""

    def describe(name: str) -> tuple[pd.DataFrame, Codes]:
        starts, ends, summaries = model.search.windows[name]
        codes = rank_codes(summaries.reshape(len(summaries), -1)).reshape(summaries.shape)
        return pd.DataFrame({"variable": name, "start": starts, "end": ends}), codes

    described = in_threads(describe, model.search.cells, study.request.n_jobs)
    tables, codes = zip(*described, strict=True)
    table: pd.DataFrame = pd.concat(tables, ignore_index=True)
    return table.assign(importance=_importance(study, model, np.hstack(codes)))


def _importance(study: Study, model: StretchModel, codes: Codes) -> Doubles:
    """Of each group, from codes (rows, groups, columns)."""
    groups = np.arange(codes[0].size).reshape(codes[0].shape)
    coded = Coded(codes.reshape(len(codes), -1), np.zeros(groups.size, bool))
    outcome = beyond_known(study).outcome.take(model.rows)
    learner = learner_of(coded, outcome, study.request)
    seed = np.random.SeedSequence(study.request.stream("importance of stretches"))
    everything, n_jobs = Split.whole(len(outcome)), study.request.n_jobs
    return learner.grow(groups.ravel(), list(groups), everything, seed, n_jobs=n_jobs).importance
