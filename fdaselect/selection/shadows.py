"""The shadowVIMP test, as a step-down procedure in rounds of doubling size."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np
import pandas as pd

from ..core.aliases import Columns, Doubles, Mask
from .elimination import group_index
from .learners import MAX_ROWS_PER_TREE, ForestRunner
from .p_values import P_VALUES, Method, ShadowComparison, adjusted_p_values
from .shadow_forests import ForestSpec, forests_for, measure_shadows, residualised
from .shadow_plan import ROUND_SIZES, ShadowPlan, ShadowSettings, fixed_iterations, plan_round

Name = TypeVar("Name", bound=Hashable)

# These levels do not follow alpha, so that a new alpha needs no refit.
_REJECTED = 0.001  # by Holm: so far below the usual levels that four looks cost none of them
_PROMISING = 0.05  # by Benjamini-Hochberg
_HOPELESS = 0.3  # unadjusted, as in the paper's first pre-selection
_MIN_SURVIVORS = 20  # and a twenty-fifth of all: fewer would leave the pool too small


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

    Strong groups take the splits that weak ones need, and their effects act as noise. So groups
    that are rejected beyond doubt leave, and the next round tests the others, on the outcome and
    on what the rejected ones leave of it. The test ends once a round rejects none and leaves none
    with a chance.
    """
    state = _StepDown(runner, groups, settings, seed, n_hypotheses or len(groups))
    given = settings.preselection or ()
    for k, (n_iterations, level) in enumerate(given):
        if state.open.any():
            part = runner.portion(k / (len(given) + 1), (k + 1) / (len(given) + 1))
            method = "pooled" if settings.plain else settings.method
            state.run(part, state.plan(0, n_iterations), method)
            state.drop(level)
    runner = runner.portion(len(given) / (len(given) + 1), 1)
    sizes = ROUND_SIZES[:1] if settings.plain else ROUND_SIZES
    for number, span in enumerate(pairwise(accumulate(sizes, initial=0))):
        if not state.open.any():
            break
        n_iterations = fixed_iterations(settings, int(state.open.sum()), state.n_hypotheses)
        plan = state.plan(number, n_iterations)
        if number > 1 and plan.n_iterations * plan.work > settings.max_work:
            break
        z = state.run(runner.portion(*np.divide(span, sum(sizes))), plan, settings.method)
        if number == len(sizes) - 1:
            break
        found = ShadowComparison(z[0], z[1], "tail")
        may_grow = not n_iterations and state.is_promising(found)
        if not (state.reject(found) or may_grow):
            break
        # In the first round, a group may only seem hopeless because stronger ones mask it.
        if number and settings.preselection is None:
            state.drop(_HOPELESS, max(_MIN_SURVIVORS, len(groups) // 25))
    return state.result()


class _StepDown:
    """The state of a test between its rounds. A group is `open`, rejected or dropped."""

    def __init__(
        self,
        runner: ForestRunner,
        groups: Mapping[Name, Columns],
        settings: ShadowSettings,
        seed: tuple[int, ...],
        n_hypotheses: int,
    ) -> None:
        self._runner, self._settings, self._seed = runner, settings, seed
        self._names, self._groups = group_index(groups), list(groups.values())
        self.n_hypotheses, self.open = n_hypotheses, np.ones(len(groups), bool)
        self._dropped, self._last_stage = ~self.open, np.zeros(len(groups), int)
        self._p_values, self._scores = np.ones(len(groups)), np.zeros(len(groups))
        self._variance_per_tree = 0.0
        self._on_outcome = [ForestSpec()] if settings.plain else forests_for(runner.data)
        self._specs = self._on_outcome
        self._histories: list[pd.DataFrame] = []
        self._stages: list[dict[str, int]] = []

    def plan(self, number: int, n_iterations: int) -> ShadowPlan:
        return plan_round(
            self._settings,
            int(self._runner.data.outcome.quota(slice(None), MAX_ROWS_PER_TREE).sum()),
            list(map(len, self._columns(self.open))),
            len(self._specs),
            number=number,
            n_iterations=n_iterations,
            variance_per_tree=self._variance_per_tree,
        )

    def run(self, runner: ForestRunner, plan: ShadowPlan, method: Method) -> Doubles:
        """Give the open groups new p-values. Returns their z and their shadows'."""
        groups, stage = self._columns(self.open), len(self._stages) + 1
        z = measure_shadows(runner, groups, self._specs, plan, (*self._seed, stage))
        found = ShadowComparison(z[0], z[1], method)
        self._p_values[self.open], self._scores[self.open] = found.p_values(), found.scores
        self._last_stage[self.open] = stage
        self._variance_per_tree = max(found.variance - 1, 0) / plan.n_trees
        self._histories.append(_history(stage, self._names[self.open], z))
        grown = {"n_groups": len(groups), "n_forests": len(self._specs), "n_trees": plan.n_trees}
        self._stages.append({"stage": stage, **grown, "n_iterations": plan.n_iterations})
        return z

    def is_promising(self, found: ShadowComparison) -> bool:
        """Whether any open group could pass in a larger round."""
        return bool((self._adjusted(found.best_p_values())[1] <= _PROMISING).any())

    def reject(self, found: ShadowComparison) -> bool:
        """Close the groups that are beyond doubt, and tell whether there were any."""
        passed = self._adjusted(found.p_values())[2] <= _REJECTED
        self.open[np.flatnonzero(self.open)[passed]] = False
        if passed.any() and self.open.any():
            rejected, seed = self._columns(~self.open & ~self._dropped), (*self._seed, 0)
            numeric = (spec for spec in self._on_outcome if spec.response is not None)
            left = [residualised(self._runner, spec, rejected, seed) for spec in numeric]
            self._specs = [*self._on_outcome, *left]
        return bool(passed.any())

    def drop(self, level: float, n_least: int = 0) -> None:
        """Close the groups whose p-value exceeds `level`, but for the best `n_least`."""
        p_values = self._p_values[self.open]
        ranked = np.flatnonzero(self.open)[np.lexsort((-self._scores[self.open], p_values))]
        self._dropped[ranked[max(int((p_values <= level).sum()), n_least) :]] = True
        self.open &= ~self._dropped

    def result(self) -> ShadowTest:
        corrected = adjusted_p_values(np.where(self._dropped, 1, self._p_values), self.n_hypotheses)
        table = pd.DataFrame(corrected.T, self._names, P_VALUES)
        return ShadowTest(
            table.assign(p_value=self._p_values, stage=self._last_stage),
            pd.concat(self._histories, ignore_index=True),
            pd.DataFrame(self._stages).set_index("stage"),
        )

    def _columns(self, which: Mask) -> list[Columns]:
        return [self._groups[g] for g in np.flatnonzero(which).tolist()]

    def _adjusted(self, own: Doubles) -> Doubles:
        """The adjusted p-values (3, open groups), if the open groups had the p-values `own`."""
        p_values = np.where(self._dropped, 1, self._p_values)
        p_values[self.open] = own
        return adjusted_p_values(p_values, self.n_hypotheses)[:, self.open]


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
