"""The studentised score test of many candidates at once, under each flip of signs."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from ..core.aliases import Doubles, Floats
from ..execution.threads import stop_if_cancelled
from ..families.family import Score
from .candidates import CHUNK, Candidates
from .known import Model
from .sign_flips import SignFlips

DETECTABLE_Z = 4.0
"""The size of effect for which evidence is weighed: about what a search just finds."""

_MIN_NEW = 1e-5  # of a candidate's variance; single precision leaves less behind
_MAX_EXPONENT = 80  # of single precision


@dataclass(frozen=True, eq=False)
class Evidence:
    """Of one group of candidates.

    Attributes
    ----------
    statistics : array of shape (candidates,)
        Each one's squared z.
    log_parts : array of shape (candidates,)
        The logarithm of its Bayes factor times its prior weight.
    flipped : array of shape (flips,)
        `observed` under each flip.
    per_statistic : float
        The rise in the squared z that adds 1 to `observed`.
    """

    statistics: Doubles
    log_parts: Doubles
    flipped: Doubles
    per_statistic: float

    @property
    def observed(self) -> float:
        """The average likelihood ratio (Chan and Walther, 2013), as its logarithm.

        Unlike the largest z, it is about as large by chance for a scalar as for a whole curve.
        """
        return float(logsumexp(self.log_parts))


def studentise(squares: Floats, by_model: Floats, by_blocks: Floats, own_share: float) -> Floats:
    """Squared scores (candidates, flips) over the larger of two variances (candidates,).

    The sandwich variance `by_blocks` holds `own_share` of the squared score itself.
    """
    variances = np.multiply(squares, -np.float32(own_share))
    variances += by_blocks[:, None]
    np.maximum(variances, by_model[:, None], out=variances)
    return np.asarray(np.divide(squares, variances, out=variances))


def best_share(candidates: Candidates, model: Model, targets: Doubles | None = None) -> float:
    """Of the model's residuals, or of `targets` beyond it, by plain least squares."""
    parts = [each.residuals for each in model.scores] if targets is None else [targets]
    residuals = [each / (np.linalg.norm(each) or 1) for each in parts]
    directions = np.hstack([model.basis, *residuals], dtype=np.float32)
    products = np.square(directions.T @ candidates.features).T
    known, explained = np.hsplit(products, [model.basis.shape[1]])
    shares = explained.sum(axis=1) / np.maximum(1 - known.sum(axis=1), _MIN_NEW)
    return float(shares.sum() if candidates.pooled else shares.max())


class ScoreTest:
    """Tests candidates given a model."""

    def __init__(self, model: Model, flips: SignFlips) -> None:
        self._model, self._scores = model, [_Flipped(each, model, flips) for each in model.scores]
        self._basis = model.basis.astype(np.float32)

    def __call__(self, candidates: Candidates, controls: Doubles) -> Evidence:
        """Each batch is freed of the `controls` that go with it or with the outcome.

        That is post-double selection (Belloni, Chernozhukov and Hansen, 2014): a misfit misleads
        only if it is in both.
        """
        features, directions = candidates.features, controls.astype(np.float32)
        products = (np.hstack([self._basis, directions]).T @ features).T
        on_basis, on_controls = np.hsplit(products, [self._basis.shape[1]])
        new = candidates.squared_norms - np.square(on_basis).sum(axis=1)
        loadings = self._selected(on_controls, new, candidates, controls)
        new -= np.square(loadings).sum(axis=1)
        parts = [
            each.test(on_basis, loadings, directions, new, candidates) for each in self._scores
        ]
        return Evidence(
            np.max([each.statistics for each in parts], axis=0),
            np.logaddexp.reduce([each.log_parts for each in parts]),
            np.logaddexp.reduce([each.flipped for each in parts]),
            parts[0].per_statistic,
        )

    def _selected(
        self, loadings: Floats, new: Floats, candidates: Candidates, controls: Doubles
    ) -> Floats:
        """Loadings (candidates, controls); 0 unless AIC keeps one for a batch, or BIC for y."""
        n_free, edges = self._model.n_free, candidates.edges
        noise = np.maximum(new - np.square(loadings).sum(axis=1), _MIN_NEW)
        ratios = np.square(loadings) * ((n_free - controls.shape[1]) / noise)[:, None]
        kept = np.add.reduceat(ratios, edges[:-1]) > 2 * np.diff(edges)[:, None]
        for each in self._model.scores:
            explained = np.square(controls.T @ each.residuals).sum(axis=1)
            kept |= explained * n_free > np.log(n_free) * np.square(each.residuals).sum()
        return np.asarray(loadings * np.repeat(kept, np.diff(edges), axis=0))


class _Flipped:
    """One score's residuals, of norm 1, as the sum of their blocks."""

    def __init__(self, score: Score, model: Model, flips: SignFlips) -> None:
        self._score, self._n_free = score, model.n_free
        is_exact = model.error < 1e-12
        residuals = score.residuals / (np.inf if is_exact else np.linalg.norm(score.residuals) or 1)
        splits = [flips.split(each, model.basis) for each in residuals.T]
        blocks = [each.columns for each in splits]
        outputs = list(zip(residuals.T, blocks, strict=True))
        # Of each output, the whole residual and then its blocks, in the form of `BlockResiduals`.
        self._raw, self._on_basis = [], []
        for whole, split in zip(residuals.T, splits, strict=True):
            stack = sparse.vstack if sparse.issparse(split.raw) else np.vstack
            raw = stack([whole[None], split.raw], dtype=np.float32)
            self._raw.append(raw.tocsc() if sparse.issparse(raw) else raw)
            self._on_basis.append(np.pad(split.on_basis, [(1, 0), (0, 0)]).astype(np.float32))
        # Each flipped residual gets the norm of the real one.
        gram = sum(each.T @ each for each in blocks)
        norms = np.sqrt(np.einsum("ij,ij->j", gram @ flips.signs, flips.signs))
        self._signs = (flips.signs / np.where(norms > 0, norms, 1)).astype(np.float32)
        self._scale = np.float32(1 / (np.trace(gram) or 1))
        own = sum(np.square(whole @ parts).sum() for whole, parts in outputs) * self._scale
        self._own_share = max(float(own) * score.n_free - 1 / model.n_free, 0)

    def test(
        self,
        on_basis: Floats,
        loadings: Floats,
        controls: Floats,
        new: Floats,
        candidates: Candidates,
    ) -> Evidence:
        is_new, prior = new > _MIN_NEW, self._score.prior * candidates.prior
        n_free = self._score.n_free * (max(is_new.sum(), 1) if candidates.pooled else 1)
        # Zellner's g, for a noncentrality that a test of so many degrees of freedom just finds.
        g = DETECTABLE_Z * (DETECTABLE_Z + np.sqrt(2 * (n_free - 1))) / n_free
        factor, offset = n_free * g / (1 + g) / 2, n_free / 2 * np.log1p(g)
        sums = []
        for raw, fitted in zip(self._raw, self._on_basis, strict=True):
            known = on_basis @ fitted.T + loadings @ (raw @ controls).T
            sums.append(((raw @ candidates.features).T - known) * is_new[:, None])
        by_model, statistics = np.maximum(new, _MIN_NEW) / np.float32(self._n_free), []
        by_blocks = np.sum([np.square(each[:, 1:]).sum(axis=1) for each in sums], 0) * self._scale
        flipped, size = np.zeros(self._signs.shape[1]), len(new) if candidates.pooled else CHUNK
        for first in range(0, len(new), size):
            stop_if_cancelled()
            rows = slice(first, first + size)
            squares = np.zeros((len(new[rows]), 1 + len(flipped)), np.float32)
            for each in sums:
                squares[:, 0] += np.square(each[rows, 0])
                squares[:, 1:] += np.square(each[rows, 1:] @ self._signs)
            ratios = studentise(squares, by_model[rows], by_blocks[rows], self._own_share)
            if candidates.pooled:
                ratios[:] = ratios.sum(axis=0) / max(is_new.sum(), 1)
            statistics.append(ratios[:, 0].astype(float))
            ratios *= np.float32(factor)
            np.exp(np.minimum(ratios, _MAX_EXPONENT, out=ratios), out=ratios)
            flipped += prior[rows].astype(np.float32) @ ratios[:, 1:]
        observed = np.concatenate(statistics)
        log_parts = np.log(prior) + factor * observed - offset
        return Evidence(n_free * observed, log_parts, np.log(flipped) - offset, n_free / factor)
