"""Small pieces of the report's sentences."""

from collections.abc import Sequence

from .record import Record
from .wording import number

WEAK_SKILL = 0.1
"""Of the way from guessing to perfect prediction: a small study scores this much by luck."""

_MAX_NAMES = 10


def skill_of(result: Record) -> float:
    """The score on a scale from 0 for guessing to 1; 0 if none was measured."""
    if result.cv_score is None:
        return 0.0
    return (result.cv_score - result.chance_score) / (1 - result.chance_score)


def names_of(names: Sequence[str]) -> str:
    if len(names) > _MAX_NAMES:
        names = [*names[: _MAX_NAMES - 1], f"{len(names) - _MAX_NAMES + 1} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(share: float) -> str:
    return f"{number(100 * share)}%"


def score_text(score: float) -> str:
    """Two decimals, or more where two would claim perfect prediction."""
    return f"{score:.4f}" if 0.995 <= score < 1 else f"{round(score, 2) + 0.0:.2f}"
