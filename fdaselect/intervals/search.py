"""Adding the best interval to a model of the outcome, for as long as one beats the shuffles.

Each interval is judged on what the others leave unexplained. So the neighbours of a true interval,
which are correlated with it, are not reported.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from math import ceil

import numpy as np
import pandas as pd

from ..curves import Curve, Curves
from ..outcome import Outcome
from ..results import MAX_ALPHA
from ..threads import in_threads
from .channels import Channels
from .locating import locate, term_on
from .model import CLIP, Fit, Term, standardised
from .scanning import Dictionary, Hit, Scanner
from .shapes import WAVEFORM, Floats
from .waveform import join_fragments

MAX_TERMS = 20
_FEW_TERMS = 5
_FIRM = 0.05  # a doubtful interval never moves those found before it
_MIN_SHARE_OF_EXPLAINED = 0.02
_STAND_IN_SHARE = 0.7
_WIDENING_SHARE = 0.25
_SHUFFLE_RANGE = (199, 999)
_SCAN_PRODUCTS = 1e10
_ROWS_PER_COVARIATE = 10


class IntervalSearch:
    """Finds terms in complete curves. Scalars are adjusted for."""

    def __init__(self, curves: Curves, outcome: Outcome, n_jobs: int | None) -> None:
        self._outcome, self._n_jobs = outcome, n_jobs
        self._curves: Mapping[str, Curve] = dict(sorted(curves.variables.items()))
        self.channels = lru_cache(maxsize=6)(lambda name: Channels(self._curves[name]))
        targets = outcome.targets[:, 1:] if len(outcome.classes) == 2 else outcome.targets
        self._empty = Fit(standardised(targets), _covariates(curves.scalars))

    def run(
        self, alpha: float, rng: np.random.Generator, report: Callable[[float], None]
    ) -> list[tuple[Term, int]]:
        """Separate intervals, each with the direction of its effect."""
        built = in_threads(lambda name: Dictionary(self.channels(name)), self._curves, self._n_jobs)
        dictionaries = dict(zip(self._curves, built, strict=True))
        size = sum(each.features.size for each in dictionaries.values())
        affordable = _SCAN_PRODUCTS / size / self._empty.targets.shape[1]
        n_shuffles = max(int(np.clip(affordable, *_SHUFFLE_RANGE)), ceil(2 / alpha) - 1)
        scanner = Scanner(dictionaries, self._outcome, n_shuffles, rng, self._n_jobs)

        fit, p_value = self._empty, 0.0
        rivals: dict[str, tuple[Hit, str]] = {}
        seen: list[Hit] = []
        for step in range(min(MAX_TERMS, len(self._outcome) // _ROWS_PER_COVARIATE)):
            report(1 - 0.75 ** (step + 1))
            hits = scanner.scan(fit, MAX_ALPHA) if fit.error > 1e-9 * self._empty.error else []
            counts = Counter(term.variable for term in fit.terms)
            if not (hits := [hit for hit in hits if counts[hit.variable] < _FEW_TERMS]):
                break
            seen += hits
            p_value = max(p_value, hits[0].p_value)
            term = self._refine(fit, replace(hits[0], p_value=p_value))
            if fit.gain(term) < self._least_gain(fit):
                break
            fit = fit.plus(term) if p_value > _FIRM else self._settle(fit.plus(term))
            for hit in hits[1:]:
                if hit.gain >= _STAND_IN_SHARE * hits[0].gain:
                    hit = replace(hit, p_value=max(p_value, hit.p_value))
                    rivals.setdefault(hit.variable, (hit, term.variable))
        for name in sorted({term.variable for term in fit.terms}):
            firm = [t for t in fit.terms if t.variable == name and t.p_value <= _FIRM]
            if len(firm) > 1:
                n_cases, least_gain = self._outcome.n_clusters, self._least_gain(fit)
                fit = join_fragments(self.channels(name), fit, firm, n_cases, least_gain)
        found = _merge(fit) + self._stand_ins(fit, rivals)
        return [(_with_best_evidence(term, seen), direction) for term, direction in found]

    def _least_gain(self, fit: Fit) -> float:
        return _MIN_SHARE_OF_EXPLAINED * (self._empty.error - fit.error)

    def _refine(self, fit: Fit, hit: Hit) -> Term:
        channels = self.channels(hit.variable)
        start = term_on(channels, hit.variable, hit.shape, hit.a, hit.b)
        term = locate(channels, fit, replace(start, p_value=hit.p_value), folded=hit.folded)
        return locate(channels, fit, term, folded=True) if hit.folded else term

    def _relocate(self, fit: Fit, term: Term) -> Fit:
        others = fit.minus(term)
        folded = _direction(others, term) == 0
        return others.plus(
            locate(self.channels(term.variable), others, term, folded=folded, nudge=True)
        )

    def _settle(self, fit: Fit) -> Fit:
        """Let the earlier terms make room for the newest, and drop those it made needless."""
        *earlier, newest = fit.terms
        options = [fit]
        for term in filter(newest.touches, earlier):
            # One wide term with a gap taken out of it may really be two.
            pieces = [
                (min(term.a, newest.a), max(term.a, newest.a)),
                (min(term.b, newest.b), max(term.b, newest.b)),
            ]
            if min(b - a for a, b in pieces) >= term.shape.min_width:
                channels = self.channels(term.variable)
                halves = (term_on(channels, term.variable, term.shape, a, b) for a, b in pieces)
                halves = (replace(half, p_value=newest.p_value) for half in halves)
                options.append(fit.minus(term, newest).plus(*halves))
        settled = [self._backfit(option, newest.variable) for option in options]
        fit = min(settled, key=lambda each: each.error * (1.0 if _has_overlap(each) else 0.97))
        for term in fit.terms:
            if len(fit.terms) > 1 and fit.gain(term) < self._least_gain(fit) / 2:
                fit = fit.minus(term)
        return fit

    def _backfit(self, fit: Fit, variable: str) -> Fit:
        """Relocate the terms in turn: those of one variable until they rest, a few others once."""
        for sweep in range(3 if len(fit.terms) > 1 else 0):
            before = fit.error
            for term in fit.terms:
                if term.variable == variable or (sweep == 0 and len(fit.terms) <= _FEW_TERMS):
                    fit = self._relocate(fit, term)
            if fit.error > 0.995 * before or sum(t.variable == variable for t in fit.terms) < 2:
                break
        return fit

    def _stand_ins(self, fit: Fit, rivals: Mapping[str, tuple[Hit, str]]) -> list[tuple[Term, int]]:
        """Variables without a term, which could have taken another's place."""
        found = []
        for name, (hit, winner) in rivals.items():
            replaced = [term for term in fit.terms if term.variable == winner]
            if replaced and not any(t.variable == name and t.p_value <= _FIRM for t in fit.terms):
                others = fit.minus(*replaced)
                term = replace(self._refine(others, hit), stands_in_for=winner)
                apart = not any(map(term.touches, fit.terms))
                if apart and others.gain(term) >= _STAND_IN_SHARE * min(map(fit.gain, replaced)):
                    found.append((term, _direction(others, term)))
        return found


def _covariates(scalars: pd.DataFrame) -> Floats:
    """A constant, and the scalars as far as the rows allow, those with few columns first."""
    blocks = [
        pd.get_dummies(scalars[[name]]).select_dtypes(["number", "bool"])
        for name in sorted(scalars.columns)
    ]
    columns = np.ones((len(scalars), 1))
    for block in sorted(blocks, key=lambda each: each.shape[1]):
        if columns.shape[1] + block.shape[1] <= len(scalars) / _ROWS_PER_COVARIATE:
            values = np.clip(standardised(block.to_numpy(float)), -2 * CLIP, 2 * CLIP)
            columns = np.hstack([columns, values])
    return columns


def _with_best_evidence(term: Term, seen: list[Hit]) -> Term:
    """A firm term that joined the model late may have shown more clearly in an earlier scan."""
    earlier = (hit.p_value for hit in seen if term.touches(hit) and term.p_value <= _FIRM)
    return replace(term, p_value=min([term.p_value, *earlier]))


def _has_overlap(fit: Fit) -> bool:
    return any(a.touches(b) for i, a in enumerate(fit.terms) for b in fit.terms[:i])


def _direction(others: Fit, term: Term) -> int:
    """The sign of the effect on the last output; 0 if a straight line explains little of it."""
    if term.shape is WAVEFORM:
        return 0
    line = others.unexplained(term.columns[:, :1])[:, 0]
    products = line @ others.residual
    straight = np.square(products).sum() >= 0.3 * others.gain(term) / len(products) * (line @ line)
    return int(np.sign(products[-1])) if straight else 0


def _merge(fit: Fit) -> list[tuple[Term, int]]:
    """Terms that touch become one interval. A minor one does not widen it."""
    gains = {term: fit.gain(term) for term in fit.terms}
    merged: dict[Term, Term] = {}
    for term in sorted(fit.terms, key=lambda each: (each.p_value > _FIRM, -gains[each])):
        touched = [main for main, wide in merged.items() if wide.touches(term)]
        if not touched:
            merged[term] = term
        elif term.p_value <= _FIRM and gains[term] >= _WIDENING_SHARE * gains[touched[0]]:
            parts = [term, *(merged.pop(main) for main in touched)]
            a, b = min(part.a for part in parts), max(part.b for part in parts)
            merged[touched[0]] = replace(
                touched[0], a=a, b=b, p_value=min(p.p_value for p in parts)
            )
    return [(wide, _direction(fit.minus(main), main)) for main, wide in merged.items()]
