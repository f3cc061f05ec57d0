"""A function of `plots` on a canvas that is narrow enough for a phone."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator, FixedLocator

from ..plots import style
from ..results import palette
from .links import card_link

# All lengths are in points. At this width, a label is 11 pixels high on a phone of 390.
_POINTS_PER_INCH = 72
_WIDTH, _PLOT_HEIGHT, _LEAST_HEIGHT_OF_ROWS = 274, 135, 70
_USUAL_LEFT_MARGIN, _RIGHT_MARGIN, _GAP = 48, 12, 4
_MAX_TICK_STEPS = 5

_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fdaselect",
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "text.color": palette.INK,
    "axes.labelcolor": palette.INK,
    "axes.edgecolor": palette.GREY,
    "axes.facecolor": "none",
    "axes.formatter.useoffset": False,
    "xtick.color": palette.GREY,
    "ytick.color": palette.GREY,
    "xtick.labelcolor": palette.INK,
    "ytick.labelcolor": palette.INK,
    "hatch.color": palette.INK,
}


@contextmanager
def report_style() -> Iterator[None]:
    """Shut out the user's matplotlib settings, which may need LaTeX or be black on black."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)  # type: ignore[arg-type]
        # The reader's browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def draw_svg(plot: Callable[..., Axes], linked_names: frozenset[str]) -> str:
    """What `plot(ax=...)` draws. Labels that stand for one of `linked_names` link to its card."""
    figure = Figure((_WIDTH / _POINTS_PER_INCH, _PLOT_HEIGHT / _POINTS_PER_INCH), _POINTS_PER_INCH)
    canvas = FigureCanvasSVG(figure)
    left, right = _USUAL_LEFT_MARGIN / _WIDTH, _RIGHT_MARGIN / _WIDTH
    ax = plot(ax=figure.add_axes((left, 0, 1 - left - right, 1)))
    for axis in (ax.xaxis, ax.yaxis):
        _fix_ticks(axis)
    y_labels = ax.get_yticklabels()
    for text in (*y_labels, *ax.texts):
        if (name := str(text.get_label())) in linked_names:
            text.set_url(card_link(name))
    _arrange(figure, ax, y_labels)
    canvas.print_svg(svg := StringIO(), metadata={"Date": None})  # type: ignore[no-untyped-call]
    return svg.getvalue()


def _fix_ticks(axis: Axis) -> None:
    """Few ticks, and none out of view: matplotlib spends much of its time on making them."""
    if isinstance(locator := axis.get_major_locator(), AutoLocator):
        locator.set_params(nbins=_MAX_TICK_STEPS)
        low, high = sorted(axis.get_view_interval())
        axis.set_major_locator(FixedLocator([tick for tick in locator() if low <= tick <= high]))


def _arrange(figure: Figure, ax: Axes, y_labels: list[Text]) -> None:
    """Stack the title, the axes and the legend. A layout engine would draw everything twice."""
    renderer = RendererSVG(_WIDTH, _PLOT_HEIGHT, StringIO())  # type: ignore[no-untyped-call]

    def width_of(artist: Artist) -> float:
        return artist.get_window_extent(renderer).width

    title, legend = ax.get_title("left"), ax.get_legend()
    numbers_width = max(map(width_of, y_labels), default=0) + 2.5 * _GAP
    left = max(numbers_width + _height_of(ax.get_ylabel(), style.LABEL_FONT) + _GAP, _RIGHT_MARGIN)
    legend_height = legend.get_window_extent(renderer).height + 2 * _GAP if legend else 0
    x_labels_height = _tallest(ax.get_xticklabels()) + 2 * _GAP
    bottom = legend_height + _height_of(ax.get_xlabel(), style.LABEL_FONT) + x_labels_height + _GAP
    # A factor such as 1e9 stands above the y axis.
    has_factor = bool(ax.yaxis.get_major_formatter().get_offset())
    title_pad = 2 * _GAP + has_factor * style.SMALL_FONT
    across, up = _WIDTH - left - _RIGHT_MARGIN, _plot_height(ax, y_labels)
    height = bottom + up + title_pad + _height_of(title, style.TITLE_FONT)

    figure.set_size_inches(_WIDTH / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
    ax.set_position((left / _WIDTH, bottom / height, across / _WIDTH, up / height))
    style.set_title(ax, title, x=(1 - left) / across if y_labels else 0, y=1, pad=title_pad)
    centre = min(across / 2, across + _RIGHT_MARGIN - _GAP - width_of(ax.xaxis.label) / 2)
    ax.xaxis.set_label_coords(centre / across, -x_labels_height / up)
    ax.yaxis.set_label_coords(-numbers_width / across, 0.5)
    if legend:
        legend.set_loc("lower left")
        legend.set_bbox_to_anchor((0, 0), figure.transFigure)


def _plot_height(ax: Axes, y_labels: list[Text]) -> float:
    """A y axis that runs downwards counts rows, and each needs room for its label."""
    if ax.get_ylabel() or not ax.yaxis_inverted():
        return _PLOT_HEIGHT
    last, first = ax.get_ylim()
    row = max(_tallest(y_labels), style.LINE_HEIGHT * style.SMALL_FONT) + _GAP / 2
    return max((last - first) * row, _LEAST_HEIGHT_OF_ROWS)


def _tallest(labels: list[Text]) -> float:
    return max((_height_of(each.get_text(), style.SMALL_FONT) for each in labels), default=0)


def _height_of(text: str, font_size: float) -> float:
    return len(text.splitlines()) * style.LINE_HEIGHT * font_size
