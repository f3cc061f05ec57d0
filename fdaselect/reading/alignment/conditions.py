"""The moments at which a condition, such as `WOW < 0.5`, comes to hold.

Every crossing is an event, unless a rule joins it to the one before or drops it. Each rule counts
what it did.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.errors import option
from ...core.notes import NoteKind
from ...core.units import seconds_in
from ..base.aliases import Floats, Indices, Mask
from ..base.defaults import ONE_LOST, STEP_TOLERANCE
from ..expressions.evaluator import Evaluator, FlightEvaluator
from ..expressions.signal import Signal
from ..expressions.spikes import Spike, find_spikes
from ..expressions.terms import TypedTerm
from ..expressions.trigger import Trigger
from ..expressions.type_rules import condition as gives_condition

_BOUNCE_SECONDS = 10.0  # longer than any bounce, and shorter than a touch-and-go


@dataclass(frozen=True)
class Episodes:
    """The events of one flight, as rows of their condition's signal.

    Attributes:
        firsts, ends: The first row that meets the condition, and that after the last one.
        end_times: When it stops to hold; a sample counts until the next.
        crossings: How many were joined.
        had_crossings: Whether the flight had any before the rules were applied.
    """

    signal: Signal
    firsts: Indices
    ends: Indices
    end_times: Floats
    crossings: Indices
    had_crossings: bool

    def __getitem__(self, kept: Mask) -> Episodes:
        rows = self.firsts[kept], self.ends[kept]
        return Episodes(
            self.signal, *rows, self.end_times[kept], self.crossings[kept], self.had_crossings
        )

    @property
    def moments(self) -> Floats:
        """The time at which each event starts; NaN if that fell into a long gap."""
        return np.where(
            self.signal.changes_unseen(self.firsts), np.nan, self.signal.times[self.firsts]
        )


class EventFinder:
    """Applies the rules `bounce`, `held` and `rearm`, in this order."""

    def __init__(self, trigger: Trigger, evaluator: Evaluator) -> None:
        self.trigger, self.evaluator, self.options = trigger, evaluator, evaluator.options
        self.recordings, symbols = evaluator.recordings, evaluator.symbols
        names = [*evaluator.parameters, *symbols.fleet.units]
        self.condition = (
            symbols.curve(trigger.condition(names)) if trigger.can_hold(names) else None
        )
        self.rearm = symbols.curve(trigger.rearm) if trigger.rearm else None
        # Where the condition must be rearmed, that tells a bounce from an event.
        usual = 0.0 if trigger.rearm else _BOUNCE_SECONDS / seconds_in(self.recordings.time_unit)
        self.bounce = usual if self.options.bounce is None else self.options.bounce

    def episodes(self, index: int) -> Episodes:
        """The events of the flight at this position, after all rules."""
        flight, self.flight_id = FlightEvaluator(self.evaluator, index), self.recordings.ids[index]
        signal = flight.condition(self.condition) if self.condition else Signal.empty()
        episodes = self._debounced(signal)
        if self.rearm and len(episodes.firsts):
            episodes = self._rearmed(episodes, flight, self.rearm)
        if self.trigger.which != "every" and not self.options.is_version_1:
            episodes = self._without_glitches(episodes, flight)
        return episodes

    def _debounced(self, signal: Signal) -> Episodes:
        """Debounce: join crossings within `bounce`, and drop events shorter than `held`."""
        times, met = signal.times, np.asarray(signal.values) != 0
        edges = np.flatnonzero(np.diff(met, prepend=False, append=False))
        rises, falls = edges[::2], edges[1::2]
        if not len(rises):
            return Episodes(signal, rises, falls, np.empty(0), rises, had_crossings=False)
        next_rows = np.minimum(falls, len(times) - 1)
        is_open = (falls == len(times)) | signal.changes_unseen(next_rows)
        end_times = np.where(is_open, times[falls - 1] + signal.step, times[next_rows])
        heads = np.flatnonzero(np.append(True, times[rises[1:]] - times[falls[:-1]] > self.bounce))
        tails = np.append(heads[1:], len(rises)) - 1
        episodes = Episodes(
            signal, rises[heads], falls[tails], end_times[tails], tails - heads + 1, bool(rises[-1])
        )
        self._count(
            "changed",
            f"Crossings after a break of no more than {option('bounce')} ({self.bounce:g}) were "
            "joined to the one before",
            len(rises) - len(heads),
        )
        kept = episodes.firsts > 0
        if not kept[0]:
            message = "Where a recording begins with the condition met, that is no event"
            self.recordings.notes.add("dropped", message, ids=[self.flight_id])
        if self.options.is_version_1:  # Its `bounce` was also the least length of a finished event.
            is_lasting = np.maximum.reduceat(times[next_rows] - times[rises], heads) > self.bounce
            is_lasting[-1] |= times[-1] - times[next_rows[-1]] <= self.bounce
            rule = f"that last no longer than {option('bounce')}, as the reading plan says,"
        else:
            longest = np.maximum.reduceat(end_times - times[rises], heads)
            is_lasting = longest >= (self.options.held or 0) - STEP_TOLERANCE * signal.step
            rule = f"that last less than {option('held')}"
        self._count("dropped", f"Crossings {rule} were left out", (kept & ~is_lasting).sum())
        return episodes[kept & is_lasting]

    def _rearmed(self, episodes: Episodes, flight: FlightEvaluator, rearm: TypedTerm) -> Episodes:
        """Hysteresis: keep the events before which `rearm` has held since the one before."""
        armed = flight.condition(rearm)
        times = armed.times[armed.values != 0]
        for name in dict.fromkeys(rearm.parameters()) if not self.options.is_version_1 else ():
            times = self._without_spikes(times, flight, name)
        armed_so_far = times.searchsorted(episodes.signal.times[episodes.firsts])
        kept = np.diff(armed_so_far, prepend=0) > 0
        message = f"Crossings before {option('rearm')} had held again were left out"
        self._count("dropped", message, (~kept).sum())
        return episodes[kept]

    def _without_spikes(self, times: Floats, flight: FlightEvaluator, name: str) -> Floats:
        """The `times` that do not lie in a spike of the parameter `name`."""
        signal, n_spikes = flight.recorded(name), 0
        for spike in find_spikes(signal):
            inside = (times > signal.times[spike.start - 1]) & (times < signal.times[spike.end])
            if inside.any() and (spike.is_brief or self._interrupts_event(spike, flight, name)):
                times, n_spikes = times[~inside], n_spikes + 1
        message = (
            f"Spikes were not taken to meet {option('rearm')}; {option('despike')} takes them "
            "out of the curves too"
        )
        self.recordings.notes.add(
            "caution", message, name, count=n_spikes, of="spike", ids=[self.flight_id]
        )
        return times

    def _interrupts_event(self, spike: Spike, flight: FlightEvaluator, name: str) -> bool:
        """Whether a parameter comes back from a frozen value to where the condition wants it.

        A radio altimeter also freezes, beyond its range, but then has to come down.
        """
        assert self.condition
        tests = [
            part
            for part in self.condition.parts()
            if part.function and part.function.result is gives_condition
            if part.parameters() == [name]
        ]
        time = flight.recorded(name).times[spike.end : spike.end + 1]
        return bool(tests) and np.asarray(flight.condition(tests[0]).at(time)[0])[0] == 1

    def _without_glitches(self, episodes: Episodes, flight: FlightEvaluator) -> Episodes:
        """Drop the events that only one sample of a discrete shows, if there are longer ones."""
        signal, is_single = episodes.signal, episodes.ends - episodes.firsts == 1
        is_single &= episodes.end_times - signal.times[episodes.firsts] <= ONE_LOST * signal.step
        if is_single.all() or not is_single.any() or not self.condition:
            return episodes
        if not all(flight.recorded(name).hold for name in self.condition.parameters()):
            return episodes
        message = (
            f"Crossings that one sample of a state shows were passed over for longer ones; "
            f"{option('align', f'every {self.trigger.text}')} takes them too"
        )
        self._count("dropped", message, is_single.sum())
        return episodes[~is_single]

    def _count(self, kind: NoteKind, message: str, count: int | np.integer) -> None:
        self.recordings.notes.add(kind, message, count=count, of="crossing", ids=[self.flight_id])
