"""What all plots share: colours, sizes, and labels that stay plain text."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.transforms import offset_copy

from ..core.aliases import Doubles
from ..core.errors import InputError, unknown
from ..families import FAMILIES
from ..results import Result, palette
from ..results.answer.outcome import class_name
from ..results.effects import words_of
from ..results.record import Record
from ..results.roles import adjusted_for
from ..results.units import target_unit, unit_of

SHADES = LinearSegmentedColormap.from_list("shades", [(palette.BLUE, 0.0), (palette.BLUE, 1.0)])
"""From clear to blue, so that it suits dark paper too."""

MAX_ROWS = 25
SMALL_FONT, LABEL_FONT, TITLE_FONT = 8.5, 9, 10
LINE_HEIGHT = 1.25  # of the size of the font
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text settings under which a name such as `$x_1$` is shown as it is written."""

_MAX_NAME_LENGTH = 70
_NAME_WIDTH, _TITLE_WIDTH = 24, 56
_LETTERS_PER_INCH = 14  # of a label in DejaVu Sans, with room for capitals
_MIN_WIDE_AXES = 4  # inches; beside narrower axes, a legend or long names leave no room for data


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


def printable(name: object) -> str:
    """On one line, and without the control characters that SVG cannot hold."""
    return "".join(letter if letter.isprintable() else " " for letter in str(name))


def shortened(name: object, length: int = _MAX_NAME_LENGTH) -> str:
    """One line that keeps both ends of a long name, where sensors tend to differ."""
    text = printable(name)
    half = length // 2
    return text if len(text) <= length else f"{text[:half]}…{text[1 - half :]}"


def with_unit(name: str, unit: str) -> str:
    is_named = not unit or name.endswith((f"({unit})", f"[{unit}]"))
    return shortened(name) if is_named else f"{shortened(name)} ({unit})"


def value_label(result: Result, variable: str) -> str:
    """The axis label for a variable's values; "Value" if its name is too long for that."""
    name = variable if len(variable) <= _NAME_WIDTH else "Value"
    return with_unit(name, unit_of(result, variable))


def target_label(result: Result) -> str:
    return with_unit(shortened(result.target, 2 * _NAME_WIDTH), target_unit(result))


def outcome_label(result: Result, template: str, outcome_class: str) -> str:
    """One of the axis labels in a family's `EffectWords`, filled in."""
    return template.format(
        label=target_label(result),
        target=shortened(result.target),
        outcome_class=shortened(class_name(result, outcome_class)),
    )


def size_label(result: Result, outcome_class: str) -> str:
    """Such as "Change in distance (m)" or "Odds ratio of long"."""
    text = outcome_label(result, words_of(result, outcome_class).size_axis, outcome_class)
    return f"{text} of {shortened(class_name(result, outcome_class))}" if outcome_class else text


def error_unit(result: Result) -> str:
    """The unit of a squared error, and so of an importance, such as " (m²)"."""
    unit = target_unit(result) if FAMILIES[result.family].learns_own_units else ""
    return f" ({unit if unit.isalpha() else f'[{unit}]'}²)" if unit else ""


def beyond(result: Record) -> str:
    """The end of a title that allows for known variables, or ""."""
    known = adjusted_for(result)
    return f", beyond {shortened(', '.join(known), _NAME_WIDTH)}" if known else ""


def label_along(ax: Axes, result: Record, title: str = "", y: str = "") -> None:
    """Label a plot along the axis of the curves, on which the flight runs from left to right."""
    axis = with_unit(result.time_name, result.time_unit)
    with_zero = f"{axis}; 0 is {shortened(result.time_zero)}"
    has_room = not is_narrow(ax) or len(with_zero) <= letters_across(ax)
    label(ax, title, with_zero if result.time_zero and has_room else axis, y)
    ax.xaxis.set_inverted(result.axis_falls)


def label(ax: Axes, title: str = "", x: str = "", y: str = "") -> None:
    across, up = _LETTERS_PER_INCH * _inches(ax)
    set_title(ax, wrapped(title, min(0.9 * across, _TITLE_WIDTH)))
    ax.set_xlabel(wrapped(x, across), fontsize=LABEL_FONT, **PLAIN)
    ax.set_ylabel(wrapped(y, up), fontsize=LABEL_FONT, **PLAIN)


def set_title(ax: Axes, title: str, **place: Any) -> None:
    ax.set_title(title, loc="left", fontsize=TITLE_FONT, fontweight="bold", **PLAIN, **place)


def wrapped(text: str, width: float) -> str:
    wrapper = textwrap.TextWrapper(max(int(width), _NAME_WIDTH), break_on_hyphens=False)
    return "\n".join(wrapper.fill(printable(line)) for line in text.splitlines())


def letters_across(ax: Axes) -> int:
    return int(_LETTERS_PER_INCH * _inches(ax)[0])


def is_narrow(ax: Axes) -> bool:
    return bool(_inches(ax)[0] < _MIN_WIDE_AXES)


def _inches(ax: Axes) -> Doubles:
    return np.array(ax.bbox.size, np.float64) / float(ax.figure.dpi)


def label_rows(ax: Axes, names: Iterable[object]) -> None:
    """Name the rows at y = 0, 1, ..., from the top down.

    Each text keeps the whole name as its artist's label, by which the report links it.
    """
    length = _MAX_NAME_LENGTH // 2 if is_narrow(ax) else _MAX_NAME_LENGTH
    full = [str(name) for name in names]
    short = [shortened(name, length) for name in full]
    counts = Counter(short)
    texts = [
        textwrap.fill(text if counts[text] == 1 else printable(name), math.ceil(length / 2))
        for name, text in zip(full, short, strict=True)
    ]
    ticks = ax.set_yticks(range(len(texts)), texts, linespacing=0.95, **PLAIN)
    for tick, name in zip(ticks, full, strict=True):
        tick.label1.set_label(name)
    ax.set_ylim(len(texts) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def add_legend(ax: Axes, entries: Mapping[str, Artist], title: str = "") -> None:
    """A legend where it hides no data: beside wide axes, and beneath narrow ones."""
    place: dict[str, Any] = {"bbox_to_anchor": (1, 1)}
    names = [wrapped(name, letters_across(ax) if is_narrow(ax) else 0) for name in entries]
    if is_narrow(ax):
        beneath = offset_copy(
            ax.transAxes, ax.get_figure(True), y=-room_beneath(ax), units="points"
        )
        fits_in_two = max(map(len, names)) <= letters_across(ax) // 2 + 3
        place = {"bbox_to_anchor": (0, 0), "bbox_transform": beneath, "ncols": 1 + fits_in_two}
    legend = ax.legend(
        list(entries.values()),
        names,
        title=wrapped(title, letters_across(ax) if is_narrow(ax) else 0),
        loc="upper left",
        alignment="left",
        frameon=False,
        fontsize=SMALL_FONT,
        title_fontsize=SMALL_FONT,
        borderpad=0,
        columnspacing=1,
        labelspacing=0.3,
        handletextpad=0.5,
        **place,
    )
    for text in (*legend.get_texts(), legend.get_title()):
        text.set(**PLAIN)


def room_beneath(ax: Axes) -> float:
    """The points that the ticks, their numbers and the label of the x axis take."""
    return LINE_HEIGHT * LABEL_FONT * (2 + len(ax.get_xlabel().splitlines()))
