"""Naming the narrow bands of frequencies through which a selected curve goes with the outcome."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..core.aliases import Columns, Doubles, Rows
from ..core.linear import standardised
from ..results.wording import band_name
from .study import Study

_COLUMNS = ["variable", "band", "frequency_min", "frequency_max", "correlation"]
_HALF = 0.5  # a packet is listed if it has this share of the best one's R², and of its size
_MAX_ROWS = 2000  # give a correlation to about 0.02
_LEVEL = 0.05


def find_bands(study: Study, selected: Sequence[str]) -> pd.DataFrame:
    """A table of the frequency bands that matter in the `selected` curves.

    A curve has bands if its column with the highest rank correlation with the outcome is the energy
    of a wavelet packet, and that correlation passes Bonferroni's bound among the packets.
    """
    table, found, learner = study.columns, [], study.learner
    rows = study.outcome.thin(np.arange(len(study.outcome)), _MAX_ROWS, study.request.rng("bands"))
    targets = standardised(learner.outcome.targets[rows])
    for name in study.curves_of(selected):
        own = np.flatnonzero((table["variable"] == name) & study.passed[0])
        if not (is_packet := table["kind"].to_numpy()[own] == "packet").any():
            continue
        codes = standardised(learner.coded.codes[np.ix_(rows, own)].astype(float))
        correlation = np.abs(codes.T @ targets).max(axis=1) / len(rows)
        best, bound = correlation[is_packet].max(), chdtri(1, _LEVEL / is_packet.sum()) / len(rows)
        if np.isclose(best, correlation.max()) and best**2 > bound:
            found += _leading_bands(study, name, rows, own[is_packet], correlation[is_packet])
    return pd.DataFrame(found, columns=_COLUMNS)


def _leading_bands(
    study: Study, name: str, rows: Rows, packets: Columns, correlation: Doubles
) -> list[tuple[object, ...]]:
    """The table's rows for a curve's packets that correlate most with the outcome.

    A tone's faint aliases correlate as well as the tone, so the spread of a packet's energy counts
    too.
    """
    table, projection = study.columns.iloc[packets], study.projections[name]
    at = pd.Index(projection.table["name"]).get_indexer(pd.Index(table["name"]))
    energies = projection.project(study.curves.values_of(name)[rows])[:, at]
    related = correlation**2 >= _HALF * correlation.max() ** 2
    size = np.where(related, correlation * energies.std(axis=0), 0)
    low, high = 1 / table["period_max"].to_numpy(), 1 / table["period_min"].to_numpy()
    unit = study.curves.time_unit
    return [
        (name, band_name(unit, low[k], high[k]), low[k], high[k], correlation[k])
        for k in np.argsort(low)
        if size[k] >= _HALF * size.max()
    ]
