"""Restricted permutations of the rows, which give data under the null hypothesis.

Rows trade places only as the design allows (Winkler and others, 2015). The row whose predictors
another row gets is called its donor.
"""

import numpy as np

from ..core.aliases import Rows
from .structure import Design

# Units of like size that trade places; in fewer, too many would keep their own rows.
_SIMILAR_SET = 5
_MAX_STAGES = 16  # leave 1 / 256 of the variance of a trend within them


def draw_shuffle(design: Design, rng: np.random.Generator, *, within: bool = False) -> Rows:
    """Draw one shuffle: for each row, the row whose predictors it gets.

    It keeps the dependence that the design describes, and breaks any link to the outcome. Units of
    unequal size make it repeat or skip rows. With `within`, it is for a comparison within units.
    """
    if design.is_series:
        return _rotate_series(design, rng)
    within = within or design.contrast == "paired"
    return _exchange_units(
        design,
        _donors_of_like_size(design, rng) if within else _donors_of_any_size(design, rng),
        rng,
    )


def stages_of(design: Design) -> Rows:
    """Number each row by how far along its unit's sequence it lies, in a few equal stages."""
    position, sizes = _sort_by_label(design.units, design.sequence)[2], design.sizes
    n_stages = min(int(np.median(sizes[design.units])), _MAX_STAGES)
    return np.asarray((2 * position + 1) * n_stages // (2 * sizes[design.units]))


def _donors_of_any_size(design: Design, rng: np.random.Generator) -> Rows:
    """Permute the units within each block, whatever their sizes, which may go with the outcome.

    A smaller donor gives some rows twice, which errs on the safe side.
    """
    block_of, donor_of = np.empty((2, design.n_units), np.intp)
    block_of[design.units] = design.blocks
    donor_of[np.argsort(block_of, kind="stable")] = np.lexsort(
        (rng.random(len(block_of)), block_of)
    )
    return np.asarray(donor_of)


def _donors_of_like_size(design: Design, rng: np.random.Generator) -> Rows:
    """Draw each unit's donor among units of like size, since a smaller one varies less within.

    Without an order within units, each unit is its own donor: its rows are only permuted among
    themselves, which makes the test exact.
    """
    donor_of = np.arange(design.n_units)
    if design.sequence is not None:
        by_size = np.lexsort((rng.random(design.n_units), design.sizes))
        by_size = by_size[design.sizes[by_size] > 1]
        sets = (np.arange(len(by_size)) + rng.integers(_SIMILAR_SET)) // _SIMILAR_SET
        donor_of[by_size] = by_size[np.lexsort((rng.random(len(sets)), sets))]
    return donor_of


def _exchange_units(design: Design, donor_of: Rows, rng: np.random.Generator) -> Rows:
    """Give each unit the rows of the unit `donor_of` it, resampled to its own size."""
    units, sizes, n_units = design.units, design.sizes, design.n_units
    if design.rows_are_units:
        return np.asarray(np.argsort(units)[donor_of[units]])
    lined_up, starts, position = _sort_by_label(units, design.sequence)
    share = (position + rng.random(n_units)[units]) / sizes[units]
    if design.sequence is None:
        lined_up = np.lexsort((rng.random(len(units)), units))
    else:
        # Reversal breaks a common trend, such as ageing, and keeps each unit's own drift.
        share = np.where((rng.random(n_units) < 0.5)[units], 1 - share, share)
    donors = donor_of[units]
    return np.asarray(lined_up[starts[donors] + (share % 1 * sizes[donors]).astype(np.intp)])


def _rotate_series(design: Design, rng: np.random.Generator) -> Rows:
    """Shift each block circularly in time, and reverse it with probability one half.

    Small shifts count too: without them, false findings are twice as frequent.
    """
    blocks, sizes = design.blocks, np.bincount(design.blocks)
    lined_up, starts, position = _sort_by_label(blocks, design.sequence)
    turns = (sizes * rng.uniform(0, 1, len(sizes))).astype(np.intp)
    directions = rng.choice([-1, 1], len(sizes))
    turned = (directions[blocks] * position + turns[blocks]) % sizes[blocks]
    return np.asarray(lined_up[starts[blocks] + turned])


def _sort_by_label(labels: Rows, sequence: Rows | None) -> tuple[Rows, Rows, Rows]:
    """The rows sorted by label and sequence, each label's start, and each row's place within it."""
    lined_up = (
        np.argsort(labels, kind="stable") if sequence is None else np.lexsort((sequence, labels))
    )
    sizes = np.bincount(labels)
    starts, position = np.cumsum(sizes) - sizes, np.empty(len(labels), np.intp)
    position[lined_up] = np.arange(len(labels)) - starts[labels[lined_up]]
    return lined_up, starts, position
