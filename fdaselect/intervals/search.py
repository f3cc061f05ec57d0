"""Forward selection of stretches by a max-T test, and then a test of each given the others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np

from ..core.aliases import Doubles
from ..execution.threads import in_threads
from ..inputs.curves import Curve
from ..results import MAX_ALPHA
from .baseline import Baseline
from .channels import Channels, Windows
from .dictionary import Dictionary, StretchDictionary
from .grouping import Interval, group_terms
from .locating import locate
from .model import Fit, Term
from .pairs import Pair, PairSearch, coarse_levels
from .refitting import refit
from .scanning import Hit, Scan, Scanner
from .shuffling import Shuffles
from .waveform import join_fragments

LEVEL = 0.05
"""At which a stretch enters the model. Weaker ones are only listed."""

_MAX_TERMS = 20
_MAX_PAIRS = 3
_CASES_PER_TERM = 10
_MIN_SHARE = 0.02  # of what the curves explain: less is the model's own misfit, on large data
_STAND_IN_SHARE = 0.7
_N_RIVALS = 4  # the coarse grid cannot choose between variables that are this close
_SHUFFLE_RANGE = (199, 999)
_SCAN_PRODUCTS = 5e9  # a fraction of a second
_CACHED_VALUES = 5_000_000  # of curves, each of which takes some 70 bytes as channels


@dataclass(frozen=True, eq=False)
class Finding:
    """An interval, the fit of all the others, and its family-wise p-value given them."""

    interval: Interval
    others: Fit
    p_value: float
    stands_in_for: str = ""
    with_variable: str = ""


@dataclass(frozen=True, eq=False)
class Found:
    """The final model, whose baseline holds the products of the `pairs`, and what it shows."""

    fit: Fit
    findings: list[Finding]
    pairs: list[Pair]


class IntervalSearch:
    """Finds the stretches of complete curves that add to a baseline.

    Attributes
    ----------
    cells : dict of Dictionary
        Each curve's single cells.
    windows : dict of Windows
        Each curve in a few disjoint stretches.
    """

    def __init__(
        self,
        curves: Mapping[str, Curve],
        baseline: Baseline,
        alpha: float,
        rng: np.random.Generator,
        n_jobs: int | None = None,
    ) -> None:
        n_cached = _CACHED_VALUES // max((each.values.size for each in curves.values()), default=1)
        self.channels = lru_cache(max(n_cached, 3))(lambda name: Channels(curves[name], baseline))
        self._rng, self._n_jobs, self._levels, dictionaries = rng, n_jobs, list[Term](), {}
        self._times: dict[str, tuple[Doubles, Doubles]] = {}
        self.cells: dict[str, Dictionary] = {}
        self.windows: dict[str, Windows] = {}

        def describe(name: str) -> tuple[str, StretchDictionary, Dictionary, Windows, list[Term]]:
            channels = self.channels(name)
            self._times[name] = channels.starts, channels.ends
            stretches, levels = (
                StretchDictionary.of_channels(channels),
                coarse_levels(channels, name),
            )
            cells = Dictionary.of_columns(channels.data["values"])
            return name, stretches, cells, channels.windows(), levels

        for name, stretches, cells, windows, levels in in_threads(describe, sorted(curves), n_jobs):
            dictionaries[name], self.cells[name], self.windows[name] = stretches, cells, windows
            self._levels += levels
        size = sum(each.features.size for each in dictionaries.values()) * baseline.targets.shape[1]
        n_shuffles = int(np.clip(_SCAN_PRODUCTS / max(size, 1), *_SHUFFLE_RANGE))
        shuffles = Shuffles(baseline.design, max(n_shuffles, ceil(2 / alpha) - 1), rng)
        self.scanner = Scanner(dictionaries, shuffles, n_jobs)

    def span(self, variable: str, a: int, b: int) -> tuple[float, float]:
        """The first and last time of the cells [a, b)."""
        starts, ends = self._times[variable]
        return float(starts[a]), float(ends[b - 1])

    def run(self, baseline: Baseline, numbers: Mapping[str, Doubles]) -> Found:
        """`numbers` may be one side of a pair. Once a pair is found, the search starts again."""
        if not self.cells:
            return Found(Fit(baseline), [], [])
        pair_search = PairSearch(self._levels, numbers, self._n_jobs)
        pairs, empty = list[Pair](), Fit(baseline)
        fit, found = self._prune(self._select(empty, empty), empty)
        while len(pairs) < _MAX_PAIRS:
            # A product is a difference of squares, so U-shaped terms may have taken its place.
            bent = [term for term in fit.terms if not fit.minus(term).is_straight(term)]
            if not (pair := pair_search.find(fit.minus(*bent), self.channels, LEVEL, self._rng)):
                break
            start = Fit(fit.baseline.plus([pair.block]))
            with_pair, its_findings = self._prune(self._select(start, empty), empty)
            # The pair must earn its place, unless it makes the model simpler.
            sign = -1 if len(with_pair.terms) < len(fit.terms) - 1 else 1
            if fit.error - with_pair.error < sign * _least_gain(fit, empty):
                break
            fit, found, pairs = with_pair, its_findings, [*pairs, pair]
        for pair in pairs:
            for side, partner in (pair.sides, pair.sides[::-1]):
                if side.variable in self.cells and _is_apart(side, found):
                    found.append(
                        Finding(Interval.of(side), fit, pair.p_value, "", partner.variable)
                    )
        for finding in [each for each in found if not each.with_variable]:
            found += self._stand_ins(finding, fit, found)
        for hit in self.scanner.scan(fit).hits(MAX_ALPHA):
            if hit.p_value > LEVEL and _is_apart(term := self.refine(fit, hit), found):
                found.append(Finding(Interval.of(term), fit, hit.p_value))
        return Found(fit, found, pairs)

    def _select(self, fit: Fit, empty: Fit) -> Fit:
        """Add the best stretch for as long as one passes."""
        rivals: list[list[Term]] = []
        for _ in range(int(np.clip(fit.baseline.n_cases // _CASES_PER_TERM, 1, _MAX_TERMS))):
            hits = self.scanner.scan(fit).hits(LEVEL)[:_N_RIVALS]
            close = [self.refine(fit, h) for h in hits if h.gain >= _STAND_IN_SHARE * hits[0].gain]
            term = max(close, key=fit.gain, default=None)
            if term is None or fit.gain(term) <= _least_gain(fit, empty):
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
            fit = join_fragments(self.channels(name), fit, name, _least_gain(fit, empty))
        return fit

    def _prune(self, fit: Fit, empty: Fit) -> tuple[Fit, list[Finding]]:
        """Test each interval given all the others, and drop the worst for as long as one fails."""
        while True:
            found = []
            for interval in group_terms(fit, self.channels):
                others = fit.minus(*interval.terms)
                p_value = self._scan_for(interval, others).p_value(*interval.stretch)
                found.append(Finding(interval, others, p_value))
            least = fit.error + _least_gain(fit, empty) / 2
            failing = [each for each in found if each.p_value > LEVEL or each.others.error < least]
            if not failing:
                return fit, found
            fit = min((each.others for each in failing), key=lambda others: others.error)

    def _scan_for(self, interval: Interval, others: Fit) -> Scan:
        return self.scanner.scan(others, interval.stretch)

    def refine(self, fit: Fit, hit: Hit) -> Term:
        channels = self.channels(hit.variable)
        term = locate(channels, fit, Term.on(channels, hit.variable, hit.shape, hit.a, hit.b))
        # The direction of a U-shaped effect comes from the start, so a better start helps.
        return term if fit.is_straight(term) else locate(channels, fit, term)

    def _stand_ins(self, finding: Finding, fit: Fit, found: list[Finding]) -> Iterator[Finding]:
        """Stretches of other variables that could take the place of this one."""
        others, name = finding.others, finding.interval.main.variable
        hits = self._scan_for(finding.interval, others).hits(LEVEL)
        for hit in hits:
            if hit.variable != name and hit.gain >= _STAND_IN_SHARE * hits[0].gain:
                term = self.refine(others, hit)
                enough = others.gain(term) >= _STAND_IN_SHARE * (others.error - fit.error)
                if enough and _is_apart(term, found):
                    yield Finding(Interval.of(term), others, hit.p_value, name)


def _least_gain(fit: Fit, empty: Fit) -> float:
    return _MIN_SHARE * (empty.error - fit.error) + 1e-9 * len(fit.residual)


def _is_apart(term: Term, found: list[Finding]) -> bool:
    return not any(each.interval.touches(term) for each in found)
