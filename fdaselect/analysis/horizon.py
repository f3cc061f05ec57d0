"""The `horizon` step: how well the outcome is predicted from what was known up to each time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.notes import Note
from ..inputs.curves import Curves, Variable
from ..inputs.truncation import values_known_by
from ..inputs.usable import flaw_of
from ..selection.learners import ForestRunner
from .judging import eliminate_variables, panel_of
from .step import Findings
from .study import N_FOLDS, Study, completed, on_curves

_N_EVEN = 8  # show the course
_N_REFINED = 6  # and these place its steepest rises to a sixty-fourth of the window or so


def find_horizon(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    """Each cut is made in the curves as they were given, before anything is filled or fitted."""
    if not study.curves.variables:
        return {"notes": (Note("dropped", "The horizon was skipped: there are no curves."),)}
    sign = -1 if study.curves.axis_falls else 1
    moments = np.unique(np.concatenate([sign * c.times for c in study.curves.variables.values()]))
    given, scores = study.source[study.source_rows], dict[int, tuple[float, float]]()

    def measure(at: int) -> None:
        start, end = np.array([len(scores), len(scores) + 1]) / (_N_EVEN + _N_REFINED)
        data = _known_by(given, sign, moments[at])
        scores[at] = _score(study, given, data, runner.portion(start, end))

    for at in np.unique(np.linspace(0, len(moments) - 1, _N_EVEN + 1)[1:].round().astype(int)):
        measure(int(at))
    for _ in range(_N_REFINED):
        places = np.array([-1, *sorted(scores)])
        rises = np.diff([study.outcome.chance_score, *(scores[at][0] for at in places[1:])])
        if len(gaps := np.flatnonzero(np.diff(places) > 1)):
            gap = gaps[(rises * np.sqrt(np.diff(places)))[gaps].argmax()]
            measure(int(places[gap] + places[gap + 1]) // 2)
    rows = [(sign * moments[at], *scores[at]) for at in sorted(scores)]
    return {"horizon": pd.DataFrame(rows, columns=["time", "score", "se"])}


def _known_by(curves: Curves, sign: int, moment: float) -> dict[str, Variable]:
    """The scalars, and the usable part of each curve up to a moment of the flight."""
    data: dict[str, Variable] = {name: curves.part(name) for name in curves.scalars.columns}
    for name, curve in curves.variables.items():
        known = sign * curve.times <= moment
        if known.any() and flaw_of(values := values_known_by(curves, name, known)) is None:
            data[name] = replace(curve, values=values, times=curve.times[known])
    return data


def _score(
    study: Study, given: Curves, data: dict[str, Variable], runner: ForestRunner
) -> tuple[float, float]:
    """The held-out score of a whole elimination, and its standard error."""
    if not data:
        return study.outcome.chance_score, 0.0
    curves, _ = completed(given.with_data(data), study.outcome, study.request)
    earlier = on_curves(study, curves, N_FOLDS)
    rows, predicted = eliminate_variables(earlier, runner).held_out
    outcome = panel_of(earlier).judge.outcome.take(rows)
    (score,), (error,) = outcome.mean_and_error(outcome.row_scores(predicted)[None])
    return float(score), float(error)
