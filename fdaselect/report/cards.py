"""All that a result says about one variable, in one place."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from ..results import ALL_VARIABLES, Result
from ..results.answer import Sentence, Verdict
from ..results.effects import leading_effects
from ..results.roles import DIFFERS, DRIVES
from ..results.tables import Cell, TextTable, evidence_table, scales_table
from ..results.units import unit_of


@dataclass(frozen=True)
class Card:
    """A variable's card, but for its figures.

    Attributes
    ----------
    verdict : Verdict or None
        None for a member of a bundle, and for a variable that was left out or never judged.
    role : Cell
        What stands beside its name.
    is_leading : bool
        Whether the answer is about it. Such cards come early, and the others near the end.
    is_wide : bool
        Whether it has a finding to show, and so takes the page's whole width.
    numbers : list of (str, Cell)
        Its row of the table of evidence, by heading.
    flights_link : str
        Where the page of flights opens this variable, at its leading interval.
    """

    variable: str
    unit: str
    verdict: Verdict | None
    role: Cell
    is_leading: bool
    is_wide: bool
    is_left_out: bool
    sentences: list[Sentence]
    cautions: list[Sentence]
    numbers: list[tuple[str, Cell]]
    filled: float
    scales: TextTable
    flights_link: str


def card_names(result: Result) -> list[str]:
    """The variables in the order of the answer, and then every other name that a table holds."""
    tables = (
        result.profiles,
        result.intervals,
        result.region_pieces,
        result.coefficients,
        result.scalar_effects,
        result.time_importance,
        result.levels,
    )
    others = (name for table in tables for name in table["variable"].unique())
    names = dict.fromkeys([*result.answer.verdicts, *others, *result.left_out])
    return [name for name in names if name != ALL_VARIABLES]


def leading_variables(result: Result) -> set[str]:
    """Those that drive or differ, and those of which the answer states an effect."""
    verdicts = result.answer.verdicts.values()
    by_role = (each.variable for each in verdicts if each.role in (DRIVES, DIFFERS))
    return {*by_role, *(each.variable for each in leading_effects(result))}


def located_curves(result: Result) -> set[str]:
    """Those with an interval or a region."""
    return {*result.intervals["variable"], *result.regions["variable"]}


def cards(result: Result) -> list[Card]:
    answer, numbers = result.answer, evidence_table(result).by_variable()
    leading = leading_variables(result)
    with_details = {*leading, *result.levels["variable"], *located_curves(result)}
    filled = dict(result.gaps[["variable", "filled"]].to_numpy())
    made = []
    for name in card_names(result):
        verdict = answer.verdicts.get(name)
        sizes = [each for each in verdict.sentences if each.topic == "sizes"] if verdict else []
        own = [each for each in answer.about(variable=name) if _belongs_on_card(each)]
        if name in result.left_out:
            own += [Sentence(note.message) for note in result.notes if name in note.variables]
        made.append(
            Card(
                variable=name,
                unit=unit_of(result, name),
                verdict=verdict,
                role=_role(result, name),
                is_leading=name in leading,
                is_wide=name in with_details,
                is_left_out=name in result.left_out,
                sentences=list(dict.fromkeys([*sizes, *own])),
                cautions=[each for each in answer.cautions if name in each.variables],
                numbers=numbers.get(name, []),
                filled=verdict.filled if verdict else filled.get(name, 0.0),
                scales=scales_table(result, name),
                flights_link=_flights_link(result, name),
            )
        )
    return made


def _belongs_on_card(sentence: Sentence) -> bool:
    is_about_one = len(sentence.variables) == 1 and sentence.topic in ("sizes", "curves", "scales")
    return is_about_one or sentence.is_disagreement


def _role(result: Result, name: str) -> Cell:
    if verdict := result.answer.verdicts.get(name):
        return Cell(verdict.label, (verdict.driver,))
    if bundle := result.bundle_of.get(name):
        return Cell(f"part of {bundle}", (bundle,))
    return Cell("left out" if name in result.left_out else "not judged")


def _flights_link(result: Result, variable: str) -> str:
    intervals = result.intervals
    edges = intervals.loc[intervals["variable"] == variable, ["start", "end"]].to_numpy(float)
    query: dict[str, object] = {"variable": variable}
    if len(edges):
        query["start"], query["end"] = edges[0]
    return f"flights.html#{urlencode(query, quote_via=quote)}"
