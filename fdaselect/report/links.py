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
        """Escaped text that links each name once. A cell links only the variables it declares."""
        names = set(self.names.intersection(words.variables))
        if isinstance(words, Sentence):
            found = (name for name in self.names if name in words.text)
            names |= {name for name in found if not _AMBIGUOUS.fullmatch(name)}
        pieces = _split(words.text, [*names, self.target]) if names else [words.text]
        for position in range(1, len(pieces), 2):
            if (name := pieces[position]) in names:
                pieces[position] = Markup('<a href="{}">{}</a>').format(card_link(name), name)
                names.remove(name)
        return Markup().join(pieces)


def _split(text: str, names: Iterable[str]) -> list[str]:
    """Every second piece is a whole name; of two that start alike, the longer."""
    choices = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    return re.split(rf"(?<!\w)({choices})(?!\w)", text)
