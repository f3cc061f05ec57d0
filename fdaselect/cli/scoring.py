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
from .new_flights import read_by_plan
from .outputs import PAGE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVEL = 0.9
_N_MOVERS = 3  # variables that a row names: more would seldom be read
_FEW = 20  # outcomes, below which a score says little


def check_not_a_result(option: str, out: Path, folder: Path) -> None:
    """Beside the results, a file may neither replace one of theirs nor take its name."""
    summary = folder / "summary.json"
    if out.parent.resolve() != folder.resolve() or not summary.is_file():
        return
    if out.name == PAGE or json.dumps(out.name) in summary.read_text(encoding="utf-8"):
        raise InputError(f"{option} names {out}, a file of the results. Use another name.")


def read_flights(
    result: fs.Result, source: Path, outcomes: Path | None, **options: Any
) -> fs.Dataset:
    needed = result.require_model().variables
    if not result.reading_plan:
        raise InputError(
            "These results were not made from files, so they do not say how to read new ones. "
            "In Python, give the curves to `result.predict`."
        )
    data = read_by_plan(result.reading_plan, source, outcomes, needed, **options)
    if lacking := [name for name in needed if name not in data.curves.names]:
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
    # The adjusted p-value is left out: it alone would depend on the other flights.
    flags = result.unfamiliar(curves).drop(columns="p_fdr", errors="ignore")
    flags = flags.rename(columns={"variable": "in"})
    columns["unfamiliar"] = flags.pop("unfamiliar").to_numpy()
    columns |= {f"unfamiliar_{name}": values.to_numpy() for name, values in flags.items()}
    return pd.DataFrame(columns)


def verdict(result: fs.Result, table: pd.DataFrame) -> list[str]:
    """Sentences on the flags and, where outcomes are known, on the errors."""
    lines = []
    is_in_model = table["unfamiliar_in"].isin(result.require_model().variables)
    for where, is_there in (
        (", so that the prediction is a guess", is_in_model),
        (", most of all in a variable that the model does not use", ~is_in_model),
    ):
        if (flagged := table.loc[table["unfamiliar"] & is_there, "id"]).size:
            lines.append(
                f"Unlike the training flights{where} ({len(flagged):,} of {len(table):,}): "
                f"{listed(flagged, 5)}."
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
