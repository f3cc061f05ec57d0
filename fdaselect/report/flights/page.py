"""Putting the page together."""

from __future__ import annotations

import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.errors import InputError
from ...core.files import replace_file
from ...inputs.coerce import as_curves
from ...inputs.curves import Curves, CurvesLike
from ...inputs.ids import align_to_ids
from ...results import Result
from ...results.html import template_environment
from ...results.screening import Screening
from ...results.words import Words, word_settings
from .details import curve_entries, flight_entries, scalar_entries
from .encoding import DIGITS, decimals_for
from .fleet import Fleet
from .holding import choose_holding
from .listing import listing
from .predictions import Predictions

_MAX_BYTES = 24_000_000  # Common limits on a mail's attachment are 25 MB.
_MIN_BYTES_FOR_CURVES = 4_000_000  # even if the list alone is too long
_COMPACT_JSON: dict[str, Any] = {"separators": (",", ":"), "allow_nan": False}


def write_flights(
    curves: CurvesLike,
    path: str | PathLike[str],
    *,
    result: Result | None = None,
    screening: Screening | None = None,
    y: ArrayLike | None = None,
    censored: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sample_name: str | None = None,
    cluster_name: str | None = None,
    n_jobs: int | None = -1,
) -> Path:
    """Write a page that lists the flights, and draws the chosen one over the fleet's bands.

    It is one HTML file that needs no network. It identifies flights and holds their curves, so it
    is not one to hand on. To stay under 25 MB it thins the curves that are drawn small, and on a
    large fleet holds those of the most notable flights only.

    Parameters
    ----------
    curves : Curves, or anything that `Curves` takes
        The flights: those that were analysed, or new ones.
    path : path
        The file. An earlier one is replaced only once the new one is complete.
    result : Result, optional
        Adds each flight's prediction, and the variables and stretches that moved it. For the
        flights in `result.samples` the prediction is the held-out one.
    screening : Screening, optional
        What `screen` found in these curves. Adds each flight's oddness, and the bands are then
        those of its reference.
    y : array of shape (samples,), optional
        The outcomes as for `analyze`, NaN where unknown. Needs a `result`.
    censored : array of bool of shape (samples,), optional
        True where the event had not come by `y`.
    groups : array of shape (samples,), optional
        Each flight's cluster, such as its aircraft.
    sample_name, cluster_name : str, optional
        What the page calls a sample and a cluster, as for `analyze`. By default the result's
        words.
    n_jobs : int, default=-1
        The threads that explain the predictions; -1 is every core.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> import fdaselect as fs
    >>> curves = fs.simulate.approaches(n_flights=40).curves
    >>> path = getfixture("tmp_path") / "flights.html"
    >>> fs.write_flights(curves, path, screening=fs.screen(curves)).name
    'flights.html'
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'flights.html'}.")
    page = flights_html(
        curves,
        result=result,
        screening=screening,
        y=y,
        censored=censored,
        groups=groups,
        sample_name=sample_name,
        cluster_name=cluster_name,
        n_jobs=n_jobs,
    )
    replace_file(path, page.encode())
    return path


def flights_html(
    curves: CurvesLike,
    *,
    result: Result | None = None,
    screening: Screening | None = None,
    y: ArrayLike | None = None,
    censored: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sample_name: str | None = None,
    cluster_name: str | None = None,
    n_jobs: int | None = -1,
    links_to_report: bool = False,
) -> str:
    """The page of `write_flights`. With `links_to_report` it lies beside report.html."""
    if y is not None and not result:
        raise InputError("`y` needs a `result`, which says what kind of outcome it is.")
    curves = as_curves(curves, y, censored, groups)
    if isinstance(y, np.ndarray) and y.dtype.names:
        event, time = y.dtype.names
        y, censored = y[time], ~y[event]
    settings = dict(result.settings) if result else {}
    fleet = Fleet(
        _as_drawn(curves, result, screening),
        _facts(curves, observed=y, censored=censored, cluster=groups),
        Words.of(settings | word_settings(sample_name, cluster_name, None)),
        result,
        Predictions(result, curves, n_jobs) if result and result.model else None,
        screening,
    )
    return _render(fleet, links_to_report)


def _render(fleet: Fleet, links_to_report: bool) -> str:
    data = listing(fleet) | _vocabulary(fleet)
    data |= {"curves": curve_entries(fleet), "scalars": scalar_entries(fleet)}
    room = _MAX_BYTES - len(json.dumps(data, **_COMPACT_JSON))
    holding = choose_holding(fleet, max(room, _MIN_BYTES_FOR_CURVES))
    drawn = flight_entries(fleet, holding, data["curves"])
    data["notDrawn"] = _not_drawn(fleet.words, len(drawn)) if len(drawn) < len(fleet.curves) else ""

    templates = template_environment("fdaselect.report.flights", "fdaselect.report")
    templates.policies["json.dumps_kwargs"] = _COMPACT_JSON
    has_reference = fleet.screening and fleet.screening.has_reference
    return templates.get_template("flights.html").render(
        title=f"The {fleet.words.n_samples(len(fleet.curves))}, one by one",
        introduction=list(_introduction(fleet, len(drawn))),
        sample=fleet.words.sample,
        samples=fleet.words.samples,
        bands_of="the reference" if has_reference else f"all {fleet.words.samples}",
        links_to_report=links_to_report,
        fleet=data,
        drawn=drawn,
    )


def _as_drawn(curves: Curves, result: Result | None, screening: Screening | None) -> Curves:
    """On the grids and in the units of the bands and the stretches that are drawn with them."""
    if screening and not np.array_equal(screening.samples["id"], curves.ids):
        raise InputError("The screening is of other samples. Give `screen` these curves.")
    drawn = screening.match(curves) if screening else curves
    if result and len({result.time_unit, drawn.time_unit} - {""}) > 1:
        raise InputError(
            f"The axis is in {drawn.time_unit}, but the result's is in {result.time_unit}. "
            "Convert it, or give `screening=screen(curves, against=result)`."
        )
    return drawn


def _facts(curves: Curves, **columns: ArrayLike | None) -> pd.DataFrame:
    """Those of the columns that hold something, in the order of the curves."""
    facts = pd.DataFrame(index=pd.RangeIndex(len(curves)))
    for name, given in columns.items():
        if given is not None:
            values = np.asarray(align_to_ids(given, curves, f"the {name} values"))
            if values.shape != (len(curves),):
                raise InputError(
                    f"There are {len(curves)} samples, but the {name} values have the shape "
                    f"{values.shape}. Give one for each sample."
                )
            facts[name] = values.astype(bool) if name == "censored" else values
    return facts.dropna(axis=1, how="all")


def _vocabulary(fleet: Fleet) -> dict[str, Any]:
    """The names and units that the script writes beside numbers."""
    curves = fleet.curves
    label = curves.time_name + (f" ({curves.time_unit})" if curves.time_unit else "")
    label += f", 0 at {curves.time_zero}" if curves.time_zero else ""
    steps = [curve.step for curve in curves.variables.values()]
    axis = {"label": label, "unit": curves.time_unit, "falls": curves.axis_falls}
    return {
        "digits": DIGITS,
        "sample": fleet.words.sample,
        "axis": axis | {"decimals": decimals_for([min(steps, default=1)])},
        "bundles": list(curves.bundles.items()),
        "shares": {
            "names": list(fleet.predictions.shares.columns) if fleet.predictions else [],
            "decimals": fleet.decimals,
            "unit": "points" if fleet.has_classes else fleet.unit,
            "endUnit": "%" if fleet.has_classes else fleet.unit,
        },
    }


def _introduction(fleet: Fleet, n_drawn: int) -> Iterator[str]:
    words, predictions, screening = fleet.words, fleet.predictions, fleet.screening
    if fleet.result:
        yield f"The outcome is {fleet.result.target}."
    if predictions:
        yield _source_of_predictions(predictions, words)
    if predictions and predictions.classes:
        yield "Classes count equally, so a rare one is predicted before its chance is 50%."
    if screening:
        others = "the reference" if screening.has_reference else "the rest"
        yield (
            f"The smaller p, the odder: it is the chance that an ordinary {words.sample} is as "
            f"unlike {others}. “Odd” marks those that pass at a false discovery rate of "
            f"{100 * screening.alpha:g}%."
        )
    if n_drawn < len(fleet.curves):
        yield (
            f"All {words.n_samples(len(fleet.curves))} are listed, but the page holds the curves "
            f"of only the {n_drawn:,} most notable: those that come first or last in the columns."
        )


def _source_of_predictions(predictions: Predictions, words: Words) -> str:
    """On a large fleet, the folds hold out only some of the flights that the model is fitted to."""
    n_held_out, result = int(predictions.is_held_out.sum()), predictions.result
    if len(result.samples) == result.n_samples or predictions.is_held_out.all():
        return f"Each prediction comes from a model that had not seen that {words.sample}."
    final = f"the final model's, and would flatter any {words.sample} that it was fitted to."
    if n_held_out:
        return f"{n_held_out:,} predictions are held out. The others are {final}"
    return f"The predictions are {final}"


def _not_drawn(words: Words, n_drawn: int) -> str:
    return (
        f"This page holds the curves of only the {n_drawn:,} most notable {words.samples}, and "
        f"this is not one of them. To draw it, write a page of fewer {words.samples}."
    )
