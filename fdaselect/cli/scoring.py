"""The table of `fdaselect score`, and how well the model still does."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import fdaselect as fs

from ..core.errors import InputError, listed, unknown
from ..results.answer.prediction import on_new_samples

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVEL = 0.9
_N_MOVERS = 3  # variables that a row names: more would seldom be read
_FEW = 20  # outcomes, below which a score says little


def check_not_a_result(out: Path, folder: Path) -> None:
    summary = folder / "summary.json"
    is_beside = out.parent.resolve() == folder.resolve() and summary.is_file()
    if is_beside and json.dumps(out.name) in summary.read_text(encoding="utf-8"):
        raise InputError(f"--out would replace {out}, a file of the results. Use another name.")


def read_flights(
    result: fs.Result, source: Path, outcomes: Path | None, **options: Any
) -> fs.Dataset:
    needed = result.require_model().variables
    if not result.reading_plan:
        raise InputError(
            "These results were not made from files, so they do not say how to read new ones. "
            "In Python, give the curves to `result.predict`."
        )
    data = fs.read_dataset(source, outcomes, plan=result.reading_plan, **options)
    # For want of their table, scalars would all pass for average ones.
    scalars, measures = data.curves.scalars, data.settings.get("measure", {})
    assert isinstance(measures, dict)
    blank = [name for name in scalars if name in needed and scalars[name].isna().all()]
    if outcomes is None and (lacking := [name for name in blank if name not in measures]):
        raise InputError(
            f"The model needs {listed(lacking)}. Give a table of them as --outcomes; it need not "
            "hold the target."
        )
    return data


def score_table(result: fs.Result, data: fs.Dataset, times: list[float]) -> pd.DataFrame:
    curves = data.curves
    predictions = result.require_model().predict_table(curves, LEVEL)
    columns: dict[str, object] = {"id": curves.ids}
    columns |= {str(name): values.to_numpy() for name, values in predictions.items()}
    if times:
        chances = result.predict_survival(curves, times).to_numpy()
        columns |= {f"survival_{time:g}": each for time, each in zip(times, chances.T, strict=True)}
    if data.y.notna().any():
        columns["observed"] = data.y.to_numpy()
        if data.censored is not None:
            columns["censored"] = data.censored.to_numpy()
    shares = result.explain(curves).iloc[:, :-1]
    values = shares.to_numpy()
    order = np.argsort(-np.abs(values), axis=1, kind="stable")
    for k, places in enumerate(order.T[:_N_MOVERS], 1):
        columns[f"variable_{k}"] = shares.columns.to_numpy()[places]
        columns[f"share_{k}"] = values[np.arange(len(values)), places]
    flags = result.unfamiliar(curves)
    columns["unfamiliar"] = flags["unfamiliar"].to_numpy()
    columns["unfamiliar_in"] = np.where(flags["unfamiliar"], flags["variable"], "")
    return pd.DataFrame(columns)


def verdict(result: fs.Result, table: pd.DataFrame) -> list[str]:
    """Sentences on the flags and, where outcomes are known, on the errors."""
    lines = []
    if (flagged := table.loc[table["unfamiliar"], "id"]).size:
        lines.append(
            f"Unlike the training flights, so that the prediction is a guess ({len(flagged):,} of "
            f"{len(table):,}): {listed(flagged, 5)}."
        )
    if "observed" not in table:
        return lines
    known = table[table["observed"].notna()]
    lines += on_new_samples(result, known, LEVEL)
    if len(known) < _FEW:
        lines.append("With so few flights, these figures are rough.")
    return lines


def survival_times(texts: list[str]) -> list[float]:
    try:
        return [float(text) for text in texts]
    except ValueError:
        raise InputError(f"--survival-at takes numbers, not {listed(texts)}.") from None


def flight_of(curves: fs.Curves, flight: str) -> fs.Curves:
    if flight not in curves.ids:
        raise unknown("id in --plot:", flight, curves.ids)
    return curves[curves.ids == flight]


def draw(result: fs.Result, flight: fs.Curves) -> Figure:
    """The curves that moved the prediction most, one above the other."""
    from matplotlib.figure import Figure

    shares = result.explain(flight).iloc[0, :-1].abs().sort_values(ascending=False)
    used = [name for name in result.require_model().variables if name in flight.variables]
    names = [name for name in flight.members_of(shares.index) if name in used][:_N_MOVERS]
    if not names:
        raise InputError("The scores are written, but the model has no curve for --plot to draw.")
    figure = Figure(figsize=(8, 2.8 * len(names)), layout="constrained")
    for name, ax in zip(names, figure.subplots(len(names), squeeze=False)[:, 0], strict=True):
        fs.plots.sample_over_fleet(result, flight, name, ax=ax)
    return figure
