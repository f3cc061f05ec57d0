"""The one rule for whether a parameter is continuous, discrete or an angle."""

import numpy as np

from ...core.spelling import bare
from ...inputs.angles import is_direction, turn_of
from ..base.traits import MAX_STATES, Traits
from ..base.value_types import Kind

_STRAYS = 0.01  # of the values, and at least one, may be wrong without changing the kind
_ENOUGH = 50  # values, among which a state that occurs once can be called a stray
_NEARLY_ROUND = 0.94  # turns: flights head both just left and just right of the seam


def kind_of(traits: Traits, name: str, unit: str) -> Kind:
    if _wraps(traits, name, unit):
        return "angle"
    if _is_discrete(traits):
        return "discrete"
    # A heading in degrees is an angle also in flights that never pass north.
    is_declared = is_direction(bare(name)) and turn_of(unit) and _fits_on_circle(traits)
    return "angle" if is_declared else "continuous"


def full_turn(traits: Traits, unit: str) -> float:
    """360, or 2π for an angle in radians."""
    is_small = max(-traits.low, traits.high) < 2 * np.pi + 0.01 and _fits_on_circle(traits)
    return turn_of(unit) or (2 * np.pi if is_small and not unit else 360.0)


def _is_discrete(traits: Traits) -> bool:
    """Two states, or a few that each last."""
    if traits.states is None:
        return False
    n_states = len(traits.states) - (traits.n_values >= _ENOUGH and 1 in traits.states.values())
    return n_states <= 2 or (n_states <= MAX_STATES and 2 * traits.changes < traits.n_values)


def _fits_on_circle(traits: Traits) -> bool:
    return traits.outside <= max(1, _STRAYS * traits.n_values) and traits.low <= traits.high


def _wraps(traits: Traits, name: str, unit: str) -> bool:
    """Whether the values are seen to go round a circle."""
    if not _fits_on_circle(traits):
        return False
    if is_direction(bare(name)):
        turn = full_turn(traits, unit)
        return traits.longest_step > turn / 2 or traits.high - traits.low > _NEARLY_ROUND * turn
    return 2 * traits.crossings > traits.jumps and not _is_discrete(traits)
