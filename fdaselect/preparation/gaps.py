"""Missing values, treated once before any step, so that none can take a gap for a value.

Every filler leaves marks. They tell nothing about the outcome if the gaps do not, so gaps that go
with the outcome are first balanced: samples with other outcomes get the same gaps.
"""

from dataclasses import replace
from functools import partial
from typing import Any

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
from ..inputs.usable import observed_span
from .gap_test import GapTest

COLUMNS = ["variable", "group", "filled", "start", "end", "p_value"]

_SUSPECTED = 0.1  # for each variable by itself: needless balancing costs only some values
_N_COMPARED_TIMES = 8
_CORRELATED = 4.0  # standard errors, which chance hardly reaches in some hundred pairs of columns


def complete(
    curves: Curves, outcome: Outcome, rng: np.random.Generator
) -> tuple[Curves, pd.DataFrame]:
    """The curves without gaps, each cut to where it is observed, and the table `Result.gaps`."""
    missing = {name: _missing(curves, name) for name in sorted(curves.names)}
    missing = {name: mask for name, mask in missing.items() if mask.any()}
    # What a reader has bridged bears marks as well.
    masks = missing | {
        name: mask | missing.get(name, False) for name, mask in curves.bridged.items()
    }
    if not (masks := {name: masks[name] for name in sorted(masks) if masks[name].any()}):
        return curves, pd.DataFrame(columns=COLUMNS)
    test = GapTest(outcome, rng)
    p_values = dict(zip(masks, test.p_values(list(masks.values())), strict=True))
    data, rows, balanced = {name: curves.part(name) for name in curves.names}, [], []
    for name in sorted(curves.names):
        row: dict[str, Any] = {"variable": name, "group": curves.group_of(name), "filled": 0.0}
        rows.append(row)
        if name not in masks:
            continue
        part, mask = data[name], masks[name]
        if isinstance(part, Curve):
            span = observed_span(np.isnan(part.values))
            part, mask = _cut(part, span), mask[:, span]
            masks[name] = mask
        if (hidden := _to_hide(curves, name, mask, outcome, test, rng)) is not None:
            balanced.append(name)
            # With nothing left to show, the samples trade places, which hides as much.
            part = _shuffled(part, rng) if hidden.all() else _blanked(part, hidden)
        filled = np.asarray(pd.isna(part.values)) if hidden is None else hidden
        row |= {"filled": filled.mean(), "p_value": p_values[name]}
        if isinstance(part, Curve):
            part = _cut(part, observed_span(np.isnan(part.values)))
            if len(part.times) < len(data[name].times):
                row |= {"start": part.times[0], "end": part.times[-1]}
        data[name] = part
    refilled = {name: masks[name] for name in masks if name in missing or name in balanced}
    refilled = {name: mask for name, mask in refilled.items() if mask.any()}
    notes = [_filled_note(curves, refilled, balanced)] if refilled else []
    curves = fill_from_other_samples(curves.with_data(data, notes=notes), rng)
    return curves, pd.DataFrame(rows, columns=COLUMNS)


def _missing(curves: Curves, name: str) -> Mask:
    """(rows, times), and (rows, 1) for a scalar."""
    return np.asarray(pd.isna(curves.values_of(name)).reshape(len(curves), -1))


def _to_hide(
    curves: Curves, name: str, mask: Mask, outcome: Outcome, test: GapTest, rng: np.random.Generator
) -> Mask | None:
    """The balanced gaps, or None if these tell nothing as they are.

    Where a variable is wholly absent it is copied from another sample. That leaves no mark, unless
    the copy fails to agree with the sample's other variables.
    """
    absent, marks = np.asarray(mask.all(axis=1)), mask
    if absent.any() and not absent.all() and not _is_correlated(curves, name, ~absent):
        marks = mask.copy()
        marks[absent] = mask[rng.choice(np.flatnonzero(~absent), absent.sum())]
    hidden, ranks, n_strata = marks, rankdata(outcome.values) - 0.5, 1
    while n_strata < len(mask) and hidden.any() and test.p_values([hidden])[0] <= _SUSPECTED:
        n_strata *= 2
        hidden = balance(marks, ranks * n_strata // len(mask), rng)
    return hidden | mask if n_strata > 1 else None


def balance(mask: Mask, strata: Doubles, rng: np.random.Generator) -> Mask:
    """More gaps, so that every stratum has the same ones.

    Rows are matched across strata by their quantile in the number of gaps, and each takes the
    gaps of all its matches. For curves that end early, no other choice hides less.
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
    columns_of = partial(_few_columns, curves, rows)
    own, others = columns_of(name), (each for each in curves.names if each != name)
    bar = _CORRELATED * np.sqrt(rows.sum())
    return any(np.abs(own.T @ columns_of(other)).max(initial=0) > bar for other in others)


def _few_columns(curves: Curves, rows: Mask, name: str) -> Doubles:
    """Standardised ranks, with 0 for what is missing."""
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
    if isinstance(part, Curve):
        return replace(part, values=np.where(mask, np.nan, part.values))
    return part.mask(mask[:, 0])


def _shuffled(part: Curve | pd.Series, rng: np.random.Generator) -> Curve | pd.Series:
    if isinstance(part, Curve):
        return replace(part, values=rng.permutation(part.values))
    return part.iloc[rng.permutation(len(part))]


def _filled_note(curves: Curves, masks: dict[str, Mask], balanced: list[str]) -> Note:
    touched = {name: mask.any(axis=1) for name, mask in masks.items()}
    by_extent: dict[str, list[str]] = {}
    for name in sorted(masks, key=lambda name: -touched[name].sum()):
        share = masks[name].mean()
        extent = f"{touched[name].sum()} of {len(curves)} samples ({share:.1%} of the values)"
        by_extent.setdefault(extent, []).append(name)
    where = "; ".join(f"{', '.join(names)} in {extent}" for extent, names in by_extent.items())
    message = f"Wholly or partly missing: {where}. These were filled from other samples at random."
    if balanced:
        message += (
            f" The gaps of {', '.join(balanced)} may go with the outcome, so samples with other "
            "outcomes first got the same gaps."
        )
    ids = curves.ids[np.any(list(touched.values()), axis=0)]
    return Note("filled", message, ids=tuple(ids), variables=tuple(masks))
