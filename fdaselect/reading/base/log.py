"""What the readers did, added up over files and flights."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ...notes import Note, NoteKind

_Entry = tuple[NoteKind, str, str, str]


class Log:
    """Collects notes. The same remark about many files becomes one note."""

    def __init__(self) -> None:
        self._counts: Counter[_Entry] = Counter()
        self._ids: dict[_Entry, dict[str, None]] = {}

    def add(
        self,
        kind: NoteKind,
        message: str,
        variable: str = "",
        *,
        count: int | None = None,
        of: str = "value",
        ids: Iterable[str] | None = None,
    ) -> None:
        """Record a sentence, without its full stop, unless it counts nothing or no flight."""
        flights = dict.fromkeys(() if ids is None else ids)
        if count == 0 or (ids is not None and not flights):
            return
        entry = (kind, message, variable, of)
        self._counts[entry] += int(count or 0)
        self._ids.setdefault(entry, {}).update(flights)

    def extend(self, other: Log, flight: str | None = None) -> None:
        """Take over the entries of `other`; those without ids concern `flight`."""
        for entry, ids in other._ids.items():
            self._counts[entry] += other._counts[entry]
            self._ids.setdefault(entry, {}).update(ids or ({flight: None} if flight else {}))

    def notes(self) -> list[Note]:
        notes = []
        for entry, ids in self._ids.items():
            kind, message, variable, of = entry
            sizes = ((self._counts[entry], of), (len(ids), "flight"))
            extent = " in ".join(f"{n:,} {noun}{'s' * (n != 1)}" for n, noun in sizes if n)
            sentence = f"{message} ({extent})." if extent else f"{message}."
            notes.append(Note(kind, sentence, variable, tuple(ids)))
        return notes
