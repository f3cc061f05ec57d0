"""What is drawn of single flights, and the fleet's variables that it is drawn against."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.aliases import Doubles
from ...results.answer.outcome import class_name
from ...results.units import unit_of
from ...results.wording import number
from .encoding import encode, rounded, shortest, thin, thin_times
from .fleet import Fleet
from .holding import MAIN_POINTS, Holding
from .predictions import Predictions

JsonObject = dict[str, Any]

_BANDS = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}
_MIN_FOR_BANDS = 10  # flights: the outer bands of fewer are single flights
_MAX_FOR_BANDS = 4000  # flights: they give a quantile to 1%


def curve_entries(fleet: Fleet) -> list[JsonObject]:
    """Each curve's name, grid and bands."""
    bands, entries = _bands(fleet), []
    for name, curve in fleet.curves.variables.items():
        entry = {"name": name, "unit": _unit(fleet, name), "length": len(curve.times)}
        entry |= {"step": curve.step, "times": thin_times(curve.times, MAIN_POINTS)}
        if name in bands:
            times, quantiles = bands[name]
            entry["bandTimes"] = thin_times(times, MAIN_POINTS)
            entry["bands"] = encode(thin(quantiles, MAIN_POINTS))
        entries.append(entry)
    return entries


def _bands(fleet: Fleet) -> dict[str, tuple[Doubles, Doubles]]:
    """Times and quantiles (5, times): of the screening's reference, or else of these flights."""
    if fleet.screening:
        return {
            str(name): (rows["time"].to_numpy(), rows[list(_BANDS)].to_numpy().T)
            for name, rows in fleet.screening.bands.groupby("variable")
        }
    if len(fleet.curves) < _MIN_FOR_BANDS:
        return {}
    some, shares = slice(None, None, 1 + len(fleet.curves) // _MAX_FOR_BANDS), [*_BANDS.values()]
    return {
        name: (curve.times, pd.DataFrame(curve.values[some]).quantile(shares).to_numpy())
        for name, curve in fleet.curves.variables.items()
    }


def scalar_entries(fleet: Fleet) -> list[JsonObject]:
    """Each scalar's name and, for a number, its usual range among these flights."""
    entries = []
    for name, values in fleet.curves.scalars.items():
        usual = ""
        if values.dtype.kind in "iuf" and values.count() >= _MIN_FOR_BANDS:
            low, high = (number(each, 4) for each in values.quantile([0.05, 0.95]))
            usual = f"90% lie from {low} to {high}"
        entries.append({"name": name, "unit": _unit(fleet, str(name)), "usual": usual})
    return entries


def _unit(fleet: Fleet, name: str) -> str:
    return fleet.curves.units.get(name) or (unit_of(fleet.result, name) if fleet.result else "")


def flight_entries(
    fleet: Fleet, holding: Holding, curves: list[JsonObject]
) -> dict[int, JsonObject]:
    """For each row that is held. The `curves` gain the grids that these entries refer to."""
    rows, names = list(holding.main_curves), list(fleet.curves.variables)
    flights: dict[int, JsonObject] = {
        row: {"mainCurves": [names.index(name) for name in main], "curves": [], "stretchShares": []}
        for row, main in holding.main_curves.items()
    }
    for entry, (name, curve) in zip(curves, fleet.curves.variables.items(), strict=True):
        entry["coarseTimes"] = thin_times(curve.times, holding.other_points)
        main = [row for row in rows if name in holding.main_curves[row]]
        others = sorted({*rows} - {*main})
        for own, n_points in ((main, MAIN_POINTS), (others, holding.other_points)):
            for row, text in zip(own, encode(thin(curve.values[own], n_points)), strict=True):
                flights[row]["curves"].append(text)
    scalars = fleet.curves.scalars.iloc[rows].astype(object).to_numpy()
    for row, values in zip(rows, scalars, strict=True):
        flights[row]["scalars"] = [_scalar_text(value) for value in values]
    if fleet.screening:
        odd = fleet.screening.samples[["reason", "other"]].to_numpy()[rows]
        for row, (reason, partner) in zip(rows, odd, strict=True):
            flights[row] |= {"oddReason": reason, "oddPartner": partner}
    if fleet.predictions:
        _add_predictions(flights, fleet.predictions, fleet.decimals)
        _add_stretches(flights, fleet.predictions, curves, fleet.decimals)
    return flights


def _scalar_text(value: Any) -> str | None:
    if pd.isna(value):
        return None
    return number(value, 6) if isinstance(value, float) else str(value)


def _add_predictions(
    flights: dict[int, JsonObject], predictions: Predictions, decimals: int
) -> None:
    shares, bases = predictions.shares.to_numpy(), predictions.base.to_numpy()
    intervals = predictions.table.reindex(columns=["lower", "upper"]).to_numpy(float)
    is_held_out = predictions.is_held_out
    for row, flight in flights.items():
        base, total = rounded([bases[row], bases[row] + shares[row].sum()], decimals)
        flight |= {"shares": rounded(shares[row], decimals), "base": base, "total": total}
        flight["isHeldOut"] = bool(is_held_out[row])
        if np.isfinite(intervals[row]).all():
            flight["interval"] = rounded(intervals[row], decimals)
    if predictions.classes:
        labels = predictions.explained_classes
        for row, flight in flights.items():
            flight["explainedClass"] = class_name(predictions.result, labels[row])


def _add_stretches(
    flights: dict[int, JsonObject],
    predictions: Predictions,
    curves: list[JsonObject],
    decimals: int,
) -> None:
    """Only for a flight's reasons, since each curve costs dozens of predictions."""
    reasons = {row: predictions.reason_curves(row) for row in sorted(flights)}
    for position, curve in enumerate(curves):
        if rows := [row for row, names in reasons.items() if curve["name"] in names]:
            stretches, shares = predictions.shares_by_time(curve["name"], np.array(rows))
            curve["stretches"] = [shortest(edges, 12) for edges in stretches.to_numpy()]
            totals = rounded(shares.sum(axis=1), decimals)
            for row, own, total in zip(rows, shares, totals, strict=True):
                flights[row]["stretchShares"].append([position, shortest(own, 3), total])
