"""Normalising text, so that different ways to type a name compare as equal."""

import re
import unicodedata
from functools import lru_cache

BRACKETS = re.compile(r"\s*[(\[\uff08]([^()\[\]\uff08\uff09]*)[)\]\uff09]$")
"""The end of a name such as "IAS (kt)"."""


@lru_cache(maxsize=1 << 14)
def clean(text: str) -> str:
    """Strip padding and enclosing quotes, collapse spaces, and compose accents (Unicode NFC)."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == '"' else text


@lru_cache(maxsize=1 << 14)
def folded(text: str) -> str:
    """A key for comparing names: `clean`, then Unicode NFKC and case folding."""
    return unicodedata.normalize("NFKC", clean(text)).casefold()


@lru_cache(maxsize=1 << 14)
def bare(name: str) -> str:
    """The `folded` name without a trailing unit in brackets, and with spaces for underscores."""
    return BRACKETS.sub("", folded(name)).replace("_", " ")
