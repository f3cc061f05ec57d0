"""The shadowVIMP test: stages from which groups leave as soon as they are decided."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from ..core.aliases import Columns, Doubles, Mask
from ..design.outcome import Outcome
from .elimination import group_index
from .learners import MAX_ROWS_PER_TREE, ForestLearner, ForestRunner
from .p_values import P_VALUES, Comparison, corrections
from .shadow_plan import FEW_GROUPS, Pilot, ShadowSettings, plan_preselection, plan_stage
from .shadow_stage import Question, run_stage
from .splits import Split

Name = TypeVar("Name", bound=Hashable)

# Decisions are settled at the usual levels and not at alpha, so that a new alpha needs no refit.
_USUAL_LEVELS = (0.05, 0.01)
_CERTAIN = 0.002  # after Bonferroni: so far below those that a second look costs no level
_STRONG_SCORE = 4.0  # such a group's effect is noise to the others
_HOPELESS_ERRORS = 2.0  # a pilot is small, so it gives up only on a wide margin
_MAX_ROUNDS = 3  # of setting certain groups aside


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

    Hopeless groups leave in pre-selection. Certain ones leave too, since they take the splits that
    weaker ones need. Groups are also tested on what the strong ones leave unexplained.
    """
    run = _Run(groups, settings, seed, n_hypotheses or len(groups))
    preselection = plan_preselection(settings, len(groups))
    for k, (n_iterations, level) in enumerate(preselection):
        part = runner.portion(k / (len(preselection) + 1), (k + 1) / (len(preselection) + 1))
        if len(run.open):
            run.preselect(part, n_iterations, level)
    runner = runner.portion(len(preselection) / (len(preselection) + 1), 1)
    for number in range(_MAX_ROUNDS, -1, -1):
        if len(run.open):
            run.decide(runner.portion(1 - 0.5 ** (_MAX_ROUNDS - number), 1), may_split=number > 0)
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
        self._histories: list[pd.DataFrame] = []
        self._stages: list[dict[str, int]] = []

    def preselect(self, runner: ForestRunner, n_iterations: int, level: float) -> None:
        method = "pooled" if self._settings.plain else self._settings.method
        settings = replace(self._settings, n_iterations=n_iterations, method=method)
        if not (settings.plain or self._stages):
            self._stage(runner.portion(0, 0), settings, None)
            self._histories.pop()
        # Variance 1 is forest noise alone, and so asks for the whole budget.
        found = self._stage(runner, settings, Pilot(1, 1.0))[0]
        p_values = found.p_values()
        # Too few survivors would make too small a pool.
        n_least = max(FEW_GROUPS // 2, len(self._groups) // 25) * (settings.preselection is None)
        n_survivors = max(int((p_values <= level).sum()), n_least)
        ranked = self.open[np.lexsort((-found.scores, p_values))]
        self._dropped[ranked[n_survivors:]] = True
        self.open = np.sort(ranked[:n_survivors])

    def decide(self, runner: ForestRunner, *, may_split: bool) -> None:
        """Run a pilot and a stage, or stop at the first that sets certain groups aside."""
        settings, pilot = self._settings, None
        may_split &= not (settings.plain or settings.n_iterations)
        if not settings.plain:
            found, pilot = self._stage(runner.portion(0, 0.1), settings, None, may_split)
            if may_split and self._set_aside(found):
                return
            if may_split and (found.p_values(_HOPELESS_ERRORS) > _USUAL_LEVELS[0]).all():
                self.open = self.open[:0]
                return
            self._histories.pop()
        found = self._stage(runner.portion(0.1, 0.5), settings, pilot, may_split)[0]
        if not (may_split and self._set_aside(found)):
            self.open = self.open[:0]

    def _is_certain(self, found: Comparison) -> Mask:
        return found.p_values() <= _CERTAIN / self._n_hypotheses

    def _set_aside(self, found: Comparison) -> bool:
        certain = self._is_certain(found)
        self.open = self.open[~certain]
        return bool(certain.any())

    def _stage(
        self,
        runner: ForestRunner,
        settings: ShadowSettings,
        pilot: Pilot | None,
        may_split: bool = False,
    ) -> tuple[Comparison, Pilot]:
        def is_settled(z: Doubles) -> bool:
            found = Comparison(z[0], z[1], settings.method)
            return (may_split and bool(self._is_certain(found).any())) or self._is_decided(found)

        groups, number = [self._groups[g] for g in self.open.tolist()], len(self._stages) + 1
        outcome, questions = runner.data.outcome, self._questions(runner.data)
        n_rows = int(outcome.quota(slice(None), MAX_ROWS_PER_TREE).sum())
        sizes = list(map(len, groups))
        plan = plan_stage(settings, n_rows, sizes, len(questions), self._n_hypotheses, pilot)
        seed = (*self._seed, number)
        z = run_stage(runner, groups, questions, plan, settings.plain, seed, is_settled)
        found = Comparison(z[0], z[1], settings.method)
        self._p_values[self.open], self._last_stage[self.open] = found.p_values(), number
        if not (settings.plain or self._strong.any()):
            # Only the first: a later one must not explain away the groups that resemble it.
            self._strong[self.open] = found.scores >= _STRONG_SCORE
        self._histories.append(_history(number, self._names[self.open], z))
        counts = {"n_groups": len(groups), "n_forests": len(questions), "n_trees": plan.n_trees}
        self._stages.append({"stage": number, **counts, "n_iterations": z.shape[1]})
        return found, Pilot(plan.n_trees, float(z[1].var(axis=0, ddof=1).mean()))

    def _is_decided(self, found: Comparison) -> bool:
        """Whether the corrections decide alike a standard error either way."""
        verdicts = []
        for errors in (-1, 1):
            p_values = np.where(self._dropped, 1, self._p_values)
            p_values[self.open] = found.p_values(errors)
            plain, fdr, fwer = corrections(p_values, self._n_hypotheses)
            verdicts.append(np.r_[plain, fdr, fwer] <= _USUAL_LEVELS[0])
            verdicts[-1] = np.r_[verdicts[-1], fwer <= _USUAL_LEVELS[1]]
        return np.array_equal(*verdicts)

    def _questions(self, learner: ForestLearner) -> list[Question]:
        design = learner.outcome.design
        views = [False]
        if not self._settings.plain and (design.contrast == "paired" or design.has_offsets):
            views = [True] if design.contrast == "paired" else [False, True]
        strong = [self._groups[g] for g in np.flatnonzero(self._strong).tolist()]
        questions = []
        for within in views:
            seen = learner.within if within else learner
            questions.append(Question(within, _response(seen.outcome, within)))
            if strong and not self._strong.all() and len(seen.outcome.classes) <= 2:
                seed = np.random.SeedSequence((*self._seed, 0))
                questions.append(Question(within, _unexplained(seen, strong, seed)))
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
    learner: ForestLearner, groups: Sequence[Columns], seed: np.random.SeedSequence
) -> Doubles:
    """What these groups leave unexplained out of bag; NaN for rows without a vote."""
    outcome = learner.outcome
    predicted = learner.assess(groups, Split.whole(len(outcome)), seed).prediction[:, -1]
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
