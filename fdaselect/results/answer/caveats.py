"""The cautions, the gravest first, and what the answer rests on."""

from collections.abc import Iterator

from ..axis import is_after_zero, zero_name
from ..record import Record
from ..roles import (
    adjusted_for,
    filled_shares,
    found_variables,
    much_filled,
    not_assessable,
    row_of,
)
from ..wording import number
from .outcome import samples_of
from .parts import Sentence
from .phrases import capitalised, names_of

_GAPS_LEVEL = 0.05  # at any alpha, since this is a caution and no finding
_FEW = 20  # cases or events; a share of so few is uncertain by a fifth either way


def cautions(result: Record) -> Iterator[Sentence]:
    """All cautions: first what could make the answer wrong, then what could leave it incomplete."""
    found = found_variables(result)
    named = set(result.drivers or found)
    on_answer, general, on_related, on_rest = (list[Sentence]() for _ in range(4))
    for note in (note for note in result.notes if note.kind == "caution"):
        rows = {row_of(result, name) for name in note.variables}
        if rows & named or not rows:
            group = on_answer if rows else general
        else:
            group = on_rest if rows.isdisjoint(found) else on_related
        group.append(Sentence(note.message, "data", note.variables))
    yield from on_answer
    yield from _after_zero(result)
    yield from _partly_allowed_for(result)
    yield from general
    yield from _telling_gaps(result)
    yield from _coarse_p_values(result)
    yield from _few_cases(result)
    yield from _not_assessable(result)
    yield from on_related
    yield from on_rest


def of_data(result: Record) -> Iterator[Sentence]:
    """Sentences on the classes, the design, the variables that were left out, and twins."""
    if result.class_counts:
        counts = (f"{n:,} {samples_of(result, label)}" for label, n in result.class_counts.items())
        yield Sentence(f"There are {names_of(counts)}.", "data")
    for text in filter(None, [result.reading, result.design]):
        yield Sentence(text, "data")
    yield from _cut_short(result)
    if result.left_out:
        text = f"Left out, for the reasons in the notes: {names_of(result.left_out)}."
        yield Sentence(text, "data")
    found = set(found_variables(result))
    for first, second in result.twins[["first", "second"]].to_numpy():
        if found & {first, second}:
            text = f"{first} and {second} are nearly copies, so one can replace the other."
            yield Sentence(text, "data", (first, second))


def _after_zero(result: Record) -> Iterator[Sentence]:
    ends = (table[["variable", "end"]].to_numpy() for table in (result.intervals, result.regions))
    late = [name for rows in ends for name, end in rows if is_after_zero(result, end)]
    if late and not result.assigned:
        yield Sentence(
            f"What lies after {zero_name(result)} gives no warning before it, and may follow from "
            "the outcome rather than lead to it.",
            "data",
            tuple(dict.fromkeys(late)),
        )


def _partly_allowed_for(result: Record) -> Iterator[Sentence]:
    if names := tuple(name for name in much_filled(result) if name in adjusted_for(result)):
        yield Sentence(
            f"So much of {names_of(names)} had to be filled that it is only partly allowed for. "
            "A finding may still follow from it.",
            "data",
            names,
        )


def _telling_gaps(result: Record) -> Iterator[Sentence]:
    if names := tuple(result.gaps.loc[result.gaps["p_value"] <= _GAPS_LEVEL, "variable"]):
        yield Sentence(
            f"The gaps or lengths of {names_of(names)} go with {result.target}: what is missing "
            "tells something by itself. The findings and the predictions leave that out, and rest "
            "on recorded values alone.",
            "data",
            names,
        )


def _coarse_p_values(result: Record) -> Iterator[Sentence]:
    """A caution if an older result is cut below the alpha that its test was sized for.

    Results without a record of their work counted shadows, so their p-values have a floor.
    """
    planned = result.settings.get("alpha", 0)
    if "p_fdr" in result.variables and result.work.empty and result.alpha < planned:
        yield Sentence(
            f"The test was sized for alpha = {planned:g}, so its p-values may be too coarse to "
            f"reach {result.alpha:g}. Analyse again at that alpha before ruling a variable out.",
            "data",
        )


def _few_cases(result: Record) -> Iterator[Sentence]:
    label, n_rarest = min(result.class_counts.items(), key=lambda item: item[1], default=("", _FEW))
    n_cases = result.n_cases or _FEW
    if n_rarest < _FEW:
        few = f"{n_rarest} {samples_of(result, label)}"
    elif n_cases >= _FEW:
        return
    elif n_cases == result.n_clusters:
        few = result.words.n_clusters(n_cases)
    else:
        few = f"{n_cases} independent cases"
    text = f"with only {few}, weaker effects are missed, and the numbers are rough."
    yield Sentence(capitalised(text), "data")


def _not_assessable(result: Record) -> Iterator[Sentence]:
    if names := tuple(not_assessable(result)):
        shares = filled_shares(result)
        each = names_of(f"{name} ({shares[name]:.0%})" for name in names)
        yield Sentence(
            f"An effect could be hidden where many values were missing or set aside: {each}.",
            "data",
            names,
        )


def _cut_short(result: Record) -> Iterator[Sentence]:
    by_span: dict[str, list[str]] = {}
    for name, start, end in result.gaps[["variable", "start", "end"]].dropna().to_numpy():
        span = f"from {number(start)} to {number(end)} {result.time_unit}".rstrip()
        by_span.setdefault(span, []).append(name)
    for span, names in by_span.items():
        enough = f"enough {result.words.samples} are observed"
        text = f"Used only as far as {enough}: {names_of(names)} {span}."
        yield Sentence(text, "data", tuple(names))
