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
from .base.log import Log
from .base.names import natural
from .base.recordings import Block, Evaluation, Recordings, Values
from .base.traits import Traits
from .gridding.fleet_types import usual_spellings
from .layouts.sequence import sort_rows
from .tables.cell_table import categorical, note_text
from .tables.cells import narrowed


def merge(parts: Sequence[Recordings], log: Log, is_aligned: bool) -> Recordings:
    """The flights of all parts, which are emptied on the way. Rows with one id are one flight."""
    ids = sorted({flight for part in parts for flight in part.ids}, key=natural)
    positions = {flight: k for k, flight in enumerate(ids)}
    model = next((part for part in parts if part.ids), parts[0])
    whole = replace(model, ids=ids, blocks=[], units={}, log=log, clocks={}, reasons={})
    whole.samples, whole.logs, whole.types, whole.evaluation = {}, {}, {}, Evaluation()
    whole.left_out = [flight for part in parts for flight in part.left_out]
    whole.layout = f"folder of {len(parts):,} files"
    whole.extent = (min(p.extent[0] for p in parts), max(p.extent[1] for p in parts))
    whole.turns_at_midnight = any(part.turns_at_midnight for part in parts)
    whole.net_falls = sum(part.net_falls for part in parts)
    is_split = len(ids) < sum(len(part.ids) for part in parts)
    _check_clocks([part for part in parts if part.ids], is_aligned)

    spelled = usual_spellings(list(dict.fromkeys(tuple(part.seen) for part in parts)))
    whole.seen = dict.fromkeys(spelled.values())
    whole.traits = {name: Traits() for name in whole.seen}
    keys: dict[str, set[Hashable]] = defaultdict(set)
    for part in parts:
        whole.reasons |= part.reasons
        whole.samples |= part.samples
        for flight, facts in part.logs.items():  # Of a flight in pieces, the earliest counts.
            if flight not in whole.logs or facts.date < whole.logs[flight].date:
                whole.logs[flight] = facts
        whole.types |= {spelled[name]: each for name, each in part.types.items() if name in spelled}
        _add_evaluation(whole.evaluation, part.evaluation, spelled)
        for flight, settings in part.clocks.items():
            whole.clocks.setdefault(flight, []).extend(settings)
        for name, traits in part.traits.items():
            whole.traits[spelled[name]].add(traits)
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
        columns = log.map_in_threads(partial(_join, own), names)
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


def _add_evaluation(whole: Evaluation, part: Evaluation, spelled: dict[str, str]) -> None:
    whole.operands = sorted({*whole.operands, *map(spelled.__getitem__, part.operands)})
    whole.assumed |= {spelled[name]: each for name, each in part.assumed.items() if each}
    for name, labels in part.labels.items():
        whole.labels.setdefault(spelled[name], set()).update(labels)
    for name, derivation in part.derivations.items():
        whole.add_derivation(name, derivation)
    for name, each in part.measure_types.items():
        if each.unit or each.states or name not in whole.measure_types:
            whole.measure_types[name] = each


def _join(blocks: Sequence[Block], name: str, log: Log) -> Values:
    """A column is text if it is so in most of the files that give it values."""
    pieces = [block.columns.pop(name, None) for block in blocks]
    texts = [piece for piece in pieces if isinstance(piece, pd.Categorical)]
    numbers = [piece for piece in pieces if isinstance(piece, np.ndarray)]
    n_numeric = sum(not np.isnan(piece).all() for piece in numbers) if texts else 0
    if len(texts) > n_numeric:
        message = "Numbers in place of text were read as missing"
        log.add("dropped", message, name, count=n_numeric, of="file")
        blanks = (categorical(np.full(len(block.times), -1), []) for block in blocks)
        pairs = zip(pieces, blanks, strict=True)
        return union_categoricals([p if isinstance(p, pd.Categorical) else b for p, b in pairs])
    note_text(log, name, sum(int(piece.notna().sum()) for piece in texts))
    filled = [
        piece if isinstance(piece, np.ndarray) else np.full(len(block.times), np.nan, np.float32)
        for piece, block in zip(pieces, blocks, strict=True)
    ]
    return narrowed(np.concatenate(filled))
