"""Naming the narrow bands of frequencies on which a selected curve's importance rests."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.aliases import Columns
from ..core.linear import standardised
from ..features import grouping
from ..results.wording import band_name
from ..selection.learners import side_by_side
from ..selection.splits import Split
from .study import Study

_COLUMNS = ["variable", "band", "frequency_min", "frequency_max", "correlation"]
_HALF = 0.5  # a packet is listed if it has this share of the best one's R², and of its size
_MAX_ROWS = 2000  # give a correlation to about 0.02


def find_bands(study: Study, selected: Sequence[str]) -> pd.DataFrame:
    """A table of the frequency bands that matter in the `selected` curves.

    A curve has bands if, in one forest, its wavelet packet energies are more important than all its
    other columns.
    """
    table, found = study.columns, []
    is_packet = (table["kind"] == "packet").to_numpy()
    groups = study.thresholded(grouping.by_variable(table))
    columns = side_by_side([groups[name] for name in selected])[0] if selected else np.arange(0)
    names = table["variable"].to_numpy()[columns]
    if curves := list(dict.fromkeys(names[is_packet[columns]])):
        kinds = ~is_packet[columns], is_packet[columns]
        parts = [(names == name) & kind for kind in kinds for name in curves]
        seed = np.random.SeedSequence(study.request.stream("bands"))
        everything, positions = Split.whole(len(study.outcome)), list(map(np.flatnonzero, parts))
        forest = study.learner.grow(columns, positions, everything, seed, effort=0.5)
        for name, others, packets in zip(curves, *forest.importance.reshape(2, -1), strict=True):
            if packets > max(others, 0):
                found += _leading_bands(study, name, columns[(names == name) & is_packet[columns]])
    return pd.DataFrame(found, columns=_COLUMNS)


def _leading_bands(study: Study, name: str, packets: Columns) -> list[tuple[object, ...]]:
    """The table's rows for a curve's packets that correlate most with the outcome.

    A tone's faint aliases correlate as well as the tone, so the spread of a packet's energy counts
    too.
    """
    rows, projection = study.columns.iloc[packets], study.projections[name]
    every = slice(None, None, 1 + len(study.outcome) // _MAX_ROWS)
    at = pd.Index(projection.table["name"]).get_indexer(pd.Index(rows["name"]))
    energies = projection.project(study.curves.values_of(name)[every])[:, at]
    targets = standardised(study.learner.outcome.targets[every])
    codes = study.learner.coded.codes[every][:, packets].astype(float)
    correlation = np.abs(standardised(codes).T @ targets).max(axis=1) / len(targets)
    related = correlation**2 >= _HALF * correlation.max() ** 2
    size = np.where(related, correlation * energies.std(axis=0), 0)
    low, high = 1 / rows["period_max"].to_numpy(), 1 / rows["period_min"].to_numpy()
    unit = study.curves.time_unit
    return [
        (name, band_name(unit, low[k], high[k]), low[k], high[k], correlation[k])
        for k in np.argsort(low)
        if size[k] >= _HALF * size.max()
    ]
