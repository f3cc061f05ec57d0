"""The moment at which a parameter comes to meet a condition, such as `WOW < 0.5`."""

from __future__ import annotations

import operator
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.errors import InputError, option
from ..base.aliases import Floats, Mask
from ..base.names import find, folded
from ..base.recordings import Recordings, Values
from ..tables.cells import to_number

_TESTS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_CONDITION = re.compile(rf"((first|last)[: ] *)?(.+?) *({'|'.join(_TESTS)}) *([^<>=]+)")
_TRUTH = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Condition:
    parameter: str
    test: str
    value: str
    first: bool

    @classmethod
    def parse(cls, text: str) -> Condition:
        match = _CONDITION.fullmatch(text.strip())
        if not match:
            raise InputError(
                f"{option('align')} takes start, end, stretch or a condition like 'RALT<50', not "
                f"{text!r}."
            )
        return cls(match[3], match[4], match[5], first=match[2] == "first")

    def moments(self, recordings: Recordings, bounce: float) -> Floats:
        """When each flight comes to meet the condition; NaN if it never does."""
        moments = np.full(len(recordings.ids), np.nan)
        name = find(self.parameter, recordings.parameters)
        if name is None:
            return moments
        block = recordings.parameters[name]
        known, met = ~pd.isna(block.columns[name]), self._met_by(block.columns[name])
        for flight, rows in enumerate(block.by_flight(len(recordings.ids))):
            found = _crossings(block.times[rows][known[rows]], met[rows][known[rows]], bounce)
            if len(found):
                moments[flight] = found[0 if self.first else -1]
        return moments

    def _met_by(self, values: Values) -> Mask:
        if isinstance(values, pd.Categorical):
            if _TESTS[self.test] is not operator.eq:
                raise InputError(
                    f"{self.parameter!r} holds text. Compare it with = in {option('align')}."
                )
            same = [label for label in values.categories if folded(label) == folded(self.value)]
            return np.asarray(values.isin(same))
        number = _TRUTH.get(folded(self.value), to_number(self.value))
        if number is None:
            raise InputError(
                f"{self.parameter!r} holds numbers. Compare it with one in {option('align')}."
            )
        return np.asarray(_TESTS[self.test](values, number))


def _crossings(times: Floats, met: Mask, bounce: float) -> Floats:
    """The first contact of each lasting change from not met to met."""
    if not len(times):
        return times
    starts = np.flatnonzero(np.append(True, met[1:] != met[:-1]))
    lasting = np.diff(times[starts], append=times[-1]) > bounce
    lasting[0] |= not met[0]
    runs = np.flatnonzero(lasting)
    # A recording may end before the new state has had time to last.
    settles = np.append(met[starts[runs[1:]]], True)[: len(runs)]
    before = runs[~met[starts[runs]] & settles & (runs + 1 < len(starts))]
    return np.asarray(times[starts[before + 1]])
