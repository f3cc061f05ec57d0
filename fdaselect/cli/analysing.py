"""What `run`, `demo` and `report` share: hold a folder, analyse, save and print the answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fdaselect as fs

from . import display
from .figure_process import drawing_aside
from .outputs import PAGE
from .startup import compiling_ahead

if TYPE_CHECKING:
    from ..report.figures import Picture
    from .figure_process import StartDrawing


@dataclass(frozen=True)
class Run:
    """A run's folder, and the processes that work beside it."""

    out: Path
    ids: bool
    wait_for_compiler: Callable[[], None]
    start_drawing: StartDrawing


@contextmanager
def starting_run(out: Path, ids: bool, jobs: int | None) -> Iterator[Run]:
    """Refuse a folder that cannot take the results before any work is done, and lock it.

    The other processes start first, before this one imports anything slow.
    """
    with (
        compiling_ahead(jobs) as wait_for_compiler,
        drawing_aside(ids and jobs != 1) as start_drawing,
    ):
        from ..storage import sole_use_of

        fs.check_output_folder(out)
        with sole_use_of(out):
            yield Run(out, ids, wait_for_compiler, start_drawing)


def analyze_and_save(
    run: Run,
    data: fs.Dataset | fs.simulate.Simulation,
    origin: dict[str, Any],
    arguments: dict[str, Any],
) -> None:
    """`origin` says where the data came from, and `arguments` go to `analyze`."""
    display.say(display.size_of(data.curves))
    analyze = fs.analyze  # Its modules are imported while the compiler still works.
    run.wait_for_compiler()
    checkpoint = run.out / ".checkpoint"
    with display.progress("starting") as progress:
        arguments |= {"groups": data.groups, "progress": progress, "checkpoint": checkpoint}
        result = analyze(data.curves, data.y, **arguments)
    result = replace(result, settings={**result.settings, "input": origin})
    page, pictures = None, run.start_drawing(result)
    if run.ids:
        from .flights_page import page_of

        with display.progress("writing the flights' page"):
            page = page_of(result, data, are_new=False, jobs=arguments.get("n_jobs"))
    save_and_show(result, run.out, run.ids, page, pictures)
    fs.clear_checkpoint(checkpoint)


def save_and_show(
    result: fs.Result,
    out: Path,
    ids: bool,
    flights_page: str | None,
    pictures: Callable[[], list[Picture]] | None = None,
) -> None:
    from ..report.figures import draw_figures
    from ..storage.folder import save_with_pictures

    pictures = pictures or partial(draw_figures, result)
    had_page = (out / PAGE).exists()
    with display.progress("writing the report"):
        save_with_pictures(result, pictures, out, ids, flights_page)
    display.result(result)
    display.say(f"\nReport: {out / 'report.html'}")
    if flights_page:
        display.say(f"Flights, one by one: {out / PAGE}")
    elif had_page:
        display.say(f"The earlier {PAGE} was removed. `fdaselect run --ids` writes one.")
