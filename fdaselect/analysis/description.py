"""The fields of a result that describe the data, from a sample of its rows."""

from . import diagnostics
from .portraits import portray
from .step import Findings
from .study import Study
from .variables import leading_variables

_MAX_ROWS = 2000  # give quartiles and correlations to the width of a plotted line


def describe_data(study: Study, found: Findings) -> Findings:
    curves, outcome, recorded = study.sample(_MAX_ROWS, "rows of the description")
    notes = [note for note in curves.notes if note.kind != "missing"]
    notes += diagnostics.find_cautions(curves, outcome)
    names = study.curves_of(leading_variables(study, found["variables"]))
    if "interval_candidates" in found:
        names = list(dict.fromkeys([*names, *found["interval_candidates"]["variable"]]))
    described: Findings = {"notes": tuple(notes), "twins": diagnostics.find_twins(curves)}
    return described | portray(study, curves, recorded, names)
