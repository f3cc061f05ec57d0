"""Where an effect starts and ends: every shape on every stretch, weighed by its likelihood."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from .channels import Channels
from .model import Fit, Term, standardised
from .shapes import MARKS, SHAPES, WIGGLES, Edges, Floats, Shape, running_sums

_MIN_NEW_SHARE = 1e-4
_NEARLY_AS_GOOD = 0.9
_MIN_MATCH = 0.7


def locate(
    channels: Channels, fit: Fit, start: Term, *, folded: bool = False, nudge: bool = False
) -> Term:
    """The variable's best term to add to `fit`, near `start`; `start` if there is none better.

    With `folded`, the outcome may depend on the size of a feature and not on its sign. With
    `nudge`, both edges stay near those of `start`.
    """
    a, b = channels.stretches
    margin = max(start.b - start.a, 4)
    if nudge:
        near = (np.abs(a - start.a) <= margin) & (np.abs(b - start.b) <= margin)
    else:
        near = (a < start.b + margin) & (b > start.a - margin)
    targets = [fit.residual]
    if folded:
        targets.append(fit.unexplained(fit.residual * standardised(start.feature)[:, None]))
    found = [_likeliest(channels, fit, target, start, np.flatnonzero(near)) for target in targets]
    best = max(found, key=fit.gain)
    return best if fit.gain(best) >= _NEARLY_AS_GOOD**2 * fit.gain(start) else start


def _likeliest(channels: Channels, fit: Fit, target: Floats, start: Term, near: Edges) -> Term:
    a, b = (edges[near] for edges in channels.stretches)
    shares = _explained_shares(channels, fit, target, near)
    n_free = (len(target) - fit.basis.shape[1]) * target.shape[1]
    log_weights = {s: np.log(s.prior) - n_free / 2 * np.log1p(-shares[s]) for s in SHAPES}
    shape = max(SHAPES, key=lambda each: logsumexp(log_weights[each]))
    best = int(log_weights[shape].argmax())
    edges = _likely_cells(log_weights[shape], a, b, best)

    # Any part of a strong burst or mark, even one edge, predicts as well as the whole. So among
    # those that predict about as well, take the one that matches the cell-by-cell association.
    good = {s: shares[s] >= _NEARLY_AS_GOOD * shares[shape][best] for s in SHAPES}
    if shape in WIGGLES:
        for finer in WIGGLES:
            profile = standardised(channels.data[finer.channel]).T @ target
            at = int(_match(channels, finer, profile - np.median(profile, axis=0), near).argmax())
            if good[finer][at]:
                edges = int(a[at]), int(b[at])
                break
    elif shape in MARKS:
        profile = channels.data["values"].T @ target
        matches = {s: _match(channels, s, profile, near) * good[s] for s in MARKS}
        shape = max(MARKS, key=lambda each: matches[each].max())
        best = int(matches[shape].argmax())
        margin = (b[best] - a[best] + 1) // 2
        around = np.square(profile[max(a[best] - margin, 0) : b[best] + margin]).sum()
        if matches[shape][best] < _MIN_MATCH * around:
            # No mark looks like the association, so claim no more than the prediction needs.
            widths = {s: np.where(good[s], b - a - shares[s], np.inf) for s in SHAPES}
            shape = min(SHAPES, key=lambda each: widths[each].min())
            best = int(widths[shape].argmin())
        edges = int(a[best]), int(b[best])
    feature = channels.features(shape, a[best], b[best])[:, 0]
    return replace(start, shape=shape, a=edges[0], b=edges[1], feature=feature)


def _explained_shares(
    channels: Channels, fit: Fit, target: Floats, near: Edges
) -> dict[Shape, Floats]:
    """For each shape and stretch, the share of `target` that its feature adds to the fit."""
    a, b = (edges[near] for edges in channels.stretches)
    both = np.hstack([target, fit.basis]).astype(np.float32)
    sums = {name: running_sums(values.T @ both) for name, values in channels.data.items()}
    n_outputs, total = target.shape[1], np.square(target).sum() + 1e-300
    shares = {}
    for shape in SHAPES:
        products = np.square(shape.apply(sums[shape.channel], a, b))
        norms = channels.squared_norms[shape][near]
        new = np.maximum(norms - products[:, n_outputs:].sum(axis=1), _MIN_NEW_SHARE * norms)
        share = np.minimum(products[:, :n_outputs].sum(axis=1) / new / total, 1 - 1e-7)
        shares[shape] = np.where(b - a >= shape.min_width, share, 0)
    return shares


def _match(channels: Channels, shape: Shape, profile: Floats, near: Edges) -> Floats:
    """For each stretch, the sum of squares of `profile` that a multiple of the shape fits."""
    a, b = (edges[near] for edges in channels.stretches)
    products = np.square(shape.apply(running_sums(profile), a, b)).sum(axis=1)
    return np.asarray(products / shape.squared_norms(channels.identity_gram, a, b))


def _likely_cells(log_weights: Floats, a: Edges, b: Edges, best: int) -> tuple[int, int]:
    """The median start and end among the stretches that meet the likeliest."""
    weights = np.exp(log_weights - log_weights[best]) * ((a < b[best]) & (b > a[best]))
    first, last = (
        int(np.searchsorted(np.cumsum(np.bincount(edge, weights)), weights.sum() / 2))
        for edge in (a, b)
    )
    return first, max(last, first + 1)


def term_on(channels: Channels, variable: str, shape: Shape, a: int, b: int) -> Term:
    return Term(variable, shape, a, b, channels.features(shape, a, b)[:, 0])
