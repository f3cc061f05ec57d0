"""The additive model of stretches and scalars, on which drivers, intervals and sizes rest."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.aliases import Doubles, Rows
from ..design.outcome import Outcome
from ..inputs.curves import Curves
from ..inputs.scalars import as_numbers, kind_of
from ..intervals.baseline import Baseline
from ..intervals.search import Found, IntervalSearch
from .adjusting import adjusted_names, known_blocks
from .sharing import once_per_study
from .study import Study

_MAX_ROWS = 6000  # place an edge to within a cell for all but the weakest effects


@dataclass(frozen=True, eq=False)
class StretchModel:
    """What the search found in some `rows` of a study.

    Attributes
    ----------
    curves : Curves
        In those rows.
    known : Baseline
        With the variables of `adjust_for` alone.
    numbers : dict of arrays
        The scalars that are not categories.
    left_out : list of str
        Scalars for which the model had no room.
    """

    rows: Rows
    curves: Curves
    known: Baseline
    numbers: dict[str, Doubles]
    left_out: list[str]
    search: IntervalSearch
    found: Found

    @property
    def outcome(self) -> Outcome:
        return self.found.fit.baseline.outcome


@once_per_study
def stretch_model(study: Study) -> StretchModel:
    request, everything = study.request, np.arange(len(study.outcome))
    rows = study.outcome.thin(everything, _MAX_ROWS, request.rng("rows of the search"))
    curves = study.curves if len(rows) == len(everything) else study.curves[rows]
    blocks = tuple(replace(block, columns=block.columns[rows]) for block in known_blocks(study))
    known, fixed = Baseline(study.outcome.take(rows), blocks), adjusted_names(study)
    baseline, left_out = known.with_scalars(curves.scalars.drop(columns=fixed, errors="ignore"))
    scalars = sorted(set(curves.scalars.columns) - set(left_out))
    numbers = {
        n: as_numbers(curves.part(n)) for n in scalars if kind_of(curves.part(n)) != "category"
    }
    searched = {name: curve for name, curve in curves.variables.items() if name not in fixed}
    search = IntervalSearch(
        searched, baseline, request.alpha, request.rng("search"), request.n_jobs
    )
    found = search.run(baseline, numbers)
    return StretchModel(rows, curves, known, numbers, left_out, search, found)
