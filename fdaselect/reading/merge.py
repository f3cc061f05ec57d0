"""Join the files of a folder, whose columns may differ in order, spelling and number."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..errors import InputError, listed
from .base.log import Log
from .base.names import folded, natural
from .base.recordings import Block, Recordings, Values
from .tables.cell_table import categorical, note_text
from .tables.cells import narrowed


def merge(parts: Sequence[Recordings], log: Log) -> Recordings:
    """The flights of all parts, which are emptied on the way."""
    ids = sorted({flight for part in parts for flight in part.ids}, key=natural)
    positions = {flight: k for k, flight in enumerate(ids)}
    model = next((part for part in parts if part.ids), parts[0])
    whole = replace(model, ids=ids, blocks=[], units={}, log=log, seen={})
    whole.left_out = [flight for part in parts for flight in part.left_out]
    whole.layout = f"folder of {len(parts):,} files"
    whole.extent = (min(p.extent[0] for p in parts), max(p.extent[1] for p in parts))
    spellings: dict[str, str] = {}
    units: dict[str, dict[str, str]] = defaultdict(dict)
    keys: dict[str, set[Hashable]] = defaultdict(set)
    for part in parts:
        spelled = _usual_spellings(list(part.seen), spellings)
        whole.seen |= dict.fromkeys(spelled.values())
        for block in part.blocks:
            block.flights = np.array([positions[i] for i in part.ids], np.int32)[block.flights]
            for name in block.columns:
                keys[spelled[name]].add(block.key)
                if unit := part.units.get(name):
                    units[spelled[name]].setdefault(folded(unit), unit)
            block.columns = {spelled[name]: values for name, values in block.columns.items()}
    if len(time_units := {folded(p.time_unit) for p in parts if p.ids} - {""}) > 1:
        log.add("caution", f"The files give their time in {listed(sorted(time_units))}")
    for name, found in units.items():
        whole.units[name] = next(iter(found.values()))
        if len(found) > 1:
            message = f"The files give {name!r} in {listed(found.values())}; none was converted"
            log.add("caution", message, name)

    clocks: dict[frozenset[Hashable], list[str]] = defaultdict(list)
    for name, each in keys.items():
        clocks[frozenset(each)].append(name)
    blocks = [block for part in parts for block in part.blocks]
    for each_key, names in clocks.items():
        own = [b for b in blocks if b.key in each_key and not b.columns.keys().isdisjoint(names)]
        joined = Block(
            np.concatenate([block.flights for block in own]),
            np.concatenate([block.times for block in own]),
            {name: _join(name, own, log) for name in names},
        )
        joined.sort()
        whole.blocks.append(joined)
    return whole


def refuse_same_names(stems: Sequence[str]) -> None:
    series = pd.Series(stems)
    if len(repeated := series[series.duplicated()]):
        raise InputError(f"The folder has several files for {listed(repeated)}. Keep one of each.")


def _usual_spellings(names: list[str], spellings: dict[str, str]) -> dict[str, str]:
    """The first spelling met, except for names such as p and P that share a file."""
    usual = [spellings.setdefault(folded(name), name) for name in names]
    if len(set(usual)) < len(usual):
        usual = [
            new if usual.count(new) == 1 else old for old, new in zip(names, usual, strict=True)
        ]
    return dict(zip(names, usual, strict=True))


def _join(name: str, blocks: Sequence[Block], log: Log) -> Values:
    """A column is text if it is so in most of the files that give it values."""
    pieces = [block.columns.pop(name, None) for block in blocks]
    texts = [piece for piece in pieces if isinstance(piece, pd.Categorical)]
    numbers = [piece for piece in pieces if isinstance(piece, np.ndarray)]
    n_numeric = sum(not np.isnan(piece).all() for piece in numbers) if texts else 0
    if len(texts) > n_numeric:
        message = f"Numbers in place of the text of {name!r} were read as missing"
        log.add("dropped", message, name, count=n_numeric, of="file")
        return union_categoricals(
            [
                piece
                if isinstance(piece, pd.Categorical)
                else categorical(np.full(len(b.times), -1), [])
                for piece, b in zip(pieces, blocks, strict=True)
            ]
        )
    note_text(log, name, sum(int(piece.notna().sum()) for piece in texts))
    joined = np.concatenate(
        [
            piece if isinstance(piece, np.ndarray) else np.full(len(b.times), np.nan, np.float32)
            for piece, b in zip(pieces, blocks, strict=True)
        ]
    )
    return narrowed(joined)
