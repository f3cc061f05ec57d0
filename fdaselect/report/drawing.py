"""One figure of a report, as a PNG file."""

from __future__ import annotations

from io import BytesIO

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import offset_copy
from PIL import Image

from .. import plots
from ..plots.style import TITLE_FONT, figure_size, set_title
from ..results import Result
from .contents import Entry

_PIXELS = 1125  # across
_MAX_STEPS = (7, 5)  # between ticks, on a long and a short axis; ticks cost a third of the time
_NARROW = (4.4, 2.7)  # inches, as are the margins
_EDGE, _GAP, _TICK, _COLOUR_BAR = 0.08, 0.06, 0.1, 0.7
_LINE = 1.3 / 72  # for each point of a font's size


def draw(result: Result, entry: Entry) -> bytes:
    """Under matplotlib's default style: the user's may need LaTeX, or be black on black."""
    with style.context("default"):
        return _png(result, entry)


def _png(result: Result, entry: Entry) -> bytes:
    size = _NARROW if entry.is_narrow else figure_size()
    figure = Figure(size, dpi=_PIXELS / size[0])
    figure.set_layout_engine("none")
    canvas = FigureCanvasAgg(figure)
    ax = getattr(plots, entry.plot)(result, *entry.arguments, ax=figure.add_subplot())
    if not entry.is_narrow:
        figure.set_size_inches(figure_size(len(ax.get_yticks())))
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(locator := axis.get_major_locator(), AutoLocator):
            locator.set_params(nbins=_MAX_STEPS[axis is ax.yaxis or entry.is_narrow])
    _fit_margins(figure, ax, canvas.get_renderer())  # type: ignore[no-untyped-call]
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels, png = canvas.buffer_rgba(), BytesIO()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGB", pixels.shape[1::-1], pixels, "raw", "RGBX")
    image.save(png, "png", compress_level=3)
    return png.getvalue()


def _fit_margins(figure: Figure, ax: Axes, renderer: RendererBase) -> None:
    """Each label is measured once. matplotlib's layout engines cost as much as the drawing."""

    def width(*texts: Text) -> float:
        return (
            max((each.get_window_extent(renderer).width for each in texts), default=0) / figure.dpi
        )

    stacked = [each for each in figure.axes if each.get_label() != "<colorbar>"]
    lowest, (across, up) = stacked[-1], figure.get_size_inches()
    title = Text(text=ax.get_title("left"), fontsize=TITLE_FONT)
    below = _TICK + _height(*lowest.get_xticklabels()) + _GAP
    figure.subplots_adjust(
        top=1 - (_EDGE + _height(title) + _TICK) / up,
        bottom=(_EDGE + _height(lowest.xaxis.label) + below) / up,
    )
    beside = _TICK + width(*(text for each in stacked for text in each.get_yticklabels())) + _GAP
    if ax.yaxis.get_major_formatter().get_offset():
        figure.subplots_adjust(top=figure.subplotpars.top - _LINE * TITLE_FONT / up)
    else:
        # Without a factor such as 1e9 to avoid, the title need not look for its place.
        set_title(ax, title.get_text(), y=1)
    right = _COLOUR_BAR if len(stacked) < len(figure.axes) else 2 * _TICK
    if legend := ax.get_legend():
        right = legend.get_window_extent(renderer).width / figure.dpi + _GAP
    left = _EDGE + _height(*(each.yaxis.label for each in stacked)) + beside
    figure.subplots_adjust(
        left=min(left / across, 0.5), right=max(1 - (_EDGE + right) / across, 0.6)
    )
    for each in stacked:
        each.xaxis.set_label_coords(0.5, 0, offset_copy(each.transAxes, figure, y=-below))
        each.yaxis.set_label_coords(0, 0.5, offset_copy(each.transAxes, figure, x=-beside))


def _height(*texts: Text) -> float:
    sizes = (len(each.get_text().splitlines()) * float(each.get_fontsize()) for each in texts)
    return _LINE * max(sizes, default=0)
