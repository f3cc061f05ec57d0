"""The one rule for whether a parameter is continuous, discrete or an angle."""

import numpy as np

from ...core.spelling import bare
from ...inputs.angles import full_turn_of, is_direction
from ..base.value_counts import MAX_STATES, ValueCounts
from ..base.value_types import Kind

_STRAYS = 0.01  # of the values, and at least one, may be wrong without changing the kind
_ENOUGH = 50  # values, among which a state that occurs once can be called a stray
_NEARLY_ROUND = 0.94  # turns: flights head both just left and just right of the seam


def infer_kind(value_counts: ValueCounts, name: str, unit: str) -> Kind:
    """An angle if it wraps round; else discrete if it has few states; else continuous."""
    if _wraps(value_counts, name, unit):
        return "angle"
    if _is_discrete(value_counts):
        return "discrete"
    # A heading in degrees is an angle also in flights that never pass north.
    is_declared = is_direction(bare(name)) and full_turn_of(unit) and _fits_on_circle(value_counts)
    return "angle" if is_declared else "continuous"


def full_turn(value_counts: ValueCounts, unit: str) -> float:
    """360, or 2π for an angle in radians."""
    is_small = max(-value_counts.low, value_counts.high) < 2 * np.pi + 0.01 and _fits_on_circle(
        value_counts
    )
    return full_turn_of(unit) or (2 * np.pi if is_small and not unit else 360.0)


def _is_discrete(value_counts: ValueCounts) -> bool:
    """Two states, or a few that each last."""
    if value_counts.states is None:
        return False
    n_states = len(value_counts.states) - (
        value_counts.n_values >= _ENOUGH and 1 in value_counts.states.values()
    )
    return n_states <= 2 or (
        n_states <= MAX_STATES and 2 * value_counts.changes < value_counts.n_values
    )


def _fits_on_circle(value_counts: ValueCounts) -> bool:
    return (
        value_counts.outside <= max(1, _STRAYS * value_counts.n_values)
        and value_counts.low <= value_counts.high
    )


def _wraps(value_counts: ValueCounts, name: str, unit: str) -> bool:
    """Whether the values are seen to go round a circle."""
    if not _fits_on_circle(value_counts):
        return False
    if is_direction(bare(name)):
        turn = full_turn(value_counts, unit)
        return (
            value_counts.longest_step > turn / 2
            or value_counts.high - value_counts.low > _NEARLY_ROUND * turn
        )
    return 2 * value_counts.crossings > value_counts.jumps and not _is_discrete(value_counts)
