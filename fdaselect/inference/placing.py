"""Turning a scan's best candidates, which lie on a coarse grid, into a term with exact edges."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..core.aliases import Columns, Doubles
from ..core.linear import spline_columns, standardised
from ..design import Design
from ..inputs.curves import Curve
from ..stretches.locator import WorkingResponse, locate
from ..stretches.peaks import find_peak
from ..stretches.pulses import find_pulse
from ..stretches.summaries import LEVEL, TIMING, Summary
from .candidates import Candidates
from .score_test import Evidence
from .terms import SummaryForm, Term
from .working_model import Baseline, WorkingModel

SIGNIFICANT_GAIN = float(ndtri(0.01) ** 2 / 2)
"""The rise in log likelihood that passes a one-sided test at 1%."""

# A peak's timing or a sharp pulse says more than a plain stretch, so it is preferred if it explains
# this share as much. benchmarks/pulses.py compares other values.
_NEARLY_AS_GOOD = 0.9
_N_KNOTS = 200  # points through which a fitted spline is interpolated
GRID_EFFICIENCY = 0.5
"""The least share of its squared z that a stretch is taken to keep on the scan's grid."""


def best_term(
    name: str, curve: Curve, candidates: Candidates, evidence: Evidence, model: WorkingModel
) -> Term:
    """The best term for a curve, from the evidence on its candidates.

    Each form of summary that comes close to the best is located. A column without a stretch, such
    as a cosine, tells the user less, so it is taken only if it is far better.
    """
    stretches, columns = [], []  # the best of each batch, after its log Bayes factor and squared z
    for batch, own in zip(candidates.batches, candidates.slices, strict=True):
        at = int(evidence.log_bayes_factors[own].argmax())
        log_factor, z2 = evidence.log_bayes_factors[own][at], evidence.statistics[own][at]
        if batch.value:
            columns.append((log_factor, z2, Term((name,), batch.value(at))))
        elif batch.form and batch.starts is not None and batch.stops is not None:
            near = int(batch.starts[at]), int(batch.stops[at])
            stretches.append((log_factor, z2, (batch.form, near)))
    stretches.sort(key=lambda each: -each[0])
    best_z2 = max(z2 for _, z2, _ in stretches)
    close = [start for _, z2, start in stretches if z2 >= GRID_EFFICIENCY * best_z2]
    stretch = locate_term(name, curve, model, close)
    _, z2, column = max(columns, key=lambda each: each[0], default=(0, 0, stretch))
    if GRID_EFFICIENCY * z2 <= best_z2:
        return stretch
    is_far_better = GRID_EFFICIENCY * _added_r2(column, model) > _added_r2(stretch, model)
    return column if is_far_better else stretch


def _added_r2(term: Term, model: WorkingModel) -> float:
    """The rise in the model's R² from adding the term."""
    return model.unexplained - WorkingModel(model.baseline, [*model.terms, term]).unexplained


def locate_term(
    name: str,
    curve: Curve,
    model: WorkingModel,
    starts: Sequence[tuple[SummaryForm, tuple[int, int]]],
) -> Term:
    """Locate each form near its stretch in `starts`, and return the likeliest as a term.

    If the outcome is not linear in the summary, the edges are estimated again through a spline. A
    peak's timing or a pulse then takes the term's place if it fits about as well.
    """
    design, limits, found, target = model.baseline.design, (0, len(curve.times)), [], None
    for form, near in starts:
        values, min_width = partial(form.over, curve, design), form.summary.min_width
        target = target or model.response_for(
            values(*np.array(near)[:, None])[:, 0], linearise=True
        )
        at = locate(values, target, near, limits, min_width)
        term = Term.of_stretch(name, curve, design, form, at.start, at.stop)
        if (spline_fit := _fit_spline(term.feature, target, model.baseline.n_spline)).penalty:
            at = locate(partial(spline_fit.through, values), target, at[:2], limits, min_width)
            at = at._replace(log_evidence=at.log_evidence - spline_fit.penalty)
            term = Term.of_stretch(name, curve, design, form, at.start, at.stop)
        found.append((at.log_evidence + np.log(form.prior), at.slope_error, term))
    _, slope_error, best = max(found, key=lambda each: each[0])
    target, summaries = model.response_for(best.feature), (form.summary for form, _ in starts)
    return (
        _as_timing(curve, design, target, best)
        or _as_pulse(curve, model.baseline, target, best, summaries)
        or replace(best, slope_error=slope_error)
    )


class _SplineFit(NamedTuple):
    """A spline of the outcome in a summary, as `fitted` values at standardised `values`.

    `penalty` is the BIC's for the spline's extra columns, or 0 if a straight line does as well.
    `log_likelihood` is that of the better of the two, less the penalty.
    """

    values: Doubles
    fitted: Doubles
    penalty: float
    log_likelihood: float

    def through(
        self, summarise: Callable[[Columns, Columns], Doubles], starts: Columns, stops: Columns
    ) -> Doubles:
        """The spline's value (rows, stretches) at the summary of each stretch."""
        return np.interp(standardised(summarise(starts, stops)), self.values, self.fitted)


def _fit_spline(feature: Doubles, target: WorkingResponse, n_spline: int) -> _SplineFit:
    """Regress the target on a natural spline in `feature`, and compare that with a line."""
    spline = spline_columns(feature, n_spline)
    fitted = spline @ np.linalg.lstsq(target.residualised(spline), target.residual)[0]
    straight, bent = target.regress(np.c_[feature, fitted])[1]
    penalty = (spline.shape[1] - 1) * np.log(target.dof) / 2
    rows = np.argsort(feature)[np.linspace(0, len(fitted) - 1, _N_KNOTS).astype(int)]
    penalty = penalty if bent - penalty > straight else 0.0
    return _SplineFit(
        spline[rows, 0], fitted[rows], penalty, bent - penalty if penalty else straight
    )


def _as_timing(curve: Curve, design: Design, target: WorkingResponse, best: Term) -> Term | None:
    """The timing of a peak near `best`, if that explains nearly as much.

    A peak that moves changes the level on both of its flanks, but only its timing says so.
    """
    peak = find_peak(curve.values, (best.start, best.stop))
    if peak is None:
        return None
    timing = _term_on(best.variable, curve, design, target, TIMING, peak)
    by_timing, by_best = target.regress(np.c_[timing.feature, best.feature])[1]
    is_good = target.explained(by_timing) >= _NEARLY_AS_GOOD * target.explained(by_best)
    return timing if is_good else None


def _as_pulse(
    curve: Curve,
    baseline: Baseline,
    target: WorkingResponse,
    best: Term,
    summaries: Iterable[Summary],
) -> Term | None:
    """The likeliest pulse near `best`, if its matched filter fits well enough.

    The plain summary on the pulse's stretch is what gets reported, so that must be significant too.
    """
    by_best = _fit_spline(best.feature, target, baseline.n_spline).log_likelihood
    nearly_as_good = target.log_likelihood(_NEARLY_AS_GOOD * target.explained(by_best))
    found = []
    for summary in dict.fromkeys([LEVEL, *summaries]):
        for series in summary.pulse_series if len(curve.times) > 2 * summary.min_width else ():
            pulse = find_pulse(series(curve.values), target, (best.start, best.stop))
            term = _term_on(best.variable, curve, baseline.design, target, summary, pulse[:2])
            by_filter = _fit_spline(pulse.filtered, target, baseline.n_spline).log_likelihood
            by_summary = target.regress(term.feature[:, None])[1][0]
            # A plain stretch of a smooth curve looks like a soft pulse, but never like a sharp one.
            needed = nearly_as_good if pulse.is_sharp else by_best + SIGNIFICANT_GAIN
            if by_filter > needed and by_summary > SIGNIFICANT_GAIN:
                found.append((by_filter, replace(term, further=pulse.filtered[:, None])))
    return max(found, key=lambda each: each[0])[1] if found else None


def _term_on(
    name: str,
    curve: Curve,
    design: Design,
    target: WorkingResponse,
    summary: Summary,
    stretch: tuple[int, int],
) -> Term:
    """The term for a summary on a stretch, centred within clusters if that fits better."""
    choices = [False, True] if design.contrast == "mixed" else [False]
    forms = [SummaryForm(summary, within=within) for within in choices]
    terms = [Term.of_stretch(name, curve, design, form, *stretch) for form in forms]
    return terms[target.regress(np.transpose([each.feature for each in terms]))[1].argmax()]
