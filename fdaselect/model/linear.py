"""The linear members of the model: two ridges, and a few columns chosen one by one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from ..core.aliases import Columns, Doubles, Floats, Mask, Rows
from ..design.outcome import Outcome
from .blending import loss_shares
from .ridge import fit_ridges
from .table import Part

EVEN, ADAPTIVE, SPARSE = range(3)
_NAMES = "ridge", "adaptive ridge", "forward selection"
SELECTIVE = [ADAPTIVE, SPARSE]
"""The members that leave out what is of no use."""

_FALSE_PICKS = 0.3  # expected of columns that are noise, among the curves' and among the scalars'
_MAX_PICKS = 30  # an effect that needs more is one for the ridges
_ROWS_PER_PICK = 5
_SHORTLIST = 120  # columns that each pass over the whole table adds to the candidates
_MAX_PASSES = 4
_COLLINEAR = 1e-4  # of a column's variance is left: it adds nothing but round-off


@dataclass(frozen=True, eq=False)
class Linear:
    """The fitted members. The first three are `EVEN`, `ADAPTIVE` and `SPARSE`.

    Attributes
    ----------
    names : list of str
    weights : list of arrays of shape (columns, members, outputs)
        By part.
    intercept : array of shape (members, outputs)
    prediction : array of shape (rows, members, outputs)
        For all rows of the parts.
    variances : array of shape (parts,)
        Of each part's term in the mean of the `SELECTIVE` members, over the training rows.
    picked : array of shape (parts,)
        Whether forward selection took one of its columns.
    """

    names: list[str]
    weights: list[Doubles]
    intercept: Doubles
    prediction: Doubles
    variances: Doubles
    picked: Mask


class _Training:
    """Training rows, weighted so that plain least squares on them fits the outcome's loss."""

    def __init__(self, outcome: Outcome, rows: Rows, targets: Doubles) -> None:
        self.rows, self.shares = rows, loss_shares(outcome, rows)
        self.n_cases = float(1 / np.square(self.shares).sum())
        self.root = np.sqrt(self.shares * self.n_cases)[:, None]
        self.y = self.centred(targets[rows])
        self.scale = float(np.sqrt(np.square(self.y).sum() / self.n_cases)) or 1.0
        self.y /= self.scale

    def centred(self, columns: Floats) -> Doubles:
        return np.asarray((columns - self.shares @ columns) * self.root)

    def selective_variance(self, term: Floats) -> float:
        """Of the `SELECTIVE` members' mean, from an array (rows, members, outputs)."""
        mean = term[self.rows, ADAPTIVE] / 2 + term[self.rows, SPARSE] / 2
        return float(np.square(self.centred(mean)).sum() / self.n_cases)


def linear_names(outcome: Outcome) -> list[str]:
    loss = outcome.family.loss
    along = (f"{name} of the {contrast}" for contrast in loss.contrasts() for name in _NAMES)
    return [*_NAMES, *along, *loss.offsets()]


def fit_linear(parts: Sequence[Part], outcome: Outcome, rows: Rows, max_components: int) -> Linear:
    """Fit to all outputs at once, and to each of the loss's contrasts among them."""
    loss, names, guess = outcome.family.loss, linear_names(outcome), outcome.guess(rows)
    weights = [np.zeros((part.values.shape[1], len(names), len(guess))) for part in parts]
    moves = np.zeros((len(outcome), len(names), len(guess)))
    variances, picked = np.zeros(len(parts)), np.zeros(len(parts), bool)
    bases = [np.eye(len(guess)), *(contrast[None] for contrast in loss.contrasts().values())]
    for k, basis in enumerate(bases):
        training, members = (
            _Training(outcome, rows, outcome.targets @ basis.T),
            slice(3 * k, 3 * k + 3),
        )
        found = [np.zeros((part.values.shape[1], 3, len(basis))) for part in parts]
        _fit_components(parts, training, max_components, found)
        _fit_sparse(parts, training, found)
        total, by_part = np.zeros((len(outcome), 3, len(basis))), []
        for part, own, out in zip(parts, found, weights, strict=True):
            own *= training.scale
            term = (part.values @ own.reshape(len(own), -1).astype(np.float32)).reshape(total.shape)
            total += term
            by_part.append(training.selective_variance(term))
            out[:, members] = own @ basis if k else own
        moves[:, members] = total @ basis if k else total
        bounded = loss.bounded(np.array(by_part), training.selective_variance(total))
        variances = np.maximum(variances, bounded)
        picked |= [own[:, SPARSE].any() for own in found]
    intercept = guess - np.tensordot(training.shares, moves[rows], 1)
    for name, offset in loss.offsets().items():
        intercept[names.index(name)] += offset
    return Linear(names, weights, intercept, intercept + moves, variances, picked)


def _fit_components(
    parts: Sequence[Part], training: _Training, max_components: int, out: list[Doubles]
) -> None:
    """Ridges on the largest principal components. A scalar weighs as much as a whole family."""
    families = [(k, family) for k, part in enumerate(parts) for family in part.families]
    variances = np.sort(np.concatenate([family.variances for _, family in families]))
    if not len(variances):
        return
    least = variances[-max_components:][0]
    counts = [int((family.variances >= least).sum()) for _, family in families]
    scores = [f.scores[training.rows, :n] for (_, f), n in zip(families, counts, strict=True)]
    Z = training.centred(np.hstack(scores, dtype=float))
    blocks = np.repeat(np.arange(len(counts)), counts)
    found = np.stack([*fit_ridges(Z, training.y, blocks, training.n_cases)], axis=1)
    for (k, family), own in zip(families, np.split(found, np.cumsum(counts)[:-1]), strict=True):
        out[k][family.columns, :SPARSE] = np.tensordot(family.loadings[:, : len(own)], own, 1)


def _fit_sparse(parts: Sequence[Part], training: _Training, out: list[Doubles]) -> None:
    """Least squares on the columns that forward selection finds, a shortlist at a time."""
    widths = [part.values.shape[1] for part in parts]
    starts = np.r_[0, np.cumsum(widths)]
    is_scalar: Mask = np.repeat([part.is_scalar for part in parts], widths)
    freedom = max(training.y.shape[1] - 1, 1)
    # Scalars are few, so one of them needs less evidence than one of thousands of columns.
    rivals = np.maximum([(~is_scalar).sum(), is_scalar.sum()], 1 / _FALSE_PICKS**2)
    bars = (chdtri(freedom, _FALSE_PICKS / rivals) / freedom)[is_scalar.astype(int)]
    picks, residual, weights = np.arange(0), training.y, training.y[:0]
    for _ in range(_MAX_PASSES):
        listed = np.union1d(picks, _shortlist(parts, starts, training, residual))
        own = np.split(listed, np.searchsorted(listed, starts[1:-1]))
        cells = [p.values[:, at - first] for p, at, first in zip(parts, own, starts, strict=False)]
        columns = training.centred(np.hstack(cells)[training.rows].astype(float))
        chosen = _forward(columns, training.y, bars[listed], training.n_cases)
        if np.array_equal(listed[chosen], picks):
            break
        picks, columns = listed[chosen], columns[:, chosen]
        weights = np.linalg.solve(columns.T @ columns, columns.T @ training.y).astype(float)
        residual = training.y - columns @ weights
    for pick, weight in zip(picks, weights, strict=True):
        k = np.searchsorted(starts, pick, side="right") - 1
        out[k][pick - starts[k], SPARSE] = weight


def _shortlist(
    parts: Sequence[Part], starts: Columns, training: _Training, residual: Doubles
) -> Columns:
    """The columns of each family that go most with the residual."""
    spread = np.zeros((residual.shape[1], len(parts[0].values)), np.float32)
    spread[:, training.rows] = (residual * training.root).T
    each = 1 + _SHORTLIST // sum(len(part.families) for part in parts)
    listed = []
    for part, start in zip(parts, starts, strict=False):
        weakness = -np.square(spread @ part.values).sum(axis=0)
        for family in part.families:
            listed.append(start + family.columns.start + weakness[family.columns].argsort()[:each])
    return np.concatenate(listed)


def _forward(columns: Doubles, y: Doubles, bars: Doubles, n_cases: float) -> Columns:
    """Add the column with the best gain while that passes its bar, in noise variances."""
    n_most = min(_MAX_PICKS, 1 + int(n_cases // _ROWS_PER_PICK))
    products, left, loss = columns.T @ y, np.square(columns).sum(axis=0), np.square(y).sum()
    factors, chosen = np.zeros((n_most, columns.shape[1])), list[int]()
    for step in range(n_most):
        free = left > _COLLINEAR * n_cases
        gains = np.square(products).sum(axis=1) * free / np.where(free, left, 1)
        margins = gains - bars * max(loss, _COLLINEAR**2 * n_cases) / max(n_cases - step - 1, 1)
        if margins[best := int(margins.argmax())] <= 0:
            break
        root = np.sqrt(left[best])
        factors[step] = (columns[:, best] @ columns - factors[:, best] @ factors) / root
        products = products - np.outer(factors[step], products[best] / root)
        left, loss = left - np.square(factors[step]), loss - gains[best]
        chosen.append(best)
    return np.sort(np.array(chosen, np.intp))
