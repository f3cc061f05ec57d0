"""The target, the scalars, the clusters and the order of the samples that were read."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.errors import InputError, listed, option, unknown
from ..core.units import without_unit
from .base.names import find, matching
from .base.options import Options
from .outcomes.drift import drifts
from .outcomes.facts import Facts
from .outcomes.values import respelled
from .plan import ReadingPlan, ScalarPlan
from .tables.cell_table import as_text
from .tables.times import as_datetimes
from .withholding import Withholding

_NO_ORDER = "none"


@dataclass
class Roles:
    y: pd.Series | None = None
    censored: pd.Series | None = None
    scalars: dict[str, pd.Series] = field(default_factory=dict)
    adjust_for: list[str] = field(default_factory=list)
    cluster: str | None = None
    groups: NDArray[np.object_] | None = None
    order: NDArray[np.float64 | np.datetime64] | None = None


def assign_roles(
    facts: Facts,
    curves: Collection[str],
    options: Options,
    plan: ReadingPlan | None,
    withholding: Withholding | None,
    for_analysis: bool,
) -> Roles:
    """Unless it is `for_analysis`, a role may stay open for want of the outcomes."""

    def column(what: str, name: str | None) -> str | None:
        return facts.require(what, name) if name and for_analysis else facts.find(name)

    is_unordered = options.order == _NO_ORDER and not facts.find(_NO_ORDER)
    target = column("target", options.target)
    order = None if is_unordered else column("order", options.order)
    cluster = column("cluster", options.cluster)
    if target and target == cluster:
        raise InputError(f"{target!r} cannot be both the target and the cluster.")
    roles = Roles(facts.column(target) if target else None)
    if target and roles.y is not None and not plan and (key := find(target, options.codes)):
        roles.y = _ordered(roles.y, options.codes[key])
    censoring = facts.find(options.censored)
    if options.censored and (for_analysis or censoring or facts.formulas.censoring):
        flags = facts.censored(options.censored)
        roles.censored = flags.eq(True) if flags.notna().any() else None
    else:
        flags = pd.Series(np.nan, range(len(facts.recordings.ids)))
    if options.censored and roles.y is not None:  # Without its censoring, a time says nothing.
        roles.y = roles.y.mask(flags.isna())
    if plan:
        roles.scalars = {name: _planned(facts, name, each) for name, each in plan.scalars.items()}
        if roles.y is not None and plan.outcome:
            roles.y = respelled(roles.y, plan.outcome.labels)
        if facts.outcomes and (facts.outcomes.rows_of(facts.recordings) < 0).any():
            cluster = order = None
    else:
        named = [column("scalar", name) for name in options.scalars]
        names = list(dict.fromkeys(filter(None, [*named, *map(facts.find, options.adjust_for)])))
        if clash := {target, cluster, censoring} & set(names):
            raise InputError(
                "The target, its censoring and the cluster are never predictors: take "
                f"{listed(clash)} out of {option('scalars')} and {option('adjust_for')}."
            )
        for name in (echoed := withholding.scalars(names) if withholding else []):
            message = (
                "Measures of the samples from which the target was measured, or timed by it, "
                "were withheld"
            )
            facts.recordings.log.add("dropped", message, name)
        unwanted = {*echoed, *matching(options.exclude, names)}
        roles.scalars = {name: facts.column(name) for name in names if name not in unwanted}
    predictors = [*curves, *roles.scalars, *options.bundles]
    for name in options.adjust_for:
        if found := find(name, predictors):
            roles.adjust_for.append(found)
        elif for_analysis:
            raise _cannot_adjust(name, predictors, facts)
    if plan:  # Nothing is fitted, and a new log need not know its aircraft or its date.
        cluster, order = (n if n and facts.is_known_for_all(n) else None for n in (cluster, order))
    elif for_analysis and roles.y is not None and not (order or is_unordered):
        roles.order = _order_by_dates(facts, roles.y)
    roles.cluster, roles.groups = cluster, facts.groups(cluster)
    roles.order = facts.sequence(order) if order else roles.order
    return roles


def _ordered(y: pd.Series, labels: tuple[str, ...]) -> pd.Series:
    """Classes in the order that `codes` gives them."""
    y = respelled(y.map(as_text, na_action="ignore"), labels)
    if (others := y.dropna()[~y.dropna().isin(labels)].unique()).size:
        raise InputError(f"The class {listed(others)} is not among those in {option('codes')}.")
    return y.astype(pd.CategoricalDtype(pd.Index(list(dict.fromkeys(labels))), ordered=True))


def _order_by_dates(facts: Facts, y: pd.Series) -> NDArray[np.datetime64] | None:
    """The logs' dates, if the outcome drifts with them: any sensor that ages would drive it."""
    recordings = facts.recordings
    if not facts.is_dated or facts.is_log_date(str(y.name)):
        return None
    dates = facts.dates()
    is_known = ~np.isnan(dates)
    logs = [recordings.sample(each).log for each in recordings.named(is_known)]
    if not drifts(y[is_known], dates[is_known], logs):
        return None
    opening = "The outcome drifts with the dates of the logs"
    if is_known.all():
        recordings.log.add(
            "caution", f"{opening}, so the dates are the {option('order')} of the flights"
        )
        return as_datetimes(dates)
    raise InputError(
        f"{opening}, which would make false drivers. But {listed(recordings.named(~is_known), 3)} "
        f"have no date, or one that needs {option('date_order')}. Mend that, leave them out with "
        f"{option('where', 'date > 0')}, or name another {option('order')}, which may be none."
    )


def scalar_plan(values: pd.Series, unit: str) -> ScalarPlan:
    labels = [each for each in values.dropna().unique().tolist() if isinstance(each, bool | str)]
    return ScalarPlan(
        kind="category" if labels else "number", labels=tuple(sorted(labels)), unit=unit
    )


def _planned(facts: Facts, name: str, plan: ScalarPlan) -> pd.Series:
    recordings, found = facts.recordings, facts.find(name) or facts.find(without_unit(name))
    values = facts.column(found) if found else pd.Series(np.full(len(recordings.ids), np.nan))
    values = respelled(values, plan.labels).rename(name)
    message = "A scalar of the reading plan has no value, and was left missing"
    recordings.log.add("caution", message, name, ids=recordings.named(values.isna().to_numpy()))
    if plan.labels:
        new = (values.notna() & ~values.isin(plan.labels)).to_numpy()
        message = "A scalar has a label that the reading plan does not know"
        recordings.log.add("caution", message, name, ids=recordings.named(new))
    return values


def _cannot_adjust(name: str, predictors: list[str], facts: Facts) -> InputError:
    if facts.find(name) or find(name, facts.recordings.seen):
        return InputError(
            f"{name!r} in {option('adjust_for')} is no predictor: it was left out, or it comes "
            "from the samples from which the target was measured. Measure it over an earlier "
            f"stretch or, if you mean to use those samples, give {option('reuse', name)}."
        )
    others = facts.outcomes.table.columns if facts.outcomes else ()
    known = [*predictors, *facts.formulas.measures, *others, *facts.levels]
    return unknown(f"name in {option('adjust_for')}:", name, dict.fromkeys(known))
