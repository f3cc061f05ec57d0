"""Revising a curve's terms once the others are known, and grouping them into intervals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.linear import standardised
from ..stretches.waveforms import find_waveform
from .placing import SIGNIFICANT_GAIN, locate_term
from .scanner import Scanner
from .terms import Term, Terms, terms_without

_DOMINANT = 0.8  # one summary names a waveform if it explains this share as much
_N_PARAMETERS = 3  # of a stretch, for the BIC: two edges and a size


def backfit(scanner: Scanner, terms: Terms, moving: Terms) -> list[Term]:
    """Estimate the edges of each `moving` term again, given all the other terms.

    That is one pass of backfitting (Buja, Hastie and Tibshirani, 1989). Returns all the terms.
    """
    terms = list(terms)
    for term in moving if len(terms) > 1 else ():
        if term.form and not term.waveform:
            others, curve = terms_without(terms, term), scanner.curves.variables[term.variable]
            moved = locate_term(
                term.variable, curve, scanner.model(others), [(term.form, (term.start, term.stop))]
            )
            if (moved.start, moved.stop, moved.form) != (term.start, term.stop, term.form):
                terms[terms.index(term)] = moved
    return terms


def add_stretch(scanner: Scanner, terms: Terms, new: Term) -> list[Term]:
    """Add a term, and backfit it together with the other stretches of its curve.

    A stretch inside a wider one may be the gap between two effects, so the two sides of that gap
    are tried in their place.
    """
    neighbours = [term for term in terms if term.variables == new.variables and term.is_stretch]
    models = [backfit(scanner, [*terms, new], [*neighbours, new] if neighbours else [])]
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
                Term.of_stretch(term.variable, curve, scanner.baseline.design, term.form, *each)
                for each in edges
            ]
            models.insert(0, backfit(scanner, [*terms_without(terms, term), *sides], sides))
    errors = np.array([scanner.model(each).unexplained for each in models])
    # Two separate stretches say more than nested ones, and win unless they are clearly worse.
    is_close = errors <= errors.min() * np.exp(2 * SIGNIFICANT_GAIN / scanner.model(terms).dof)
    return models[int(is_close.argmax())]


def join_as_waveform(scanner: Scanner, terms: Terms, name: str) -> list[Term]:
    """Replace the terms of the curve `name` by one waveform, if the BIC prefers that.

    If its strongest term explains nearly as much, that one goes on naming the effect.
    """
    own = _without_suppressors(scanner, terms, name)
    if name not in scanner.curves.variables or not own or any(term.waveform for term in own):
        return list(terms)
    rest, curve = terms_without(terms, *own), scanner.curves.variables[name]
    model, placed = scanner.model(rest), [term for term in own if term.is_stretch]
    hull = (
        (min(t.start for t in placed), max(t.stop for t in placed))
        if placed
        else (0, len(curve.times))
    )
    target = model.response_for(own[0].feature)
    waveform = find_waveform(curve, target, hull)
    columns = standardised(waveform.columns(curve))
    feature = columns @ np.linalg.lstsq(target.residualised(columns), target.residual)[0]
    joined = Term(
        (name,), feature, columns, start=waveform.start, stop=waveform.stop, waveform=waveform
    )
    after, by_one = (scanner.model([*rest, each]) for each in (joined, own[0]))
    fragments = np.hstack([term.columns(1) for term in own])
    gained = scanner.model(terms).log_likelihood_gain(columns) - after.log_likelihood_gain(
        fragments
    )
    # A term without a stretch says less, and gives way sooner.
    n_more = waveform.n_terms + _N_PARAMETERS * (1 + len(placed) - 2 * len(own))
    if gained <= n_more * np.log(model.dof) / 2:
        return list(terms)
    if own[0].is_stretch and model.unexplained - by_one.unexplained >= _DOMINANT * (
        model.unexplained - after.unexplained
    ):
        first = own[0]
        if first.form and len(own) > 1:  # Its edges were placed beside the other terms.
            first = locate_term(name, curve, model, [(first.form, (first.start, first.stop))])
        further = np.c_[feature, first.columns(1)[:, 1:], columns]
        joined = replace(first, further=further, waveform=waveform)
    return [*rest, joined]


def group_into_intervals(scanner: Scanner, terms: Terms, name: str) -> list[list[Term]]:
    """Group a curve's terms into intervals of stretches that touch.

    The first term of each group explains most, and names the interval. A suppressor starts none.
    """
    groups: list[list[Term]] = []
    related = _without_suppressors(scanner, terms, name)
    for term in [*related, *terms_without(terms, *related)]:
        touched = next((each for each in groups if any(map(term.touches, each))), None)
        if touched:
            touched.append(term)
        elif term in related and term.is_stretch:
            groups.append([term])
    return groups


def _without_suppressors(scanner: Scanner, terms: Terms, name: str) -> Sequence[Term]:
    """A variable's terms, the strongest first, without the suppressors (Horst, 1941).

    A suppressor only cancels noise in another stretch. Alone, it is unrelated to the outcome, or
    its slope has the other sign.
    """
    own = [term for term in terms if term.variables == (name,)]
    rest = terms_without(terms, *own)
    own.sort(key=lambda term: scanner.model([*rest, term]).unexplained)

    def is_related(term: Term) -> bool:
        given = scanner.model(terms_without(terms, term)).response_for(term.feature)
        alone = scanner.model(rest).response_for(term.feature)
        (first, _), (second, gain) = (
            each.regress(term.feature[:, None]) for each in (given, alone)
        )
        return bool(gain[0] > SIGNIFICANT_GAIN and first[0] * second[0] > 0)

    return [*own[:1], *filter(is_related, own[1:])]
