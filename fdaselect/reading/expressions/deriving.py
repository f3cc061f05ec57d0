"""Derived parameters: on whole flights and, where they must be, again for each sample."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.errors import InputError, option
from ..base.aliases import Floats
from ..base.names import find
from ..base.recordings import DERIVED, Block, Derivation, Recordings
from ..base.value_counts import count_values
from .evaluator import Evaluator, FlightEvaluator
from .measures import Measurer
from .syntax import SyntaxNode
from .terms import Scope, TypedTerm, text_error

_ROW = "\0row"  # a column that says, once the samples are cut, which row of the log each row was


def refuse_taken_names(derived: Mapping[str, SyntaxNode], parameters: Mapping[str, Block]) -> None:
    for name in derived:
        if find(name, parameters):
            raise InputError(f"{name!r} is recorded. Give it another name in {option('derive')}.")


def derive(evaluator: Evaluator) -> None:
    """Add the derived parameters that need no event, where the recordings have their inputs."""
    recordings = evaluator.recordings
    for name in evaluator.symbols.formulas.derived:
        term = evaluator.symbols.derived(name)
        if (block := evaluator.block_of(term)) is None or _needs_event(term):
            continue
        column = np.full(len(block.times), np.nan)
        for index in range(len(recordings.ids)):
            flight = FlightEvaluator(evaluator, index)
            column[flight.rows(block)] = _values(flight, name, term, block, None)
        evaluator.parameters[name] = block
        _add(recordings, block, name, term, column)


class SampleCurves:
    """Derived parameters that are computed for each sample, from its log up to the window's end.

    They are those with a measure in their formula, and those that are interpolated towards later
    samples, which must not bring anything from after the window into it.
    """

    def __init__(self, evaluator: Evaluator, window: tuple[float, float] | None) -> None:
        self.evaluator, self.window = evaluator, window
        symbols, derivations = evaluator.symbols, evaluator.recordings.expressions.derivations
        reaches = [each.reach for each in derivations.values()]
        is_version_1 = evaluator.options.is_version_1
        looks_ahead = window and any(r.after or (is_version_1 and r.before) for r in reaches)
        self.terms: dict[str, tuple[TypedTerm, Block]] = {}
        for name in symbols.formulas.derived:
            term = symbols.derived(name)
            if (block := evaluator.block_of(term)) and (looks_ahead or _needs_event(term)):
                self.terms[name] = term, block
        functions = [part.function for term, _ in self.terms.values() for part in term.parts()]
        needs_history = any(f and f.needs_history for f in functions) or any(
            _needs_event(term) for term, _ in self.terms.values()
        )
        self.margin = np.inf if needs_history else max(map(max, reaches), default=0.0)
        self.values: dict[str, list[tuple[int, Floats]]] = {name: [] for name in self.terms}

    def compute(self, measurer: Measurer, zero: float) -> None:
        """Compute and keep the derived values of the next sample, whose time zero is `zero`."""
        if not self.terms:
            return
        stretch = kept = None
        if self.window:
            rounding = 0.5 * 10.0**-measurer.digits
            kept = zero + self.window[0] - rounding, zero + self.window[1] + rounding
            stretch = kept[0] - self.margin, kept[1]
        flight = FlightEvaluator(self.evaluator, measurer.flight.index, stretch)
        for name, (term, block) in self.terms.items():
            measurer.attribute_to(name)
            flight.columns[name] = values = _values(flight, name, term, block, measurer)
            if measurer.provenance.read:
                measurer.sample.provenance[f"{DERIVED}{name}"] = measurer.provenance
            first = FlightEvaluator(self.evaluator, flight.index, kept).rows(block).start
            self.values[name].append((first, values[first - flight.rows(block).start :].copy()))

    def mark_rows(self) -> None:
        for _, block in self.terms.values():
            block.columns[_ROW] = np.arange(len(block.times), dtype=float)
        self.places = {id(block): k for k, block in enumerate(self.evaluator.recordings.blocks)}

    def place(self) -> None:
        """Put the values on the rows of the samples, once those are cut."""
        recordings = self.evaluator.recordings
        for name, (term, whole) in self.terms.items():
            block = recordings.blocks[self.places[id(whole)]]
            column = np.full(len(block.times), np.nan)
            for rows, (first, values) in zip(
                block.by_flight(len(recordings.ids)), self.values[name], strict=True
            ):
                offsets = np.asarray(block.columns[_ROW][rows], int) - first
                is_inside = (offsets >= 0) & (offsets < len(values))
                column[rows][is_inside] = values[offsets[is_inside]]
            _add(recordings, block, name, term, column)
        for block in recordings.blocks:
            block.columns.pop(_ROW, None)


def _needs_event(term: TypedTerm) -> bool:
    return any(part.is_one_value for part in term.parts())


def _values(
    flight: FlightEvaluator, name: str, term: TypedTerm, block: Block, sample: Scope | None
) -> Floats:
    values, reach = flight.on_rows(term, block, sample)
    if isinstance(values, pd.Categorical):
        raise text_error(term.node)
    sources = flight.evaluator.symbols.sources(term)
    flight.evaluator.recordings.expressions.add_derivation(name, Derivation(sources, reach))
    return np.asarray(values, float)


def _add(recordings: Recordings, block: Block, name: str, term: TypedTerm, column: Floats) -> None:
    block.columns[name], recordings.seen[name] = column, None
    if name not in recordings.value_counts:
        recordings.units[name], recordings.types[name] = term.type.unit, term.type
        recordings.value_counts |= count_values({name: column}, block.flights, recordings.units)
