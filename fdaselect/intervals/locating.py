"""Where an effect starts and ends: every shape on every stretch, weighed by its likelihood."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from ..core.aliases import Doubles, Mask
from ..core.linear import standardised
from .channels import Channels
from .extremes import locate_extreme
from .model import Fit, Term
from .shapes import EXTREMES, LEVEL, MARKS, SHAPES, WIGGLES, Edges, Shape, running_sums

_MIN_NEW_SHARE = 1e-4  # of a feature's variance; less is rounding, not news
_NEARLY_AS_GOOD = 0.9  # of the best stretch's explained share
_MIN_MATCH = 0.7  # of the association around a mark; its shape is wrong if it fits less
_LEAST_MARGIN = 4  # cells that an edge of even the narrowest term may move


def locate(channels: Channels, fit: Fit, start: Term, *, nudge: bool = False) -> Term:
    """The variable's best term to add to `fit`, meeting `start`; that if there is none better.

    With `nudge`, both edges stay near those of `start`.
    """
    a, b = np.triu_indices(channels.n_cells + 1, 1)
    margin = max(start.b - start.a, _LEAST_MARGIN)
    near = (a <= start.b) & (b >= start.a)
    if nudge:
        near &= (np.abs(a - start.a) <= margin) & (np.abs(b - start.b) <= margin)
    targets = [fit.residual]
    if not fit.is_straight(start):
        # Where both extremes act alike, the residual times the feature rises with the feature.
        targets.append(fit.unexplained(fit.residual * standardised(start.feature)[:, None]))
    found = [_Stretches(channels, fit, each, start, a[near], b[near]).best() for each in targets]
    best = max(found, key=fit.gain)
    best = _or_extreme(channels, fit, best, start) if channels.n_cells > 2 else best
    return best if fit.gain(best) >= _NEARLY_AS_GOOD**2 * fit.gain(start) else start


def _or_extreme(channels: Channels, fit: Fit, term: Term, start: Term) -> Term:
    """A peak, trough or range in place of `term`, if that is likelier by more than its prior."""
    if term.shape in (*WIGGLES, *MARKS) or _separates(fit, term):
        return term
    error = fit.error - fit.gain(term)
    starts = [Term.on(channels, term.variable, shape, term.a, term.b) for shape in EXTREMES]
    extreme = max([*starts, *[start] * (start.shape in EXTREMES)], key=fit.gain)
    if start.shape not in EXTREMES and fit.gain(extreme) <= fit.gain(term):
        return term
    extreme = locate_extreme(channels, fit, extreme, extreme.shape)
    log_ratio = (
        fit.n_free / 2 * np.log(max(error, 1e-300) / max(fit.error - fit.gain(extreme), 1e-300))
    )
    return extreme if log_ratio + np.log(extreme.shape.prior) > 0 else term


def _separates(fit: Fit, term: Term) -> bool:
    """Whether a gap parts the classes. No outcome that follows from the curve leaves one."""
    outcome = fit.baseline.outcome
    for inside in (outcome.targets > 0).T if outcome.classes else ():
        low, high = sorted((term.feature[inside], term.feature[~inside]), key=np.mean)
        if high.min() - low.max() > (low.std() + high.std()) / 2:
            return True
    return False


class _Stretches:
    """Candidates for one term, with the share of `target` that each shape on each explains."""

    def __init__(
        self, channels: Channels, fit: Fit, target: Doubles, start: Term, a: Edges, b: Edges
    ) -> None:
        self._channels, self._fit, self._start, self._a, self._b = channels, fit, start, a, b
        # Of several classes, the contrast that the term tells apart.
        contrast = fit.unexplained(start.feature[:, None]).T @ target
        self._contrast = contrast.T / (np.linalg.norm(contrast) + 1e-300)
        self._target = target @ self._contrast
        self._shares = self._explained_shares()

    def _explained_shares(self) -> dict[Shape, Doubles]:
        a, b, total = self._a, self._b, np.square(self._target).sum() + 1e-300
        shares = {}
        for name, cells in self._channels.weighted.items():
            known = cells.T @ self._fit.basis
            new = self._channels.grams[name] - (1 - _MIN_NEW_SHARE) * known @ known.T
            gram, sums = running_sums(running_sums(new).T), running_sums(cells.T @ self._target)
            for shape in (each for each in SHAPES if each.channel == name):
                share = shape.apply(sums, a, b)[:, 0] ** 2 / shape.squared_norms(gram, a, b) / total
                shares[shape] = np.where(b - a >= shape.min_width, np.minimum(share, 1 - 1e-7), 0)
        return shares

    def best(self) -> Term:
        """By the likelihood, or by the association where many stretches predict alike.

        Any part of a strong burst or mark, even one edge, predicts as well as the whole.
        """
        log_weights = {
            shape: np.log(shape.prior) - self._fit.n_free / 2 * np.log1p(-self._shares[shape])
            for shape in SHAPES
        }
        shape = max(SHAPES, key=lambda each: logsumexp(log_weights[each]))
        at = int(log_weights[shape].argmax())
        likeliest = self._term(shape, at)
        good = {s: self._shares[s] >= _NEARLY_AS_GOOD * self._shares[shape][at] for s in SHAPES}
        # A strong mark separates the classes anywhere, and its edge is a wiggle too.
        is_mark = shape in MARKS or (shape not in WIGGLES and _separates(self._fit, likeliest))
        if (is_mark or shape in WIGGLES) and (mark := self._mark(good)):
            return mark
        if is_mark and (mark := self._mark(dict.fromkeys(SHAPES, self._b > self._a))):
            return replace(likeliest, a=mark.a, b=mark.b)
        a, b = median_edges(log_weights[shape], self._a, self._b)
        for finer in WIGGLES if shape in WIGGLES else ():
            profile = standardised(self._channels.weighted[finer.channel]).T @ self._target
            at = int(self._match(finer, profile - np.median(profile)).argmax())
            if good[finer][at]:
                a, b = int(self._a[at]), int(self._b[at])
                break
        return replace(likeliest, a=a, b=b)

    def _term(self, shape: Shape, at: int) -> Term:
        a, b = int(self._a[at]), int(self._b[at])
        return Term.on(self._channels, self._start.variable, shape, a, b)

    def _mark(self, good: dict[Shape, Mask]) -> Term | None:
        """Of the good marks, the one most like the cells' own association, if any is like it."""
        a, b = self._a, self._b
        residual = self._fit.without(self._start.variable).residual @ self._contrast
        profile = self._channels.weighted["values"].T @ residual
        energy = np.r_[0, np.cumsum(profile**2)]
        fitted = {shape: self._match(shape, profile) for shape in (*MARKS, LEVEL)}
        # What a mark covers and does not fit counts against it, so that two are not bridged.
        covered = {s: energy[-1 if s.lasts else b] - energy[a] for s in fitted}
        merit = {s: np.where(good[s], 2 * fitted[s] - covered[s], -np.inf) for s in fitted}
        shape = max(merit, key=lambda each: merit[each].max())
        at = int(merit[shape].argmax())
        margin = (b[at] - a[at] + 1) // 2
        around = energy[min(b[at] + margin, len(profile))] - energy[max(a[at] - margin, 0)]
        matches = good[shape][at] and fitted[shape][at] >= _MIN_MATCH * around
        return self._term(shape, at) if matches else None

    def _match(self, shape: Shape, profile: Doubles) -> Doubles:
        """For each stretch, the sum of squares of `profile` that a multiple of the shape fits."""
        products = shape.apply(running_sums(profile), self._a, self._b)[:, 0] ** 2
        return products / shape.squared_norms(self._channels.identity_gram, self._a, self._b)


def median_edges(log_weights: Doubles, a: Edges, b: Edges) -> tuple[int, int]:
    """The median start and end among the stretches that meet the likeliest."""
    best = log_weights.argmax()
    weights = np.exp(log_weights - log_weights[best]) * ((a < b[best]) & (b > a[best]))
    first, last = (
        int(np.searchsorted(np.cumsum(np.bincount(edge, weights)), weights.sum() / 2))
        for edge in (a, b)
    )
    return first, max(last, first + 1)
