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
class _Extent:
    """How far a fact reaches. Each variable may have a detail, such as an angle's centre."""

    count: int = 0
    ids: dict[str, None] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)


class Log:
    """Collects notes. The same remark about many files or parameters becomes one note."""

    def __init__(self) -> None:
        self._facts: dict[tuple[NoteKind, str, str], _Extent] = defaultdict(_Extent)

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
        extent = self._facts[kind, message, of]
        extent.count += int(count or 0)
        extent.ids |= flights
        if variable:
            extent.variables[variable] = detail

    def extend(self, other: Log, flights: Sequence[str] = ()) -> None:
        """Take over the facts of `other`; those without ids concern `flights`."""
        for fact, more in other._facts.items():
            extent = self._facts[fact]
            extent.count += more.count
            extent.ids |= more.ids or dict.fromkeys(flights)
            extent.variables |= more.variables

    def map_in_threads(
        self, work: Callable[[Item, Log], Value], items: Sequence[Item]
    ) -> list[Value]:
        """`work(item, log)` for each item, here and in threads. Notes keep the items' order."""
        logs = [Log() for _ in items]
        with parallel_config(backend="threading"):
            runner = Runner(items, THREADS)
            values = list(runner.stream(lambda _, k: work(items[k], logs[k]), range(len(items))))
        for log in logs:
            self.extend(log)
        return values

    def notes(self) -> list[Note]:
        return gravest_first(_note(*fact, extent) for fact, extent in self._facts.items())


def _note(kind: NoteKind, message: str, noun: str, extent: _Extent) -> Note:
    sizes = ((extent.count, noun), (len(extent.ids) * (noun != "file"), "flight"))
    if size := " in ".join(f"{n:,} {each}{'s' * (n != 1)}" for n, each in sizes if n):
        message += f" ({size})"
    names = [
        f"{name!r} ({detail})" if detail else repr(name)
        for name, detail in extent.variables.items()
    ]
    if names:
        message += f": {', '.join(names[:_NAMES_SHOWN])}"
    if len(names) > _NAMES_SHOWN:
        message += f" and {len(names) - _NAMES_SHOWN} more"
    variables = tuple(extent.variables)
    single = variables[0] if len(variables) == 1 else ""
    return Note(kind, f"{message}.", single, tuple(extent.ids), variables)
