"""Join the files of a folder, whose columns may differ in order, spelling and number."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..core.errors import InputError, listed, option
from ..core.units import unit_key
from .base.names import natural_key
from .base.note_collector import NoteCollector
from .base.recordings import Block, ExpressionRecord, Recordings, Values
from .base.value_counts import ValueCounts
from .gridding.fleet_types import usual_spellings
from .layouts.sequence import sort_rows
from .tables.cell_table import categorical, note_text
from .tables.cells import downcast


def merge(parts: Sequence[Recordings], notes: NoteCollector, is_aligned: bool) -> Recordings:
    """The flights of all parts, which are emptied on the way. Rows with one id are one flight."""
    ids = sorted({flight for part in parts for flight in part.ids}, key=natural_key)
    positions = {flight: k for k, flight in enumerate(ids)}
    model = next((part for part in parts if part.ids), parts[0])
    whole = replace(model, ids=ids, blocks=[], units={}, notes=notes, clocks={}, reasons={})
    whole.samples, whole.logs, whole.types, whole.expressions = {}, {}, {}, ExpressionRecord()
    whole.left_out = [flight for part in parts for flight in part.left_out]
    whole.layout = f"folder of {len(parts):,} files"
    whole.extent = (min(p.extent[0] for p in parts), max(p.extent[1] for p in parts))
    whole.turns_at_midnight = any(part.turns_at_midnight for part in parts)
    whole.net_falls = sum(part.net_falls for part in parts)
    is_split = len(ids) < sum(len(part.ids) for part in parts)
    _check_clocks([part for part in parts if part.ids], is_aligned)

    spelled = usual_spellings(list(dict.fromkeys(tuple(part.seen) for part in parts)))
    whole.seen = dict.fromkeys(spelled.values())
    whole.value_counts = {name: ValueCounts() for name in whole.seen}
    keys: dict[str, set[Hashable]] = defaultdict(set)
    for part in parts:
        whole.reasons |= part.reasons
        whole.samples |= part.samples
        for flight, metadata in part.logs.items():  # Of a flight in pieces, the earliest counts.
            if flight not in whole.logs or metadata.date < whole.logs[flight].date:
                whole.logs[flight] = metadata
        whole.types |= {spelled[name]: each for name, each in part.types.items() if name in spelled}
        _add_expressions(whole.expressions, part.expressions, spelled)
        for flight, settings in part.clocks.items():
            whole.clocks.setdefault(flight, []).extend(settings)
        for name, value_counts in part.value_counts.items():
            whole.value_counts[spelled[name]].add(value_counts)
        for name in part.parameters:
            if unit := part.units.get(name):
                whole.units.setdefault(spelled[name], unit)
        for block in part.blocks:
            block.flights = np.array([positions[i] for i in part.ids], np.int32)[block.flights]
            for name in block.columns:
                keys[spelled[name]].add(block.key)
            block.columns = {spelled[name]: values for name, values in block.columns.items()}

    clocks: dict[frozenset[Hashable], list[str]] = defaultdict(list)
    for name, each in keys.items():
        clocks[frozenset(each)].append(name)
    blocks = [block for part in parts for block in part.blocks]
    for each_key, names in clocks.items():
        own = [b for b in blocks if b.key in each_key and not b.columns.keys().isdisjoint(names)]
        columns = notes.map_in_threads(partial(_join, own), names)
        joined = Block(
            np.concatenate([block.flights for block in own]),
            np.concatenate([block.times for block in own]),
            dict(zip(names, columns, strict=True)),
        )
        if is_split:
            sort_rows(joined, whole)
        else:
            joined.sort()
        whole.blocks.append(joined)
    return whole


def _check_clocks(parts: Sequence[Recordings], is_aligned: bool) -> None:
    """Refuse files whose times cannot be put on one axis."""
    units = {unit_key(part.time_unit): part.time_unit for part in parts if part.time_unit}
    if len(units) > 1:
        raise InputError(
            f"The files give their time in {listed(units.values())}. Convert them to one unit "
            f"or, if these are one, name it with {option('time_unit')}."
        )
    kinds = {(p.time_kind, any(each[0].zoned for each in p.clocks.values())) for p in parts}
    if len(kinds) > 1 and not is_aligned:
        raise InputError(
            "The files are pieces of one table, but write their times in different ways: as "
            "numbers, clock times or dates, or with and without a zone. Write them alike."
        )


def _add_expressions(
    whole: ExpressionRecord, part: ExpressionRecord, spelled: dict[str, str]
) -> None:
    """Add what the expressions found in one file to the fleet's record."""
    whole.operands = sorted({*whole.operands, *map(spelled.__getitem__, part.operands)})
    whole.assumed |= {spelled[name]: each for name, each in part.assumed.items() if each}
    for name, labels in part.labels.items():
        whole.labels.setdefault(spelled[name], set()).update(labels)
    for name, derivation in part.derivations.items():
        whole.add_derivation(name, derivation)
    for name, each in part.measure_types.items():
        if each.unit or each.states or name not in whole.measure_types:
            whole.measure_types[name] = each


def _join(blocks: Sequence[Block], name: str, notes: NoteCollector) -> Values:
    """Move one column out of all blocks, and join it. It is text if it is so in most files."""
    pieces = [block.columns.pop(name, None) for block in blocks]
    texts = [piece for piece in pieces if isinstance(piece, pd.Categorical)]
    numbers = [piece for piece in pieces if isinstance(piece, np.ndarray)]
    n_numeric = sum(not np.isnan(piece).all() for piece in numbers) if texts else 0
    if len(texts) > n_numeric:
        message = "Numbers in place of text were read as missing"
        notes.add("dropped", message, name, count=n_numeric, of="file")
        blanks = (categorical(np.full(len(block.times), -1), []) for block in blocks)
        pairs = zip(pieces, blanks, strict=True)
        return union_categoricals([p if isinstance(p, pd.Categorical) else b for p, b in pairs])
    note_text(notes, name, sum(int(piece.notna().sum()) for piece in texts))
    filled = [
        piece if isinstance(piece, np.ndarray) else np.full(len(block.times), np.nan, np.float32)
        for piece, block in zip(pieces, blocks, strict=True)
    ]
    return downcast(np.concatenate(filled))
