"""Running the stepwise search once for a study. Drivers, intervals and sizes all rest on it."""

from dataclasses import dataclass

import numpy as np

from ..core.aliases import Floats, Rows
from ..inference.findings import SelectedEffects, select_effects
from ..inference.scanner import Scanner
from ..selection.learners import ForestRunner
from ..stretches.summaries import SUMMARIES
from .adjusting import covariate_baseline, covariate_names
from .sharing import once_per_study
from .step import Findings
from .study import Study

# The search uses at most this many rows: the more, the fewer its candidates.
_ROW_RANGE = (2000, 10_000)
_MAX_VALUES = 60_000_000  # rows times candidates: a quarter of a gigabyte in single precision


@dataclass(frozen=True, eq=False)
class StudySearch:
    """The `rows` of a study that were searched, their `scanner`, and the `selection` it led to."""

    rows: Rows
    scanner: Scanner
    selection: SelectedEffects


@once_per_study
def stepwise_search(study: Study) -> StudySearch:
    """Run the stepwise search among all variables but the covariates; on a sample, if large."""
    request, known = study.request, covariate_baseline(study)
    curves = study.curves.select(sorted(set(study.curves.names) - set(covariate_names(study))))
    lengths = [len(curve.times) for curve in curves.variables.values()]
    n_candidates = sum(len(each.grid(n)[0]) for n in lengths for each in SUMMARIES.values())
    max_rows = int(np.clip(_MAX_VALUES // max(n_candidates, 1), *_ROW_RANGE))
    rows = study.outcome.thin(
        np.arange(len(study.outcome)), max_rows, request.rng("rows of the search")
    )
    scanner = Scanner(
        curves if len(rows) == len(study.outcome) else curves[rows],
        {name: _forest_columns(study, name, rows) for name in curves.variables},
        known.take(rows),
        request.rng("search"),
        request.n_jobs,
    )
    return StudySearch(rows, scanner, select_effects(scanner))


def search_ahead(study: Study, runner: ForestRunner) -> Findings:
    """The head start of the steps that rest on the search, which `once_per_study` keeps."""
    stepwise_search(study)
    return {}


def _forest_columns(study: Study, name: str, rows: Rows) -> Floats:
    """A curve's coded columns that no summary of a stretch repeats, such as a band's energy."""
    table = study.columns
    is_new = ~table["kind"].isin([*SUMMARIES.keys() - {"energy"}, "approximation", "mean"])
    own = np.flatnonzero((table["variable"] == name) & is_new & study.passed[0])
    return study.learner.coded.codes[np.ix_(rows, own)].astype(np.float32)
