"""What the readers did, added up over files, flights and parameters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from joblib import parallel_config

from ...core.notes import Note, NoteKind, gravest_first
from ...execution.runner import Runner
from .defaults import THREADS

Item = TypeVar("Item")
Value = TypeVar("Value")

_NAMES_SHOWN = 40  # about five lines of a terminal; `Note.variables` has them all


@dataclass
class _Tally:
    """What one note counts and names. A variable may have a detail, such as an angle's centre."""

    count: int = 0
    ids: dict[str, None] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


class NoteCollector:
    """Collects notes. The same remark about many files or parameters becomes one note."""

    def __init__(self) -> None:
        self._tallies: dict[tuple[NoteKind, str, str], _Tally] = defaultdict(_Tally)

    def add(
        self,
        kind: NoteKind,
        message: str,
        variable: str = "",
        *,
        detail: str = "",
        count: int | np.integer | None = None,
        of: str = "value",
        ids: Iterable[str] | None = None,
    ) -> None:
        """Record a sentence, unless it counts nothing or no flight.

        The sentence has no full stop and names no variable: those are listed after it.
        """
        flights = dict.fromkeys(() if ids is None else ids)
        if count == 0 or (ids is not None and not flights):
            return
        tally = self._tallies[kind, message, of]
        tally.count += int(count or 0)
        tally.ids |= flights
        if variable:
            tally.variables[variable] = detail

    def extend(self, other: NoteCollector, flights: Sequence[str] = ()) -> None:
        """Take over the notes of `other`; those without ids concern `flights`."""
        for key, more in other._tallies.items():
            tally = self._tallies[key]
            tally.count += more.count
            tally.ids |= more.ids or dict.fromkeys(flights)
            tally.variables |= more.variables

    def map_in_threads(
        self, work: Callable[[Item, NoteCollector], Value], items: Sequence[Item]
    ) -> list[Value]:
        """`work(item, log)` for each item, here and in threads. Notes keep the items' order."""
        logs = [NoteCollector() for _ in items]
        with parallel_config(backend="threading"):
            runner = Runner(items, THREADS)
            values = list(runner.stream(lambda _, k: work(items[k], logs[k]), range(len(items))))
        for notes in logs:
            self.extend(notes)
        return values

    def as_list(self) -> list[Note]:
        return gravest_first(_note(*key, tally) for key, tally in self._tallies.items())


def _note(kind: NoteKind, message: str, noun: str, tally: _Tally) -> Note:
    """The sentence, followed by its counts and its variables."""
    sizes = ((tally.count, noun), (len(tally.ids) * (noun != "file"), "flight"))
    if size := " in ".join(f"{n:,} {each}{'s' * (n != 1)}" for n, each in sizes if n):
        message += f" ({size})"
    names = [
        f"{name!r} ({detail})" if detail else repr(name) for name, detail in tally.variables.items()
    ]
    if names:
        message += f": {', '.join(names[:_NAMES_SHOWN])}"
    if len(names) > _NAMES_SHOWN:
        message += f" and {len(names) - _NAMES_SHOWN} more"
    variables = tuple(tally.variables)
    single = variables[0] if len(variables) == 1 else ""
    return Note(kind, f"{message}.", single, tuple(tally.ids), variables)
