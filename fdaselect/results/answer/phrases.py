"""Small pieces of the answer's sentences."""

from collections.abc import Iterable

from ...families import FAMILIES
from ..record import Record
from ..roles import adjusted_for
from ..wording import number

WEAK_SKILL = 0.1
"""Of the way from guessing to perfect prediction: a small study scores this much by luck."""

MAX_SENTENCES = 3
"""Of one kind in the answer, which is to fit on one screen with its figure."""

_MAX_NAMES = 10  # fill about one line


def skill_of(result: Record) -> float:
    """The score on a scale from 0 for guessing to 1; 0 if none was measured."""
    if result.cv_score is None:
        return 0.0
    return (result.cv_score - result.chance_score) / (1 - result.chance_score)


def names_of(given: Iterable[str], last: str = "and") -> str:
    """Such as "a, b and c". A long list ends with a count."""
    names = list(given)
    if len(names) > _MAX_NAMES:
        names = [*names[: _MAX_NAMES - 1], f"{len(names) - _MAX_NAMES + 1} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else names[0]


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(share: float) -> str:
    return f"{number(100 * share)}%"


def capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def beyond(result: Record) -> str:
    """The opening of a finding that allows for known variables, or ""."""
    return f"beyond {names_of(adjusted_for(result))}, " if adjusted_for(result) else ""


def sample_size(result: Record) -> str:
    """Such as "192 landings from 46 flights"."""
    clusters = f" from {result.words.n_clusters(result.n_clusters)}" if result.n_clusters else ""
    return result.words.n_samples(result.n_samples) + clusters


def score_name(result: Record) -> str:
    return FAMILIES[result.family].metric.name


def score_text(score: float) -> str:
    """Two decimals, or more where two would claim perfect prediction."""
    return f"{score:.4f}" if 0.995 <= score < 1 else f"{round(score, 2) + 0.0:.2f}"


def score_share(score: float) -> str:
    """As a percentage, with the digits of `score_text`."""
    return f"{100 * float(score_text(score)):.4g}%"
