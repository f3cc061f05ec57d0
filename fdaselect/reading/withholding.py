"""Keep the samples from which the target was measured out of its predictors."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .base.names import find, matching
from .base.options import Options
from .base.recordings import Recordings, Stretches, widen
from .base.units import name_key
from .expressions.formulas import Formulas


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
