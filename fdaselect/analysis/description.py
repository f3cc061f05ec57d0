"""The fields of a result that describe the data, from a sample of its rows."""

from ..inputs.curves import Curves
from ..inputs.scalars import is_date, kind_of
from ..results import MAX_ALPHA
from ..results.words import Words
from . import diagnostics
from .step import Findings
from .study import Study
from .summary_curves import quartiles_by_outcome, thresholding_examples
from .variables import leading_variables

_MAX_ROWS = 2000  # give quartiles and correlations to the width of a plotted line


def describe_data(study: Study, found: Findings) -> Findings:
    """Cautions, twins and summary curves, for whichever steps ran."""
    curves, outcome = study.sample(_MAX_ROWS, "rows of the description")
    given = [note for note in curves.notes if note.kind != "missing"]
    leaks = diagnostics.find_leaks(curves, outcome)
    markers = diagnostics.find_cluster_markers(curves, outcome, Words.of(study.request.words))
    leading = study.curves_of(leading_variables(study, found["variables"]))
    notable = _notable_curves(study, found, leading)
    return {
        "notes": (*leaks, *given, *markers),
        "twins": diagnostics.find_twins(curves),
        "left_out": _left_out(study.curves),
        "profiles": quartiles_by_outcome(curves, outcome, notable, study.request.n_jobs),
        "denoised": thresholding_examples(study, curves, [n for n in notable if n in leading]),
    }


def axis_fields(curves: Curves) -> Findings:
    """The fields of a result that describe the axis of these curves."""
    return {
        "time_name": curves.time_name,
        "time_unit": curves.time_unit,
        "time_zero": curves.time_zero,
        "axis_falls": curves.axis_falls,
    }


def units_of(curves: Curves) -> dict[str, str]:
    """Each variable's unit: also "day" for a date, "s" for a duration, "step" for a ranking."""
    own = {
        str(name): "step" if scalar.dtype == "category" else "day" if is_date(scalar) else "s"
        for name, scalar in curves.scalars.items()
        if kind_of(scalar) == "ordered"
    }
    return curves.units | own


def _left_out(curves: Curves) -> list[str]:
    """The variables that a reader or the analysis dropped, as the notes name them."""
    dropped = (note for note in curves.notes if note.kind == "dropped" and not note.ids)
    names = dict.fromkeys(name for note in dropped for name in note.variables)
    return [name for name in names if name not in curves.names]


def _notable_curves(study: Study, found: Findings, leading: list[str]) -> list[str]:
    """Drivers at any alpha, leading curves, and those with intervals or regions."""
    table, names = found["variables"], list(leading)
    if "p_driver" in table:
        names = [*study.curves_of(list(table.index[table["p_driver"] <= MAX_ALPHA])), *names]
    if "interval_candidates" in found:
        names += list(found["interval_candidates"]["variable"])
    if "region_pieces" in found:
        names += list(found["region_pieces"].sort_values("p_value", kind="stable")["variable"])
    return list(dict.fromkeys(names))
