"""What the user asked of an analysis, checked."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from ..features.transformers import CurveFeatures
from ..inputs.curves import Curves
from ..selection.elimination import Scale


@dataclass(frozen=True, eq=False)
class Request:
    """See `analyze`."""

    steps: Sequence[str]
    keep: Sequence[str]
    adjust_for: Sequence[str]
    positive: Hashable
    features: CurveFeatures
    alpha: float
    scale: Scale
    level_scale: Scale
    level_variables: Sequence[str]
    effort: float
    seed: int
    n_jobs: int | None

    def stream(self, name: str) -> tuple[int, ...]:
        """The seed of one use of randomness. It follows the name, so a new use moves no other."""
        return self.seed, crc32(name.encode())

    def rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng(self.stream(name))


def as_names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_groups(curves: Curves, names: Iterable[str]) -> list[str]:
    """The names as they are selected: a bundle for its members."""
    return list(dict.fromkeys(map(curves.group_of, as_names(names))))
