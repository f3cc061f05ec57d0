"""What a shadow is made of, so that it carries no information about the outcome.

A shuffle that keeps neighbours together also keeps, or mirrors, each row's stage of life. Where
the outcome follows the stage, a shuffled sensor of wear therefore still predicts. Rotating the
sequences would stop that, but a sensor that merely drifts would then beat its broken shadow. So
the sequences stay whole, and the course that the units share is taken out of the values.
"""

import numpy as np
from scipy.special import stdtrit

from ..core.aliases import Codes, Mask, Rows
from ..design import Design, draw_shuffle
from ..design.outcome import Outcome
from ..design.structure import indicators

_CERTAIN = 0.005  # family-wise; the test may exceed its level by so much
_BLOCK_COLUMNS = 256


def shadow_source(codes: Codes, outcome: Outcome) -> Codes:
    """The codes and, if the design has stages, two copies without any common course.

    A course that may be chance stays in: the shadows are to show how large chance can make it.
    """
    design = outcome.design
    if design.stages is None:
        return codes
    stacked = np.tile(codes, (3, 1, 1))
    has_course = _has_course(codes, outcome)
    for columns, stages in ((has_course, design.stages), (~has_course, 0 * design.stages)):
        stacked[1:, :, columns] = _normalised(codes[:, columns], stages, design.units)
    return stacked.reshape(-1, codes.shape[1])


def draw_shadow_rows(design: Design, rng: np.random.Generator, *, within: bool) -> Rows:
    """For each row, the row of `shadow_source` that its shadow reads.

    Each unit reads either copy at random, like the signs of a wild bootstrap.
    """
    donors = draw_shuffle(design, rng, within=within)
    if design.stages is None:
        return donors
    return np.asarray(donors + len(donors) * rng.integers(1, 3, design.n_units)[design.units])


def _has_course(codes: Codes, outcome: Outcome) -> Mask:
    """By column: whether a t-test over units finds a trend, a bend or the outcome's course."""
    design, stages = outcome.design, outcome.design.stages
    assert stages is not None
    courses = design.within(np.c_[stages, (stages - stages.max() / 2) ** 2, outcome.values])
    level = _CERTAIN / (2 * codes.shape[1] * courses.shape[1])
    bar = -stdtrit(design.n_units - 1, level) / np.sqrt(design.n_units)
    found = np.zeros(codes.shape[1], bool)
    for course in courses.T:
        weights = indicators(design.units).T.multiply(course).tocsr()
        for first in range(0, codes.shape[1], _BLOCK_COLUMNS):
            block = slice(first, first + _BLOCK_COLUMNS)
            sums = (weights @ codes[:, block]).round(6)
            found[block] |= np.abs(sums.mean(axis=0)) > bar * sums.std(axis=0, ddof=1)
    return found


def _normalised(codes: Codes, stages: Rows, units: Rows) -> Codes:
    """Two copies (2, rows, columns) of the codes, quantile-normalised within each stage.

    A value gives way to the one that has the same quantile among all rows as it has within its
    stage, and in the second copy to the one with the opposite quantile.
    """
    # A unit wins or loses all its ties, so that a steady value stays steady.
    by_unit, pooled = np.argsort(units, kind="stable"), np.sort(codes, axis=0, kind="stable")
    copies = np.empty((2, *codes.shape), np.uint8)
    for stage in np.unique(stages):
        rows = by_unit[stages[by_unit] == stage]
        quantiles = pooled[(2 * np.arange(len(rows)) + 1) * len(codes) // (2 * len(rows))]
        for first in range(0, codes.shape[1], _BLOCK_COLUMNS):
            block = slice(first, first + _BLOCK_COLUMNS)
            ranked = rows[np.argsort(codes[rows, block], axis=0, kind="stable")]
            for copy, values in zip(copies, (quantiles, quantiles[::-1]), strict=True):
                np.put_along_axis(copy[:, block], ranked, values[:, block], axis=0)
    return copies
