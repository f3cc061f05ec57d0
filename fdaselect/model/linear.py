"""The linear members of the model: three ridges, a few columns chosen one by one, and products."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from ..core.aliases import Columns, Doubles, Floats, Mask
from ..design.outcome import Outcome
from .products import Products, fit_products
from .ridge import fit_ridges
from .table import Part
from .training import Training

EVEN, ADAPTIVE, SPARSE, TREND = range(4)
_NAMES = "ridge", "adaptive ridge", "forward selection", "trend ridge"
PRODUCTS = "products"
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
    """The fitted members. The first four are `EVEN`, `ADAPTIVE`, `SPARSE` and `TREND`.

    Attributes
    ----------
    names : list of str
    weights : list of arrays of shape (columns, members, outputs)
        By part.
    intercept : array of shape (members, outputs)
    prediction : array of shape (rows, members, outputs)
        For all rows of the parts.
    variances : array of shape (parts,)
        The most that each part moves the `SELECTIVE` members' mean, the trend ridge or a product.
    picked : array of shape (parts,)
        Whether forward selection took one of its columns, or it is in a product.
    products : Products or None
        What the member `PRODUCTS` adds to its linear function.
    """

    names: list[str]
    weights: list[Doubles]
    intercept: Doubles
    prediction: Doubles
    variances: Doubles
    picked: Mask
    products: Products | None

    @property
    def selective(self) -> Doubles:
        """(rows, outputs): the mean prediction of the `SELECTIVE` members."""
        return np.asarray(self.prediction[:, SELECTIVE].mean(axis=1))

    def by_name(self) -> dict[str, Doubles]:
        return dict(zip(self.names, self.prediction.transpose(1, 0, 2), strict=True))


def linear_names(outcome: Outcome) -> list[str]:
    loss = outcome.family.loss
    along = (f"{name} of the {contrast}" for contrast in loss.contrasts() for name in _NAMES)
    return [*_NAMES, *along, *loss.offsets(), PRODUCTS]


def fit_linear(
    parts: Sequence[Part], outcome: Outcome, training: Training, max_components: int
) -> Linear:
    """Fit to all outputs at once, and to each of the loss's contrasts among them."""
    loss, names, rows = outcome.family.loss, linear_names(outcome), training.rows
    y, guess = training.centred(outcome.targets[rows]), outcome.guess(rows)
    weights = [np.zeros((part.values.shape[1], len(names), len(guess))) for part in parts]
    moves = np.zeros((len(outcome), len(names), len(guess)))
    variances, picked = np.zeros(len(parts)), np.zeros(len(parts), bool)
    bases = [np.eye(len(guess)), *(contrast[None] for contrast in loss.contrasts().values())]
    for k, basis in enumerate(bases):
        members = slice(k * len(_NAMES), (k + 1) * len(_NAMES))
        found = _fit_members(parts, training, y @ basis.T, max_components)
        total, by_part = np.zeros((len(outcome), *found[0].shape[1:])), []
        for part, own, out in zip(parts, found, weights, strict=True):
            term = (part.values @ own.reshape(len(own), -1).astype(np.float32)).reshape(total.shape)
            total += term
            by_part.append(_variances(term, training))
            out[:, members] = own @ basis if k else own
        moves[:, members] = total @ basis if k else total
        for each, whole in zip(np.transpose(by_part), _variances(total, training), strict=True):
            variances = np.maximum(variances, loss.bounded(each, whole))
        picked |= [own[:, SPARSE].any() for own in found]
    for each in (*weights, moves):
        each[:, -1] = each[:, SELECTIVE].mean(axis=1)
    if products := fit_products(parts, training, y - training.centred(moves[rows, -1])):
        # The linear terms have fitted some of the products by chance, so both are fitted again.
        rest = y - training.centred(products.values[rows]) @ products.weights
        for own, out in zip(
            _fit_members(parts, training, rest, max_components), weights, strict=True
        ):
            out[:, -1] = own[:, SELECTIVE].mean(axis=1)
        moves[:, -1] = sum(p.values @ out[:, -1] for p, out in zip(parts, weights, strict=True))
        products = fit_products(parts, training, y - training.centred(moves[rows, -1])) or products
        moves[:, -1] += products.values @ products.weights
        sizes = training.centred(products.values[rows]).var(axis=0) * np.square(
            products.weights
        ).sum(1)
        variances += (by_product := sizes @ (products.source.ownership > 0))
        picked |= by_product > 0
    intercept = guess - np.tensordot(training.shares, moves[rows], 1)
    for name, offset in loss.offsets().items():
        intercept[names.index(name)] += offset
    return Linear(names, weights, intercept, intercept + moves, variances, picked, products)


def _variances(term: Floats, training: Training) -> list[float]:
    """Of the `SELECTIVE` members' mean and of the trend ridge, from (rows, members, outputs)."""
    return [training.variance(each) for each in (term[:, SELECTIVE].mean(axis=1), term[:, TREND])]


def _fit_members(
    parts: Sequence[Part], training: Training, y: Doubles, max_components: int
) -> list[Doubles]:
    """By part, the weights (columns, members, outputs) for a centred `y`."""
    scale = float(np.sqrt(np.square(y).sum() / training.n_cases)) or 1.0
    found = [np.zeros((part.values.shape[1], len(_NAMES), y.shape[1])) for part in parts]
    _fit_components(parts, training, y / scale, max_components, found)
    _fit_sparse(parts, training, y / scale, found)
    _fit_trends(parts, training, y / scale, found)
    return [scale * each for each in found]


def _fit_trends(parts: Sequence[Part], training: Training, y: Doubles, out: list[Doubles]) -> None:
    """One penalty for a few columns of every part, which suits many weak or redundant ones."""
    cells = np.hstack([part.values[:, part.trend] for part in parts], dtype=float)
    Z = training.centred(cells[training.rows]) / np.sqrt(cells.shape[1])
    found = next(fit_ridges(Z, y, np.zeros(Z.shape[1], np.intp), training.n_cases))
    ends = np.cumsum([len(part.trend) for part in parts])
    for part, own, weights in zip(parts, np.split(found, ends[:-1]), out, strict=True):
        weights[part.trend, TREND] = own / np.sqrt(cells.shape[1])


def _fit_components(
    parts: Sequence[Part], training: Training, y: Doubles, max_components: int, out: list[Doubles]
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
    found = np.stack([*fit_ridges(Z, y, blocks, training.n_cases)], axis=1)
    for (k, family), own in zip(families, np.split(found, np.cumsum(counts)[:-1]), strict=True):
        out[k][family.columns, :SPARSE] = np.tensordot(family.loadings[:, : len(own)], own, 1)


def _fit_sparse(parts: Sequence[Part], training: Training, y: Doubles, out: list[Doubles]) -> None:
    """Least squares on the columns that forward selection finds, a shortlist at a time."""
    widths = [part.values.shape[1] for part in parts]
    starts = np.r_[0, np.cumsum(widths)]
    is_scalar: Mask = np.repeat([part.is_scalar for part in parts], widths)
    freedom = max(y.shape[1] - 1, 1)
    # Scalars are few, so one of them needs less evidence than one of thousands of columns.
    rivals = np.maximum([(~is_scalar).sum(), is_scalar.sum()], 1 / _FALSE_PICKS**2)
    bars = (chdtri(freedom, _FALSE_PICKS / rivals) / freedom)[is_scalar.astype(int)]
    picks, residual, weights = np.arange(0), y, y[:0]
    for _ in range(_MAX_PASSES):
        listed = np.union1d(picks, _shortlist(parts, starts, training, residual))
        own = np.split(listed, np.searchsorted(listed, starts[1:-1]))
        cells = [p.values[:, at - first] for p, at, first in zip(parts, own, starts, strict=False)]
        columns = training.centred(np.hstack(cells)[training.rows].astype(float))
        chosen = _forward(columns, y, bars[listed], training.n_cases)
        if np.array_equal(listed[chosen], picks):
            break
        picks, columns = listed[chosen], columns[:, chosen]
        weights = np.linalg.solve(columns.T @ columns, columns.T @ y).astype(float)
        residual = y - columns @ weights
    for pick, weight in zip(picks, weights, strict=True):
        k = np.searchsorted(starts, pick, side="right") - 1
        out[k][pick - starts[k], SPARSE] = weight


def _shortlist(
    parts: Sequence[Part], starts: Columns, training: Training, residual: Doubles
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
