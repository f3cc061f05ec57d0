"""`fdaselect run`."""

from typing import Annotated, Any

import typer

import fdaselect as fs

from ...core.errors import InputError
from .. import display
from ..analysing import analyze_and_save, starting_run
from ..arguments import (
    Alpha,
    ClusterName,
    Jobs,
    Outcomes,
    OutcomeWords,
    OutFolder,
    SampleName,
    Scheduler,
    Seed,
    Source,
    Steps,
    analysis_option,
)
from ..flags import given, reading_options, split, with_reading_flags
from ..scheduler import workers_at


@with_reading_flags()
def run(
    source: Source,
    out: OutFolder,
    outcomes: Outcomes = None,
    ids: Annotated[
        bool, typer.Option("--ids", help="Write flights.html, and show flight ids in the report.")
    ] = False,
    steps: Steps = None,
    keep: Annotated[
        list[str] | None, analysis_option("A,B", "Variables that are never eliminated.")
    ] = None,
    task: Annotated[
        str | None,
        analysis_option("TASK", "auto, regression, classification, ordinal, count or survival."),
    ] = None,
    assigned: Annotated[
        bool | None,
        typer.Option(
            "--assigned/--observed",
            help="Whether the classes are conditions of an experiment. If so, the answer "
            "leads with how the curves differ.",
            rich_help_panel="Analysis",
        ),
    ] = None,
    alpha: Alpha = None,
    scale: Annotated[str | None, analysis_option("raw|rescaled", "Importance to rank by.")] = None,
    wavelet: Annotated[
        str | None, analysis_option("NAME", "An orthogonal wavelet, such as sym8; db4 by default.")
    ] = None,
    recipe: Annotated[
        str | None,
        analysis_option("default|paper", "The default wavelet features, or the paper's."),
    ] = None,
    basis: Annotated[
        str | None, analysis_option("fpca|bspline", "A basis in place of wavelets.")
    ] = None,
    level_variables: Annotated[
        list[str] | None,
        analysis_option("A,B", "Variables whose levels are examined; the leading ones by default."),
    ] = None,
    effort: Annotated[
        float | None,
        analysis_option("X", "Multiplies the trees; 1 by default. More finds weaker effects."),
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    sample_name: SampleName = None,
    cluster_name: ClusterName = None,
    outcome_words: OutcomeWords = None,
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
        sample_name=sample_name,
        cluster_name=cluster_name,
        outcome_words=split(outcome_words),
    )
    with starting_run(out, ids, jobs) as started, workers_at(scheduler):
        with display.progress("reading") as progress:
            options = reading_options(reading)
            data = fs.read_dataset(source, outcomes, progress=progress, **options)
        arguments |= given(adjust_for=list(data.adjust_for), positive=data.positive)
        arguments |= {} if data.censored is None else {"censored": data.censored}
        arguments |= {"order": data.order}
        analyze_and_save(started, data, dict(data.settings), arguments)


def _features(basis: str | None, wavelet_options: dict[str, Any]) -> Any:
    if basis and wavelet_options:
        raise InputError("--basis replaces wavelets. Leave out --wavelet and --recipe.")
    if basis:
        return fs.BasisFeatures(**given(basis=basis))
    return fs.WaveletFeatures(**wavelet_options) if wavelet_options else None
