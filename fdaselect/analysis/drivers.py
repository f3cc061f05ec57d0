"""The `drivers` step: what each variable adds to the others."""

from collections.abc import Mapping

import pandas as pd

from ..inference.stepwise import ENTRY_LEVEL
from ..selection.learners import ForestRunner
from .gains import added_scores
from .search import stepwise_search
from .step import Findings
from .study import Study


def find_drivers(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    """Add to the table of variables what each adds to the others, and which driver it echoes."""
    runner.report(0)
    selection = stepwise_search(study).selection
    table, group_of = found["variables"], study.curves.group_of
    runner.report(0.6)

    def by_group(links: Mapping[str, str]) -> dict[str, str]:
        pairs = ((group_of(name), group_of(driver)) for name, driver in links.items())
        return {name: driver for name, driver in pairs if name not in drivers}

    p_driver = (
        pd.Series(selection.p_values, dtype=float).groupby(group_of).min().reindex(table.index)
    )
    drivers = sorted(p_driver.index[p_driver <= ENTRY_LEVEL])
    resembles, replaces = by_group(selection.resembles), by_group(selection.stands_in_for)
    # Only a variable that carries information can go along with anything.
    informative = table.get("selected", False) | (table.get("p_fdr", 1.0) <= study.request.alpha)
    stands_in_for = pd.Series(replaces, table.index, object).fillna("")
    goes_with = pd.Series(resembles | replaces, table.index, object)
    if "variables" in study.request.steps:
        table = table.assign(added=pd.Series(added_scores(study, runner.portion(0.6, 1), drivers)))
    return {
        "resembles": resembles,
        "variables": table.assign(
            p_driver=p_driver,
            share=pd.Series(selection.shares, dtype=float).groupby(group_of).sum().clip(0, 1),
            stands_in_for=stands_in_for,
            goes_with=goes_with.where(informative | (stands_in_for != "")).fillna(""),
        ),
    }
