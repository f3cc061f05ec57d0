"""Small pieces of the report's sentences."""

from collections.abc import Sequence

from ...families import FAMILIES
from ..record import Record
from ..roles import adjusted_for
from ..units import target_unit
from ..wording import number

WEAK_SKILL = 0.1
"""Of the way from guessing to perfect prediction: a small study scores this much by luck."""

_MAX_NAMES = 10


def skill_of(result: Record) -> float:
    """The score on a scale from 0 for guessing to 1; 0 if none was measured."""
    if result.cv_score is None:
        return 0.0
    return (result.cv_score - result.chance_score) / (1 - result.chance_score)


def names_of(names: Sequence[str], last: str = "and") -> str:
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


def fill(result: Record, template: str, outcome_class: str, **more: str) -> str:
    """One of a family's `EffectWords`."""
    names = {"target": result.target, "outcome_class": outcome_class or "that comes last"}
    return template.format(**names, unit=target_unit(result) or "unit", **more)


def sample_size(result: Record) -> str:
    clusters = f" in {counted(result.n_clusters, 'cluster')}" if result.n_clusters else ""
    classes = [f"{n:,} of the class {label}" for label, n in result.class_counts.items()]
    return (
        counted(result.n_samples, "sample")
        + clusters
        + (f" ({names_of(classes)})" if classes else "")
    )


def score_name(result: Record) -> str:
    return FAMILIES[result.family].metric.name


def score_text(score: float) -> str:
    """Two decimals, or more where two would claim perfect prediction."""
    return f"{score:.4f}" if 0.995 <= score < 1 else f"{round(score, 2) + 0.0:.2f}"
