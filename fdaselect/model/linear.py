"""The linear members of the model: three ridges, forward selection, and products."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from ..core.aliases import Columns, Doubles, Floats, Mask
from ..design.outcome import Outcome
from .products import ProductFit, fit_products
from .ridge import fit_ridges
from .table import InputTable, column_starts
from .weighted_rows import WeightedRows

RIDGE, ADAPTIVE_RIDGE, FORWARD_SELECTION, TREND_RIDGE = range(4)
_NAMES = "ridge", "adaptive ridge", "forward selection", "trend ridge"
PRODUCTS = "products"
SELECTIVE = [ADAPTIVE_RIDGE, FORWARD_SELECTION]
"""The members that give useless inputs no weight."""

# Columns of noise that are expected to enter, among the curves' and again among the scalars'.
_FALSE_PICKS = 0.3
_MAX_PICKS = 30  # bounds the time; an effect that needs more columns is left to the ridges
_ROWS_PER_PICK = 5  # the usual least number of cases for each coefficient of a regression
_SHORTLIST = 4 * _MAX_PICKS  # columns that each pass over the whole table adds to the candidates
_MAX_PASSES = 4  # bounds the time; the passes end sooner once the picks stay the same
# A column with less of its variance left is collinear with the picks: a variance inflation of 1e4.
_COLLINEAR = 1e-4


@dataclass(frozen=True, eq=False)
class LinearFit:
    """The fitted linear members, in the order of `linear_member_names`.

    Attributes
    ----------
    names : list of str
    weights : list of arrays of shape (columns, members, outputs)
        One for each table.
    intercept : array of shape (members, outputs)
    prediction : array of shape (rows, members, outputs)
        For all rows of the tables, held-out ones included.
    variances : array of shape (tables,)
        The variance of each table's term in the `SELECTIVE` members' mean or in the trend ridge,
        whichever is larger, plus that of its products.
    picked : array of shape (tables,)
        Whether forward selection took one of its columns, or it is in a product.
    products : ProductFit or None
        What the member `PRODUCTS` adds to its linear function.
    """

    names: list[str]
    weights: list[Doubles]
    intercept: Doubles
    prediction: Doubles
    variances: Doubles
    picked: Mask
    products: ProductFit | None

    @property
    def selective(self) -> Doubles:
        """The mean prediction (rows, outputs) of the `SELECTIVE` members."""
        return np.asarray(self.prediction[:, SELECTIVE].mean(axis=1))

    def by_name(self) -> dict[str, Doubles]:
        """Each member's prediction (rows, outputs), by its name."""
        return dict(zip(self.names, self.prediction.transpose(1, 0, 2), strict=True))


def linear_member_names(outcome: Outcome) -> list[str]:
    """The names of the linear members. Ordinal classes have more, along their order."""
    loss = outcome.family.loss
    of_contrasts = (f"{name} of the {contrast}" for contrast in loss.contrasts() for name in _NAMES)
    return [*_NAMES, *of_contrasts, *loss.offsets(), PRODUCTS]


def fit_linear(
    tables: Sequence[InputTable], outcome: Outcome, training: WeightedRows, max_components: int
) -> LinearFit:
    """Fit every linear member to the training rows, and predict all rows of the tables.

    The four basic members are fitted to all outputs at once, and again to each of the loss's
    contrasts, such as the order of ordinal classes. The last member is `PRODUCTS`.
    """
    loss, names, rows = outcome.family.loss, linear_member_names(outcome), training.rows
    y, null_prediction = training.centred(outcome.targets[rows]), outcome.guess(rows)
    shape = len(names), y.shape[1]
    weights = [np.zeros((table.values.shape[1], *shape)) for table in tables]
    scores = np.zeros((len(outcome), *shape))
    variances, picked = np.zeros(len(tables)), np.zeros(len(tables), bool)

    bases = [np.eye(y.shape[1]), *(contrast[None] for contrast in loss.contrasts().values())]
    for k, basis in enumerate(bases):
        members = slice(k * len(_NAMES), (k + 1) * len(_NAMES))
        fitted = _fit_members(tables, training, y @ basis.T, max_components)
        total, by_table = np.zeros((len(outcome), *fitted[0].shape[1:])), []
        for table, own, out in zip(tables, fitted, weights, strict=True):
            term = table.values @ own.reshape(len(own), -1).astype(np.float32)
            total += term.reshape(total.shape)
            by_table.append(_term_variances(term.reshape(total.shape), training))
            out[:, members] = own @ basis if k else own
        scores[:, members] = total @ basis if k else total
        totals = _term_variances(total, training)
        for each, whole in zip(np.transpose(by_table), totals, strict=True):
            variances = np.maximum(variances, loss.bounded(each, whole))
        picked |= [own[:, FORWARD_SELECTION].any() for own in fitted]

    if products := _fit_product_member(tables, training, y, max_components, weights, scores):
        spreads = training.centred(products.values[rows]).var(axis=0)
        by_product = spreads * np.square(products.weights).sum(axis=1)
        in_products = by_product @ (products.source.ownership > 0)
        variances += in_products
        picked |= in_products > 0

    intercept = null_prediction - np.tensordot(training.weights, scores[rows], 1)
    for name, offset in loss.offsets().items():
        intercept[names.index(name)] += offset
    return LinearFit(names, weights, intercept, intercept + scores, variances, picked, products)


def _fit_product_member(
    tables: Sequence[InputTable],
    training: WeightedRows,
    y: Doubles,
    max_components: int,
    weights: list[Doubles],
    scores: Doubles,
) -> ProductFit | None:
    """Fill in the last member of `weights` and `scores`, and return its products, if any.

    That member is the mean of the `SELECTIVE` ones, plus the products found in their residuals.
    """

    def products_in_residuals() -> ProductFit | None:
        return fit_products(tables, training, y - training.centred(scores[training.rows, -1]))

    for each in (*weights, scores):
        each[:, -1] = each[:, SELECTIVE].mean(axis=1)
    if not (products := products_in_residuals()):
        return None
    # The linear terms have fitted some of the products by chance, so both are backfitted once.
    residuals = y - training.centred(products.values[training.rows]) @ products.weights
    refitted = _fit_members(tables, training, residuals, max_components)
    for own, out in zip(refitted, weights, strict=True):
        out[:, -1] = own[:, SELECTIVE].mean(axis=1)
    scores[:, -1] = sum(t.values @ own[:, -1] for t, own in zip(tables, weights, strict=True))
    products = products_in_residuals() or products
    scores[:, -1] += products.values @ products.weights
    return products


def _term_variances(term: Floats, training: WeightedRows) -> list[float]:
    """A term's variance in the `SELECTIVE` members' mean, and in the trend ridge.

    `term` has the shape (rows, members, outputs).
    """
    selective = term[:, SELECTIVE].mean(axis=1)
    return [training.variance(selective), training.variance(term[:, TREND_RIDGE])]


def _fit_members(
    tables: Sequence[InputTable], training: WeightedRows, y: Doubles, max_components: int
) -> list[Doubles]:
    """Fit the four basic members to a centred `y`, and return the weights of each table.

    These have the shape (columns, members, outputs).
    """
    scale = float(np.sqrt(np.square(y).sum() / training.n_effective)) or 1.0
    weights = [np.zeros((table.values.shape[1], len(_NAMES), y.shape[1])) for table in tables]
    _fit_component_ridges(tables, training, y / scale, max_components, weights)
    _fit_forward_selection(tables, training, y / scale, weights)
    _fit_trend_ridge(tables, training, y / scale, weights)
    return [scale * each for each in weights]


def _fit_trend_ridge(
    tables: Sequence[InputTable], training: WeightedRows, y: Doubles, out: list[Doubles]
) -> None:
    """Fit one ridge to the `trend` columns of all tables, and write its weights into `out`.

    It suits many weak or redundant variables.
    """
    cells = np.hstack([table.values[:, table.trend] for table in tables], dtype=float)
    Z = training.centred(cells[training.rows]) / np.sqrt(cells.shape[1])
    fitted = next(fit_ridges(Z, y, np.zeros(Z.shape[1], np.intp), training.n_effective))
    ends = np.cumsum([len(table.trend) for table in tables])
    for table, own, weights in zip(tables, np.split(fitted, ends[:-1]), out, strict=True):
        weights[table.trend, TREND_RIDGE] = own / np.sqrt(cells.shape[1])


def _fit_component_ridges(
    tables: Sequence[InputTable],
    training: WeightedRows,
    y: Doubles,
    max_components: int,
    out: list[Doubles],
) -> None:
    """Fit two ridges to the largest principal components, and write their weights into `out`.

    The plain ridge has one penalty, and the adaptive one has a penalty for each block of columns.
    Every block has a total variance of 1, so a scalar weighs as much as a whole block of a curve.
    """
    blocks = [(k, block) for k, table in enumerate(tables) for block in table.blocks]
    variances = np.sort(np.concatenate([block.variances for _, block in blocks]))
    if not len(variances):
        return
    least = variances[-max_components:][0]
    counts = [int((block.variances >= least).sum()) for _, block in blocks]
    scores = [block.scores[training.rows, :n] for (_, block), n in zip(blocks, counts, strict=True)]
    Z = training.centred(np.hstack(scores, dtype=float))
    block_of = np.repeat(np.arange(len(counts)), counts)
    fitted = np.stack([*fit_ridges(Z, y, block_of, training.n_effective)], axis=1)
    for (k, block), own in zip(blocks, np.split(fitted, np.cumsum(counts)[:-1]), strict=True):
        out[k][block.columns, :FORWARD_SELECTION] = np.tensordot(
            block.loadings[:, : len(own)], own, 1
        )


def _fit_forward_selection(
    tables: Sequence[InputTable], training: WeightedRows, y: Doubles, out: list[Doubles]
) -> None:
    """Fit least squares to the columns that forward selection picks, with weights into `out`.

    A column enters if its chi-squared statistic passes a Bonferroni threshold. The selection runs
    on a shortlist, which is renewed from the residuals until the picks stay the same, as in
    iterated sure independence screening (Fan and Lv, 2008).
    """
    widths = [table.values.shape[1] for table in tables]
    starts = column_starts(tables)
    is_scalar: Mask = np.repeat([table.is_scalar for table in tables], widths)
    n_degrees = max(y.shape[1] - 1, 1)
    # Scalars are few, so one of them needs less evidence than one of thousands of columns.
    n_candidates = np.maximum([(~is_scalar).sum(), is_scalar.sum()], 1 / _FALSE_PICKS**2)
    thresholds = (chdtri(n_degrees, _FALSE_PICKS / n_candidates) / n_degrees)[is_scalar.astype(int)]
    picks, residual, weights = np.arange(0), y, y[:0]
    for _ in range(_MAX_PASSES):
        listed = np.union1d(picks, _shortlist(tables, starts, training, residual))
        own = np.split(listed, np.searchsorted(listed, starts[1:-1]))
        cells = [p.values[:, at - first] for p, at, first in zip(tables, own, starts, strict=False)]
        columns = training.centred(np.hstack(cells)[training.rows].astype(float))
        chosen = _forward_select(columns, y, thresholds[listed], training.n_effective)
        if np.array_equal(listed[chosen], picks):
            break
        picks, columns = listed[chosen], columns[:, chosen]
        weights = np.linalg.solve(columns.T @ columns, columns.T @ y).astype(float)
        residual = y - columns @ weights
    for pick, weight in zip(picks, weights, strict=True):
        k = np.searchsorted(starts, pick, side="right") - 1
        out[k][pick - starts[k], FORWARD_SELECTION] = weight


def _shortlist(
    tables: Sequence[InputTable], starts: Columns, training: WeightedRows, residual: Doubles
) -> Columns:
    """The columns of each block that correlate most with the residual.

    They are given as positions among all tables' columns, which begin at `starts`.
    """
    weighted = np.zeros((residual.shape[1], len(tables[0].values)), np.float32)
    weighted[:, training.rows] = (residual * training.root_weights).T
    n_each = 1 + _SHORTLIST // sum(len(table.blocks) for table in tables)
    listed = []
    for table, start in zip(tables, starts, strict=False):
        strength = np.square(weighted @ table.values).sum(axis=0)
        for block in table.blocks:
            strongest = np.argsort(-strength[block.columns])[:n_each]
            listed.append(start + block.columns.start + strongest)
    return np.concatenate(listed)


def _forward_select(
    columns: Doubles, y: Doubles, thresholds: Doubles, n_effective: float
) -> Columns:
    """Add the column that lowers the squared error most beyond its threshold, until none does.

    The `thresholds` are multiples of the residual variance. Each step adds a row to the Cholesky
    factor of the picked columns, so nothing is refitted. Returns the picks' positions, in order.
    """
    n_most = min(_MAX_PICKS, 1 + int(n_effective // _ROWS_PER_PICK))
    covariances = columns.T @ y
    unexplained = np.square(columns).sum(axis=0)
    squared_error = np.square(y).sum()
    cholesky_rows, chosen = np.zeros((n_most, columns.shape[1])), list[int]()
    for step in range(n_most):
        is_usable = unexplained > _COLLINEAR * n_effective
        gains = np.square(covariances).sum(axis=1) * is_usable / np.where(is_usable, unexplained, 1)
        margins = gains - thresholds * max(squared_error, _COLLINEAR**2 * n_effective) / max(
            n_effective - step - 1, 1
        )
        if margins[best := int(margins.argmax())] <= 0:
            break
        root = np.sqrt(unexplained[best])
        cholesky_rows[step] = (
            columns[:, best] @ columns - cholesky_rows[:, best] @ cholesky_rows
        ) / root
        covariances = covariances - np.outer(cholesky_rows[step], covariances[best] / root)
        unexplained = unexplained - np.square(cholesky_rows[step])
        squared_error = squared_error - gains[best]
        chosen.append(best)
    return np.sort(np.array(chosen, np.intp))
