"""`fdaselect events`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fdaselect as fs

from .. import display
from ..arguments import NoteIds, Scheduler, Source
from ..flags import reading_options, with_reading_flags
from ..outputs import check_output_file, write_table
from ..scheduler import workers_at

_NOT_FOR_EVENTS = (
    *("target", "censored", "positive", "adjust_for", "cluster", "order", "scalars", "reuse"),
    *("outcomes_id", "outcomes_sheet", "window", "event", "until", "axis", "time_zero"),
    *("only", "exclude", "bundles"),
)


@with_reading_flags(without=_NOT_FOR_EVENTS)
def events(
    source: Source,
    condition: Annotated[
        str | None, typer.Argument(help="Such as 'NormAc > 2'; by default the fleet file's align.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Folder for events.csv and event_rates.csv.")
    ] = None,
    ids: NoteIds = False,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """List each exceedance with its start, duration and peak, and their rate in each flight."""
    options = reading_options(reading)
    paths = [out / "events.csv", out / "event_rates.csv"] if out else []
    for path in paths:
        check_output_file("--out", path, ".csv", [source])
    with workers_at(scheduler), display.progress("reading") as progress:
        found = fs.find_events(source, condition, progress=progress, **options)
    display.events(found, ids)
    for table, path in zip((found.events, found.flights), paths, strict=False):
        write_table(table.reset_index(), path)
        display.say(f"Table: {path}")
