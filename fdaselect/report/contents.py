"""Which figures a report has. Nothing here draws, so matplotlib need not be loaded yet."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..results import ALL_VARIABLES, Result
from ..results.effects import leading_effects
from ..results.roles import adjusted_for, found_variables

_MAX_VARIABLES_BY_OUTCOME = 6
_MAX_DEPENDENCES = 6
_MAX_VARIABLES_IN_DETAIL = 3

CAPTIONS = {
    "outcome_curves": "Medians by outcome, with quartiles as bands. Shaded intervals are enough "
    "to predict; bars mark every region in which the curves differ.",
    "sizes": "What goes with each change, at equal values of the other findings. Lines are 95% "
    "intervals.",
    "differences": "The curve by itself, in its own units. The band holds for all times and curves "
    "at once.",
    "coefficients": "Each time at equal other times and findings. Neighbouring times move "
    "together, so the curve is smoothed, and its band can miss a sharp detail.",
    "held_out": "Each sample as predicted by a selection and a model that had not seen it.",
    "dependence": "Each point is the mean of an equal share of the samples, with a 95% band.",
    "horizon": "The held-out score from only what was known up to each point.",
    "importance": "How much the forest's error rises when one variable is shuffled. "
    "Variables that say the same share their importance.",
    "error_curve": "The smallest set whose error is within one standard error of the lowest, "
    "and not clearly above it sample by sample, is selected. None is, unless the lowest clearly "
    "beats guessing (0 variables).",
    "selection_frequency": "How often each variable was selected when the selection was "
    "repeated on part of the samples.",
    "shadows": "A variable is significant when its importance clearly exceeds that of its "
    "shadow, a shuffled copy. Boxes span the quartiles, whiskers 5% to 95%.",
    "time_map": "Darker windows matter more to the forest, but shading alone may be noise. "
    "Intervals are outlined, with dashes if they repeat another variable's. Regions are "
    "underlined.",
    "level_importance": "Importance of each band of periods, the fastest changes at the top.",
    "level_time": "Importance by band of periods and position. This picture is not tested.",
    "time_curve": "Importance of all wavelet coefficients that reach each position. Slow "
    "coefficients reach far, so it is broader than the detected intervals.",
    "denoised": "What wavelet thresholding keeps of a curve that was mixed from all samples.",
}


@dataclass(frozen=True)
class Entry:
    """A function of `plots` and its arguments after the result. `name` is safe as a file name."""

    name: str
    plot: str
    arguments: tuple[str | int, ...] = ()

    @property
    def is_narrow(self) -> bool:
        """Whether two stand side by side."""
        return self.plot in ("sizes", "held_out", "dependence")

    @property
    def caption(self) -> str:
        return CAPTIONS[self.plot]


def contents(result: Result) -> list[Entry]:
    effects = leading_effects(result)
    overviews = {
        "sizes": any(each.is_sized for each in effects),
        "held_out": len(result.held_out),
        "horizon": len(result.horizon),
        "importance": len(result.variables),
        "error_curve": len(result.error_curve),
        "selection_frequency": len(result.error_curve),
        "shadows": len(result.history),
        "time_map": len(result.time_importance),
    }
    entries = [Entry(plot, plot) for plot, has_data in overviews.items() if has_data]
    if ALL_VARIABLES in set(result.levels["variable"]):
        entries.append(Entry("level_importance", "level_importance", (ALL_VARIABLES,)))
    for plot, table, limit in (
        ("outcome_curves", result.profiles, _MAX_VARIABLES_BY_OUTCOME),
        (
            "differences",
            result.regions[: len(result.difference_estimates)],
            _MAX_VARIABLES_IN_DETAIL,
        ),
        ("coefficients", result.coefficients, _MAX_VARIABLES_IN_DETAIL),
        ("level_importance", result.levels, _MAX_VARIABLES_IN_DETAIL),
        ("level_time", result.level_time, _MAX_VARIABLES_IN_DETAIL),
        ("time_curve", result.time_curve, _MAX_VARIABLES_IN_DETAIL),
        ("denoised", result.denoised, _MAX_VARIABLES_IN_DETAIL),
    ):
        entries += _numbered(plot, _featured(result, table["variable"].unique())[:limit])
    binned = [each.variable for each in effects if len(each.bins)]
    return [*entries, *_numbered("dependence", binned[:_MAX_DEPENDENCES])]


def _featured(result: Result, names: Iterable[str]) -> list[str]:
    """Those that were found, in that order, and those on which there is no verdict."""
    names, found = list(names), found_variables(result)
    found = [name for name in found if name not in adjusted_for(result)]
    has_verdicts = result.cv_score is not None or {"p_fdr", "p_driver"} & set(result.variables)
    judged = set(result.variables["variable"]) if has_verdicts else set()
    featured = [*(name for name in found if name in names), *(n for n in names if n not in judged)]
    return [name for name in dict.fromkeys(featured) if name != ALL_VARIABLES]


def _numbered(plot: str, variables: Iterable[str]) -> Iterator[Entry]:
    """A variable that comes again is drawn with its next interval."""
    seen = Counter[str]()
    for place, name in enumerate(variables, start=1):
        arguments = (name, seen[name]) if seen[name] else (name,)
        yield Entry(f"{plot}-{place}-{_slug(name)}", plot, arguments)
        seen[name] += 1


def _slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "_".join(re.findall("[a-z0-9]+", letters))[:40] or "variable"
