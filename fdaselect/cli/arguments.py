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
OutFolder = Annotated[Path, typer.Option(metavar="DIR", help="Folder to write to.")]
Outcomes = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Table with one row per flight: its target, cluster or scalars."
    ),
]
NoteIds = Annotated[bool, typer.Option("--ids", help="List the flights of each note.")]

# Named by hand, since importing the pipeline would slow `--help` by a second. A test compares them.
Steps = Annotated[
    list[str] | None,
    analysis_option(
        "A,B",
        "Of variables, test, drivers, levels, intervals, horizon; all but the last by default.",
    ),
]
Alpha = Annotated[
    float | None,
    analysis_option("A", "Level at which p-values are cut: 0.05 by default, at most 0.2."),
]
Seed = Annotated[int | None, analysis_option("N", "Seed of the random numbers; 0 by default.")]
Jobs = Annotated[int | None, analysis_option("N", "Cores to use; all by default.")]
Scheduler = Annotated[
    str | None,
    analysis_option("ADDRESS", "A dask scheduler whose workers read the logs and do the work."),
]


def _words_option(metavar: str, help: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Words")


SampleName = Annotated[
    str | None,
    _words_option(
        "NOUN", "Such as landing, or person/people. By default from the id column's name."
    ),
]
ClusterName = Annotated[
    str | None,
    _words_option("NOUN", "Such as aircraft. By default from the cluster column's name."),
]
OutcomeWords = Annotated[
    list[str] | None,
    _words_option("LOW,HIGH", "Words for a low and a high outcome, such as shorter,longer."),
]
