"""The max-T permutation test: the best of many stretches, against the best after each shuffle."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ..core.aliases import Floats
from ..execution.threads import in_threads
from .dictionary import StretchDictionary
from .model import Fit
from .shapes import Shape
from .shuffling import Scores, Shuffled, Shuffles, share_above

SINGLES_SHARE = 0.9
"""Of the level goes to single stretches, and the rest to pairs (weighted Bonferroni)."""

_CLEAR = 0.01  # below this, p-values are too coarse to rank stretches, and gains do it
_RIVAL_SHARE = 0.6  # of the best gain; a lesser variable can be neither chosen nor a stand-in


@dataclass(frozen=True)
class Hit:
    """A stretch on the coarse grid, what it would explain, and its family-wise p-value."""

    variable: str
    shape: Shape
    a: int
    b: int
    gain: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Scan:
    """The scores of the variables that were shuffled, and each shuffle's largest of all."""

    dictionaries: Mapping[str, StretchDictionary]
    scores: Mapping[str, Scores]
    maxima: Floats

    def _p_values(self, name: str) -> Floats:
        shares = share_above(self.maxima, self.scores[name].observed)
        return np.asarray(np.minimum(shares / SINGLES_SHARE, 1))

    def hits(self, level: float) -> list[Hit]:
        """Each variable's best stretch, if its p-value reaches `level`; the best first."""
        hits = []
        for name, scores in self.scores.items():
            p_values, each = self._p_values(name), self.dictionaries[name]
            passing = p_values <= min(max(2 * p_values.min(), _CLEAR), level)
            if passing.any():
                at = int(np.where(passing, scores.gains, -1).argmax())
                stretch = each.shapes[at], int(each.a[at]), int(each.b[at])
                hits.append(Hit(name, *stretch, float(scores.gains[at]), float(p_values[at])))
        return sorted(hits, key=lambda hit: (max(hit.p_value, _CLEAR), -hit.gain))

    def p_value(self, variable: str, a: int, b: int) -> float:
        """The smallest among the variable's stretches that overlap [a, b)."""
        each = self.dictionaries[variable]
        return float(self._p_values(variable)[(each.a < b) & (each.b > a)].min())


class Scanner:
    """Scans every variable against the same shuffles."""

    def __init__(
        self,
        dictionaries: Mapping[str, StretchDictionary],
        shuffles: Shuffles,
        n_jobs: int | None,
    ) -> None:
        self.dictionaries, self.shuffles, self._n_jobs = dictionaries, shuffles, n_jobs
        self._maxima: dict[str, Floats] = {}
        self._done: dict[tuple[object, ...], Scan] = {}

    def scan(self, fit: Fit, stretch: tuple[str, int, int] | None = None) -> Scan:
        """What each stretch adds to `fit`.

        Where the leading variables, or `stretch`, pass by a wide margin, the others are not
        shuffled again: their largest scores by chance hardly depend on the fit.
        """
        key = fit.baseline, frozenset(fit.terms)
        if done := self._done.get(key) or self._done.get((*key, stretch)):
            return done
        shuffled, scores = self.shuffles.of(fit), {}
        if self._maxima:
            gains = self.best_gains(shuffled)
            rivals = {name for name in gains if gains[name] >= _RIVAL_SHARE * max(gains.values())}
            scores = self._scores(shuffled, sorted(rivals | set(stretch[:1] if stretch else ())))
            scan = self._combined(scores)
            if (scan.p_value(*stretch) <= _CLEAR) if stretch else scan.hits(_CLEAR):
                return self._done.setdefault((*key, stretch), scan)
        scores |= self._scores(shuffled, [n for n in self.dictionaries if n not in scores])
        self._done[key] = self._combined(dict(sorted(scores.items())))
        # The first maximum is the data's own, which must not be carried over to another fit.
        self._maxima = {name: np.r_[0, each.maxima[1:]] for name, each in scores.items()}
        return self._done[key]

    def best_gains(self, shuffled: Shuffled) -> dict[str, float]:
        gains = in_threads(shuffled.gains, self.dictionaries.values(), self._n_jobs)
        return {
            name: float(each.max()) for name, each in zip(self.dictionaries, gains, strict=True)
        }

    def _scores(self, shuffled: Shuffled, names: Iterable[str]) -> dict[str, Scores]:
        found = in_threads(
            lambda n: (n, shuffled.scores(self.dictionaries[n])), names, self._n_jobs
        )
        return dict(found)

    def _combined(self, scores: Mapping[str, Scores]) -> Scan:
        maxima = self._maxima | {name: each.maxima for name, each in scores.items()}
        return Scan(self.dictionaries, scores, np.max(list(maxima.values()), axis=0))
