"""Keep the samples from which the target was measured out of its predictors."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import numpy as np

from ..core.errors import option
from ..core.units import name_key
from .base.names import expand_wildcards
from .base.options import Options
from .base.recordings import (
    DERIVED,
    Derivation,
    Provenance,
    Reach,
    Recordings,
    TimeRanges,
    widen_ranges,
)
from .second_sensors import second_sensors


class Withholding:
    """What gives away the `measures` that make the outcome: the target, and its censoring.

    It must be built while the recordings still hold the parameters that the options leave out.
    """

    def __init__(self, recordings: Recordings, measures: Collection[str], options: Options) -> None:
        self.recordings, self.options = recordings, options
        self.samples = list(map(recordings.sample, recordings.ids))
        self.outcomes = [Provenance() for _ in self.samples]
        self.read: TimeRanges = {}
        for sample, outcome in zip(self.samples, self.outcomes, strict=True):
            for name in measures:
                outcome.include(sample.provenance[name])
            widen_ranges(self.read, outcome.read)
        sources = [name for name in recordings.parameters if name_key(name) in self.read]
        self.duplicates = second_sensors(recordings, sources) if sources else {}
        for name in expand_wildcards(options.reuse, self.duplicates):
            del self.duplicates[name]
        for stretches in (self.read, *(outcome.read for outcome in self.outcomes)):
            own = dict(stretches)
            for name, alike in self.duplicates.items():
                for key in own.keys() & map(name_key, alike):
                    widen_ranges(stretches, {name_key(name): own[key]})

    def stretches(self, window: tuple[float, float]) -> TimeRanges:
        """By parameter, the stretch that the outcome reads in any of the samples.

        It is one stretch for all: a gap whose length follows the target would give it away.
        """
        recordings, options, read = self.recordings, self.options, self.read
        if options.axis or options.stretches:  # The axis no longer says when a sample was.
            read = dict.fromkeys(read, (-np.inf, np.inf))
        stretches: TimeRanges = {}
        for name in recordings.parameters.keys() - expand_wildcards(
            options.reuse, recordings.parameters
        ):
            own = Derivation(frozenset([name_key(name)]), Reach())
            sources, reach = recordings.expressions.derivations.get(name, own)
            for start, end in (read[key] for key in sources if key in read):
                widen_ranges(stretches, {name: (start - reach.after, end + reach.before)})
            if name in recordings.expressions.derivations and self._leaks_outcome(
                f"{DERIVED}{name}"
            ):
                stretches[name] = -np.inf, np.inf
        message = (
            "Parameters that move in step with one from which the target was measured were taken "
            "for second sensors, and withheld over that stretch. A close cause looks the same, "
            f"and cannot be found there; if one is a cause, {option('reuse')} brings it back"
        )
        for name, alike in self.duplicates.items():
            if name in stretches and _intersect(stretches[name], window):
                recordings.notes.add("caution", message, name, detail=f"with {alike[0]!r}")
        return stretches

    def scalars(self, names: Iterable[str]) -> list[str]:
        """The scalars to withhold: those measured from the outcome's samples, or timed by it."""
        return [
            n
            for n in names
            if not expand_wildcards(self.options.reuse, [n]) and self._leaks_outcome(n)
        ]

    def _leaks_outcome(self, name: str) -> bool:
        """Whether a measure shares recorded samples with the outcome, or is timed by it."""
        pairs = [
            (sample.provenance[name], outcome)
            for sample, outcome in zip(self.samples, self.outcomes, strict=True)
            if name in sample.provenance
        ]
        if any(_overlap(own.made_of, outcome.read) for own, outcome in pairs):
            return True
        if not any(_overlap(own.read, outcome.read) for own, outcome in pairs):
            return False
        # It shares its timing. The speed at 50 ft is known when the distance from there begins;
        # a later level, or one over a stretch of changing length, says how long that took.
        pairs = [(own, outcome) for own, outcome in pairs if own.start <= own.end]
        lengths = [own.end - own.start for own, _ in pairs]
        is_later = any(own.end > outcome.start for own, outcome in pairs)
        return is_later or not np.allclose(lengths, lengths[:1])


def _intersect(first: tuple[float, float], second: tuple[float, float]) -> bool:
    return max(first[0], second[0]) <= min(first[1], second[1])


def _overlap(first: TimeRanges, second: TimeRanges) -> bool:
    return any(_intersect(first[name], second[name]) for name in first.keys() & second.keys())
