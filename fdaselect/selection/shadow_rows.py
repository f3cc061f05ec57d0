"""What a shadow is made of, so that it carries no information about the outcome.

A shuffle that keeps neighbours together also keeps, or mirrors, each row's stage of life. Where
the outcome follows the stage, a shuffled sensor of wear therefore still predicts. Rotating the
sequences would stop that, but a sensor that merely drifts would then beat its broken shadow. So
the sequences stay whole, and the course that the units share is taken out of the values.
"""

import numpy as np

from ..core.aliases import Codes, Rows
from ..design import Design, draw_donors


def shadow_source(codes: Codes, design: Design) -> Codes:
    """The codes and, if the design has stages, two copies that are alike at every stage.

    In the first, a value gives way to the one that has the same quantile among all rows as it has
    within its stage (quantile normalisation). The second takes the opposite quantile.
    """
    if design.stages is None:
        return codes
    # A unit wins or loses all its ties, so that a steady value stays steady.
    by_unit, pooled = np.argsort(design.units, kind="stable"), np.sort(codes, axis=0, kind="stable")
    stacked = np.tile(codes, (3, 1, 1))
    for stage in np.unique(design.stages):
        rows = by_unit[design.stages[by_unit] == stage]
        ranked = rows[np.argsort(codes[rows], axis=0, kind="stable")]
        quantiles = pooled[(2 * np.arange(len(rows)) + 1) * len(codes) // (2 * len(rows))]
        np.put_along_axis(stacked[1], ranked, quantiles, axis=0)
        np.put_along_axis(stacked[2], ranked, quantiles[::-1], axis=0)
    return stacked.reshape(-1, codes.shape[1])


def draw_shadow_rows(design: Design, rng: np.random.Generator, *, within: bool) -> Rows:
    """For each row, the row of `shadow_source` that its shadow reads.

    Each unit reads either copy at random, which restores the chance correlation with the stages
    that the normalisation took away, as in a wild bootstrap.
    """
    donors = draw_donors(design, rng, within=within)
    if design.stages is None:
        return donors
    return np.asarray(donors + len(donors) * rng.integers(1, 3, design.n_units)[design.units])
