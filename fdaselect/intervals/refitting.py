"""Letting a variable's terms make room for each other."""

from collections.abc import Callable

from .channels import Channels
from .locating import locate
from .model import Fit, Term

_MAX_SWEEPS = 3
_N_NEIGHBOURS = 4  # a new term hardly moves the edges of more distant ones
_AT_REST = 0.995  # of the error before a sweep
_SIMPLER_MARGIN = 1.03  # two separate terms win over nested ones unless they are this much worse


def refit(fit: Fit, newest: Term, channels_of: Callable[[str], Channels]) -> Fit:
    """Backfitting: the edges of the nearby terms are estimated again, given the others.

    A term inside a wider one may be a gap between two effects, so that reading is tried too.
    """
    best = _backfit(fit, newest, channels_of)
    for term in fit.terms:
        starts, ends = sorted((term.a, newest.a)), sorted((term.b, newest.b))
        widths = starts[1] - starts[0], ends[1] - ends[0]
        if term.touches(newest) and min(widths) >= term.shape.min_width:
            channels = channels_of(term.variable)
            sides = (Term.on(channels, term.variable, term.shape, a, b) for a, b in (starts, ends))
            parted = _backfit(fit.minus(term, newest).plus(*sides), newest, channels_of)
            best = parted if parted.error < _SIMPLER_MARGIN * best.error else best
    return best


def _backfit(fit: Fit, newest: Term, channels_of: Callable[[str], Channels]) -> Fit:
    """The terms of its variable that lie nearest to `newest` in turn, until they rest."""
    for _ in range(_MAX_SWEEPS):
        own = [term for term in fit.terms if term.variable == newest.variable]
        own.sort(key=lambda term: abs(term.a - newest.a) + abs(term.b - newest.b))
        near, before = own[:_N_NEIGHBOURS] if own[1:] else [], fit.error
        for term in [term for term in fit.terms if term in near]:
            others = fit.minus(term)
            fit = others.plus(locate(channels_of(term.variable), others, term, nudge=True))
        if fit.error > _AT_REST * before:
            break
    return fit
