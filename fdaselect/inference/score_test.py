"""The score test (Rao, 1948) of many candidates at once, observed and under each flip of signs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from ..core.aliases import Doubles, Floats
from ..execution.threads import stop_if_cancelled
from ..families.family import ScoreResiduals
from .candidates import CHUNK, Candidates
from .sign_flips import SignFlips
from .working_model import WorkingModel

DETECTABLE_Z = 4.0
"""The z for which Bayes factors are tuned: about Bonferroni's 5% bound for 1,000 candidates."""

# A candidate that keeps less is collinear with the model, in single precision.
_MIN_NEW_VARIANCE = 1e-5
_MAX_EXPONENT = 80  # single precision overflows beyond exp(88)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The test's result for one variable's candidates.

    Attributes
    ----------
    statistics : array of shape (candidates,)
        Each candidate's squared z.
    log_bayes_factors : array of shape (candidates,)
        The logarithm of its Bayes factor times its prior weight.
    flipped : array of shape (flips,)
        What `observed` is under each flip.
    z2_per_unit : float
        The rise in the best squared z that adds 1 to `observed`.
    """

    statistics: Doubles
    log_bayes_factors: Doubles
    flipped: Doubles
    z2_per_unit: float

    @property
    def observed(self) -> float:
        """The variable's statistic: the log average likelihood ratio (Chan and Walther, 2013).

        Unlike the largest z, it is about as large by chance for a scalar as for a whole curve.
        """
        return float(logsumexp(self.log_bayes_factors))


def studentise(
    squares: Floats, model_variance: Floats, sandwich_variance: Floats, own_share: float
) -> Floats:
    """Divide squared scores (candidates, flips) by the larger of two variances (candidates,).

    The sandwich variance grows with the score itself, so `own_share` of the squared score is first
    taken out of it.
    """
    variances = np.multiply(squares, -np.float32(own_share))
    variances += sandwich_variance[:, None]
    np.maximum(variances, model_variance[:, None], out=variances)
    return np.asarray(np.divide(squares, variances, out=variances))


def max_partial_r2(
    candidates: Candidates, model: WorkingModel, targets: Doubles | None = None
) -> float:
    """The largest share of the model's residuals that any one candidate explains.

    It is plain least squares without flips, and so a quick screen. `targets`, which must be
    residualised, take the place of the residuals.
    """
    parts = [each.residuals for each in model.scores] if targets is None else [targets]
    residuals = [each / (np.linalg.norm(each) or 1) for each in parts]
    directions = np.hstack([model.basis, *residuals], dtype=np.float32)
    products = np.square(directions.T @ candidates.features).T
    known, explained = np.hsplit(products, [model.basis.shape[1]])
    shares = explained.sum(axis=1) / np.maximum(1 - known.sum(axis=1), _MIN_NEW_VARIANCE)
    return float(shares.sum() if candidates.pooled else shares.max())


class ScoreTest:
    """Tests whether candidates add to one working model."""

    def __init__(self, model: WorkingModel, flips: SignFlips) -> None:
        self._model, self._scores = (
            model,
            [_FlippedScore(each, model, flips) for each in model.scores],
        )
        self._basis = model.basis.astype(np.float32)

    def __call__(self, candidates: Candidates, controls: Doubles) -> Evidence:
        """Test the candidates, adjusted for the `controls` that predict them or the outcome.

        That is post-double selection (Belloni, Chernozhukov and Hansen, 2014): what the model fits
        badly can mislead only if it is in both.
        """
        features, directions = candidates.features, controls.astype(np.float32)
        products = (np.hstack([self._basis, directions]).T @ features).T
        on_basis, on_controls = np.hsplit(products, [self._basis.shape[1]])
        new_variance = candidates.squared_norms - np.square(on_basis).sum(axis=1)
        loadings = self._select_controls(on_controls, new_variance, candidates, controls)
        new_variance -= np.square(loadings).sum(axis=1)
        parts = [
            each.test(on_basis, loadings, directions, new_variance, candidates)
            for each in self._scores
        ]
        return Evidence(
            np.max([each.statistics for each in parts], axis=0),
            np.logaddexp.reduce([each.log_bayes_factors for each in parts]),
            np.logaddexp.reduce([each.flipped for each in parts]),
            parts[0].z2_per_unit,
        )

    def _select_controls(
        self, loadings: Floats, new_variance: Floats, candidates: Candidates, controls: Doubles
    ) -> Floats:
        """Zero the loadings (candidates, controls) on the controls that are not needed.

        A control is needed for a batch if the AIC keeps it for those candidates, or the BIC for the
        outcome.
        """
        dof, edges = self._model.dof, candidates.edges
        noise = np.maximum(new_variance - np.square(loadings).sum(axis=1), _MIN_NEW_VARIANCE)
        ratios = np.square(loadings) * ((dof - controls.shape[1]) / noise)[:, None]
        kept = np.add.reduceat(ratios, edges[:-1]) > 2 * np.diff(edges)[:, None]
        for each in self._model.scores:
            explained = np.square(controls.T @ each.residuals).sum(axis=1)
            kept |= explained * dof > np.log(dof) * np.square(each.residuals).sum()
        return np.asarray(loadings * np.repeat(kept, np.diff(edges), axis=0))


class _FlippedScore:
    """One of the family's score residuals, scaled to norm 1 and split into blocks to flip."""

    def __init__(self, score: ScoreResiduals, model: WorkingModel, flips: SignFlips) -> None:
        self._score, self._n_free = score, model.dof
        is_exact = model.unexplained < 1e-12
        residuals = score.residuals / (np.inf if is_exact else np.linalg.norm(score.residuals) or 1)
        splits = [flips.split(each, model.basis) for each in residuals.T]
        blocks = [each.columns for each in splits]
        outputs = list(zip(residuals.T, blocks, strict=True))
        # Of each output, the whole residual and then its blocks, in the form of `BlockResiduals`.
        self._raw, self._on_basis = [], []
        for whole, split in zip(residuals.T, splits, strict=True):
            stack = (
                partial(sparse.vstack, format="csc") if sparse.issparse(split.raw) else np.vstack
            )
            self._raw.append(stack([whole[None], split.raw], dtype=np.float32))
            self._on_basis.append(np.pad(split.on_basis, [(1, 0), (0, 0)]).astype(np.float32))
        # Each flipped residual gets the norm of the real one.
        gram = sum(each.T @ each for each in blocks)
        norms = np.sqrt(np.einsum("ij,ij->j", gram @ flips.signs, flips.signs))
        self._signs = (flips.signs / np.where(norms > 0, norms, 1)).astype(np.float32)
        self._scale = np.float32(1 / (np.trace(gram) or 1))
        own = sum(np.square(whole @ parts).sum() for whole, parts in outputs) * self._scale
        self._own_share = max(float(own) * score.dof - 1 / model.dof, 0)

    def test(
        self,
        on_basis: Floats,
        loadings: Floats,
        controls: Floats,
        new_variance: Floats,
        candidates: Candidates,
    ) -> Evidence:
        """The evidence from this residual.

        `on_basis` and `loadings` are the candidates' coefficients on the model's basis and on the
        `controls`. `new_variance` is the share of each candidate's variance that those leave.
        """
        is_new, prior = new_variance > _MIN_NEW_VARIANCE, self._score.prior * candidates.prior
        dof = self._score.dof * (max(is_new.sum(), 1) if candidates.pooled else 1)
        # Zellner's g, for a noncentrality that a test of so many degrees of freedom just finds.
        g = DETECTABLE_Z * (DETECTABLE_Z + np.sqrt(2 * (dof - 1))) / dof
        factor, offset = dof * g / (1 + g) / 2, dof / 2 * np.log1p(g)
        sums = []
        for raw, fitted in zip(self._raw, self._on_basis, strict=True):
            known = on_basis @ fitted.T + loadings @ (raw @ controls).T
            sums.append(((raw @ candidates.features).T - known) * is_new[:, None])
        model_variance, statistics = (
            np.maximum(new_variance, _MIN_NEW_VARIANCE) / np.float32(self._n_free),
            [],
        )
        sandwich_variance = (
            np.sum([np.square(each[:, 1:]).sum(axis=1) for each in sums], 0) * self._scale
        )
        flipped, size = (
            np.zeros(self._signs.shape[1]),
            len(new_variance) if candidates.pooled else CHUNK,
        )
        for first in range(0, len(new_variance), size):
            stop_if_cancelled()
            rows = slice(first, first + size)
            squares = np.zeros((len(new_variance[rows]), 1 + len(flipped)), np.float32)
            for each in sums:
                squares[:, 0] += np.square(each[rows, 0])
                squares[:, 1:] += np.square(each[rows, 1:] @ self._signs)
            ratios = studentise(
                squares, model_variance[rows], sandwich_variance[rows], self._own_share
            )
            if candidates.pooled:
                ratios[:] = ratios.sum(axis=0) / max(is_new.sum(), 1)
            statistics.append(ratios[:, 0].astype(float))
            ratios *= np.float32(factor)
            np.exp(np.minimum(ratios, _MAX_EXPONENT, out=ratios), out=ratios)
            flipped += prior[rows].astype(np.float32) @ ratios[:, 1:]
        observed = np.concatenate(statistics)
        log_bayes_factors = np.log(prior) + factor * observed - offset
        return Evidence(dof * observed, log_bayes_factors, np.log(flipped) - offset, dof / factor)
