"""Which flights' curves a page of limited size holds, and how finely."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.aliases import Rows
from .fleet import Fleet, oddness_ranks

MAIN_POINTS = 1024
"""The most points of a curve that is drawn large: one for each pixel of a wide screen."""

_OTHER_POINTS = (1024, 512, 256, 128)  # The last still gives a small plot a point in two pixels.
_FLIGHTS_BEFORE_FINENESS = 2000  # To hold so many, the other curves are thinned.

# Upper bounds of the JSON around the values, in bytes.
_BYTES_PER_FLIGHT, _BYTES_PER_VARIABLE, _BYTES_PER_MAIN_CURVE = 450, 40, 250


class Holding(NamedTuple):
    """For each flight that is held, its main curves by name; and the points of the others."""

    main_curves: dict[int, list[str]]
    other_points: int


def choose_holding(fleet: Fleet, n_bytes: int) -> Holding:
    """As many of the most notable flights as fit."""
    lengths = {name: len(curve.times) for name, curve in fleet.curves.variables.items()}
    fixed = _BYTES_PER_FLIGHT + _BYTES_PER_VARIABLE * len(fleet.curves.names)
    order = _most_notable_first(fleet)[: max(n_bytes, 0) // fixed + 1].tolist()
    mains = _main_curves(fleet, order)
    for n_points in _OTHER_POINTS:
        coarse = {name: 2 * min(length, n_points) for name, length in lengths.items()}
        finer = {
            name: 2 * min(length, MAIN_POINTS) - coarse[name] + _BYTES_PER_MAIN_CURVE
            for name, length in lengths.items()
        }
        extras = np.array([sum(finer[name] for name in names) for names in mains])
        sizes = fixed + sum(coarse.values()) + extras
        n_held = max(int((sizes.cumsum() <= n_bytes).sum()), 1)
        if n_held >= min(len(fleet.curves), _FLIGHTS_BEFORE_FINENESS):
            break
    return Holding(dict(zip(order[:n_held], mains, strict=False)), n_points)


def _most_notable_first(fleet: Fleet) -> Rows:
    """By a flight's best rank in any way in which the list is sorted."""
    criteria = [oddness_ranks(fleet.screening)] if fleet.screening else []
    numbers = [] if fleet.errors is None else [fleet.errors]
    if "observed" in fleet.facts and not fleet.has_classes:
        numbers.append(fleet.facts["observed"].astype(float))
    if fleet.predictions:
        table = fleet.predictions.table
        numbers.append(table["probability" if fleet.has_classes else "predicted"])
        if fleet.has_classes and "observed" in fleet.facts:
            observed = fleet.observed_classes
            is_missed = observed.notna() & (observed != table["predicted"])
            criteria.append((table["probability"] - 0.5).abs().where(is_missed))
            criteria.append(table["probability"].where(observed == fleet.predictions.event))
    criteria += [sign * each for each in numbers for sign in (1, -1)]
    ranks = [each.rank(method="first", ascending=False) for each in criteria]
    best = pd.concat([pd.Series(np.inf, fleet.facts.index), *ranks], axis=1).min(axis=1)
    return np.argsort(best.to_numpy(), kind="stable")


def _main_curves(fleet: Fleet, rows: list[int]) -> list[list[str]]:
    """Those behind each flight's prediction, and those that make it unusual."""
    mains = [fleet.predictions.reason_curves(row) if fleet.predictions else [] for row in rows]
    if fleet.screening:
        odd = fleet.screening.samples[["variable", "other"]].to_numpy()[rows]
        mains = [[*names, *pair] for names, pair in zip(mains, odd, strict=True)]
    return [[n for n in dict.fromkeys(names) if n in fleet.curves.variables] for names in mains]
