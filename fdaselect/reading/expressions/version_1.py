"""The functions as a reading plan of version 1 means them, so that its model keeps its predictions.

Nothing was converted or wrapped then, only a bare parameter could be an angle, and no short gap
made a measure blank.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..base.aliases import Floats
from ..base.value_types import ValueType
from . import summaries, type_rules
from .functions import FUNCTIONS
from .signal import Signal
from .summaries import SummaryValue


def _plain(signal: Signal) -> Signal:
    return replace(signal, type=replace(signal.type, turn=0.0))


def _as_plain_numbers(name: str) -> Callable[..., SummaryValue]:
    def summary(signal: Signal, start: float, end: float) -> SummaryValue:
        result: SummaryValue = FUNCTIONS[name].compute(_plain(signal), start, end)
        return result

    return summary


def _mean(signal: Signal, start: float, end: float) -> SummaryValue:
    """The mean as version 1 took it: an angle's was signed if any of its values was negative."""
    turn = signal.type.turn

    def mean(values: Floats) -> np.floating:
        if not turn:
            return np.float64(values.mean())
        lowest = -turn / 2 if values.min() < 0 else 0.0
        return np.float64((np.unwrap(values, period=turn).mean() - lowest) % turn + lowest)

    return summaries.of_values(mean)(_plain(signal), start, end)


_COMPUTED_OTHERWISE = {
    **{name: _as_plain_numbers(name) for name in ("max", "min", "integral")},
    "mean": _mean,
    "time_of": summaries.first_true,
    "last_time_of": summaries.last_true,
}

VERSION_1_FUNCTIONS = {
    name: replace(
        each,
        compute=_COMPUTED_OTHERWISE.get(name, each.compute),
        result=each.result
        if each.result is type_rules.condition
        else type_rules.fixed(ValueType()),
        unit="",
        most_lost=1.0,
    )
    for name, each in FUNCTIONS.items()
}
