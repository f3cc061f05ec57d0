"""What each variable adds to the others: stepwise selection by a max-T test of whole variables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..core.aliases import Floats
from ..core.linear import spline_columns
from ..execution.threads import in_threads
from ..intervals.baseline import Baseline, Block
from ..intervals.dictionary import Dictionary
from ..intervals.model import Fit
from ..intervals.search import LEVEL
from ..intervals.shuffling import Scores, Shuffled, Shuffles, share_above

_MIN_SHARE = 0.01  # of all that is explained: less is the model's own misfit, on large data
_MAX_ADDITIONS = 10
_RIVAL_SHARE = 0.5  # of a driver's best gain; a variable with less cannot replace it
_MAX_RIVALS = 8
_MAX_REPLACING = 4  # features, of a variable that is to replace another


@dataclass(frozen=True, eq=False)
class Source:
    """Features of one curve or scalar. `block_of` gives columns for the best, added to a fit.

    `pooled` features, such as a category's indicators, are tested together.
    """

    dictionary: Dictionary
    block_of: Callable[[Fit, int], Block]
    pooled: bool = False

    @classmethod
    def of_columns(cls, name: str, columns: Floats) -> "Source":
        dictionary = Dictionary.of_columns(columns)

        def block_of(fit: Fit, at: int) -> Block:
            feature = dictionary.features[at].astype(float)
            return Block((name,), spline_columns(feature, fit.baseline.n_spline_columns))

        return cls(dictionary, block_of)


@dataclass(frozen=True, eq=False)
class Drivers:
    """By variable: its family-wise p-value, and the driver that it replaces or most resembles."""

    p_values: dict[str, float]
    stands_in_for: dict[str, str] = field(default_factory=dict)
    resembles: dict[str, str] = field(default_factory=dict)


class DriverSearch:
    """`sources` are by variable or bundle, and `members` gives the names that its blocks bear."""

    def __init__(
        self,
        sources: Mapping[str, Sequence[Source]],
        members: Mapping[str, Sequence[str]],
        shuffles: Shuffles,
        n_jobs: int | None,
    ) -> None:
        self._sources, self._members = sources, members
        self._shuffles, self._n_jobs = shuffles, n_jobs
        self._chance: dict[str, Floats] = {}

    def run(self, start: Baseline, proven: Mapping[str, float]) -> Drivers:
        """From a model of the outcome. `proven` variables have a p-value that no scan could see."""
        self._empty = Fit(start.without([n for each in self._members.values() for n in each]))
        model, p_values = start, self._test(start, self._sources)[0]
        # Twins hide each other here and all go; the next stage brings one of them back.
        failing = [name for name, p in self._tests_of_members(model, proven).items() if p > LEVEL]
        model = self._without(model, failing)
        for _ in range(_MAX_ADDITIONS):
            p_values, scores = self._test(model, self._sources)
            fit, passing = Fit(model), [name for name, p in p_values.items() if p <= LEVEL]
            passing = sorted(passing, key=lambda name: -_best_gain(scores[name]))[:_MAX_RIVALS]
            grown = [fit.beside(self._block(name, fit, scores[name])) for name in passing]
            best = min(grown, key=lambda each: each.error, default=None)
            if best is None or not self._matters(fit, best):
                break
            model = best.baseline
        while max((tests := self._tests_of_members(model, proven)).values(), default=0) > LEVEL:
            model = self._without(model, [max(tests, key=lambda name: tests[name])])
        # What is left of a variable outside the model is too little to matter.
        found = Drivers({name: p if p > LEVEL else 1.0 for name, p in p_values.items()} | tests)
        self._relate(model, list(tests), found)
        return found

    def _without(self, model: Baseline, names: Iterable[str]) -> Baseline:
        return model.without([member for name in names for member in self._members[name]])

    def _matters(self, smaller: Fit, larger: Fit) -> bool:
        return smaller.error - larger.error > _MIN_SHARE * (self._empty.error - larger.error)

    def _block(self, name: str, fit: Fit, scores: Sequence[Scores]) -> Block:
        """The best of a variable's sources, once each has made the most of its best feature."""
        pairs = zip(self._sources[name], scores, strict=True)
        close = [
            (s, each) for s, each in pairs if each.gains.max() >= _RIVAL_SHARE * _best_gain(scores)
        ]
        blocks = [source.block_of(fit, int(each.gains.argmax())) for source, each in close]
        return min(blocks, key=lambda block: fit.beside(block).error)

    def _scores(self, shuffled: Shuffled, name: str) -> list[Scores]:
        return [
            shuffled.scores(each.dictionary, pooled=each.pooled) for each in self._sources[name]
        ]

    def _test(
        self, model: Baseline, names: Iterable[str]
    ) -> tuple[dict[str, float], dict[str, list[Scores]]]:
        """What these add to the model, against the largest that any variable adds by chance.

        Each variable's largest score is standardised, so that a scalar is not held to the bar of
        a curve's thousands of features.
        """
        shuffled, names = self._shuffles.of(Fit(model)), list(names)
        found = in_threads(lambda name: self._scores(shuffled, name), names, self._n_jobs)
        scores, standard = dict(zip(names, found, strict=True)), {}
        for name in names:
            roots = np.sqrt(np.max([each.maxima for each in scores[name]], axis=0))
            standard[name] = (roots - roots.mean()) / (roots.std() + 1e-6 * roots.mean() + 1e-30)
        if len(names) == len(self._sources):
            self._chance = {name: np.r_[-np.inf, each[1:]] for name, each in standard.items()}
        maxima = np.max(list((self._chance | standard).values()), axis=0) + 1e-3
        return {n: float(share_above(maxima, standard[n][:1])[0]) for n in names}, scores

    def _tests_of_members(self, model: Baseline, proven: Mapping[str, float]) -> dict[str, float]:
        inside, fit, tests = {n for block in model.blocks for n in block.names}, Fit(model), {}
        for name in (name for name in self._sources if inside & set(self._members[name])):
            others = self._without(model, [name])
            p_value = self._test(others, [name])[0][name] if self._matters(Fit(others), fit) else 1
            tests[name] = min(p_value, proven.get(name, 1.0))
        return tests

    def _relate(self, model: Baseline, drivers: Sequence[str], found: Drivers) -> None:
        """Each other variable's nearest driver, and whether that adds nothing once it is in."""
        outside = [name for name in self._sources if name not in drivers]
        nearest: dict[str, float] = {}
        for driver in drivers:
            others = self._without(model, [driver])
            shuffled = self._shuffles.of(Fit(others))
            gains = {
                name: max(float(shuffled.gains(s.dictionary).max()) for s in self._sources[name])
                for name in (driver, *outside)
            }
            for name in outside:
                if (share := gains[name] / Fit(others).error) > nearest.get(name, 0):
                    nearest[name], found.resembles[name] = share, driver
            rivals = [name for name in outside if gains[name] >= _RIVAL_SHARE * gains[driver]]
            for name in sorted(rivals, key=lambda name: -gains[name])[:_MAX_RIVALS]:
                if name not in found.stands_in_for and self._replaces(name, driver, others, model):
                    found.stands_in_for[name] = driver

    def _replaces(self, name: str, driver: str, others: Baseline, model: Baseline) -> bool:
        fit = Fit(others)
        for _ in range(_MAX_REPLACING):
            p_values, scores = self._test(fit.baseline, [name])
            if p_values[name] > LEVEL:
                break
            fit = fit.beside(self._block(name, fit, scores[name]))
        if fit.baseline is others:
            return False
        return (
            not self._matters(fit, Fit(model))
            or self._test(fit.baseline, [driver])[0][driver] > LEVEL
        )


def _best_gain(scores: Sequence[Scores]) -> float:
    return max(float(each.gains.max()) for each in scores)
