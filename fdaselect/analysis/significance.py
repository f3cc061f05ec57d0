"""The `test` step: which variables carry information."""

from ..features import grouping
from ..selection.learners import ForestRunner
from ..selection.p_values import P_VALUES
from ..selection.shadow_plan import ShadowSettings
from ..selection.shadows import shadow_test
from .adjusting import residualised_study
from .step import Findings, work_of
from .study import Study


def find_significant(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    """Test each variable against its shadows. `variables` in the findings is indexed by name."""
    request, study = study.request, residualised_study(study)
    groups = study.thresholded(grouping.by_variable(study.columns))
    if not (
        groups := {name: each for name, each in groups.items() if name not in request.adjust_for}
    ):
        return {}
    settings = ShadowSettings(request.alpha, effort=request.effort)
    test = shadow_test(runner.on(study.learner), groups, settings, request.stream("test"))
    return {
        "variables": test.table[P_VALUES],
        "history": test.history,
        "work": work_of("test", {"shadow test": test.stages}),
    }
