"""The figures of a report, each rendered once."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .. import plots
from ..plots.style import figure_size
from ..results import ALL_VARIABLES, Result
from ..results.sentences import found_variables

_DPI = 150
_MAX_VARIABLES_BY_OUTCOME = 6
_MAX_VARIABLES_IN_DETAIL = 3

_Plot = Callable[..., Axes]

_CAPTIONS: dict[_Plot, str] = {
    plots.importance: "How much the forest's error rises when one variable is shuffled. "
    "Variables that say the same share their importance.",
    plots.error_curve: "The smallest set whose error is within one standard error of the lowest, "
    "and not clearly above it sample by sample, is selected. None is, unless the lowest clearly "
    "beats guessing (0 variables).",
    plots.held_out: "Each sample as predicted by a selection and a model that had not seen it.",
    plots.selection_frequency: "How often each variable was selected when the selection was "
    "repeated on part of the samples.",
    plots.shadows: "A variable is significant when its importance clearly exceeds that of its "
    "shadow, a shuffled copy. Boxes span the quartiles, whiskers 5% to 95%.",
    plots.time_map: "Darker windows matter more to the forest. Only outlined stretches passed the "
    "test; other shading may be noise. A dashed outline repeats another variable's interval.",
    plots.outcome_curves: "Medians by outcome, with quartiles as bands. Where the lines part, "
    "their order shows the direction of the effect.",
    plots.level_importance: "Importance of each band of periods, the fastest changes at the top.",
    plots.level_time: "Importance by band of periods and position. This picture is not tested.",
    plots.time_curve: "Importance of all wavelet coefficients that reach each position. Slow "
    "coefficients reach far, so it is broader than the detected intervals.",
    plots.denoised: "What wavelet thresholding keeps of one curve.",
}


@dataclass(frozen=True)
class Picture:
    """A rendered figure. `name` is safe as a file name on any system, whatever `variable` is."""

    name: str
    plot: str
    variable: str | None
    caption: str
    png: bytes


def render_figures(result: Result) -> list[Picture]:
    overviews: dict[_Plot, bool] = {
        plots.importance: len(result.variables) > 0,
        plots.error_curve: len(result.error_curve) > 0,
        plots.held_out: len(result.held_out) > 0,
        plots.selection_frequency: len(result.error_curve) > 0,
        plots.shadows: len(result.history) > 0,
        plots.time_map: len(result.time_importance) > 0,
    }
    pictures = [_render(result, plot) for plot, has_data in overviews.items() if has_data]
    if ALL_VARIABLES in set(result.levels["variable"]):
        pictures.append(_render(result, plots.level_importance, ALL_VARIABLES))
    details: list[tuple[_Plot, pd.DataFrame, int]] = [
        (plots.outcome_curves, result.profiles, _MAX_VARIABLES_BY_OUTCOME),
        (plots.level_importance, result.levels, _MAX_VARIABLES_IN_DETAIL),
        (plots.level_time, result.level_time, _MAX_VARIABLES_IN_DETAIL),
        (plots.time_curve, result.time_curve, _MAX_VARIABLES_IN_DETAIL),
        (plots.denoised, result.denoised, _MAX_VARIABLES_IN_DETAIL),
    ]
    for plot, table, limit in details:
        for place, variable in enumerate(list(_featured(result, table))[:limit], start=1):
            pictures.append(_render(result, plot, variable, f"-{place}-{_slug(variable)}"))
    return pictures


def _featured(result: Result, table: pd.DataFrame) -> Iterator[str]:
    """The table's variables, less those that were judged and found to say nothing."""
    judged = result.cv_score is not None or "p_fdr" in result.variables
    dismissed = set(result.variables["variable"]) - found_variables(result) if judged else set()
    return (name for name in table["variable"].unique() if name not in {*dismissed, ALL_VARIABLES})


def _render(result: Result, plot: _Plot, variable: str | None = None, suffix: str = "") -> Picture:
    figure = Figure(dpi=_DPI, layout="tight")
    canvas = FigureCanvasAgg(figure)
    ax = plot(result, *([] if variable is None else [variable]), ax=figure.add_subplot())
    figure.set_size_inches(figure_size(len(ax.get_yticks())))
    png = BytesIO()
    # Unlike savefig, this lays the figure out and draws it in one pass.
    canvas.print_png(png, pil_kwargs={"compress_level": 3})  # type: ignore[no-untyped-call]
    return Picture(plot.__name__ + suffix, plot.__name__, variable, _CAPTIONS[plot], png.getvalue())


def _slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "_".join(re.findall("[a-z0-9]+", letters))[:40] or "variable"
