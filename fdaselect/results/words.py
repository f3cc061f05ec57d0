"""The reader's own words for the samples, their clusters, and a low and a high outcome."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError, option

_IRREGULAR = {"person": "people", "child": "children", "mouse": "mice", "spectrum": "spectra"}
_SAME_IN_PLURAL = ("craft", "series", "species", "fish", "sheep")
_LABEL_WORDS = {"id", "ids", "no", "nr", "num", "number", "name", "code", "key", "index", "idx"}
_NO_NOUNS = {"unnamed", "file", "label", "uuid", "serial", "row", "cluster", "clusters"}
_NAMED_BY = {"tail": "aircraft", "registration": "aircraft", "reg": "aircraft", "subj": "subject"}


@dataclass(frozen=True)
class Words:
    """Nouns in the singular and the plural, and what samples with a low or high outcome are."""

    sample: str
    samples: str
    cluster: str
    clusters: str
    low: str
    high: str

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Words:
        """Read the words from a result's settings, as `word_settings` wrote them."""
        return cls(
            *_both_numbers(settings.get("sample_name", "sample")),
            *_both_numbers(settings.get("cluster_name", "group")),
            *settings.get("outcome_words", ("", "")),
        )

    def n_samples(self, n: int) -> str:
        return f"{n:,} {self.sample if n == 1 else self.samples}"

    def n_clusters(self, n: int) -> str:
        return f"{n:,} {self.cluster if n == 1 else self.clusters}"


def word_settings(
    sample_name: str | None, cluster_name: str | None, outcome_words: Sequence[str] | None
) -> dict[str, Any]:
    """Check the words that are given, and return them as JSON values for a result's settings."""
    settings: dict[str, Any] = {}
    for name, noun in (("sample_name", sample_name), ("cluster_name", cluster_name)):
        if noun is not None:
            if not (isinstance(noun, str) and _are_words(noun.split("/"), (1, 2))):
                raise InputError(
                    f"{option(name)} takes a noun, such as landing or person/people, not {noun!r}."
                )
            settings[name] = noun
    if outcome_words is not None:
        if not _are_words(outcome_words, (2,)):
            raise InputError(
                f"{option('outcome_words')} takes two words, for a low and a high outcome, such as "
                f"shorter and longer, not {outcome_words!r}."
            )
        settings["outcome_words"] = [word.strip() for word in outcome_words]
    return settings


def noun_in(column: object) -> str | None:
    """What a column of labels counts: "flight" for `FlightID`, and None for `id` or `x1`."""
    if not isinstance(column, str):
        return None
    parts = [each.lower() for each in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", column)]
    parts = [_NAMED_BY.get(part, part) for part in parts if part not in _LABEL_WORDS]
    # Fewer than three letters, or no vowel, make an abbreviation.
    are_nouns = all(len(p) >= 3 and re.search("[aeiouy]", p) and p not in _NO_NOUNS for p in parts)
    return " ".join(parts) if are_nouns and 1 <= len(parts) <= 2 else None


def _are_words(words: object, counts: Sequence[int]) -> bool:
    if not isinstance(words, list | tuple) or len(words) not in counts:
        return False
    return all(isinstance(word, str) and word.strip() for word in words)


def _both_numbers(noun: str) -> tuple[str, str]:
    """The singular and the plural, from either or from "singular/plural"."""
    one, _, many = (each.strip() for each in noun.partition("/"))
    if many or one.endswith(_SAME_IN_PLURAL):
        return one, many or one
    for pair in _IRREGULAR.items():
        if one in pair:
            return pair
    if re.search("[^isu]s$", one):
        return re.sub("(?<=ch|sh|ss)es$|(?<=x)es$|s$", "", re.sub("(?<=..)ies$", "y", one)), one
    if re.search("[^aeiou]y$", one):
        return one, f"{one[:-1]}ies"
    return one, one + ("es" if one.endswith(("s", "x", "ch", "sh")) else "s")
