"""Revising the terms of one curve once all of them are known, and reading them as intervals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.linear import standardised
from ..stretches.waveforms import find_waveform
from .placing import RELATED, place
from .scanner import Scanner
from .terms import Term, Terms, without

_DOMINANT = 0.8  # of what an interval explains: a summary with this share describes it
_N_PARAMETERS = 3  # of a stretch: two edges and a size


def backfit(scanner: Scanner, terms: Terms, moving: Terms) -> list[Term]:
    """Estimate the edges of the `moving` stretches again, each given all other terms."""
    terms = list(terms)
    for term in moving if len(terms) > 1 else ():
        if term.form and not term.waveform:
            others, curve = without(terms, term), scanner.curves.variables[term.variable]
            moved = place(
                term.variable, curve, scanner.model(others), [(term.form, (term.start, term.stop))]
            )
            if (moved.start, moved.stop, moved.form) != (term.start, term.stop, term.form):
                terms[terms.index(term)] = moved
    return terms


def add_stretch(scanner: Scanner, terms: Terms, new: Term) -> list[Term]:
    """A stretch inside a wider one may be a gap between two effects, so that is tried too."""
    neighbours = [term for term in terms if term.variables == new.variables and term.is_stretch]
    readings = [backfit(scanner, [*terms, new], [*neighbours, *[new] * bool(neighbours)])]
    for term in neighbours:
        edges = sorted((term.start, new.start)), sorted((term.stop, new.stop))
        if (
            term.form
            and term.form == new.form
            and term.touches(new)
            and all(b - a >= term.form.summary.min_width for a, b in edges)
        ):
            curve = scanner.curves.variables[term.variable]
            sides = [
                Term.on(term.variable, curve, scanner.baseline.design, term.form, *each)
                for each in edges
            ]
            readings.insert(0, backfit(scanner, [*without(terms, term), *sides], sides))
    errors = np.array([scanner.model(each).error for each in readings])
    # Two separate stretches say more than nested ones, and win unless they are clearly worse.
    is_close = errors <= errors.min() * np.exp(2 * RELATED / scanner.model(terms).n_free)
    return readings[int(is_close.argmax())]


def join_as_waveform(scanner: Scanner, terms: Terms, name: str) -> list[Term]:
    """Put smooth weights in place of a curve's terms, if the BIC prefers that.

    Where one of the terms explains nearly as much, it goes on naming the effect.
    """
    own = _related(scanner, terms, name)
    if name not in scanner.curves.variables or not own or any(term.waveform for term in own):
        return list(terms)
    rest, curve = without(terms, *own), scanner.curves.variables[name]
    model, placed = scanner.model(rest), [term for term in own if term.is_stretch]
    hull = (
        (min(t.start for t in placed), max(t.stop for t in placed))
        if placed
        else (0, len(curve.times))
    )
    target = model.target(own[0].feature)
    waveform = find_waveform(curve, target, hull)
    columns = standardised(waveform.columns(curve))
    feature = columns @ np.linalg.lstsq(target.residualised(columns), target.residual)[0]
    joined = Term(
        (name,), feature, columns, start=waveform.start, stop=waveform.stop, waveform=waveform
    )
    after, by_one = (scanner.model([*rest, each]) for each in (joined, own[0]))
    fragments = np.hstack([term.columns(1) for term in own])
    gained = scanner.model(terms).gain(columns) - after.gain(fragments)
    # A term without a stretch says less, and gives way sooner.
    n_more = waveform.n_terms + _N_PARAMETERS * (1 + len(placed) - 2 * len(own))
    if gained <= n_more * np.log(model.n_free) / 2:
        return list(terms)
    if own[0].is_stretch and model.error - by_one.error >= _DOMINANT * (model.error - after.error):
        first = own[0]
        if first.form and len(own) > 1:  # Its edges were placed beside the other terms.
            first = place(name, curve, model, [(first.form, (first.start, first.stop))])
        further = np.c_[feature, first.columns(1)[:, 1:], columns]
        joined = replace(first, further=further, waveform=waveform)
    return [*rest, joined]


def as_intervals(scanner: Scanner, terms: Terms, name: str) -> list[list[Term]]:
    """Stretches that touch are one interval, named by the first, which explains most."""
    groups: list[list[Term]] = []
    related = _related(scanner, terms, name)
    for term in [*related, *without(terms, *related)]:
        touched = next((each for each in groups if any(map(term.touches, each))), None)
        if touched:
            touched.append(term)
        elif term in related and term.is_stretch:
            groups.append([term])
    return groups


def _related(scanner: Scanner, terms: Terms, name: str) -> Sequence[Term]:
    """The variable's terms, the strongest first, but for suppressors.

    Those only cancel noise that they share with another stretch: by themselves they do not go with
    the outcome as they do in the model.
    """
    own = [term for term in terms if term.variables == (name,)]
    rest = without(terms, *own)
    own.sort(key=lambda term: scanner.model([*rest, term]).error)

    def is_related(term: Term) -> bool:
        given = scanner.model(without(terms, term)).target(term.feature)
        alone = scanner.model(rest).target(term.feature)
        (first, _), (second, gain) = (
            each.regress(term.feature[:, None]) for each in (given, alone)
        )
        return bool(gain[0] > RELATED and first[0] * second[0] > 0)

    return [*own[:1], *filter(is_related, own[1:])]
