"""A user's table and its groups of columns, checked and coded for the forest."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array

from .errors import InputError, unknown
from .forest import Coded, Columns, category_codes, rank_codes

FeatureGroups = Mapping[Any, Iterable[int | str]] | None


@dataclass(frozen=True, eq=False)
class Table:
    """Coded columns and named groups of them."""

    coded: Coded
    groups: dict[Hashable, Columns]


def as_table(X: Any, feature_groups: FeatureGroups, *, disjoint: bool) -> Table:
    """Code an array, or a DataFrame whose text and categorical columns are categories."""
    if isinstance(X, pd.DataFrame):
        coded = code_frame(X)
    else:
        values = _check_numbers(X)
        coded = Coded(rank_codes(values), np.zeros(values.shape[1], bool))
    names = column_names(X, coded.codes.shape[1])
    return Table(coded, resolve_groups(feature_groups, names, disjoint=disjoint))


def column_names(X: Any, n_columns: int) -> list[Any]:
    return list(X.columns) if isinstance(X, pd.DataFrame) else [f"x{j}" for j in range(n_columns)]


def code_frame(frame: pd.DataFrame) -> Coded:
    frame = frame.infer_objects()
    numeric = np.array([pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes], bool)
    codes = np.empty(frame.shape, np.uint8)
    if numeric.any() or frame.empty:
        numbers = frame.iloc[:, numeric].to_numpy(float, na_value=np.nan)
        codes[:, numeric] = rank_codes(_check_numbers(numbers, frame.columns[numeric]))
    categorical = ~numeric
    for j in np.flatnonzero(~numeric).tolist():
        column = frame.iloc[:, j]
        if column.dtype.kind in "mM" or getattr(column.dtype, "ordered", False):
            codes[:, j] = rank_codes(pd.factorize(column, sort=True)[0][:, None])[:, 0]
            categorical[j] = False
        else:
            codes[:, j] = category_codes(column)
    return Coded(codes, categorical)


def _check_numbers(X: Any, names: Any = None) -> Any:
    values = check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False)
    if (infinite := np.isinf(values).any(axis=0)).any():
        j = int(infinite.argmax())
        raise InputError(
            f"Column {j if names is None else names[j]!r} holds infinite values. "
            "Correct them, or mark them as missing (NaN)."
        )
    return values


def resolve_groups(
    feature_groups: FeatureGroups, names: Sequence[Any], *, disjoint: bool
) -> dict[Hashable, Columns]:
    """Groups as positions. None gives one group per column."""
    positions = {name: j for j, name in enumerate(names)}
    if len(positions) < len(names):
        raise InputError("Some columns have the same name. Give each its own.")
    if feature_groups is None:
        return dict(zip(names, np.arange(len(names))[:, None], strict=True))
    if not isinstance(feature_groups, Mapping) or not feature_groups:
        raise InputError("feature_groups must be a dict {name: columns} with at least one group.")
    groups: dict[Hashable, Columns] = {}
    for group, members in feature_groups.items():
        listed = [members] if isinstance(members, str | int | np.integer) else list(members)
        if not listed:
            raise InputError(f"The group {group!r} has no column. Remove it.")
        groups[group] = np.unique([_position(member, positions, group) for member in listed])
    uses = np.bincount(np.concatenate(list(groups.values())))
    if disjoint and uses.max() > 1:
        raise InputError(
            f"Column {names[int(uses.argmax())]!r} is in more than one group. Groups may overlap "
            "for `group_importance`, but not for elimination or tests."
        )
    return groups


def _position(member: Any, positions: Mapping[Any, int], group: Hashable) -> int:
    if isinstance(member, bool | np.bool_):
        raise InputError(f"Give the group {group!r} as positions or names, not as a mask.")
    if isinstance(member, int | np.integer):
        if not 0 <= member < len(positions):
            raise InputError(
                f"The group {group!r} has column {member}, "
                f"but the columns run from 0 to {len(positions) - 1}."
            )
        return int(member)
    if member not in positions:
        raise unknown("column", member, positions)
    return positions[member]
