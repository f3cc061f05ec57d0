"""The `drivers` step: what each variable adds to the others."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..core.aliases import Floats
from ..core.linear import orthonormal, spline_columns, standardised
from ..effects.drivers import Drivers, DriverSearch, Source
from ..inputs.scalars import as_columns
from ..intervals.baseline import Block
from ..intervals.dictionary import Dictionary
from ..intervals.model import Fit
from ..intervals.scanning import Hit
from ..intervals.search import LEVEL
from ..selection.learners import ForestRunner
from .gains import added_scores
from .step import Findings
from .stretches import StretchModel, stretch_model
from .study import Study


def find_drivers(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    runner.report(0)
    model, table = stretch_model(study), found["variables"]
    runner.report(0.4)
    names = sorted(name for name in table.index if name not in study.request.adjust_for)
    members = {name: study.curves.members_of([name]) for name in names}
    sources = {n: [s for each in members[n] for s in _sources(study, model, each)] for n in names}
    proven = {
        study.curves.group_of(side.variable): pair.p_value
        for pair in reversed(model.found.pairs)
        for side in pair.sides
    }
    search = DriverSearch(sources, members, model.search.scanner.shuffles, study.request.n_jobs)
    drivers = search.run(model.found.fit.as_baseline(), proven) if names else Drivers({})
    p_driver = pd.Series(drivers.p_values, table.index, float)
    # Only a variable that carries information can go along with anything.
    informative = table.get("selected", False) | (table.get("p_fdr", 1.0) <= study.request.alpha)
    resembles = pd.Series(drivers.resembles | drivers.stands_in_for, table.index, object)
    stands_in_for = pd.Series(drivers.stands_in_for, table.index, object).fillna("")
    if "cv_score" in found:
        driving = [name for name, p in drivers.p_values.items() if p <= LEVEL]
        table = table.assign(added=pd.Series(added_scores(study, runner.portion(0.6, 1), driving)))
    return {
        "resembles": drivers.resembles,
        "variables": table.assign(
            p_driver=p_driver,
            stands_in_for=stands_in_for,
            goes_with=resembles.where(informative | (stands_in_for != "")).fillna(""),
        ),
    }


def _sources(study: Study, model: StretchModel, name: str) -> Iterator[Source]:
    if name in model.curves.scalars:
        yield _scalar_source(name, as_columns(model.curves.part(name)), model)
        return
    stretches = model.search.scanner.dictionaries[name]

    def block_of(fit: Fit, at: int) -> Block:
        hit = Hit(name, stretches.shapes[at], int(stretches.a[at]), int(stretches.b[at]), 0, 0)
        feature = model.search.refine(fit, hit).feature
        return Block((name,), spline_columns(feature, fit.baseline.n_spline_columns))

    yield Source(stretches, block_of)
    # The forest's own columns see what no single stretch does, such as a band or a shape.
    own = np.flatnonzero((study.columns["variable"] == name) & study.passed[0])
    learner = study.learner.within if model.outcome.design.contrast == "paired" else study.learner
    if len(own):
        codes = learner.coded.codes[np.ix_(model.rows, own)]
        yield Source.of_columns(name, codes.astype(np.float32))


def _scalar_source(name: str, columns: Floats, model: StretchModel) -> Source:
    """A number is tested by its line and its bends, one at a time; a category as a whole."""
    if is_number := columns.shape[1] == 1:
        whole = spline_columns(columns[:, 0], model.known.n_spline_columns)
        tested = np.c_[whole, np.abs(whole[:, 0])]
    else:
        whole = np.asarray(columns, float)
        tested = orthonormal(standardised(whole))
    return Source(Dictionary.of_columns(tested), lambda *_: Block((name,), whole), not is_number)
