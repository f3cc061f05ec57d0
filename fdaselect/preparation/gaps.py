"""Missing values, treated once before any step, so that no step can take a gap for a value.

Filled values can always be told from real ones. That says nothing about the outcome if the gaps do
not, so gaps that go with the outcome are first balanced: samples with other outcomes get the same
gaps.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ..core.aliases import Doubles, Mask
from ..core.linear import standardised
from ..core.notes import Note
from ..design.outcome import Outcome
from ..features.cleaning import fill_from_other_samples
from ..inputs.curves import Curve, Curves
from ..inputs.scalars import as_columns
from ..inputs.usable import Flaw, flaw_of, observed_span
from .gap_test import GapTest

COLUMNS = ["variable", "group", "filled", "start", "end", "p_value"]

_SUSPECTED = 0.1  # the level for each variable by itself; needless balancing costs only some values
_N_COMPARED_TIMES = 8  # of each curve, for a quick look at whether two variables correlate
_CORRELATED = 4.0  # standard errors, which chance hardly reaches in some hundred pairs of columns


class _BalancedVariable(NamedTuple):
    """A variable that is ready to be filled, and its original `gaps` on the observed span."""

    part: Curve | pd.Series
    gaps: Mask
    is_balanced: bool
    share_to_fill: float


def complete(
    curves: Curves, outcome: Outcome, rng: np.random.Generator
) -> tuple[Curves, pd.DataFrame]:
    """Trim each curve to where it is observed, balance its gaps if need be, and fill them.

    Returns the complete curves, and the table `Result.gaps`.
    """
    masks = {name: mask for name in sorted(curves.names) if (mask := _gaps_of(curves, name)).any()}
    if not masks:
        return curves, pd.DataFrame(columns=COLUMNS)
    test = GapTest(outcome, rng)
    table = pd.DataFrame({"filled": 0.0}, pd.Index(sorted(curves.names), name="variable"))
    table["group"] = [curves.group_of(name) for name in table.index]
    table["p_value"] = pd.Series(test.p_values(list(masks.values())), list(masks))
    treated = {
        name: _trim_and_balance(curves, name, masks[name], outcome, test, rng) for name in masks
    }
    data = {name: curves.part(name) for name in curves.names}
    for name, (part, _, _, share) in treated.items():
        table.loc[name, "filled"] = share
        if isinstance(part, Curve) and len(part.times) < len(data[name].times):
            table.loc[name, ["start", "end"]] = part.times[[0, -1]]
        data[name] = part
    to_fill = {name: each for name, each in treated.items() if each.share_to_fill}
    curves = curves.with_data(data, notes=[_filled_note(curves, to_fill)] if to_fill else [])
    return fill_from_other_samples(curves, rng), table.reset_index().reindex(columns=COLUMNS)


def _gaps_of(curves: Curves, name: str) -> Mask:
    """The mask (rows, times) of a variable's gaps, with those that a reader has interpolated."""
    missing = pd.isna(curves.values_of(name)).reshape(len(curves), -1)
    return np.asarray(missing | curves.bridged.get(name, False))


def _trim_and_balance(
    curves: Curves, name: str, gaps: Mask, outcome: Outcome, test: GapTest, rng: np.random.Generator
) -> _BalancedVariable:
    """Cut a variable to its observed span, and blank more of it if its gaps go with the outcome."""
    part = curves.part(name)
    if isinstance(part, Curve):
        span = observed_span(np.isnan(part.values))
        part, gaps = _cut(part, span), gaps[:, span]
    if (hidden := _balanced_gaps(curves, name, gaps, outcome, test, rng)) is None:
        return _BalancedVariable(part, gaps, False, pd.isna(part.values).mean())
    left = _blanked(part, hidden)
    if isinstance(left, Curve):
        left = _cut(left, observed_span(hidden))
    if flaw_of(np.asarray(left.values)) in (None, Flaw.SPARSE):
        return _BalancedVariable(left, gaps, True, hidden.mean())
    # Nothing that varies is left. Samples that trade places show as little, and keep its row.
    return _BalancedVariable(_shuffled(part, rng), gaps, True, 1.0)


def _balanced_gaps(
    curves: Curves, name: str, mask: Mask, outcome: Outcome, test: GapTest, rng: np.random.Generator
) -> Mask | None:
    """The mask of all values to blank, or None if the gaps can stay as they are.

    Where a variable is wholly absent, it will be copied from another sample. Such a copy shows only
    by disagreeing with the sample's other variables, so absence counts only if the variable
    correlates with another.
    """
    absent, marks = np.asarray(mask.all(axis=1)), mask
    if absent.any() and not absent.all() and not _is_correlated(curves, name, ~absent):
        marks = mask.copy()
        marks[absent] = mask[rng.choice(np.flatnonzero(~absent), absent.sum())]
    hidden = balance_if_related(marks, outcome, test, rng)
    return None if hidden is None else hidden | mask


def balance_if_related(
    mask: Mask, outcome: Outcome, test: GapTest, rng: np.random.Generator
) -> Mask | None:
    """Balance gaps (rows, times) over 2, 4, 8, ... strata of the outcome, until `test` passes them.

    Returns None if they are unrelated to the outcome as they are.
    """
    hidden, ranks, n_strata = mask, rankdata(outcome.values) - 0.5, 1
    while n_strata < len(mask) and hidden.any() and test.p_values([hidden])[0] <= _SUSPECTED:
        n_strata *= 2
        hidden = balance(mask, ranks * n_strata // len(mask), rng)
    return hidden if n_strata > 1 else None


def balance(mask: Mask, strata: Doubles, rng: np.random.Generator) -> Mask:
    """Add gaps to a mask (rows, times), so that every stratum of rows has the same ones.

    Rows are matched across strata by their quantile in the number of gaps, and each takes the gaps
    of all its matches. For curves that end early, no other choice hides less.
    """
    order = np.lexsort((rng.random(len(mask)), mask.sum(axis=1), strata))
    members = np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)
    n_matches = max(map(len, members))
    union, match_of = np.zeros((n_matches, mask.shape[1]), bool), np.empty(len(mask), np.intp)
    for rows in members:
        matched = rows[np.arange(n_matches) * len(rows) // n_matches]
        union |= mask[matched]
        in_turn = rng.permutation(n_matches)  # A row with several matches keeps one at random.
        match_of[matched[in_turn]] = in_turn
    return np.asarray(union[match_of])


def _is_correlated(curves: Curves, name: str, rows: Mask) -> bool:
    """Whether a variable is correlated with any other in these rows."""
    columns_of = partial(_sample_columns, curves, rows)
    own, others = columns_of(name), (each for each in curves.names if each != name)
    bar = _CORRELATED * np.sqrt(rows.sum())
    return any(np.abs(own.T @ columns_of(other)).max(initial=0) > bar for other in others)


def _sample_columns(curves: Curves, rows: Mask, name: str) -> Doubles:
    """A few columns of a variable in these rows, as standardised ranks with 0 for a gap."""
    if name in curves.variables:
        values = curves.values_of(name)
        values = values[:, np.arange(_N_COMPARED_TIMES) * values.shape[1] // _N_COMPARED_TIMES]
    else:
        values = as_columns(curves.part(name))
    ranks = pd.DataFrame(values[rows]).rank()
    return standardised((ranks - ranks.mean()).fillna(0).to_numpy(float))


def _cut(curve: Curve, span: slice) -> Curve:
    return replace(curve, values=curve.values[:, span], times=curve.times[span])


def _blanked(part: Curve | pd.Series, mask: Mask) -> Curve | pd.Series:
    """A copy of a curve or scalar in which the masked values are missing."""
    if isinstance(part, Curve):
        return replace(part, values=np.where(mask, np.nan, part.values))
    return part.mask(mask[:, 0])


def _shuffled(part: Curve | pd.Series, rng: np.random.Generator) -> Curve | pd.Series:
    """A copy of a curve or scalar with its rows permuted."""
    if isinstance(part, Curve):
        return replace(part, values=rng.permutation(part.values))
    return part.iloc[rng.permutation(len(part))]


def _filled_note(curves: Curves, treated: dict[str, _BalancedVariable]) -> Note:
    """The note that tells the user what was filled, and what was balanced first."""
    masks = {name: each.gaps for name, each in treated.items()}
    touched = {name: mask.any(axis=1) for name, mask in masks.items()}
    by_extent: dict[str, list[str]] = {}
    for name in sorted(masks, key=lambda name: -touched[name].sum()):
        share = masks[name].mean()
        extent = f"{touched[name].sum()} of {len(curves)} samples ({share:.1%} of the values)"
        by_extent.setdefault(extent, []).append(name)
    where = "; ".join(f"{', '.join(names)} in {extent}" for extent, names in by_extent.items())
    message = f"Wholly or partly missing: {where}. These were filled from other samples at random."
    if balanced := [name for name, each in treated.items() if each.is_balanced]:
        message += (
            f" The gaps of {', '.join(balanced)} may go with the outcome, so samples with other "
            "outcomes first got the same gaps."
        )
    ids = curves.ids[np.any(list(touched.values()), axis=0)]
    return Note("filled", message, ids=tuple(ids), variables=tuple(masks))
