"""What a reader should know before trusting a ranking: twins, leaks and cluster markers."""

from itertools import combinations

import numpy as np
import pandas as pd

from ..core.aliases import Floats, Rows
from ..core.linear import standardised
from ..core.notes import Note
from ..design.outcome import Outcome
from ..families.family import LEAK_SHARE
from ..inputs.curves import Curves
from ..inputs.scalars import as_columns, kind_of
from ..results.answer.phrases import names_of
from ..results.words import Words

_TWIN_CORRELATION = 0.95  # each then holds nine tenths of the other's variance
_TWIN_TIMES = 64  # evenly spread, so that curves on different grids compare
_CLUSTER_SHARE = 0.8  # an intraclass correlation that is "almost perfect" (Landis and Koch, 1977)


def _numbers(curves: Curves, name: str) -> Floats:
    """A variable as numbers (rows, columns): a curve, a number, or a category's indicators."""
    if name in curves.variables:
        return curves.variables[name].values
    return as_columns(curves.scalars[name])


def find_twins(curves: Curves) -> pd.DataFrame:
    """Pairs of curves, or of numbers, whose departures from their mean nearly coincide."""
    pairs = []
    for names in (list(curves.variables), list(curves.scalars.select_dtypes("number").columns)):
        flat = np.empty((len(names), len(curves) * _TWIN_TIMES), np.float32)
        for row, name in zip(flat, names, strict=True):
            values = _numbers(curves, name)
            values = values[:, np.arange(_TWIN_TIMES) * values.shape[1] // _TWIN_TIMES]
            row[:] = standardised((values - values.mean(axis=0, dtype=float)).ravel())
        correlation = flat @ flat.T / flat.shape[1]
        pairs += [
            (names[i], names[j], min(max(float(correlation[i, j]), -1), 1))
            for i, j in combinations(range(len(names)), 2)
            if abs(correlation[i, j]) >= _TWIN_CORRELATION
        ]
    pairs.sort(key=lambda pair: -abs(pair[2]))
    return pd.DataFrame(pairs, columns=["first", "second", "correlation"])


def _share_between(values: Floats, labels: Rows | pd.Series) -> float:
    """The share of variance that lies between labels, beyond what chance gives."""
    frame = pd.DataFrame(values, dtype=float)
    labels = pd.factorize(labels)[0]
    n_free = len(frame) - labels.max() - 1
    total = frame.var().sum()
    if n_free < len(frame) / 4 or not total:
        return 0.0
    within = np.square((frame - frame.groupby(labels).transform("mean")).to_numpy()).sum() / n_free
    return float(1 - within / total)


def _copy_of_target(curves: Curves, name: str, outcome: Outcome) -> int | None:
    """The column of a variable that gives the target away, if there is one."""
    if name in curves.scalars and kind_of(curves.scalars[name]) == "category":
        return 0 if _share_between(outcome.targets, curves.scalars[name]) >= LEAK_SHARE else None
    return outcome.family.leaking_column(_numbers(curves, name))


def find_leaks(curves: Curves, outcome: Outcome) -> list[Note]:
    """Cautions on the variables that give the target away."""
    notes = []
    for name in curves.names:
        if (column := _copy_of_target(curves, name, outcome)) is not None:
            where = ""
            if name in curves.variables:
                time = curves.variables[name].times[column]
                where = f" at {curves.time_name} {time:g} {curves.time_unit}".rstrip()
            message = (
                f"{name}{where} all but equals the target. If the target was computed from it, "
                "exclude it, or end the window earlier."
            )
            notes.append(Note("caution", message, name))
    return notes


def find_cluster_markers(curves: Curves, outcome: Outcome, words: Words) -> list[Note]:
    """A caution on the variables that hardly vary within a cluster."""
    design = outcome.design
    within_only = design.n_blocks > 1 or design.contrast == "paired"
    if design.n_clusters is None or (design.is_series and design.n_blocks == 1):
        return []
    clusters = design.blocks if design.n_blocks > 1 else design.units
    shares = {name: _share_between(_numbers(curves, name), clusters) for name in curves.names}
    least = 1 - 1e-9 if within_only else _CLUSTER_SHARE
    if not (markers := [name for name, share in shares.items() if share >= least]):
        return []
    one, many = words.cluster, words.clusters
    if within_only:
        problem = f"the same throughout each {one}, so a comparison within {many} cannot judge it."
    else:
        problem = (
            f"nearly the same throughout each {one}. An effect found there may belong to anything "
            f"else that differs between {many}."
        )
    verb = "is" if len(markers) == 1 else "are each"
    return [Note("caution", f"{names_of(markers)} {verb} {problem}", variables=tuple(markers))]
