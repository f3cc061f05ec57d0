"""The fields of a result that describe the data, from a sample of its rows."""

from ..inputs.curves import Curves
from ..inputs.scalars import is_date, kind_of
from ..results import MAX_ALPHA
from . import diagnostics
from .portraits import portray
from .step import Findings
from .study import Study
from .variables import leading_variables

_MAX_ROWS = 2000  # give quartiles and correlations to the width of a plotted line
_MAX_BY_REGION = 4


def describe_data(study: Study, found: Findings) -> Findings:
    curves, outcome = study.sample(_MAX_ROWS, "rows of the description")
    notes = [note for note in curves.notes if note.kind != "missing"]
    notes += diagnostics.find_cautions(curves, outcome)
    leading = study.curves_of(leading_variables(study, found["variables"]))
    names = _worth_drawing(study, found, leading)
    described: Findings = {"notes": tuple(notes), "twins": diagnostics.find_twins(curves)}
    return described | portray(study, curves, outcome, names, leading)


def units_of(curves: Curves) -> dict[str, str]:
    """Effects are per day for a date, per second for a duration, and per step for a ranking."""
    own = {
        str(name): "step" if scalar.dtype == "category" else "day" if is_date(scalar) else "s"
        for name, scalar in curves.scalars.items()
        if kind_of(scalar) == "ordered"
    }
    return curves.units | own


def _worth_drawing(study: Study, found: Findings, leading: list[str]) -> list[str]:
    """Drivers at any alpha, leading curves, and those with intervals or the clearest regions."""
    table, names = found["variables"], list(leading)
    if "p_driver" in table:
        names = [*study.curves_of(list(table.index[table["p_driver"] <= MAX_ALPHA])), *names]
    if "interval_candidates" in found:
        names += list(found["interval_candidates"]["variable"])
    if "region_pieces" in found:
        clearest = found["region_pieces"].sort_values("p_value", kind="stable")["variable"]
        names += list(clearest.unique()[:_MAX_BY_REGION])
    return list(dict.fromkeys(names))
