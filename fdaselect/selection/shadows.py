"""The shadowVIMP test: a pilot, any pre-selection, and a stage that ends once it is settled."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from ..core.aliases import Columns, Doubles
from ..design.outcome import Outcome
from .elimination import group_index
from .learners import MAX_ROWS_PER_TREE, ForestLearner, ForestRunner
from .p_values import P_VALUES, Comparison, corrections
from .shadow_plan import (
    FEW_GROUPS,
    Pilot,
    ShadowSettings,
    plan_preselection,
    plan_retry,
    plan_roles,
    plan_stage,
)
from .shadow_stage import Question, run_stage
from .splits import Split

Name = TypeVar("Name", bound=Hashable)

# Decisions are settled at the usual levels and not at alpha, so that a new alpha needs no refit.
_USUAL_LEVELS = (0.05, 0.01)
_CERTAIN = 0.002  # after Bonferroni: so far below those that a second look costs no level
_STRONG_SCORE = 4.0  # such a group's effect is noise to the others
_HOPELESS_ERRORS = 2.0  # a pilot is small, so it gives up only on a wide margin


@dataclass(frozen=True, eq=False)
class ShadowTest:
    """What the test found.

    Attributes
    ----------
    table : DataFrame
        By group: p_value, p_fdr, p_fwer, and the stage that gave them.
    history : DataFrame
        stage, iteration, group, and the z of the original and of its shadow.
    stages : DataFrame
        By stage: n_groups, n_forests in each iteration, n_trees in each forest, n_iterations.
    """

    table: pd.DataFrame
    history: pd.DataFrame
    stages: pd.DataFrame


def shadow_test(
    runner: ForestRunner,
    groups: Mapping[Name, Columns],
    settings: ShadowSettings,
    seed: tuple[int, ...],
    n_hypotheses: int | None = None,
) -> ShadowTest:
    """Test disjoint groups.

    A pilot ends the test for groups that are certain, and for all if the others are hopeless.
    Strong groups take the splits that weak ones need, and their effects act as noise, so the weak
    ones also get forests of their own: on the outcome, and on what the strong ones leave of it.
    """
    run = _Run(groups, settings, seed, n_hypotheses or len(groups))
    stages = [*plan_preselection(settings, len(groups)), (settings.n_iterations, 0.0)]
    if not settings.plain:
        run.pilot(runner.portion(0, 0.1), may_end=not settings.n_iterations)
    for k, (n_iterations, level) in enumerate(stages):
        part = runner.portion(0.1, 1).portion(k / len(stages), (k + 1) / len(stages))
        if len(run.open):
            found = run.stage(part, n_iterations, is_last=not level)
            if level:
                run.preselect(found, level)
            else:
                run.retry_if_undecided(runner.portion(1, 1), found)
    return run.result()


class _Run:
    """The state of a test between its stages. `open` holds the groups that are undecided."""

    def __init__(
        self,
        groups: Mapping[Name, Columns],
        settings: ShadowSettings,
        seed: tuple[int, ...],
        n_hypotheses: int,
    ) -> None:
        self._names, self._groups = group_index(groups), list(groups.values())
        self._settings, self._seed, self._n_hypotheses = settings, seed, n_hypotheses
        self.open = np.arange(len(groups))
        self._p_values, self._last_stage = np.ones(len(groups)), np.zeros(len(groups), int)
        self._strong, self._dropped = np.zeros((2, len(groups)), bool)
        self._pilot: Pilot | None = None
        self._residuals: dict[bool, Doubles] = {}
        self._histories: list[pd.DataFrame] = []
        self._stages: list[dict[str, int]] = []

    def pilot(self, runner: ForestRunner, *, may_end: bool) -> None:
        found = self.stage(runner, 0, is_last=False)
        # Among many groups a shadow is seldom used, so the pilot cannot save any trees.
        few = len(self._groups) <= FEW_GROUPS
        self._pilot = Pilot(self._stages[0]["n_trees"], found.variance if few else 1.0)
        self._strong = found.scores >= _STRONG_SCORE
        certain = found.p_values() <= _CERTAIN / self._n_hypotheses
        hopeless = found.p_values(_HOPELESS_ERRORS) > _USUAL_LEVELS[0]
        if may_end and hopeless.all():
            self.open = self.open[:0]
        elif may_end and (certain == self._strong).all():
            self.open = self.open[~certain]

    def preselect(self, found: Comparison, level: float) -> None:
        p_values = found.p_values()
        # Too few survivors would make too small a pool.
        automatic = self._settings.preselection is None
        n_least = max(FEW_GROUPS // 2, len(self._groups) // 25) if automatic else 0
        n_survivors = max(int((p_values <= level).sum()), n_least)
        ranked = self.open[np.lexsort((-found.scores, p_values))]
        self._dropped[ranked[n_survivors:]] = True
        self.open = np.sort(ranked[:n_survivors])

    def retry_if_undecided(self, runner: ForestRunner, found: Comparison) -> None:
        more = plan_retry(self._settings, self._stages[-1]["n_iterations"], found.variance)
        if more and not self._is_decided(found):
            self._settings = more
            self.stage(runner, 0, is_last=True)

    def stage(self, runner: ForestRunner, n_iterations: int, *, is_last: bool) -> Comparison:
        pools = self._settings.plain and not is_last
        method = "pooled" if pools else self._settings.method
        settings = replace(self._settings, n_iterations=n_iterations, method=method)
        groups, number = [self._groups[g] for g in self.open.tolist()], len(self._stages) + 1
        questions, sizes = self._questions(runner), np.array(list(map(len, groups)))
        n_rows = int(runner.data.outcome.quota(slice(None), MAX_ROWS_PER_TREE).sum())
        counts = len(questions), self._n_hypotheses, self._pilot
        roles = plan_roles(
            runner.data.outcome, list(map(len, self._groups)), len(questions), is_last
        )
        plans = [
            plan_stage(settings, n_rows, sizes[question.members].tolist(), *counts, role)
            for question, role in zip(questions, roles, strict=True)
        ]
        z = run_stage(
            runner,
            groups,
            list(zip(questions, plans, strict=True)),
            (*self._seed, number),
            lambda z: self._is_decided(Comparison(z[0], z[1], method)),
        )
        found = Comparison(z[0], z[1], method)
        self._p_values[self.open], self._last_stage[self.open] = found.p_values(), number
        self._histories.append(_history(number, self._names[self.open], z))
        n_trees = round(np.mean([plan.n_trees for plan in plans]))
        grown = {"n_groups": len(groups), "n_forests": len(plans), "n_trees": n_trees}
        self._stages.append({"stage": number, **grown, "n_iterations": z.shape[1]})
        return found

    def _is_decided(self, found: Comparison) -> bool:
        """Whether the corrections decide alike a standard error either way."""
        verdicts = []
        for own in (found.p_values(-1), found.best_p_values(1)):
            p_values = np.where(self._dropped, 1, self._p_values)
            p_values[self.open] = own
            corrected = corrections(p_values, self._n_hypotheses)[1:]
            verdicts.append([corrected <= level for level in _USUAL_LEVELS])
        return np.array_equal(verdicts[0], verdicts[1])

    def _questions(self, runner: ForestRunner) -> list[Question]:
        learner = runner.data
        design, views = learner.outcome.design, [False]
        if not self._settings.plain and (design.contrast == "paired" or design.has_offsets):
            views = [True] if design.contrast == "paired" else [False, True]
        everyone, weak = np.arange(len(self.open)), np.flatnonzero(~self._strong[self.open])
        questions = []
        for within in views:
            seen = learner.within if within else learner
            response = _response(seen.outcome, within)
            questions.append(Question(everyone, within, response))
            if 0 < len(weak) < len(everyone):
                questions.append(Question(weak, within, response))
            if len(weak) and self._strong.any() and len(seen.outcome.classes) <= 2:
                if within not in self._residuals:
                    strong = [self._groups[g] for g in np.flatnonzero(self._strong).tolist()]
                    seed = np.random.SeedSequence((*self._seed, 0))
                    self._residuals[within] = _unexplained(seen, strong, seed, runner.n_jobs)
                questions.append(Question(weak, within, self._residuals[within]))
        return questions

    def result(self) -> ShadowTest:
        corrected = corrections(np.where(self._dropped, 1, self._p_values), self._n_hypotheses)
        table = pd.DataFrame(corrected.T, self._names, P_VALUES)
        return ShadowTest(
            table.assign(p_value=self._p_values, stage=self._last_stage),
            pd.concat(self._histories, ignore_index=True),
            pd.DataFrame(self._stages).set_index("stage"),
        )


def _response(outcome: Outcome, within: bool) -> Doubles | None:
    """Two classes are fitted as numbers, so they too can be freed of what the design removes."""
    if len(outcome.classes) > 2 or not (within or outcome.design.nuisance is not None):
        return None
    column = outcome.values[:, None]
    if outcome.classes:
        column = outcome.design.adjust(column)
    return (outcome.design.within(column) if within else column)[:, 0]


def _unexplained(
    learner: ForestLearner,
    groups: Sequence[Columns],
    seed: np.random.SeedSequence,
    n_jobs: int | None,
) -> Doubles:
    """What these groups leave unexplained out of bag; NaN for rows without a vote."""
    outcome, everything = learner.outcome, Split.whole(len(learner.outcome))
    forest = learner.grow(np.concatenate(groups), [], everything, seed, n_jobs=n_jobs)
    predicted = forest.prediction[:, -1]
    known = ~np.isnan(predicted)
    # A forest's predictions are shrunk towards the mean, and a straight line undoes that.
    weights = np.sqrt(outcome.weights[known])
    line = np.column_stack([np.ones(len(outcome)), predicted])
    fitted = np.linalg.lstsq(line[known] * weights[:, None], outcome.values[known] * weights)
    return np.asarray(outcome.values - line @ fitted[0])


def _history(number: int, names: pd.Index, z: Doubles) -> pd.DataFrame:
    n_iterations = z.shape[1]
    return pd.DataFrame(
        {
            "stage": number,
            "iteration": np.repeat(np.arange(n_iterations), len(names)),
            "group": np.tile(names.to_numpy(), n_iterations),
            "original": z[0].ravel(),
            "shadow": z[1].ravel(),
        }
    )
