"""Data under the null hypothesis: for each row, the donor row whose predictors it gets."""

import numpy as np

from ..core.aliases import Rows
from .structure import Design

_SIMILAR_SET = 5  # units of neighbouring sizes; in fewer, too many would be their own donors
_MAX_STAGES = 16  # leave 1 / 256 of the variance of a trend within them


def draw_donors(design: Design, rng: np.random.Generator, *, within: bool = False) -> Rows:
    """One shuffle that keeps all that the design says rows share, and breaks the rest.

    With `within`, the shuffle is for a comparison within units.
    """
    if design.is_series:
        return _turn_series(design, rng)
    within = within or design.contrast == "paired"
    return _exchange_units(
        design, _similar_units(design, rng) if within else _any_units(design, rng), rng
    )


def stages_of(design: Design) -> Rows:
    """Which part of its unit's sequence each row lies in. A shuffle keeps or mirrors that."""
    position, sizes = _line_up(design.units, design.sequence)[2], design.sizes
    n_stages = min(int(np.median(sizes[design.units])), _MAX_STAGES)
    return np.asarray((2 * position + 1) * n_stages // (2 * sizes[design.units]))


def _any_units(design: Design, rng: np.random.Generator) -> Rows:
    """A donor for each unit from its block, of any size, since size may go with the outcome.

    A smaller donor gives some rows twice, which errs on the safe side.
    """
    block_of, donor_of = np.empty((2, design.n_units), np.intp)
    block_of[design.units] = design.blocks
    donor_of[np.argsort(block_of, kind="stable")] = np.lexsort(
        (rng.random(len(block_of)), block_of)
    )
    return np.asarray(donor_of)


def _similar_units(design: Design, rng: np.random.Generator) -> Rows:
    """Donors of about the same size, since a smaller one has fewer differences within it.

    Where rows are exchangeable, each unit is its own donor, and the test is exact.
    """
    donor_of = np.arange(design.n_units)
    if design.sequence is not None:
        by_size = np.lexsort((rng.random(design.n_units), design.sizes))
        by_size = by_size[design.sizes[by_size] > 1]
        sets = (np.arange(len(by_size)) + rng.integers(_SIMILAR_SET)) // _SIMILAR_SET
        donor_of[by_size] = by_size[np.lexsort((rng.random(len(sets)), sets))]
    return donor_of


def _exchange_units(design: Design, donor_of: Rows, rng: np.random.Generator) -> Rows:
    """Each unit takes the rows of its donor, stretched to its own size."""
    units, sizes, n_units = design.units, design.sizes, design.n_units
    if design.rows_are_units:
        return np.asarray(np.argsort(units)[donor_of[units]])
    lined_up, starts, position = _line_up(units, design.sequence)
    share = (position + rng.random(n_units)[units]) / sizes[units]
    if design.sequence is None:
        lined_up = np.lexsort((rng.random(len(units)), units))
    else:
        # Reversal breaks a common trend, such as ageing, and keeps each unit's own drift.
        share = np.where((rng.random(n_units) < 0.5)[units], 1 - share, share)
    donors = donor_of[units]
    return np.asarray(lined_up[starts[donors] + (share % 1 * sizes[donors]).astype(np.intp)])


def _turn_series(design: Design, rng: np.random.Generator) -> Rows:
    """Each block is rotated in time as a whole, and reversed half of the time.

    Small turns count too: without them, false findings are twice as frequent.
    """
    blocks, sizes = design.blocks, np.bincount(design.blocks)
    lined_up, starts, position = _line_up(blocks, design.sequence)
    turns = (sizes * rng.uniform(0, 1, len(sizes))).astype(np.intp)
    directions = rng.choice([-1, 1], len(sizes))
    turned = (directions[blocks] * position + turns[blocks]) % sizes[blocks]
    return np.asarray(lined_up[starts[blocks] + turned])


def _line_up(labels: Rows, sequence: Rows | None) -> tuple[Rows, Rows, Rows]:
    """The rows by label and sequence; where each label starts; each row's place in its label."""
    lined_up = (
        np.argsort(labels, kind="stable") if sequence is None else np.lexsort((sequence, labels))
    )
    sizes = np.bincount(labels)
    starts, position = np.cumsum(sizes) - sizes, np.empty(len(labels), np.intp)
    position[lined_up] = np.arange(len(labels)) - starts[labels[lined_up]]
    return lined_up, starts, position
