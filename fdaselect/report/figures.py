"""The figures of a report, each drawn once for the page and for its file."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from ..results import Result
from .cards import card_names
from .contents import Entry, contents, options_of
from .descriptions import describe_figure
from .svg import inline_svg


@dataclass(frozen=True)
class Picture:
    """A drawn entry. If it failed, it has no `svg`, and the caption says why."""

    entry: Entry
    svg: str
    caption: str


def draw_figures(result: Result) -> list[Picture]:
    """If a figure fails, the others are still drawn."""
    # Imported here, so that loading a result does not load matplotlib.
    from .. import plots
    from .drawing import draw_svg, report_style

    pictures, linked_names = [], frozenset(card_names(result))
    with report_style():
        for entry in contents(result):
            try:
                plot = partial(
                    getattr(plots, entry.plot),
                    result,
                    *entry.arguments,
                    **options_of(result, entry),
                )
                caption, alternative = describe_figure(result, entry)
                svg = inline_svg(draw_svg(plot, linked_names), entry.name, alternative)
            except Exception as error:
                svg, caption = "", f"The figure {entry.name} could not be drawn: {error!r}"
            pictures.append(Picture(entry, svg, caption))
    return pictures
