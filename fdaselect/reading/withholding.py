"""Keep the samples from which the target was measured out of its predictors."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..core.errors import option
from .base.names import find, matching
from .base.options import Options
from .base.recordings import Recordings, Stretches, widen
from .base.units import name_key
from .expressions.formulas import Formulas

_SAME_QUANTITY = 0.9  # correlation of the steps from row to row, in which noise weighs most
_ROWS_JUDGED = (30, 20_000)  # fewer reach that by chance; more would only take time


def withheld_stretches(
    recordings: Recordings, target: str | None, formulas: Formulas, options: Options
) -> Stretches:
    """By parameter, the stretch that the target reads in any of the samples.

    It is one stretch for all: a gap whose length follows the target would give the target away.
    """
    if target not in formulas.measures:
        return {}
    read: Stretches = {}
    for sample in map(recordings.sample, recordings.ids):
        widen(read, sample.read[str(target)])
    if options.axis or options.align == "stretch":  # The axis no longer says when a sample was.
        read = dict.fromkeys(read, (-np.inf, np.inf))
    stretches: Stretches = {}
    for name in recordings.parameters.keys() - matching(options.reuse, recordings.parameters):
        derived, reach = find(name, formulas.derived), recordings.reach.get(name, 0.0)
        sources = (
            formulas.sources(formulas.derived[derived], recordings.seen) if derived else [name]
        )
        for start, end in (read[key] for key in map(name_key, sources) if key in read):
            widen(stretches, {name: (start - reach, end + reach)})
    return stretches


def point_out_second_sensors(
    recordings: Recordings, withheld: Stretches, window: tuple[float, float]
) -> None:
    """Name the parameters that move with a withheld one. Only the user knows if they are causes."""
    hidden = [n for n, (start, end) in withheld.items() if start <= window[1] and end >= window[0]]
    sources = [name for name in hidden if name not in recordings.reach]  # not the derived ones
    least, most = _ROWS_JUDGED
    for block in recordings.blocks:
        numbers = {n: v[:most] for n, v in block.columns.items() if isinstance(v, np.ndarray)}
        if numbers.keys().isdisjoint(sources):
            continue
        steps = pd.DataFrame(numbers).diff().iloc[1:][block.same_flight()[: most - 1]]
        with np.errstate(all="ignore"):  # A constant has no correlation.
            alike = {
                other: name
                for name in sources
                for other in steps
                if name in numbers and other not in hidden
                if abs(steps[name].corr(steps[other], min_periods=least)) >= _SAME_QUANTITY
            }
        message = (
            "Parameters move in step with one from which the target was measured. If they record "
            f"the same quantity, they give the target away: {option('exclude')} them"
        )
        for other, name in alike.items():
            recordings.log.add("caution", message, str(other), detail=f"with {name!r}")


def echoes(
    recordings: Recordings, target: str | None, scalars: Iterable[str], options: Options
) -> list[str]:
    """The scalars that are measured from some of the same recorded samples as the target."""
    samples = list(map(recordings.sample, recordings.ids))
    return [
        name
        for name in scalars
        if not matching(options.reuse, [name])
        and any(_overlap(s.made_of.get(name, {}), s.read.get(target or "", {})) for s in samples)
    ]


def _overlap(first: Stretches, second: Stretches) -> bool:
    pairs = ((first[name], second[name]) for name in first.keys() & second.keys())
    return any(max(a[0], b[0]) <= min(a[1], b[1]) for a, b in pairs)
