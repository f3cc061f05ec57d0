"""`fdaselect score`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fdaselect as fs

from ...core.files import replace_file
from ...reading.base.options import SETTLED
from .. import display
from ..arguments import NoteIds, Outcomes, ResultFolder, Scheduler, Source
from ..flags import reading_options, split, with_reading_flags
from ..outputs import check_output_file, write_figure, write_table
from ..scheduler import workers_at


@with_reading_flags(without=[*SETTLED, "cluster", "order"])
def score(
    folder: ResultFolder,
    source: Source,
    out: Annotated[Path, typer.Option(metavar="FILE", help="CSV file for the predictions.")],
    outcomes: Outcomes = None,
    flights_page: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="HTML file that lists the flights and draws each."),
    ] = None,
    plot: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="Draw this flight over the fleet's bands, as a PNG beside --out."
        ),
    ] = None,
    survival_at: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B", help="For a time to an event: times to give the chance of survival at."
        ),
    ] = None,
    ids: NoteIds = False,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Predict new flights with the model of a run, and say how well it still does."""
    from .. import scoring

    options = reading_options(reading)
    check_output_file("--out", out, ".csv", [source, outcomes])
    scoring.check_not_a_result("--out", out, folder)
    if flights_page:
        check_output_file("--flights-page", flights_page, ".html", [source, outcomes])
        scoring.check_not_a_result("--flights-page", flights_page, folder)
    times = scoring.survival_times(split(survival_at))
    result = fs.load_result(folder)
    with workers_at(scheduler), display.progress("reading") as progress:
        data = scoring.read_flights(result, source, outcomes, progress=progress, **options)
    table = scoring.score_table(result, data, times)
    write_table(table, out)
    display.say("\n".join([f"Flights: {len(table):,}.", *scoring.verdict(result, table)]))
    display.notes(data.curves.notes, ids)
    display.say(f"\nScores: {out}")
    if flights_page:
        from ..flights_page import page_of

        with display.progress("writing the page"):
            replace_file(flights_page, page_of(result, data, are_new=True, jobs=None).encode())
        display.say(f"Flights, one by one: {flights_page}")
    if plot is not None:
        one = scoring.flight_of(data.curves, plot)
        write_figure(lambda: scoring.draw(result, one), out.with_suffix(".png"))
        display.say(f"Figure: {out.with_suffix('.png')}")
