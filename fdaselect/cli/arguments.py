"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def analysis_option(metavar: str, help: str) -> Any:
    """An option in the part of `--help` that is headed Analysis."""
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Analysis")


Source = Annotated[
    Path, typer.Argument(metavar="CURVES", help="A table, or a folder with one file per flight.")
]
ResultFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The results of a run.")]
OutFolder = Annotated[Path, typer.Option(metavar="DIR", help="Folder for the results.")]
Outcomes = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Table with one row per flight.")
]
NoteIds = Annotated[bool, typer.Option("--ids", help="List the flights of each note.")]

Steps = Annotated[
    list[str] | None,
    analysis_option(
        "A,B", "Of variables,test,drivers,levels,intervals,horizon; all but the last by default."
    ),
]
Alpha = Annotated[float | None, analysis_option("A", "Level at which p-values are cut.")]
Seed = Annotated[int | None, analysis_option("N", "Seed of the random numbers.")]
Jobs = Annotated[int | None, analysis_option("N", "Cores to use; all by default.")]
Scheduler = Annotated[
    str | None,
    analysis_option("ADDRESS", "A dask scheduler whose workers read the logs and do the work."),
]


def _words_option(metavar: str, help: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Words")


SampleName = Annotated[
    str | None, _words_option("NOUN", "What a sample is, such as landing or person/people.")
]
ClusterName = Annotated[str | None, _words_option("NOUN", "What a cluster is, such as aircraft.")]
OutcomeWords = Annotated[
    list[str] | None,
    _words_option("LOW,HIGH", "Words for a low and a high outcome, such as shorter,longer."),
]
