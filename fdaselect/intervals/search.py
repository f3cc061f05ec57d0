"""Forward selection of stretches by a max-T test, and then a test of each given the others."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np

from ..execution.threads import in_threads
from ..inputs.curves import Curve
from ..results import MAX_ALPHA
from .baseline import Baseline
from .channels import Channels
from .grouping import Interval, group_terms
from .locating import locate, term_on
from .model import Fit, Term
from .refitting import refit
from .scanning import Dictionary, Hit, Scan, Scanner
from .waveform import join_fragments

_LEVEL = 0.05  # at which a stretch enters the model; weaker ones are only listed
_MAX_TERMS = 20
_CASES_PER_TERM = 10
_MIN_SHARE = 0.02  # of what the curves explain: less is the model's own misfit, on large data
_STAND_IN_SHARE = 0.7
_N_RIVALS = 4  # the coarse grid cannot choose between variables that are this close
_SHUFFLE_RANGE = (199, 999)
_SCAN_PRODUCTS = 1e10  # a fraction of a second


@dataclass(frozen=True, eq=False)
class Finding:
    """An interval, the fit of all the others, and its family-wise p-value given them."""

    interval: Interval
    others: Fit
    p_value: float
    stands_in_for: str = ""


class IntervalSearch:
    """Finds the stretches of complete curves that add to a baseline."""

    def __init__(self, curves: Mapping[str, Curve], baseline: Baseline, n_jobs: int | None) -> None:
        self._names, self._n_jobs, self._empty = sorted(curves), n_jobs, Fit(baseline)
        self.channels = lru_cache(maxsize=6)(lambda name: Channels(curves[name], baseline))

    def run(
        self, alpha: float, rng: np.random.Generator, report: Callable[[float], None]
    ) -> list[Finding]:
        scanner = self._scanner(alpha, rng)
        scans: dict[frozenset[Term], Scan] = {}

        def scan(fit: Fit) -> Scan:
            if (key := frozenset(fit.terms)) not in scans:
                report(1 - 0.85 ** len(scans))
                scans[key] = scanner.scan(fit)
            return scans[key]

        fit, found = self._prune(self._select(scan), scan)
        for finding in list(found):
            found += self._stand_ins(finding, fit, scan(finding.others), found)
        for hit in scan(fit).hits(MAX_ALPHA):
            if hit.p_value > _LEVEL and _is_apart(term := self._refine(fit, hit), found):
                found.append(Finding(Interval.of(term), fit, hit.p_value))
        return found

    def _scanner(self, alpha: float, rng: np.random.Generator) -> Scanner:
        built = in_threads(lambda name: Dictionary(self.channels(name)), self._names, self._n_jobs)
        dictionaries, baseline = dict(zip(self._names, built, strict=True)), self._empty.baseline
        size = sum(each.features.size for each in dictionaries.values()) * baseline.targets.shape[1]
        n_shuffles = max(int(np.clip(_SCAN_PRODUCTS / size, *_SHUFFLE_RANGE)), ceil(2 / alpha) - 1)
        return Scanner(dictionaries, baseline.design, n_shuffles, rng, self._n_jobs)

    def _select(self, scan: Callable[[Fit], Scan]) -> Fit:
        """Add the best stretch for as long as one passes."""
        fit, n_cases = self._empty, self._empty.baseline.n_cases
        rivals: list[list[Term]] = []
        for _ in range(int(np.clip(n_cases // _CASES_PER_TERM, 1, _MAX_TERMS))):
            hits = scan(fit).hits(_LEVEL)[:_N_RIVALS]
            close = [self._refine(fit, h) for h in hits if h.gain >= _STAND_IN_SHARE * hits[0].gain]
            term = max(close, key=fit.gain, default=None)
            if term is None or fit.gain(term) <= self._least_gain(fit):
                break
            fit = refit(fit.plus(term), term, self.channels)
            rivals.append(close)
        # A term was placed, and its variable chosen, before the later ones took their noise away.
        for term in fit.terms if len(fit.terms) > 1 else ():
            others = fit.minus(term)
            contests = (close for close in rivals if any(map(term.touches, close)))
            starts = {rival.variable: rival for close in contests for rival in close}
            placed = (
                locate(self.channels(name), others, start, nudge=True)
                for name, start in (starts | {term.variable: term}).items()
            )
            fit = others.plus(max(placed, key=others.gain))
        for name in sorted({term.variable for term in fit.terms}):
            fit = join_fragments(self.channels(name), fit, name, self._least_gain(fit))
        return fit

    def _prune(self, fit: Fit, scan: Callable[[Fit], Scan]) -> tuple[Fit, list[Finding]]:
        """Test each interval given all the others, and drop the worst for as long as one fails."""
        while True:
            found = []
            for interval in group_terms(fit, self.channels):
                others = fit.minus(*interval.terms)
                p_value = scan(others).p_value(interval.main.variable, interval.a, interval.b)
                found.append(Finding(interval, others, p_value))
            least = fit.error + self._least_gain(fit) / 2
            failing = [each for each in found if each.p_value > _LEVEL or each.others.error < least]
            if not failing:
                return fit, found
            fit = min((each.others for each in failing), key=lambda others: others.error)

    def _least_gain(self, fit: Fit) -> float:
        return _MIN_SHARE * (self._empty.error - fit.error) + 1e-9 * len(fit.residual)

    def _refine(self, fit: Fit, hit: Hit) -> Term:
        channels = self.channels(hit.variable)
        term = locate(channels, fit, term_on(channels, hit.variable, hit.shape, hit.a, hit.b))
        # The direction of a U-shaped effect comes from the start, so a better start helps.
        return term if fit.is_straight(term) else locate(channels, fit, term)

    def _stand_ins(
        self, finding: Finding, fit: Fit, scan: Scan, found: list[Finding]
    ) -> Iterator[Finding]:
        """Stretches of other variables that could take the place of this one."""
        others, name, hits = finding.others, finding.interval.main.variable, scan.hits(_LEVEL)
        for hit in hits:
            if hit.variable != name and hit.gain >= _STAND_IN_SHARE * hits[0].gain:
                term = self._refine(others, hit)
                enough = others.gain(term) >= _STAND_IN_SHARE * (others.error - fit.error)
                if enough and _is_apart(term, found):
                    yield Finding(Interval.of(term), others, hit.p_value, name)


def _is_apart(term: Term, found: list[Finding]) -> bool:
    return not any(each.interval.touches(term) for each in found)
