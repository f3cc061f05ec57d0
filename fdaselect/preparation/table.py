"""A user's table and its groups of columns, checked and coded for the forest."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from ..core.aliases import Columns, Floats, TableLike
from ..core.errors import InputError, unknown
from ..forest import CodedColumns, category_codes, rank_codes
from ..inputs.arrays import checked_array
from ..inputs.scalars import as_numbers, kind_of, refuse_numbers_as_text

FeatureGroups: TypeAlias = Mapping[Any, Iterable[int | str]] | ArrayLike | None
"""`{name: positions or names of columns}`, one label per column, or None for single columns."""


@dataclass(frozen=True, eq=False)
class CodedTable:
    """Coded columns and named groups of them."""

    coded: CodedColumns
    groups: dict[Hashable, Columns]


def as_table(X: TableLike, feature_groups: FeatureGroups, *, disjoint: bool) -> CodedTable:
    """Check and code a table and its groups. A DataFrame's text columns are categories."""
    if isinstance(X, pd.DataFrame) and not X.empty:
        for j in _other_than_numbers(X):
            refuse_numbers_as_text(X.iloc[:, j])
        coded = code_frame(X)
    else:
        values = _check_numbers(checked_array(X, "X"))
        coded = CodedColumns(rank_codes(values), np.zeros(values.shape[1], bool))
    names = column_names(X, coded.codes.shape[1])
    return CodedTable(coded, resolve_groups(feature_groups, names, disjoint=disjoint))


def column_names(X: TableLike, n_columns: int) -> list[Hashable]:
    """A DataFrame's own column names, or x0, x1, ... for an array."""
    return list(X.columns) if isinstance(X, pd.DataFrame) else [f"x{j}" for j in range(n_columns)]


def code_frame(frame: pd.DataFrame) -> CodedColumns:
    """Code numbers, dates and ordered categoricals by rank, and other columns as categories."""
    numbers, categories = frame.copy(deep=False), {}
    for j in _other_than_numbers(frame):
        column = frame.iloc[:, j]
        if kind_of(column) == "category":
            categories[j] = category_codes(column)
        numbers.isetitem(j, np.zeros(len(frame)) if j in categories else as_numbers(column))
    values = numbers.to_numpy(float, na_value=np.nan)
    codes = rank_codes(_check_numbers(values, frame.columns) if frame.shape[1] else values)
    for j, column_codes in categories.items():
        codes[:, j] = column_codes
    return CodedColumns(codes, np.isin(np.arange(frame.shape[1]), list(categories)))


def _other_than_numbers(frame: pd.DataFrame) -> list[int]:
    """The positions of the columns whose dtype is not a plain number."""
    return [j for j, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]


def _check_numbers(X: TableLike, names: pd.Index | None = None) -> Floats:
    values: Floats = check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False)
    if (infinite := np.isinf(values).any(axis=0)).any():
        j = int(infinite.argmax())
        raise InputError(
            f"Column {j if names is None else names[j]!r} holds infinite values. "
            "Correct them, or mark them as missing (NaN)."
        )
    return values


def resolve_groups(
    feature_groups: FeatureGroups, names: Sequence[Hashable], *, disjoint: bool
) -> dict[Hashable, Columns]:
    """Check `feature_groups`, and give each group's positions. None makes each column a group."""
    positions = {name: j for j, name in enumerate(names)}
    if len(positions) < len(names):
        raise InputError("Some columns have the same name. Give each its own.")
    if feature_groups is None:
        return dict(zip(names, np.arange(len(names))[:, None], strict=True))
    if not isinstance(feature_groups, Mapping):
        feature_groups = _from_labels(feature_groups, names)
    if not feature_groups:
        raise InputError("feature_groups must have at least one group.")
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


def _from_labels(labels: ArrayLike, names: Sequence[Hashable]) -> dict[Hashable, list[int]]:
    """Groups from one label per column. A Series that has their names is matched by name."""
    if isinstance(labels, pd.Series) and labels.index.is_unique and set(names) <= set(labels.index):
        labels = labels.loc[pd.Index(list(names))]
    given = np.asarray(labels, dtype=object)
    if given.shape != (len(names),) or not all(map(pd.api.types.is_scalar, given)):
        raise InputError(
            "feature_groups must be a dict {name: columns}, or one label for each of the "
            f"{len(names)} columns."
        )
    numbers, groups = pd.factorize(given)
    return {group: np.flatnonzero(numbers == k).tolist() for k, group in enumerate(groups)}


def _position(member: Hashable, positions: Mapping[Hashable, int], group: Hashable) -> int:
    """The position of a column that a `group` gives by name or by position."""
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
