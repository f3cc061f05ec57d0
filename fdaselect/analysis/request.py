"""What the user asked of an analysis, checked."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from ..features.transformers import CurveFeatures
from ..inputs.curves import Curves
from ..results.words import noun_in
from ..selection.elimination import ImportanceScale


@dataclass(frozen=True, eq=False)
class Request:
    """See `analyze`."""

    steps: Sequence[str]
    keep: Sequence[str]
    adjust_for: Sequence[str]
    positive: Hashable
    features: CurveFeatures
    alpha: float
    scale: ImportanceScale
    level_scale: ImportanceScale
    level_variables: Sequence[str]
    effort: float
    seed: int
    n_jobs: int | None
    words: Mapping[str, Any] = field(default_factory=dict)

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


def default_nouns(curves: Curves, y: object, groups: object) -> tuple[str | None, str | None]:
    """Nouns for a sample and a cluster, from the names of the columns that label them."""
    plan: Mapping[str, Any] = curves.reading_plan or {}
    options = plan.get("options", {})
    index_name = y.index.name if isinstance(y, pd.Series) else None
    recording = noun_in(plan.get("id_name") or options.get("id") or index_name)
    cluster = noun_in(getattr(groups, "name", None) or options.get("cluster"))
    # Where many samples are cut from one log, the id names the log.
    how_cut = str(options.get("align", "")).partition(" ")[0]
    if how_cut in ("every", "each") or (options.get("event") and "cluster" not in options):
        sample = "window" if how_cut == "each" else None
        return sample, cluster if "cluster" in options else cluster or recording or "log"
    return recording or ("recording" if plan.get("file_per_flight") else None), cluster
