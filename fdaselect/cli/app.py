"""The commands."""

import atexit
import gc
import inspect
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import fdaselect as fs

from ..core.errors import InputError, options_as_flags
from ..reading.base.options import SETTLED
from . import display
from .flags import given, reading_flags, reading_options, split
from .interrupts import prompt_interrupts
from .outputs import check_figure_path, check_table_path, write_figure, write_table
from .scheduler import workers_at
from .startup import quick_start

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _analysis(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Analysis")


Command = Callable[..., None]
Results = Annotated[Path, typer.Argument(metavar="DIR", help="The results of a run.")]
NoteIds = Annotated[bool, typer.Option("--ids", help="List the flights of each note.")]
Source = Annotated[
    Path, typer.Argument(metavar="CURVES", help="A table, or a folder with one file per flight.")
]
Alpha = Annotated[float | None, _analysis("Level at which p-values are cut.", "A")]
Seed = Annotated[int | None, _analysis("Seed of the random numbers.", "N")]
Jobs = Annotated[int | None, _analysis("Cores to use; all by default.", "N")]
Steps = Annotated[
    list[str] | None,
    _analysis(
        "Of variables,test,drivers,levels,intervals,horizon; all but the last by default.", "A,B"
    ),
]
Ids = Annotated[bool, typer.Option("--ids", help="Show flight ids in the report.")]
_OUTCOMES = typer.Option(metavar="FILE", help="Table with one row per flight.")
_NOT_FOR_EVENTS = (
    *("target", "censored", "positive", "adjust_for", "cluster", "order", "scalars", "reuse"),
    *("outcomes_id", "outcomes_sheet", "window", "event", "until", "axis", "time_zero"),
    *("only", "exclude", "bundles"),
)
_OUT = typer.Option(metavar="DIR", help="Folder for the results.")


def main() -> None:
    atexit.register(gc.freeze)  # A last collection would only delay the end.
    try:
        with prompt_interrupts():
            app(prog_name="fdaselect")
    except (InputError, OSError) as error:
        display.error(str(error))
        sys.exit(1)
    except MemoryError:
        display.error("Out of memory. Use a shorter --window, fewer parameters or fewer --jobs.")
        sys.exit(1)


def _with_reading_flags(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Put the reading options in place of the command's `**reading`."""

    def decorate(command: Command) -> Command:
        own = list(inspect.signature(command).parameters.values())[:-1]
        command.__signature__ = inspect.Signature([*own, *reading_flags(without)])  # type: ignore[attr-defined]
        return command

    return decorate


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        display.say(f"fdaselect {version('fdaselect')}")
        raise typer.Exit


@app.callback()
def _program(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find which recorded curves predict an outcome, at which scale and when."""
    context.with_resource(options_as_flags())


@app.command()
@_with_reading_flags()
def run(
    source: Source,
    out: Annotated[Path, _OUT],
    outcomes: Annotated[Path | None, _OUTCOMES] = None,
    ids: Ids = False,
    steps: Steps = None,
    keep: Annotated[list[str] | None, _analysis("Variables that must stay.", "A,B")] = None,
    task: Annotated[
        str | None,
        _analysis("auto, regression, classification, ordinal, count or survival.", "TASK"),
    ] = None,
    assigned: Annotated[
        bool | None,
        typer.Option(
            "--assigned/--observed",
            help="Whether the target is a condition of an experiment.",
            rich_help_panel="Analysis",
        ),
    ] = None,
    alpha: Alpha = None,
    scale: Annotated[str | None, _analysis("Importance to rank by.", "raw|rescaled")] = None,
    wavelet: Annotated[str | None, _analysis("An orthogonal wavelet, as sym8.", "NAME")] = None,
    recipe: Annotated[str | None, _analysis("Wavelet features.", "default|paper")] = None,
    basis: Annotated[str | None, _analysis("In place of wavelets.", "fpca|bspline")] = None,
    level_variables: Annotated[
        list[str] | None, _analysis("Variables whose levels are examined.", "A,B")
    ] = None,
    effort: Annotated[float | None, _analysis("Multiplies the trees; 1 by default.", "X")] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, _analysis("A dask scheduler to run on.", "ADDRESS")] = None,
    **reading: Any,
) -> None:
    """Analyse curves against an outcome, and write tables, figures and a report."""
    arguments = given(
        steps=split(steps),
        keep=split(keep),
        task=task,
        assigned=assigned,
        alpha=alpha,
        scale=scale,
        features=_features(basis, given(wavelet=wavelet, recipe=recipe)),
        level_variables=split(level_variables),
        effort=effort,
        random_state=seed,
        n_jobs=jobs,
    )
    with _claimed(out, jobs), workers_at(scheduler):
        with display.progress("reading") as progress:
            options = reading_options(reading)
            data = fs.read_dataset(source, outcomes, progress=progress, **options)
        arguments |= given(adjust_for=list(data.adjust_for), positive=data.positive)
        arguments |= {} if data.censored is None else {"censored": data.censored}
        _analyze(data, dict(data.settings), out, ids, {**arguments, "order": data.order})


@app.command()
def demo(
    out: Annotated[Path, _OUT] = Path("fdaselect-demo"),
    flights: Annotated[int | None, _analysis("Flights to simulate.", "N")] = None,
    steps: Steps = None,
    seed: Seed = None,
    jobs: Jobs = None,
) -> None:
    """Run the analysis on simulated approaches with a known cause of long landings."""
    simulation = given(n_flights=flights, random_state=seed)
    arguments = given(steps=split(steps), random_state=seed, n_jobs=jobs)
    with _claimed(out, jobs):
        data = fs.simulate.approaches(**simulation)
        display.say(f"The data is simulated. The causes planted in it: {', '.join(data.causes)}.")
        _analyze(data, {"curves": "simulated approaches", **simulation}, out, False, arguments)


@app.command("inspect")
@_with_reading_flags()
def inspect_source(
    source: Source,
    outcomes: Annotated[Path | None, _OUTCOMES] = None,
    ids: NoteIds = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="CSV file for the measures.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="PNG file for the samples, overlaid.")
    ] = None,
    **reading: Any,
) -> None:
    """List what is read, and what a run would leave out, without fitting anything."""
    options = reading_options(reading)
    if out:
        check_table_path(out, [source, outcomes])
    if plot:
        check_figure_path(plot)
    with display.progress("reading") as progress:
        inspection = fs.inspect_curves(source, outcomes, progress=progress, **options)
    display.inspection(inspection, ids)
    if out:
        write_table(inspection.measures.reset_index(), out)
        display.say(f"\nMeasures: {out}")
    if plot:
        from ..plots.inspection import overlay

        display.odd_samples(inspection.odd)
        write_figure(lambda: overlay(inspection.curves, inspection.odd, ids), plot)
        display.say(f"\nFigure: {plot}")


@app.command()
@_with_reading_flags(without=_NOT_FOR_EVENTS)
def events(
    source: Source,
    condition: Annotated[
        str | None, typer.Argument(help="Such as 'NormAc > 2'; by default the fleet file's align.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Folder for events.csv and event_rates.csv.")
    ] = None,
    ids: NoteIds = False,
    **reading: Any,
) -> None:
    """List each exceedance with its start, duration and peak, and their rate in each flight."""
    options = reading_options(reading)
    paths = [out / "events.csv", out / "event_rates.csv"] if out else []
    for path in paths:
        check_table_path(path, [source])
    with display.progress("reading") as progress:
        found = fs.find_events(source, condition, progress=progress, **options)
    display.events(found, ids)
    for table, path in zip((found.events, found.flights), paths, strict=False):
        write_table(table.reset_index(), path)
        display.say(f"Table: {path}")


@app.command()
def functions() -> None:
    """List the functions that the expressions of a fleet file can use."""
    from ..reading.expressions.functions import manual

    display.say(manual())


@app.command()
@_with_reading_flags(without=[*SETTLED, "cluster", "order"])
def score(
    folder: Results,
    source: Source,
    out: Annotated[Path, typer.Option(metavar="FILE", help="CSV file for the predictions.")],
    outcomes: Annotated[Path | None, _OUTCOMES] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="ID", help="Draw this flight over the fleet's bands.")
    ] = None,
    survival_at: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Times to give the chance of survival at."),
    ] = None,
    ids: NoteIds = False,
    **reading: Any,
) -> None:
    """Predict new flights with the model of a run, and say how well it still does."""
    from . import scoring

    options = reading_options(reading)
    check_table_path(out, [source, outcomes])
    scoring.check_not_a_result(out, folder)
    times = scoring.survival_times(split(survival_at))
    result = fs.load_result(folder)
    with display.progress("reading") as progress:
        data = scoring.read_flights(result, source, outcomes, progress=progress, **options)
    table = scoring.score_table(result, data, times)
    write_table(table, out)
    display.say("\n".join([f"Flights: {len(table):,}.", *scoring.verdict(result, table)]))
    display.notes(data.curves.notes, ids)
    display.say(f"\nScores: {out}")
    if plot is not None:
        one = scoring.flight_of(data.curves, plot)
        write_figure(lambda: scoring.draw(result, one), out.with_suffix(".png"))
        display.say(f"Figure: {out.with_suffix('.png')}")


@app.command()
def report(
    folder: Results,
    alpha: Alpha = None,
    ids: Ids = False,
) -> None:
    """Draw saved results again, or cut them at another alpha, without refitting."""
    with quick_start(None):
        result = fs.load_result(folder)
        _save_and_show(result if alpha is None else result.at_alpha(alpha), folder, ids)


@contextmanager
def _claimed(out: Path, jobs: int | None) -> Iterator[None]:
    """Refuse a folder that cannot take the results before any work is done, and hold it."""
    with quick_start(jobs):
        from ..storage import sole_use_of

        fs.check_output_folder(out)
        with sole_use_of(out):
            yield


def _features(basis: str | None, wavelets: dict[str, Any]) -> Any:
    if basis and wavelets:
        raise InputError("--basis replaces wavelets. Leave out --wavelet and --recipe.")
    if basis:
        return fs.BasisFeatures(**given(basis=basis))
    return fs.WaveletFeatures(**wavelets) if wavelets else None


def _analyze(
    data: "fs.Dataset | fs.simulate.Simulation",
    origin: dict[str, Any],
    out: Path,
    ids: bool,
    arguments: dict[str, Any],
) -> None:
    display.say(display.size_of(data.curves))
    checkpoint = out / ".checkpoint"
    with display.progress("starting") as progress:
        arguments |= {"groups": data.groups, "progress": progress, "checkpoint": checkpoint}
        result = fs.analyze(data.curves, data.y, **arguments)
    result = replace(result, settings={**result.settings, "input": origin})
    _save_and_show(result, out, ids)
    fs.clear_checkpoint(checkpoint)


def _save_and_show(result: "fs.Result", out: Path, ids: bool) -> None:
    with display.progress("writing the report"):
        fs.save_result(result, out, show_ids=ids)
    display.result(result, fs.describe(result))
    display.say(f"\nReport: {out / 'report.html'}")
