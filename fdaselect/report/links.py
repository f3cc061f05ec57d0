"""Variables' names within a text, as links to their cards."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote

from markupsafe import Markup

from ..results.answer import Sentence
from ..results.tables import Cell

# A name such as "m", "in" or "12" is also a unit, a word or a number of the sentences.
_AMBIGUOUS = re.compile(r"[a-z]{1,2}|A|[\W\d]*")


def card_link(variable: str) -> str:
    return f"#variable-{quote(variable, safe='')}"


@dataclass(frozen=True)
class Linker:
    """Links the `names` that have a card, but not where they are only a part of `target`."""

    names: frozenset[str]
    target: str

    def __call__(self, words: Sentence | Cell) -> Markup:
        """Escaped text with links. A cell links only the variables that it declares."""
        names = self.names.intersection(words.variables)
        if isinstance(words, Sentence):
            found = (name for name in self.names if name in words.text)
            names |= {name for name in found if not _AMBIGUOUS.fullmatch(name)}
        pieces = _split(words.text, [*names, self.target]) if names else [words.text]
        link = Markup('<a href="{}">{}</a>')
        return Markup().join(
            link.format(card_link(piece), piece) if position % 2 and piece in names else piece
            for position, piece in enumerate(pieces)
        )


def _split(text: str, names: Iterable[str]) -> list[str]:
    """Every second piece is a whole name; of two that start alike, the longer."""
    choices = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    return re.split(rf"(?<!\w)({choices})(?!\w)", text)
