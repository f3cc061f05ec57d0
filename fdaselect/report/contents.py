"""Which figures a report has, and where they stand. Nothing here draws."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ..results import ALL_VARIABLES, Result
from ..results.answer.differences import ranked_regions
from ..results.effects import effects_of
from .cards import card_names, leading_variables, located_curves

_MAX_OF_A_KIND = 6  # on one card
_MAX_WITH_EACH_CLASS = 3  # curves; the others show the difference of their clearest class


@dataclass(frozen=True)
class Entry:
    """A function of `plots` and its arguments after the result.

    `name` is safe as the name of a file. The figure stands in the page's `section`, which is
    "cards" for those on the card of the variable that is the first argument.
    """

    name: str
    section: str
    plot: str
    arguments: tuple[str | int, ...] = ()


def contents(result: Result) -> list[Entry]:
    leading = result.answer.figure
    entries = [Entry("answer", "answer", leading[0], leading[1:])] if leading else []
    overviews = (
        ("prediction", "held_out", len(result.held_out)),
        ("horizon", "horizon", len(result.horizon)),
        ("curves", "time_map", len(result.time_importance)),
        ("selection", "importance", len(result.variables)),
        ("selection", "error_curve", len(result.error_curve)),
        ("selection", "shadows", len(result.history)),
    )
    entries += [
        Entry(plot, section, plot)
        for section, plot, has_data in overviews
        if has_data and (plot,) != leading
    ]
    if ALL_VARIABLES in set(result.levels["variable"]):
        entries.append(Entry("level_importance", "scales", "level_importance", (ALL_VARIABLES,)))
    return [*entries, *_on_cards(result)]


def _on_cards(result: Result) -> Iterator[Entry]:
    places = {name: place for place, name in enumerate(card_names(result), start=1)}
    seen = Counter[tuple[str, str]]()
    for plot, variable, *arguments in _plots_of_variables(result):
        seen[plot, variable] += 1
        if (number := seen[plot, variable]) <= _MAX_OF_A_KIND:
            name = f"{plot}-{places[variable]}-{_slug(variable)}" + f"-{number}" * (number > 1)
            yield Entry(name, "cards", plot, (variable, *arguments))


def _plots_of_variables(result: Result) -> Iterator[tuple[str, str] | tuple[str, str, str | int]]:
    """Every curve by outcome, and then what there is to show of the findings."""
    for variable in result.profiles["variable"].unique():
        yield "outcome_curves", variable

    regions = ranked_regions(result)
    estimated = set(result.difference_estimates["variable"].unique())
    contrasts = regions[["variable", "outcome_class"]].drop_duplicates()
    in_detail = contrasts["variable"].isin(contrasts["variable"].unique()[:_MAX_WITH_EACH_CLASS])
    for variable, label in contrasts[in_detail | ~contrasts.duplicated("variable")].to_numpy():
        if variable in estimated:
            yield "differences", variable, label
    for variable in result.intervals["variable"].unique():
        if variable in estimated and variable not in set(regions["variable"]):
            yield "differences", variable

    # No curve drives an assigned condition, so its odds are not drawn.
    if result.assigned:
        return
    leading, earlier_effects = leading_variables(result), Counter[str]()
    for effect in (each for each in effects_of(result) if len(each.bins)):
        has_shape = effect.variable in leading and (effect.is_clear or not effect.has_size)
        if has_shape or not effect.is_interval:
            yield "dependence", effect.variable, earlier_effects[effect.variable]
        earlier_effects[effect.variable] += 1
    for variable in result.coefficients["variable"].unique():
        yield "coefficients", variable


def options_of(result: Result, entry: Entry) -> dict[str, bool | None]:
    """A curve keeps its own course unless that may hide a difference that was found."""
    if entry.plot != "outcome_curves":
        return {}
    is_located = entry.arguments[0] in located_curves(result)
    return {"with_importance": False, "centred": None if is_located else False}


def _slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "_".join(re.findall("[a-z0-9]+", letters))[:40] or "variable"
