"""A result as HTML."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from os import PathLike
from pathlib import Path

from ..core.errors import InputError
from ..core.files import replace_file
from ..results import Result, tables
from ..results.answer import ROLES, Answer, Sentence
from ..results.html import template_environment
from ..results.palette import PALETTE
from ..results.steps import steps_run
from .cards import Card, cards
from .figures import Picture, draw_figures
from .links import Linker, card_link


def write_report(result: Result, path: str | PathLike[str], *, show_ids: bool = False) -> Path:
    """Write the report: one HTML file that holds its figures and needs no network.

    Parameters
    ----------
    result : Result
        What to report.
    path : path
        The file. An earlier one is replaced only once the new one is complete.
    show_ids : bool, default=False
        Whether to list the samples that were dropped or filled by their ids.

    Returns
    -------
    Path
        The file that was written.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    page = report_html(result, draw_figures(result), show_ids=show_ids)
    replace_file(path, page.encode())
    return path


def report_html(
    result: Result, pictures: Sequence[Picture], *, show_ids: bool, has_flights: bool = False
) -> str:
    """With `has_flights`, the page links to a `flights.html` beside it."""
    by_section, by_card = (
        defaultdict[str, list[Picture]](list),
        defaultdict[object, list[Picture]](list),
    )
    for picture in pictures:
        if not picture.svg:
            warnings.warn(picture.caption, stacklevel=2)
        if picture.entry.section == "cards":
            by_card[picture.entry.arguments[0]].append(picture)
        else:
            by_section[picture.entry.section].append(picture)
    all_cards, environment = cards(result), template_environment("fdaselect.report")
    linker = Linker(frozenset(card.variable for card in all_cards), result.target)
    environment.filters |= {"linked": linker, "card_link": card_link}
    return environment.get_template("report.html").render(
        result=result,
        answer=result.answer,
        provenance=_provenance(result),
        steps=steps_run(result),
        cards=all_cards,
        sentences=_sentences_by_topic(result.answer, all_cards),
        tables=_tables(result, show_ids),
        pictures=dict(by_section),
        card_pictures=dict(by_card),
        role_meanings=_role_meanings(result.answer),
        meanings=tables.EVIDENCE_MEANINGS,
        palette=PALETTE,
        has_flights=has_flights,
    )


def _sentences_by_topic(answer: Answer, all_cards: Sequence[Card]) -> dict[str, list[Sentence]]:
    """What stands on a card is not said again, unless it explains a disagreement."""
    on_cards = {sentence for card in all_cards for sentence in card.sentences}
    by_topic = defaultdict[str, list[Sentence]](list)
    for sentence in answer.about():
        if sentence.is_disagreement or sentence not in on_cards:
            by_topic[sentence.topic].append(sentence)
    return by_topic


def _role_meanings(answer: Answer) -> dict[str, str]:
    """For each label in the table of roles, less the name of its driver."""
    verdicts = answer.verdicts.values()
    return {each.label.removesuffix(f" {each.driver}"): ROLES[each.role] for each in verdicts}


def _provenance(result: Result) -> str:
    """The source and the date, which a printed page needs to stand by itself."""
    source = result.settings.get("input", {}).get("curves") or "data given in Python"
    program = f"fdaselect {result.versions.get('fdaselect', '')}".rstrip()
    today = date.today()
    return f"Source: {source}. Analysed with {program}; written on {today.day} {today:%B %Y}."


def _tables(result: Result, show_ids: bool) -> dict[str, tables.TextTable]:
    return {
        "roles": tables.roles_table(result.answer),
        "effects": tables.effects_table(result),
        "rule": tables.rule_table(result),
        "horizon": tables.horizon_table(result),
        "regions": tables.regions_table(result),
        "evidence": tables.evidence_table(result),
        "twins": tables.twins_table(result),
        "notes": tables.notes_table(result, show_ids=show_ids),
        "settings": tables.mapping_table("Setting", result.settings),
        "versions": tables.mapping_table("Package", result.versions),
    }
