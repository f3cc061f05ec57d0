"""Numbers that are written with their unit, such as `12 kt`, `$1,200` or `2.35 W` for west."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ...core.spelling import bare
from ...core.units import Conversion, conversion, is_known, is_unit
from ..base.value_counts import MAX_STATES
from ..base.value_types import converted
from .cell_table import CellTable, ParsedNumbers, unit_of
from .cells import decimal_marks, normalised

_CURRENCIES = "$€£¥"
_QUANTITY = re.compile(
    rf"(?P<open>[-+(]?)(?P<currency>[{_CURRENCIES}]?) ?"
    r"(?P<number>[-+(]?[.,]?\d(?:[\d.,'\u2019 ]*\d)?(?:[eE][-+]?\d+)?[-)]?) ?"
    rf"(?P<unit>(?:[^\W\d]|[°{_CURRENCIES}])[^()]*)?(?P<close>\)?)"
)
_COORDINATE = re.compile(r"\b(lat|latitude|lon|long|longitude)\b")
_HEMISPHERES = {"N": 1.0, "E": 1.0, "S": -1.0, "W": -1.0}


def read_quantities(table: CellTable, name: str, unit: str = "") -> ParsedNumbers:
    """A column as numbers in one unit, which `table.units` then has.

    That is the unit of its header, else `unit`, else the one that most cells name. Cells with a
    unit stay text unless all can be converted to it: 27L beside 27R is a runway.
    """
    numbers = table.numbers(name)
    matches = {text: _QUANTITY.fullmatch(normalised(text)) for text in numbers.texts}
    cells = {
        text: match for text, match in matches.items() if match and decimal_marks(_number(match))
    }
    if not cells:
        return numbers
    labels = table.labels(name)
    units = np.array([_unit(cells[each]) if each in cells else "" for each in labels.categories])
    row_units = np.append(units, "")[labels.codes]
    counts = Counter(row_units[row_units != ""].tolist())
    if _COORDINATE.search(bare(name)) and all(u.lstrip("° ") in _HEMISPHERES for u in counts):
        unit, ways = "deg", {each: Conversion(_HEMISPHERES[each[-1]]) for each in counts}
    else:
        unit = unit_of(table, name) or unit
        if not unit:
            # A few cells with a unit are likely those whose unit differs from the others'.
            is_usual = counts.total() > np.count_nonzero(~np.isnan(numbers.values))
            unit = counts.most_common(1)[0][0] if is_usual else ""
            if not _is_unit_of(unit, list(cells.values())):
                return numbers
        ways = {each: way for each in counts if (way := conversion(each, unit))}
        if len(ways) < len(counts):
            return numbers

    texts = [_number(cells[each]) if each in cells else each for each in labels.categories]
    column = pa.array(texts, pa.string()).take(pa.array(labels.codes, mask=labels.codes < 0))
    numbers = replace(table, columns=table.columns | {name: column}).numbers(name)
    values = numbers.values.copy()
    for own, way in ways.items():
        if way != Conversion():
            values[row_units == own] = converted(values[row_units == own], way)
    table.units[name] = unit
    detail = f"{', '.join(counts)} as {unit}" if list(counts) != [unit] else unit
    table.notes.add("changed", "Units were read from the cells", name, detail=detail)
    return numbers._replace(values=values)


def has_unit(cell: str) -> bool:
    """Whether the cell is a number with a usual unit."""
    match = _QUANTITY.fullmatch(normalised(cell))
    return bool(match and is_unit(_unit(match)))


def _number(match: re.Match[str]) -> str:
    return match["open"] + match["number"] + match["close"]


def _unit(match: re.Match[str]) -> str:
    return f"{match['currency']}{match['unit'] or ''}".strip()


def _is_unit_of(unit: str, cells: list[re.Match[str]]) -> bool:
    """Whether the text after the numbers in these cells is a unit.

    A lone letter, as in 3D, or an unknown word is a unit only behind measurements.
    """
    are_measured = len(cells) > MAX_STATES or any(re.search(r"\d[.,]\d", c[0]) for c in cells)
    is_spaced = all(cell[0][: cell.start("unit")].endswith(" ") for cell in cells)
    if is_known(unit) or (is_unit(unit) and " " not in unit) or unit in ("°", *_CURRENCIES):
        return are_measured or is_spaced or len(unit) > 1 or not unit.isalpha()
    return are_measured and is_spaced and unit.isalpha()
