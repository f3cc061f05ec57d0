"""The one rule for whether a target or a scalar is a number or a class."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.errors import InputError, listed, option
from ...core.spelling import folded
from ..base.names import find, label_key
from ..base.note_collector import NoteCollector
from ..base.options import Options
from ..base.value_counts import MAX_STATES
from ..tables.cell_table import CellTable, ParsedNumbers
from ..tables.cells import BLANKS, as_decimals
from ..tables.labels import merge_spellings
from ..tables.quantities import has_unit, read_quantities

_CODE = re.compile(r"\d+[^\W\d]|[^\W\d]{1,2}\d+|\d+\+|[<>]=?\d+")  # 27L, B2, 3+
_RUNWAY = re.compile(r"\d\d?[LRC]?", re.IGNORECASE)
_CODE_SHARE = 0.2  # of the cells: fewer codes among numbers are slips
_MARKERS = 3  # distinct words that stand in for numbers: not measured, too low, and too high
YES_NO = dict.fromkeys(["yes", "y", "true", "t", "1", "oui", "ja"], "yes")
YES_NO |= dict.fromkeys(["no", "n", "false", "f", "0", "non", "nein"], "no")
_TRUTH = {"false": False, "true": True}


def read_values(table: CellTable, name: str, options: Options, kind: str = "") -> pd.Series:
    """Numbers, or labels if the column is text, holds codes such as 27L, or is declared so.

    `kind` is "number" or "category" where a reading plan has settled that.
    """
    numbers, labels = table.numbers(name), table.labels(name)
    # "None" may be a class, and so may "-" beside "+".
    blanks = BLANKS - {"None", "none", "NONE"} - ({"-"} if "+" in labels.categories else set())
    labels = labels.remove_categories([each for each in labels.categories if each in blanks])
    is_boolean = pa.types.is_boolean(table.columns[name].type)
    is_declared = kind == "category" or any(find(each, [name]) for each in options.discrete)
    is_number = kind == "number" or any(find(each, [name]) for each in options.continuous)
    if numbers.texts and not is_declared and (is_number or _are_measurements(labels)):
        numbers = read_quantities(table, name)
    if is_declared or is_boolean or (not is_number and _are_labels(numbers, labels)):
        labels = merge_labels(labels, name, table.notes, answers=True)
        if set(map(folded, labels.categories)) == _TRUTH.keys():
            labels = labels.rename_categories(lambda label: _TRUTH[folded(label)])
        return pd.Series(np.asarray(labels, dtype=object), dtype=object)
    if numbers.texts:
        raise InputError(
            f"The column {name!r} holds numbers, but also {listed(numbers.texts, 3)}. Mend or "
            f"empty those cells or, if the values are classes, give {option('discrete', name)}."
        )
    values = np.array(
        numbers.values if options.is_version_1 else as_decimals(numbers.values), float
    )
    for key, codes in options.missing.items():
        if find(key, [name]):
            hits = np.isin(values, codes)
            values[hits] = np.nan
            table.notes.add("dropped", "Dropout codes were read as missing", name, count=hits.sum())
    if np.isinf(values).any():
        row = np.isinf(values).argmax() + 1
        raise InputError(f"{name!r} is infinite in row {row} of the values. Mend or empty it.")
    return pd.Series(values)


def match_labels(values: pd.Series, labels: Sequence[bool | str]) -> pd.Series:
    """Each label in its spelling among `labels`, if it is one of them."""

    def keys(label: object) -> tuple[str, str]:
        key = label_key(str(label))
        return key, YES_NO.get(key) or (str(int(key)) if key.isdecimal() else key)

    if not labels:
        return values
    spellings = {key: label for k in (1, 0) for label in labels for key in [keys(label)[k]]}
    found = {v: next((spellings[k] for k in keys(v) if k in spellings), v) for v in values.dropna()}
    return pd.Series(
        [found.get(v, np.nan) for v in values], dtype=object, name=values.name
    ).infer_objects()


def merge_labels(
    labels: pd.Categorical, name: str, notes: NoteCollector, answers: bool = False
) -> pd.Categorical:
    """One spelling for each label; among `answers`, Y is Yes."""
    keys = set(map(label_key, labels.categories))
    same = {"y": "yes", "n": "no"} if answers and {"yes", "no"} & keys else {}
    if answers and keys <= YES_NO.keys() and len(keys) > 2:
        same = YES_NO
    merged = merge_spellings(labels, lambda label: same.get(label_key(label), label_key(label)))
    if len(merged.categories) < len(labels.categories):
        notes.add("changed", "Labels that differ only in letter case or spelling were merged", name)
    return merged


def _are_measurements(labels: pd.Categorical) -> bool:
    """Whether the labels vary like measurements; a few that recur, as 10 mg and 20 mg, do not."""
    n_distinct = len(labels.categories)
    return n_distinct > MAX_STATES or n_distinct == np.count_nonzero(labels.notna())


def _are_labels(numbers: ParsedNumbers, labels: pd.Categorical) -> bool:
    """Whether a column holds labels and not numbers. A slip among numbers leaves them numbers."""
    known = numbers.values[np.isfinite(numbers.values)]
    cells = list(labels.categories)
    if not numbers.texts:  # 09 and 27 are runways or months, but 0950 is a weight.
        is_padded = any(cell.startswith("0") for cell in cells)
        two_digits = all(len(cell) == 2 and cell.isdecimal() for cell in cells)
        return is_padded and two_digits and len(cells) <= MAX_STATES
    if all(map(_RUNWAY.fullmatch, cells)):
        return True
    is_varied = len(cells) > MAX_STATES
    if is_varied and all(map(has_unit, numbers.texts)):  # in units that cannot be converted
        return False
    if numbers.mostly_text:
        return not (is_varied and len(numbers.texts) <= _MARKERS)
    is_common = numbers.n_texts >= _CODE_SHARE * (numbers.n_texts + len(known))
    is_scale = not is_varied and numbers.n_texts > 1  # such as 0, 1, 2 and 3+
    are_codes = all(map(_CODE.fullmatch, numbers.texts)) and not (known % 1).any()
    is_bound = is_varied and len(numbers.texts) <= _MARKERS  # such as >3000
    return are_codes and (is_common or is_scale) and not is_bound
