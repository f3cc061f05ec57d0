"""Effects in the user's units, on all rows, for the intervals and the scalars."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ..core.aliases import Doubles
from ..core.linear import spline_columns, standardised
from ..core.units import DAY
from ..families.family import Contrast
from ..families.number import Number
from ..inference.coefficients import coefficient_curve
from ..inference.findings import DetectedInterval
from ..inference.sizes import Size, dependence, measure_size
from ..inference.terms import Term, Terms, terms_without_variable
from ..inputs.scalars import ScalarEncoding, as_columns, is_date
from ..results.differences import COEFFICIENTS
from ..stretches import waveforms
from .adjusting import covariate_baseline, scalar_columns
from .search import stepwise_search
from .study import Study

_MAX_CATEGORIES = 20  # the commonest get a size: as many rows as a reader will compare


class Sizes:
    """Measures effects, and gathers the tables of their dependence.

    Attributes
    ----------
    left_out : list of str
        Scalars for which the regression has no room.
    """

    def __init__(self, study: Study) -> None:
        self._curves, self._search = study.curves, stepwise_search(study)
        self._baseline = covariate_baseline(study)
        self._contrasts = study.outcome.family.contrasts(study.request.positive)
        free = [name for name in self._search.scanner.names if name in study.curves.scalars]
        self._scalars, self.left_out = scalar_columns(study.curves.scalars[free], self._baseline)
        self._known_scalars = [n for n in study.curves.scalars.columns if n not in free]
        self.dependence: list[pd.DataFrame] = []

    def of_interval(self, finding: DetectedInterval) -> dict[str, object]:
        """An interval's row of `Result.interval_candidates`; the caller fills in the importance."""
        term, curve = finding.term, self._curves.variables[finding.term.variable]
        start, end = curve.times[[term.start, term.stop - 1]].tolist()
        contrast = self._contrast_for(term, finding.others)
        size = difference = Size()
        if term.form and not finding.with_variable:
            values = term.form.summary.of(curve, term.start, term.stop)
            others = self._held_equal(finding.others, finding.stands_in_for)
            self._add_dependence(term.variable, start, end, contrast, values, others)
            difference = measure_size(
                Number(values),
                self._baseline,
                contrast.family.regressor(),
                others[:, :0],
                critical=finding.critical,
            )
            if term.form.within:  # Holding the cluster means equal leaves the change within them.
                others = np.c_[others, values - self._baseline.design.within(values[:, None])[:, 0]]
            if not term.form.folded:
                family, baseline = contrast.family, self._baseline
                size = measure_size(
                    family, baseline, values, others, term.slope_error, finding.critical
                )
        no_effect = contrast.family.effect_scale != "difference"
        return {
            "variable": term.variable,
            "start": start,
            "end": end,
            "importance": 0.0,
            "p_value": finding.p_value,
            "kind": term.form.summary.kind if term.form else waveforms.KIND,
            "direction": int(np.nan_to_num(np.sign(size.effect - no_effect))),
            "stands_in_for": finding.stands_in_for,
            **size._asdict(),
            "outcome_class": contrast.label,
            "with_variable": finding.with_variable,
            "effect_scale": contrast.family.effect_scale,
            "difference": difference.effect,
            "difference_low": difference.effect_low,
            "difference_high": difference.effect_high,
        }

    def of_scalars(self) -> pd.DataFrame:
        """A number's slope, and each category against the commonest, at equal other terms."""
        contrast, names = self._contrasts[0], sorted([*self._scalars, *self._known_scalars])
        table = pd.DataFrame([row for name in names for row in self._of_scalar(name, contrast)])
        return table.assign(effect_scale=contrast.family.effect_scale, outcome_class=contrast.label)

    def _of_scalar(self, name: str, contrast: Contrast) -> Iterator[dict[str, object]]:
        scalar, selection = self._curves.part(name), self._search.selection
        encoding, baseline = ScalarEncoding.learn(scalar), self._baseline.without(name)
        columns, others = encoding.encode(scalar), self._held_equal(selection.terms, name)
        if encoding.kind != "category":
            values = (columns - columns.min()) / DAY if is_date(scalar) else columns
            self._add_dependence(name, np.nan, np.nan, contrast, values[:, 0], others)
            critical = selection.critical.get(name, 0)
            size = measure_size(contrast.family, baseline, values[:, 0], others, critical=critical)
            yield {"variable": name, "category": "", "reference": "", **size._asdict()}
            return
        reference, *rest = np.argsort(-columns.sum(axis=0), kind="stable").tolist()
        for k in rest[:_MAX_CATEGORIES]:
            beside = np.c_[others, columns[:, [each for each in rest if each != k]]]
            size = measure_size(contrast.family, baseline, columns[:, k], beside)
            labels = {"category": encoding.levels[k], "reference": encoding.levels[reference]}
            yield {"variable": name, **labels, **size._asdict()}

    def coefficients(self, name: str, rng: np.random.Generator) -> pd.DataFrame:
        """One curve's rows of `Result.coefficients`, with the other variables' terms held equal."""
        scanner, terms = self._search.scanner, self._search.selection.terms
        others = terms_without_variable(terms, name)
        own = [term for term in terms if term.variables == (name,)]
        contrast = self._contrast_for(own[0], others)
        fitted = np.hstack([term.columns(1)[:, :1] for term in own])
        target = scanner.model(others).working_response(
            contrast.family.take(self._search.rows), fitted
        )
        table = coefficient_curve(scanner.curves.variables[name], target, rng)
        return table.assign(variable=name, outcome_class=contrast.label)[COEFFICIENTS.split()]

    def _contrast_for(self, term: Term, others: Terms) -> Contrast:
        """The contrast that the term predicts best, such as one class of several."""
        rows, model = self._search.rows, self._search.scanner.model(others)
        columns = np.column_stack([each.family.regressor()[rows] for each in self._contrasts])
        gains = model.on(term.feature).regress(columns)[1]
        return self._contrasts[int(np.argmax(gains + np.log([c.prior for c in self._contrasts])))]

    def _held_equal(self, terms: Iterable[Term], but: str) -> Doubles:
        """All scalars, and the stretches and pairs among the terms, but for one variable's."""
        columns = [each for name, each in self._scalars.items() if name != but]
        for term in (term for term in terms if but not in term.variables):
            if term.sides:
                first, second = (standardised(self._on_all_rows(side)) for side in term.sides)
                columns.append((first * second)[:, None])
            elif term.form:
                columns.append(spline_columns(self._on_all_rows(term), self._baseline.n_spline))
            if term.waveform:
                columns.append(
                    standardised(term.waveform.columns(self._curves.part(term.variable)))
                )
        return np.hstack([self._baseline.columns[:, :0], *columns])

    def _on_all_rows(self, term: Term) -> Doubles:
        """The term's number, also for the rows that the search left out."""
        part = self._curves.part(term.variable)
        if term.form:
            return term.form.summary.of(part, term.start, term.stop)
        return np.asarray(as_columns(part)[:, term.column])

    def _add_dependence(
        self,
        name: str,
        start: float,
        end: float,
        contrast: Contrast,
        values: Doubles,
        others: Doubles,
    ) -> None:
        """The outcome in bins of `values`, as rows of `Result.dependence`."""
        bins = dependence(contrast.family, self._baseline.without(name), values, others)
        self.dependence.append(pd.DataFrame({"variable": name, "start": start, "end": end, **bins}))
