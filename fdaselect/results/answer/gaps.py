"""What was missing, cut off or left out, and what follows for the answer."""

from collections.abc import Iterator

from ..record import Record
from ..roles import adjusted_for, filled_shares, much_filled, not_assessable
from ..wording import number
from .phrases import names_of

_RELATED = 0.05  # at any alpha, since this is a caution and no finding


def limits(result: Record) -> Iterator[str]:
    gaps = result.gaps
    if related := list(gaps.loc[gaps["p_value"] <= _RELATED, "variable"]):
        yield (
            f"The gaps or lengths of {names_of(related)} go with {result.target}: what is missing "
            "tells something by itself. The findings and the score leave that out, and rest on "
            "recorded values alone."
        )
    if names := not_assessable(result):
        shares = filled_shares(result)
        each = names_of([f"{name} ({shares[name]:.0%})" for name in names])
        yield (
            "Not assessable, because so many values were missing, or were set aside to balance "
            f"the gaps, that an effect could be hidden: {each}."
        )
    if names := [name for name in much_filled(result) if name in adjusted_for(result)]:
        yield (
            f"So much of {names_of(names)} had to be filled that it is only partly allowed for. "
            "A finding may still follow from it."
        )


def extent(result: Record) -> Iterator[str]:
    by_span: dict[str, list[str]] = {}
    for name, start, end in result.gaps[["variable", "start", "end"]].dropna().to_numpy():
        span = f"from {number(start)} to {number(end)} {result.time_unit}".rstrip()
        by_span.setdefault(span, []).append(name)
    spans = [f"{names_of(names)} {span}" for span, names in by_span.items()]
    if spans:
        yield f"Used only as far as enough samples are observed: {'; '.join(spans)}."
    if result.left_out:
        yield f"Left out, for the reasons in the notes: {names_of(list(result.left_out))}."
