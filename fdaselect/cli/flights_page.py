"""The page of the flights that a model was fitted to, or is applied to."""

from __future__ import annotations

import fdaselect as fs

from ..core.errors import InputError
from ..report.flights import flights_html
from . import display
from .flags import given


def page_of(
    result: fs.Result, data: fs.Dataset | fs.simulate.Simulation, *, are_new: bool, jobs: int | None
) -> str:
    """New flights are screened against those that were analysed, and these against each other."""
    try:
        screening = (
            fs.screen(data.curves, against=result)
            if are_new
            else fs.screen(data.curves, groups=data.groups)
        )
    except InputError as error:
        screening = None
        display.say(f"The flights' page has no oddness. {error}")
    return flights_html(
        data.curves,
        result=result,
        screening=screening,
        y=data.y,
        censored=getattr(data, "censored", None),
        groups=data.groups,
        links_to_report=not are_new,
        **given(n_jobs=jobs),
    )
