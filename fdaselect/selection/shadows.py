"""The shadowVIMP test: stages of pre-selection, and then the p-values of the survivors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..forest import Columns
from ..runner import Runner
from .elimination import group_index
from .p_values import Floats, adjust
from .shadow_stage import FEW_GROUPS, ShadowSettings, Stage

PAPER_SETTINGS = ShadowSettings(
    0.05, "pooled", 10_000, 1000, ((30, 0.30), (120, 0.15)), "sqrt", plain=True
)

_PRESELECTION = ((20, 0.30), (30, 0.15))


@dataclass(frozen=True, eq=False)
class ShadowTest:
    """
    Attributes:
        table: By group: p_value, p_fdr, p_fwer, and the last stage that it was in.
        history: stage, iteration, group, and the z of the original and of its shadow.
        stages: By stage: n_groups, n_trees, n_iterations.
    """

    table: pd.DataFrame
    history: pd.DataFrame
    stages: pd.DataFrame


def shadow_test(
    runner: Runner,
    groups: Mapping[Any, Columns],
    settings: ShadowSettings,
    seed: tuple[int, ...],
    n_hypotheses: int | None = None,
) -> ShadowTest:
    """Test disjoint groups. `runner.data` is the `ForestLearner`."""
    names, members = group_index(groups), list(groups.values())
    n_hypotheses = n_hypotheses or len(names)
    automatic = settings.preselection is None
    preselection = _PRESELECTION if settings.preselection is None else settings.preselection
    if automatic and len(names) <= FEW_GROUPS:
        preselection = ()
    table = pd.DataFrame({"p_value": 1.0, "p_fdr": 1.0, "p_fwer": 1.0, "stage": 0}, names)
    alive = np.arange(len(names))
    histories, stages = [], []
    n_stages = len(preselection) + 1
    for number, (n_iterations, level) in enumerate(
        [*preselection, (settings.n_iterations, 0.0)], start=1
    ):
        part = runner.portion((number - 1) / n_stages, number / n_stages)
        tested = [members[g] for g in alive]
        stage = Stage(part, tested, settings, (*seed, number), n_iterations, n_hypotheses)
        n_above, n_compared, margin = stage.exceedances()
        p_values = (1 + n_above) / (1 + n_compared)
        table.iloc[alive, 0], table.iloc[alive, 3] = p_values, number
        histories.append(_history(number, names[alive], stage.z))
        stages.append((number, len(alive), stage.n_trees, len(stage.z[0])))
        if number == n_stages:
            table.iloc[alive, :3] = adjust(p_values, n_hypotheses).to_numpy()
            break
        # Too few survivors would make too small a pool for the p-values that Holm needs.
        n_least = max(FEW_GROUPS // 2, len(names) // 25) if automatic else 0
        n_survivors = max(int((p_values <= level).sum()), n_least)
        alive = np.sort(alive[np.lexsort((-margin, p_values))[:n_survivors]])
        if not len(alive):
            break
    columns = ["stage", "n_groups", "n_trees", "n_iterations"]
    summary = pd.DataFrame(stages, columns=columns).set_index("stage")
    return ShadowTest(table, pd.concat(histories, ignore_index=True), summary)


def _history(number: int, names: pd.Index, z: Floats) -> pd.DataFrame:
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
