"""From a scan's best candidates to a term with exact edges."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..core.aliases import Columns, Doubles
from ..core.linear import spline_columns, standardised
from ..inputs.curves import Curve
from ..stretches.locator import Target, locate
from ..stretches.marks import find_mark, find_peak
from ..stretches.summaries import LEVEL, TIMING, Summary
from .candidates import Candidates
from .known import Model
from .score_test import Evidence
from .terms import Form, Term

RELATED = float(ndtri(0.01) ** 2 / 2)
"""The gain in log likelihood of a one-sided test at 1%, for what a search has singled out."""

# A peak's timing or a sharp mark says more than a plain stretch, so it is preferred if it explains
# this share as much. benchmarks/marks.py compares other values.
_NEARLY_AS_GOOD = 0.9
_N_KNOTS = 200
GRID_LOSS = 0.5
"""What is left of a statistic at worst, where the nearest stretch of the grid is off by a half."""


def best_term(
    name: str, curve: Curve, candidates: Candidates, evidence: Evidence, model: Model
) -> Term:
    """Of the forms that come close to the best candidate, the likeliest once each is located."""
    starts, others = [], []
    for (batch, parts), (_, statistics) in zip(
        *map(candidates.by_batch, (evidence.log_parts, evidence.statistics)), strict=True
    ):
        at = int(parts.argmax())
        if batch.value:
            others.append((parts[at], statistics[at], Term((name,), batch.value(at))))
        elif batch.form and batch.starts is not None and batch.stops is not None:
            near = int(batch.starts[at]), int(batch.stops[at])
            starts.append((parts[at], statistics[at], (batch.form, near)))
    best = max(statistic for _, statistic, _ in starts)
    close = [each for _, z2, each in sorted(starts, key=lambda s: -s[0]) if z2 >= GRID_LOSS * best]
    term = place(name, curve, model, close)
    _, statistic, other = max(others, key=lambda each: each[0], default=(0, 0, term))
    if GRID_LOSS * statistic > best and GRID_LOSS * gain(other, model) > gain(term, model):
        return other
    return term


def gain(term: Term, model: Model) -> float:
    return model.error - Model(model.baseline, [*model.terms, term]).error


def place(
    name: str, curve: Curve, model: Model, starts: Sequence[tuple[Form, tuple[int, int]]]
) -> Term:
    """The likeliest of some forms, each located near a stretch, or a mark that fits as well."""
    design, limits, found, target = model.baseline.design, (0, len(curve.times)), [], None
    for form, near in starts:
        values, min_width = partial(form.tested, curve, design), form.summary.min_width
        target = target or model.target(values(*np.array(near)[:, None])[:, 0], linearise=True)
        at = locate(values, target, near, limits, min_width)
        term = Term.on(name, curve, design, form, at.start, at.stop)
        if (bend := _bend(term.feature, target, model.baseline.n_spline)).price:
            at = locate(partial(bend.through, values), target, at[:2], limits, min_width)
            at = at._replace(log_evidence=at.log_evidence - bend.price)
            term = Term.on(name, curve, design, form, at.start, at.stop)
        found.append((at.log_evidence + np.log(form.prior), at.slope_error, term))
    _, slope_error, best = max(found, key=lambda each: each[0])
    summaries = (form.summary for form, _ in starts)
    return _or_mark(curve, model, replace(best, slope_error=slope_error), summaries)


class _Bend(NamedTuple):
    """The outcome's `fitted` course along a summary's standardised `values`.

    `price` is that of the bends by the BIC, and 0 where a straight line does as well.
    """

    values: Doubles
    fitted: Doubles
    price: float
    log_likelihood: float

    def through(
        self, summarise: Callable[[Columns, Columns], Doubles], starts: Columns, stops: Columns
    ) -> Doubles:
        return np.interp(standardised(summarise(starts, stops)), self.values, self.fitted)


def _bend(feature: Doubles, target: Target, n_spline: int) -> _Bend:
    spline = spline_columns(feature, n_spline)
    fitted = spline @ np.linalg.lstsq(target.residualised(spline), target.residual)[0]
    straight, bent = target.regress(np.c_[feature, fitted])[1]
    price = (spline.shape[1] - 1) * np.log(target.n_free) / 2
    rows = np.argsort(feature)[np.linspace(0, len(fitted) - 1, _N_KNOTS).astype(int)]
    price *= bent - price > straight
    return _Bend(spline[rows, 0], fitted[rows], price, bent - price if price else straight)


def _or_mark(curve: Curve, model: Model, best: Term, summaries: Iterable[Summary]) -> Term:
    """A mark counts only if its plain summary, which is what gets reported, shows it too."""
    target = model.target(best.feature)
    design, near, n_spline = model.baseline.design, (best.start, best.stop), model.baseline.n_spline

    def on(summary: Summary, start: int, stop: int) -> Term:
        forms = [Form(summary), *[Form(summary, within=True)] * (design.contrast == "mixed")]
        terms = [Term.on(best.variable, curve, design, form, start, stop) for form in forms]
        return terms[target.regress(np.transpose([each.feature for each in terms]))[1].argmax()]

    # A peak that moves changes the level on both its flanks, but only its timing says so.
    if peak := find_peak(curve.values, near):
        moved = on(TIMING, *peak)
        by_timing, by_best = target.regress(np.c_[moved.feature, best.feature])[1]
        if target.explained(by_timing) >= _NEARLY_AS_GOOD * target.explained(by_best):
            return moved
    found, marks = _bend(best.feature, target, n_spline).log_likelihood, []
    nearly = target.log_likelihood(_NEARLY_AS_GOOD * target.explained(found))
    for summary in dict.fromkeys([LEVEL, *summaries]):
        for series in summary.pointwise if len(curve.times) > 2 * summary.min_width else ():
            mark = find_mark(series(curve.values), target, near)
            term = replace(on(summary, mark.start, mark.stop), further=mark.filtered[:, None])
            fit = _bend(mark.filtered, target, n_spline).log_likelihood
            # A plain stretch of a smooth curve looks like a soft mark, but never like a sharp one.
            needed = nearly if mark.is_sharp else found + RELATED
            if fit > needed and target.regress(term.feature[:, None])[1][0] > RELATED:
                marks.append((fit, term))
    return max(marks, key=lambda each: each[0], default=(0, best))[1]
