"""What all plots share: colours, sizes, and labels that stay plain text."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..core.errors import InputError, unknown
from ..families import FAMILIES
from ..results import Result
from ..results.record import Record
from ..results.roles import adjusted_for
from ..results.units import target_unit, unit_of

# Okabe and Ito's palette. Colour is never the only cue, so figures also work in grey.
BLUE, SKY, ORANGE, RED, GREEN, PINK = (
    "#0072B2",
    "#56B4E9",
    "#E69F00",
    "#D55E00",
    "#009E73",
    "#CC79A7",
)
INK, GREY, PALE = "#222222", "#777777", "#CCCCCC"
HIGHLIGHT = "#FBEFC8"

MAX_ROWS = 25
SMALL_FONT, TITLE_FONT = 8.5, 10
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text settings under which a name such as `$x_1$` is shown as it is written."""

_MAX_NAME_LENGTH = 70
_NAME_WIDTH, _TITLE_WIDTH = 24, 56
_LETTERS_PER_INCH = 9  # of a label, across the whole figure with its margins


def figure_size(n_rows: int = 0) -> tuple[float, float]:
    """Inches for a page-wide figure with this many labelled rows."""
    return 7.5, max(3.0, 1.0 + 0.25 * n_rows)


def axes_for(ax: Axes | None, n_rows: int = 0) -> Axes:
    if ax is None:
        # Imported here so that saving a result never loads pyplot or looks for a display.
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=figure_size(n_rows), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL_FONT)
    return ax


def nothing_to_draw(ax: Axes | None, step: str) -> Axes:
    ax = axes_for(ax)
    message = f"Nothing to draw: the '{step}' step did not run, or gave nothing for this plot."
    ax.text(0.5, 0.5, message, ha="center", va="center", wrap=True, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def rows_of(table: pd.DataFrame, variable: str | None) -> tuple[str, pd.DataFrame]:
    """A variable's name and rows; by default those of the table's first variable."""
    names = list(table["variable"].unique())
    if variable is None:
        variable = names[0]
    if variable not in names:
        raise unknown("variable for this plot", variable, names)
    return variable, table[table["variable"] == variable]


def first_rows(table: pd.DataFrame, top: int | None) -> pd.DataFrame:
    return table.iloc[: checked_top(top)]


def checked_top(top: int | None) -> int | None:
    if top is not None and top < 1:
        raise InputError(f"top must be at least 1, or None for all, not {top}.")
    return top


def share_shown(n_shown: int, n_all: int) -> str:
    return f" (first {n_shown} of {n_all})" if n_shown < n_all else ""


def shortened(name: object, length: int = _MAX_NAME_LENGTH) -> str:
    """One line that keeps both ends of a long name, where sensors tend to differ."""
    text = " ".join(str(name).splitlines()).expandtabs(1)
    half = length // 2
    return text if len(text) <= length else f"{text[:half]}…{text[1 - half :]}"


def folded(name: object) -> str:
    """A name on short lines, for a legend."""
    return textwrap.fill(str(name), _NAME_WIDTH)


def with_unit(name: str, unit: str) -> str:
    is_named = not unit or name.endswith((f"({unit})", f"[{unit}]"))
    return shortened(name) if is_named else f"{shortened(name)} ({unit})"


def value_label(result: Result, variable: str) -> str:
    """The title names the variable too, so a name too long for the axis can give way."""
    name = variable if len(variable) <= _NAME_WIDTH else "Value"
    return with_unit(name, unit_of(result, variable))


def target_label(result: Result) -> str:
    return with_unit(shortened(result.target, 2 * _NAME_WIDTH), target_unit(result))


def error_unit(result: Result) -> str:
    """That of a squared error, and so of an importance, such as " (m²)"."""
    unit = target_unit(result) if FAMILIES[result.family].learns_own_units else ""
    return f" ({unit if unit.isalpha() else f'[{unit}]'}²)" if unit else ""


def beyond(result: Record) -> str:
    """The end of a title that allows for known variables, or ""."""
    known = adjusted_for(result)
    return f", beyond {shortened(', '.join(known), _NAME_WIDTH)}" if known else ""


def label_along(ax: Axes, result: Record, title: str = "", y: str = "") -> None:
    """Label a plot along the axis of the curves, on which the flight runs from left to right."""
    zero = f"; 0 is {shortened(result.time_zero)}" if result.time_zero else ""
    label(ax, title, with_unit(result.time_name, result.time_unit) + zero, y)
    ax.xaxis.set_inverted(result.axis_falls)


def label(ax: Axes, title: str = "", x: str = "", y: str = "") -> None:
    across, up = (_LETTERS_PER_INCH * pixels / ax.figure.dpi for pixels in ax.figure.bbox.size)
    set_title(ax, _wrapped(title, min(across, _TITLE_WIDTH)))
    ax.set_xlabel(_wrapped(x, 1.3 * across), fontsize=9, **PLAIN)
    ax.set_ylabel(_wrapped(y, 1.2 * up), fontsize=9, **PLAIN)


def set_title(ax: Axes, title: str, y: float | None = None) -> None:
    ax.set_title(title, loc="left", y=y, fontsize=TITLE_FONT, fontweight="bold", **PLAIN)


def _wrapped(text: str, width: float) -> str:
    wrapper = textwrap.TextWrapper(max(int(width), _NAME_WIDTH), break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, text.splitlines()))


def label_rows(ax: Axes, names: Iterable[object]) -> None:
    """Name the rows at y = 0, 1, ..., from the top down."""
    full = [str(name) for name in names]
    counts = Counter(map(shortened, full))
    texts = [_halved(shortened(name) if counts[shortened(name)] == 1 else name) for name in full]
    size = 7 if any("\n" in text for text in texts) else SMALL_FONT
    ax.set_yticks(range(len(texts)), texts, fontsize=size, linespacing=0.95, **PLAIN)
    ax.set_ylim(len(texts) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def _halved(text: str) -> str:
    half = (len(text) + 1) // 2
    return text if len(text) <= _MAX_NAME_LENGTH // 2 else f"{text[:half]}\n{text[half:]}"


def legend_beside(ax: Axes, entries: Mapping[str, Artist], title: str = "") -> None:
    """A legend to the right of the axes, where it hides no data."""
    legend = ax.legend(
        list(entries.values()),
        list(entries),
        title=title,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        alignment="left",
        frameon=False,
        fontsize=SMALL_FONT,
        title_fontsize=SMALL_FONT,
    )
    for text in (*legend.get_texts(), legend.get_title()):
        text.set(**PLAIN)
