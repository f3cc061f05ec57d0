"""`fdaselect inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fdaselect as fs

from .. import display
from ..arguments import NoteIds, Outcomes, Scheduler, Source
from ..flags import reading_options, with_reading_flags
from ..outputs import check_figure_path, check_output_file, write_figure, write_table
from ..scheduler import workers_at


@with_reading_flags()
def inspect(
    source: Source,
    outcomes: Outcomes = None,
    ids: NoteIds = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="CSV file for the measures, with a row for each sample."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="PNG, PDF or SVG file for the samples, overlaid."),
    ] = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """List what is read, and what a run would leave out, without fitting anything."""
    options = reading_options(reading)
    if out:
        check_output_file("--out", out, ".csv", [source, outcomes])
    if plot:
        check_figure_path(plot)
    with workers_at(scheduler), display.progress("reading") as progress:
        inspection = fs.inspect_curves(source, outcomes, progress=progress, **options)
    display.inspection(inspection, ids)
    if out:
        write_table(inspection.measures.reset_index(), out)
        display.say(f"\nMeasures: {out}")
    if plot:
        from ...plots.inspection import overlay

        display.odd_samples(inspection.odd)
        write_figure(lambda: overlay(inspection.curves, inspection.odd, ids), plot)
        display.say(f"\nFigure: {plot}")
