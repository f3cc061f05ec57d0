"""Whether a variable's gaps go with the outcome: a permutation test under the study design."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from ..core.aliases import Doubles, Mask
from ..core.linear import standardised
from ..design import draw_shuffle
from ..design.outcome import Outcome

_N_PERMUTATIONS = 199  # with the data itself 200, so that p-values come in steps of 0.005
_N_STRETCHES = 8  # of a curve, in each of which the share of gaps is tested
_BLOCK_VALUES = 20_000_000  # of permuted outcomes at a time, to bound the memory


class GapTest:
    """Tests whether gaps (rows, times) correlate with the outcome's ranks or their squares."""

    def __init__(self, outcome: Outcome, rng: np.random.Generator) -> None:
        design, ranks = outcome.design, standardised(rankdata(outcome.targets, axis=0))
        scores = design.adjust(np.hstack([ranks, ranks**2])).astype(np.float32)
        views = {"between": [False], "paired": [True], "mixed": [False, True]}[design.contrast]
        self._views = []
        for within in views:
            drawn = (draw_shuffle(design, rng, within=within) for _ in range(_N_PERMUTATIONS))
            donors = np.array([np.arange(len(outcome)), *drawn], np.int32)
            own = design.within(scores) if within else scores
            self._views.append((own, donors, np.array([own[each].mean(axis=0) for each in donors])))

    def p_values(self, masks: Sequence[Mask]) -> Doubles:
        """Each mask's p-value, family-wise over the masks (max-T; Westfall and Young, 1993).

        Half of the level goes to how much is missing, and half to where.
        """
        largest = np.array([self._max_statistics(mask) for mask in masks])
        reached = largest.max(axis=0) >= largest[:, :, :1] * (1 - 1e-4)  # A repeat is a tie.
        return np.asarray(np.minimum(2 * reached.mean(axis=2).min(axis=1), 1))

    def _max_statistics(self, mask: Mask) -> Doubles:
        """The largest z (2, 1 + permutations) of how much is missing, and of where."""
        rows = np.flatnonzero(mask.any(axis=1))
        gaps = mask[rows]
        n_runs = gaps[:, 0] + (gaps[:, 1:] > gaps[:, :-1]).sum(axis=1)
        amounts = [np.ones(len(rows)), gaps.mean(axis=1), n_runs]
        stretches = np.array_split(gaps, min(_N_STRETCHES, gaps.shape[1]), axis=1)
        features = np.c_[*amounts, *(each.mean(axis=1) for each in stretches), gaps]
        features, sums = features.astype(np.float32), []
        for scores, donors, means in self._views:
            n_blocks = 1 + len(donors) * len(rows) * scores.shape[1] // _BLOCK_VALUES
            blocks = np.array_split(np.arange(len(donors)), min(n_blocks, len(donors)))
            permuted = (scores[donors[each][:, rows]] - means[each, None] for each in blocks)
            sums.append(np.vstack([np.tensordot(each, features, (1, 0)) for each in permuted]))
        # Rounded, so that a sum which no permutation changes stays 0.
        z = np.abs(standardised(np.hstack(sums).astype(float).round(2))).max(axis=1)
        return np.array([z[:, : len(amounts)].max(axis=1), z[:, len(amounts) :].max(axis=1)])
