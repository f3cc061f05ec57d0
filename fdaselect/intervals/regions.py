"""Every stretch that is itself related to the outcome: a max-T test of single cells."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from .baseline import Baseline
from .dictionary import Dictionary
from .model import Fit
from .shuffling import Shuffles, share_above


@dataclass(frozen=True)
class Region:
    """The cells [a, b), in which the curve lies higher (1) or lower (-1) as one output rises."""

    variable: str
    a: int
    b: int
    output: int
    direction: int
    p_value: float


def find_regions(
    cells: Mapping[str, Dictionary], baseline: Baseline, shuffles: Shuffles, level: float
) -> Iterator[Region]:
    """Runs of passing cells with one p-value, corrected for all variables, cells and outputs."""
    whole, tested = shuffles.of(Fit(baseline)), {}
    for output in range(baseline.targets.shape[1]):
        one = replace(whole, residuals=np.ascontiguousarray(whole.residuals[:, [output]]))
        for name, dictionary in cells.items():
            signs = np.sign(dictionary.features @ one.residuals[:, 0, 0])
            tested[name, output] = one.scores(dictionary), signs
    maxima = np.max([scores.maxima for scores, _ in tested.values()], axis=0)
    for (name, output), (scores, signs) in sorted(tested.items()):
        p_values = share_above(maxima, scores.observed)
        states = np.where(p_values <= level, signs * p_values, 0)
        edges = np.flatnonzero(np.diff(states, prepend=0, append=0)).tolist()
        for a, b in pairwise(edges):
            if states[a]:
                yield Region(name, a, b, output, int(signs[a]), float(p_values[a]))
