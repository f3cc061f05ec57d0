"""The list of all flights, column by column."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...results.answer.outcome import class_name
from ...results.screening import Screening
from .encoding import as_labels, decimals_for, rounded, shortest
from .fleet import Fleet, oddness_ranks
from .predictions import N_REASONS, Predictions

Column = dict[str, Any]


def listing(fleet: Fleet) -> dict[str, Any]:
    """The entries of the page's data from which the script makes its table."""
    columns = {"id": _column(_capitalised(fleet.words.sample), values=fleet.curves.ids.tolist())}
    if "cluster" in fleet.facts:
        name = _capitalised(fleet.words.cluster)
        columns["cluster"] = _column(name, **as_labels(fleet.facts["cluster"]))
    columns |= _class_columns(fleet) if fleet.has_classes else _number_columns(fleet)
    order = [*columns, *(["oddness"] if fleet.screening else [])]
    telling = ("probability", "observed", "predicted", "oddness", "id")
    return {
        "columns": list(columns.values()),
        "sortedBy": order.index(next(name for name in telling if name in order)),
        "reasons": _reasons(fleet.predictions, fleet.decimals) if fleet.predictions else [],
        "oddness": _oddness(fleet.screening) if fleet.screening else None,
    }


def _column(name: str, **entries: Any) -> Column:
    """`heading` stands over it in the list, and `name` before one flight's value."""
    return {"heading": name, "name": name, "unit": "", "decimals": None} | entries


def _numbers(name: str, values: ArrayLike, decimals: int, unit: str) -> Column:
    heading = f"{name} ({unit})" if unit else name
    values = rounded(values, decimals)
    return _column(name, heading=heading, values=values, decimals=decimals, unit=unit)


def _number_columns(fleet: Fleet) -> dict[str, Column]:
    columns, facts = {}, fleet.facts
    if fleet.result and "observed" in facts:
        decimals = decimals_for(facts["observed"])
        decimals = decimals and max(decimals, fleet.decimals)  # Whole numbers stay whole.
        columns["observed"] = _numbers("Outcome", facts["observed"], decimals, fleet.unit)
        columns["observed"]["name"] = fleet.result.target
        if "censored" in facts:
            columns["observed"]["isLowerBound"] = facts["censored"].astype(int).tolist()
    if fleet.predictions:
        predicted = fleet.predictions.table["predicted"]
        columns["predicted"] = _numbers("Predicted", predicted, fleet.decimals, fleet.unit)
    if fleet.errors is not None:
        columns["error"] = _numbers("Error", fleet.errors, fleet.decimals, fleet.unit)
        columns["error"] |= {"name": "Outcome less prediction", "isSigned": True}
    return columns


def _class_columns(fleet: Fleet) -> dict[str, Column]:
    result, predictions, columns = fleet.result, fleet.predictions, {}
    assert result

    def classes(name: str, labels: pd.Series) -> Column:
        column = _column(name, **as_labels(labels))
        return column | {"labels": [class_name(result, each) for each in column["labels"]]}

    if "observed" in fleet.facts:
        columns["observed"] = classes("Outcome", fleet.observed_classes)
    if predictions:
        columns["predicted"] = classes("Predicted", predictions.table["predicted"])
        chances = 100 * predictions.table["probability"].to_numpy(float)
        of_what = class_name(result, predictions.event) if predictions.event else "that class"
        columns["probability"] = _numbers("Chance", np.asarray(chances), 1, "%")
        columns["probability"]["name"] = f"Chance of {of_what}"
    return columns


def _reasons(predictions: Predictions, decimals: int) -> list[Column]:
    """For each flight's first, second and third reason: its variable and its share, or None."""
    shares = predictions.shares.to_numpy()
    return [
        {
            "variables": variables.tolist(),
            "shares": rounded(
                np.where(variables >= 0, shares[np.arange(len(shares)), variables], np.nan),
                decimals,
            ),
        }
        for variables in predictions.reasons.T[:N_REASONS]
    ]


def _oddness(screening: Screening) -> Column:
    samples = screening.samples
    return {
        "p": shortest(samples["p_value"], 2),
        "ranks": oddness_ranks(screening).tolist(),
        "isOdd": samples["unusual"].astype(int).tolist(),
        "variables": as_labels(samples["variable"]),
        "directions": as_labels(samples["direction"]),
        "starts": shortest(samples["start"], 12),
        "ends": shortest(samples["end"], 12),
    }


def _capitalised(noun: str) -> str:
    return noun[:1].upper() + noun[1:]
