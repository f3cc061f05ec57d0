"""The target, the scalars, the clusters and the order of the samples that were read."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.errors import InputError, listed, option, unknown
from ..core.units import without_unit
from .base.names import expand_wildcards, find
from .base.options import Options
from .outcomes.drift import drifts
from .outcomes.metadata import Metadata
from .outcomes.values import match_labels
from .plan import ReadingPlan, ScalarPlan
from .tables.cell_table import as_text
from .tables.times import as_datetimes
from .withholding import Withholding

_NO_ORDER = "none"


@dataclass
class Roles:
    """The columns that the analysis takes besides the curves, in the order of the samples."""

    y: pd.Series | None = None
    censored: pd.Series | None = None
    scalars: dict[str, pd.Series] = field(default_factory=dict)
    adjust_for: list[str] = field(default_factory=list)
    cluster: str | None = None
    groups: NDArray[np.object_] | None = None
    order: NDArray[np.float64 | np.datetime64] | None = None


def assign_roles(
    metadata: Metadata,
    curves: Collection[str],
    options: Options,
    plan: ReadingPlan | None,
    withholding: Withholding | None,
    for_analysis: bool,
) -> Roles:
    """Look up the target, the scalars, the cluster and the order.

    Unless it is `for_analysis`, a role may stay open for want of the outcomes.
    """

    def column(what: str, name: str | None) -> str | None:
        return metadata.require(what, name) if name and for_analysis else metadata.find(name)

    is_unordered = options.order == _NO_ORDER and not metadata.find(_NO_ORDER)
    target = column("target", options.target)
    order = None if is_unordered else column("order", options.order)
    cluster = column("cluster", options.cluster)
    if target and target == cluster:
        raise InputError(f"{target!r} cannot be both the target and the cluster.")
    roles = Roles(metadata.column(target) if target else None)
    if target and roles.y is not None and not plan and (key := find(target, options.codes)):
        roles.y = _ordered(roles.y, options.codes[key])
    censoring = metadata.find(options.censored)
    if options.censored and (for_analysis or censoring or metadata.formulas.censoring):
        flags = metadata.censored(options.censored)
        roles.censored = flags.eq(True) if flags.notna().any() else None
    else:
        flags = pd.Series(np.nan, range(len(metadata.recordings.ids)))
    if options.censored and roles.y is not None:  # Without its censoring, a time says nothing.
        roles.y = roles.y.mask(flags.isna())
    if plan:
        roles.scalars = {
            name: _planned(metadata, name, each) for name, each in plan.scalars.items()
        }
        if roles.y is not None and plan.outcome:
            roles.y = match_labels(roles.y, plan.outcome.labels)
        if metadata.outcomes and (metadata.outcomes.rows_of(metadata.recordings) < 0).any():
            cluster = order = None
    else:
        named = [column("scalar", name) for name in options.scalars]
        names = list(dict.fromkeys(filter(None, [*named, *map(metadata.find, options.adjust_for)])))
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
            metadata.recordings.notes.add("dropped", message, name)
        unwanted = {*echoed, *expand_wildcards(options.exclude, names)}
        roles.scalars = {name: metadata.column(name) for name in names if name not in unwanted}
    predictors = [*curves, *roles.scalars, *options.bundles]
    for name in options.adjust_for:
        if found := find(name, predictors):
            roles.adjust_for.append(found)
        elif for_analysis:
            raise _cannot_adjust(name, predictors, metadata)
    if plan:  # Nothing is fitted, and a new log need not know its aircraft or its date.
        cluster, order = (
            n if n and metadata.is_known_for_all(n) else None for n in (cluster, order)
        )
    elif for_analysis and roles.y is not None and not (order or is_unordered):
        roles.order = _order_by_dates(metadata, roles.y)
    roles.cluster, roles.groups = cluster, metadata.groups(cluster)
    roles.order = metadata.sequence(order) if order else roles.order
    return roles


def _ordered(y: pd.Series, labels: tuple[str, ...]) -> pd.Series:
    """Classes in the order that `codes` gives them."""
    y = match_labels(y.map(as_text, na_action="ignore"), labels)
    if (others := y.dropna()[~y.dropna().isin(labels)].unique()).size:
        raise InputError(f"The class {listed(others)} is not among those in {option('codes')}.")
    return y.astype(pd.CategoricalDtype(pd.Index(list(dict.fromkeys(labels))), ordered=True))


def _order_by_dates(metadata: Metadata, y: pd.Series) -> NDArray[np.datetime64] | None:
    """The logs' dates, if the outcome drifts with them: any sensor that ages would drive it."""
    recordings = metadata.recordings
    if not metadata.is_dated or metadata.is_log_date(str(y.name)):
        return None
    dates = metadata.dates()
    is_known = ~np.isnan(dates)
    logs = [recordings.sample(each).log for each in recordings.named(is_known)]
    if not drifts(y[is_known], dates[is_known], logs):
        return None
    opening = "The outcome drifts with the dates of the logs"
    if is_known.all():
        recordings.notes.add(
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


def _planned(metadata: Metadata, name: str, plan: ScalarPlan) -> pd.Series:
    """A scalar of the reading plan, with cautions for blanks and new labels."""
    recordings, found = (
        metadata.recordings,
        metadata.find(name) or metadata.find(without_unit(name)),
    )
    values = metadata.column(found) if found else pd.Series(np.full(len(recordings.ids), np.nan))
    values = match_labels(values, plan.labels).rename(name)
    message = "A scalar of the reading plan has no value, and was left missing"
    recordings.notes.add("caution", message, name, ids=recordings.named(values.isna().to_numpy()))
    if plan.labels:
        new = (values.notna() & ~values.isin(plan.labels)).to_numpy()
        message = "A scalar has a label that the reading plan does not know"
        recordings.notes.add("caution", message, name, ids=recordings.named(new))
    return values


def _cannot_adjust(name: str, predictors: list[str], metadata: Metadata) -> InputError:
    """The error for a name in `adjust_for` that is no predictor."""
    if metadata.find(name) or find(name, metadata.recordings.seen):
        return InputError(
            f"{name!r} in {option('adjust_for')} is no predictor: it was left out, or it comes "
            "from the samples from which the target was measured. Measure it over an earlier "
            f"stretch or, if you mean to use those samples, give {option('reuse', name)}."
        )
    others = metadata.outcomes.table.columns if metadata.outcomes else ()
    known = [*predictors, *metadata.formulas.measures, *others, *metadata.levels]
    return unknown(f"name in {option('adjust_for')}:", name, dict.fromkeys(known))
