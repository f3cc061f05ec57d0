"""Two stretches, or a stretch and a number, that matter only through their product."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ..core.aliases import Doubles, Floats
from ..core.linear import standardised
from ..execution.threads import in_threads, stop_if_cancelled
from .baseline import Block
from .channels import Channels
from .locating import median_edges
from .model import Fit, Term
from .scanning import SINGLES_SHARE
from .shapes import LEVEL, dyadic_grid, running_sums
from .shuffling import Shuffles

_N_FINEST = 16  # stretches along a curve; the pairs grow with the square
_BATCHES = (30, 120, 283, 283, 283)  # of shuffles; most searches end in the first
_N_SHUFFLES = sum(_BATCHES)
_PRODUCTS = 1e7  # per shuffle; beyond, only the likeliest first partners are tried
_MIN_PARTNERS = 8
_CLIP = 3.0  # standard deviations; products have heavy tails
_N_SWEEPS = 3


@dataclass(frozen=True, eq=False)
class Pair:
    """Two terms, each of a curve or of a number, and the family-wise p-value of their product."""

    sides: tuple[Term, Term]
    p_value: float

    @property
    def block(self) -> Block:
        first, second = self.sides
        product = standardised(first.feature) * standardised(second.feature)
        return Block((first.variable, second.variable), product[:, None])


class PairSearch:
    """The coarse levels of every curve, and the numbers."""

    def __init__(
        self, levels: list[Term], numbers: Mapping[str, Doubles], n_jobs: int | None
    ) -> None:
        self._terms = [*levels, *(Term(name, LEVEL, 0, 1, each) for name, each in numbers.items())]
        self._numbers, self._n_jobs = set(numbers), n_jobs
        features = standardised(np.column_stack([term.feature for term in self._terms]))
        self._features = np.clip(features, -_CLIP, _CLIP).astype(np.float32)
        self._squares = np.square(self._features)
        names = np.unique([term.variable for term in self._terms], return_inverse=True)[1]
        a, b = np.array([(term.a, term.b) for term in self._terms]).T
        # Stretches that overlap make a square, which is a single stretch's business.
        self._apart = (names[:, None] != names) | (a[:, None] >= b) | (b[:, None] <= a)

    def find(
        self,
        fit: Fit,
        channels_of: Callable[[str], Channels],
        level: float,
        rng: np.random.Generator,
    ) -> Pair | None:
        """The best pair, if it beats the best of nearly every shuffle. Stops once it cannot."""
        n_above, most = 1, level * (1 - SINGLES_SHARE) * (1 + _N_SHUFFLES) + 1e-9
        for size in _BATCHES:
            own, *shuffled = Shuffles(fit.baseline.design, size, rng).moved(fit).transpose(2, 0, 1)
            observed, at = self._best(own)
            for by_chance, _ in in_threads(self._best, shuffled, self._n_jobs):
                if (n_above := n_above + (by_chance >= observed * (1 - 1e-4))) > most:
                    return None
        sides = [self._terms[k] for k in at]
        for sweep in range(2 * _N_SWEEPS):
            moving, partner = sides[sweep % 2], sides[1 - sweep % 2]
            if moving.variable not in self._numbers:
                sides[sweep % 2] = _locate(channels_of(moving.variable), fit, moving, partner)
        p_value = round(n_above / (1 + _N_SHUFFLES) / (1 - SINGLES_SHARE), 9)
        return Pair((sides[0], sides[1]), p_value)

    def _best(self, residual: Floats) -> tuple[float, tuple[int, int]]:
        """The largest self-normalised score, which a residual's changing spread cannot inflate."""
        stop_if_cancelled()
        residual, size = residual.astype(np.float32), self._features.size * residual.shape[1]
        spread = np.square(residual).sum(axis=1)
        # Where a product acts, the residual spreads more as either factor grows.
        hints = (spread - spread.mean()) @ self._squares
        first = np.argsort(-hints)[: max(int(_PRODUCTS / size), _MIN_PARTNERS)]
        partners = self._features[:, first].T
        sums = sum(np.square((partners * each) @ self._features) for each in residual.T)
        scores = (
            sums / ((np.square(partners) * spread) @ self._squares + 1e-30) * self._apart[first]
        )
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        return float(scores[row, column]), (int(first[row]), int(column))


def coarse_levels(channels: Channels, variable: str) -> list[Term]:
    a, b = dyadic_grid(channels.n_cells, max(channels.n_cells // _N_FINEST, 2))
    features = channels.features(LEVEL, a, b).T
    return [
        Term(variable, LEVEL, *each) for each in zip(a.tolist(), b.tolist(), features, strict=True)
    ]


def _locate(channels: Channels, fit: Fit, start: Term, partner: Term) -> Term:
    """The stretch whose level, times the partner, explains the most."""
    a, b = np.triu_indices(channels.n_cells + 1, 1)
    near = (a < start.b) & (b > start.a)
    if partner.variable == start.variable:
        near &= (a >= partner.b) | (b <= partner.a)
    a, b = a[near], b[near]
    cells = fit.unexplained(channels.data["values"] * standardised(partner.feature)[:, None])
    gram = running_sums(running_sums(cells.T @ cells).T)
    products = np.square(LEVEL.apply(running_sums(cells.T @ fit.residual), a, b)).sum(axis=1)
    shares = np.minimum(products / LEVEL.squared_norms(gram, a, b) / fit.error, 1 - 1e-7)
    log_weights = -fit.n_free / 2 * np.log1p(-shares)
    return Term.on(channels, start.variable, LEVEL, *median_edges(log_weights, a, b))
