"""`fdaselect screen`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fdaselect as fs

from .. import display
from ..arguments import (
    ClusterName,
    NoteIds,
    Outcomes,
    OutFolder,
    SampleName,
    Scheduler,
    Source,
    analysis_option,
)
from ..flags import given, reading_options, with_reading_flags
from ..outputs import PAGE
from ..scheduler import workers_at

_ONLY_FOR_A_TARGET = ("target", "censored", "positive", "adjust_for", "order", "reuse")


@with_reading_flags(without=_ONLY_FOR_A_TARGET)
def screen(
    source: Source,
    out: OutFolder,
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="Ordinary flights to compare with, or the results of a run on such flights.",
        ),
    ] = None,
    outcomes: Outcomes = None,
    ids: NoteIds = False,
    alpha: Annotated[
        float | None,
        analysis_option("A", "False discovery rate at which flights are marked; 0.05 by default."),
    ] = None,
    sample_name: SampleName = None,
    cluster_name: ClusterName = None,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Find the flights that are unlike the rest, and say in which variable and when."""
    from ...results.words import Words
    from ...storage import sole_use_of
    from .. import screening

    options = reading_options(reading)
    screening.check_folder(out, [source, against, outcomes])
    with sole_use_of(out), workers_at(scheduler):
        with display.progress("reading") as progress:
            data, reference = screening.read(source, against, outcomes, progress, options)
        names = screening.nouns_of(data, sample_name, cluster_name)
        display.say(display.size_of(data.curves, Words.of(names).samples))
        with display.progress("screening"):
            found = fs.screen(
                data.curves, reference.against, reference.groups, **given(alpha=alpha)
            )
        with display.progress("writing the page"):
            screening.save(found, data, names, out)
    display.say("\n".join(screening.summary(found, names["sample_name"])))
    display.notes([*found.notes, *reference.notes], ids)
    display.say(f"\nTable: {out / screening.TABLE}\nFlights, one by one: {out / PAGE}")
