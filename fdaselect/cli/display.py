"""What the commands print. Text from users goes through `_plain`, and is never markup."""

from __future__ import annotations

import math
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from ..core.errors import listed
from ..core.notes import gravest_first
from ..reading.base.names import FILES_LEFT_OUT

if TYPE_CHECKING:
    import pandas as pd

    from fdaselect import Curves, EventList, Inspection, Note, Result

# With the answer, these fit on one screen.
_ROWS_SHOWN = 10
_NOTES_SHOWN = 3
_FILES_SHOWN = 20
_LABELS_SHOWN = 4
_LOG_EVERY_SECONDS = 30
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    Console().print(_plain(text), soft_wrap=True)


def error(message: str) -> None:
    Console(stderr=True).print(Text("Error:", "bold red"), _plain(message), soft_wrap=True)


def restore_cursor() -> None:
    """The progress bar hides it."""
    Console(file=sys.__stderr__).show_cursor()


@contextmanager
def progress(first_step: str) -> Iterator[Callable[[str, float], None]]:
    """A bar with the time left or, where the output is a log, a line now and then."""
    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[left]}"),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task = bar.add_task(first_step, total=None, left="")
    started = logged = time.monotonic()

    def update(step: str, fraction: float) -> None:
        nonlocal logged
        now = time.monotonic()
        seconds = round((now - started) * (1 - fraction) / fraction) if fraction > 0.02 else None
        left = "" if seconds is None else f"about {seconds // 60}:{seconds % 60:02} left"
        bar.update(task, description=step, total=1, completed=fraction, left=left)
        if bar.disable and now - logged > _LOG_EVERY_SECONDS:
            logged = now
            console.print(_plain(f"{step}: {fraction:.0%} {left}"))

    try:
        with bar:
            yield update
    except KeyboardInterrupt:
        console.print("Interrupted.")
        raise


def size_of(curves: Curves, samples: str = "flights") -> str:
    sizes = {
        samples[:1].upper() + samples[1:]: len(curves),
        "curves": len(curves.variables),
        "scalars": curves.scalars.shape[1],
    }
    return ", ".join(f"{noun}: {count:,}" for noun, count in sizes.items() if count) + "."


def result(result: Result) -> None:
    """The answer, the variables that have a part in it, and what was dropped."""
    import pandas as pd

    from ..results.roles import NOT_ASSESSABLE, NOTHING

    answer = result.answer
    say("\n" + "\n".join(answer.lines()) + "\n")
    found = [
        each for each in answer.verdicts.values() if each.role not in (NOTHING, NOT_ASSESSABLE)
    ]
    if rows := [(each.variable, each.label, each.size, each.where) for each in found[:_ROWS_SHOWN]]:
        headings = ["variable", "role", "size", "where"]
        _table(pd.DataFrame(rows, columns=headings), dict.fromkeys(headings, ""))
        if more := len(answer.verdicts) - len(rows):
            say(f"The report has the other {more}.\n")
    dropped = [note for note in result.notes if note.kind == "dropped"][:_NOTES_SHOWN]
    notes(dropped, show_ids=False)
    if more := sum(note.kind != "caution" for note in result.notes) - len(dropped):
        say(f"Further notes on the data, in the report: {more}.")


def inspection(inspection: Inspection, show_ids: bool) -> None:
    curves, (start, end) = inspection.curves, inspection.window
    say(f"Layout: {inspection.layout}. {size_of(curves)}")
    say(f"Ids{f' from {inspection.id!r}' if inspection.id else ''}: {listed(curves.ids, 4)}")
    say(f"Axis {curves.time_name!r}: {start:g} to {end:g} {curves.time_unit}".strip())
    table = inspection.parameters
    rate = {"rate (Hz)": ".4g"} if curves.time_unit == "s" else {"step": ".5g"}
    formats = {"parameter": "", "kind": "", "unit": "", **rate, "filled": ".1%", "missing": ".1%"}
    headings = {"rate": "rate (Hz)", "dropout_code": "dropout?"}
    _table(table.rename(columns=headings), formats | {"dropout?": "g"})
    for reason, names in table[table["left_out"] != ""].groupby("left_out")["parameter"]:
        say(f"A run would leave out, because {reason}: {', '.join(names)}")
    _measures(inspection.measures)
    if len(entries := inspection.logs.columns):
        say(f"The logs also give: {', '.join(entries)}")
    notes(curves.notes, show_ids)


def odd_samples(odd: pd.DataFrame) -> None:
    for name, ids in odd.groupby("parameter", sort=False)["id"]:
        say(f"Odd in {name}: {listed(ids, 5)}")


def events(found: EventList, show_ids: bool) -> None:
    counts = found.flights["events"].dropna()
    say(
        f"Events: {len(found.events):,}, in {(counts > 0).sum():,} of {len(counts):,} flights"
        + (f": {counts.mean():.3g} a flight." if len(counts) else ".")
    )
    if lacking := list(found.flights.index.difference(counts.index)):
        say(f"Not counted, for lack of values: {listed(lacking)}")
    formats = {"id": "", "start": ".10g", "duration": ".6g", "peak": ".6g", "peak_time": ".10g"}
    if len(found.events):
        _table(found.events.reset_index().head(_ROWS_SHOWN), formats)
    if (more := len(found.events) - _ROWS_SHOWN) > 0:
        say(f"{more:,} more; --out writes them all.\n")
    notes(found.notes, show_ids)


def _measures(measures: pd.DataFrame) -> None:
    import pandas as pd

    if "log" in measures:
        say(f"\n{len(measures):,} events in {measures['log'].nunique():,} logs.")
    rows = []
    for name, column in measures.drop(columns=["log", "event_time"], errors="ignore").items():
        row: dict[str, object] = {"measure": name, "missing": column.isna().mean()}
        values = column.dropna().infer_objects()
        if values.dtype.kind == "f":
            row |= {"least": values.min(), "median": values.median(), "most": values.max()}
        else:
            counts = values.value_counts().head(_LABELS_SHOWN)
            row["commonest"] = ", ".join(f"{label}: {count:,}" for label, count in counts.items())
        rows.append(row)
    if rows:
        sizes = dict.fromkeys(["least", "median", "most"], ".4g")
        _table(pd.DataFrame(rows), {"measure": "", **sizes, "commonest": "", "missing": ".1%"})


def notes(remarks: Sequence[Note], show_ids: bool) -> None:
    for note in gravest_first(remarks):
        n_shown = len(note.ids) if show_ids else _FILES_SHOWN * (FILES_LEFT_OUT in note.message)
        ids = f" {listed(note.ids, n_shown)}" if n_shown and note.ids else ""
        say(f"{note.kind}: {note.message}{ids}")


def _table(frame: pd.DataFrame, formats: Mapping[str, str]) -> None:
    """The columns that hold something, each number in its format."""
    cells = {
        name: [_cell(value, spec) for value in frame[name].tolist()]
        for name, spec in formats.items()
        if name in frame
    }
    cells = {name: column for name, column in cells.items() if any(column)}
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, show_edge=False, pad_edge=False)
    for name in cells:
        table.add_column(name, justify="right" if formats[name] else "left", overflow="fold")
    for row in zip(*cells.values(), strict=True):
        table.add_row(*map(_plain, row))
    Console().print(table)


def _cell(value: object, spec: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, int | float):
        return value if isinstance(value, str) else ""
    text = "" if math.isnan(value) else format(value, f"z{spec}")
    return format(float(text), "g") if "e+" in text else text


def _plain(text: str) -> Text:
    """Text without control characters, and that this terminal can encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return Text(_CONTROL.sub(" ", text).encode(encoding, "backslashreplace").decode(encoding))
