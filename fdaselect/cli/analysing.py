"""What `run`, `demo` and `report` share: hold a folder, analyse, save and print the answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import fdaselect as fs

from . import display
from .outputs import PAGE


@contextmanager
def holding_folder(out: Path) -> Iterator[None]:
    """Refuse a folder that cannot take the results before any work is done, and lock it."""
    from ..storage import sole_use_of

    fs.check_output_folder(out)
    with sole_use_of(out):
        yield


def analyze_and_save(
    data: fs.Dataset | fs.simulate.Simulation,
    origin: dict[str, Any],
    out: Path,
    ids: bool,
    arguments: dict[str, Any],
    wait_for_compiler: Callable[[], None],
) -> None:
    """`origin` says where the data came from, and `arguments` go to `analyze`."""
    display.say(display.size_of(data.curves))
    analyze = fs.analyze  # Its modules are imported while the compiler still works.
    wait_for_compiler()
    checkpoint = out / ".checkpoint"
    with display.progress("starting") as progress:
        arguments |= {"groups": data.groups, "progress": progress, "checkpoint": checkpoint}
        result = analyze(data.curves, data.y, **arguments)
    result = replace(result, settings={**result.settings, "input": origin})
    page = None
    if ids:
        from .flights_page import page_of

        with display.progress("writing the flights' page"):
            page = page_of(result, data, are_new=False, jobs=arguments.get("n_jobs"))
    save_and_show(result, out, ids, page)
    fs.clear_checkpoint(checkpoint)


def save_and_show(result: fs.Result, out: Path, ids: bool, flights_page: str | None) -> None:
    had_page = (out / PAGE).exists()
    with display.progress("writing the report"):
        fs.save_result(result, out, show_ids=ids, flights_page=flights_page)
    display.result(result)
    display.say(f"\nReport: {out / 'report.html'}")
    if flights_page:
        display.say(f"Flights, one by one: {out / PAGE}")
    elif had_page:
        display.say(f"The earlier {PAGE} was removed. `fdaselect run --ids` writes one.")
