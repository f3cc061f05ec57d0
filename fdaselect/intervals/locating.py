"""Where an effect starts and ends: every shape on every stretch, weighed by its likelihood."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from .channels import Channels
from .model import Fit, Term, standardised
from .shapes import SHAPES, WIGGLES, Edges, Floats, Shape, running_sums

_MIN_NEW_SHARE = 1e-4
_NEARLY_AS_GOOD = 0.9


def locate(channels: Channels, fit: Fit, start: Term, *, folded: bool = False) -> Term:
    """The variable's best term to add to `fit`, near `start`; `start` if there is none better.

    With `folded`, the outcome may depend on the size of a feature and not on its sign.
    """
    targets = [fit.residual]
    if folded:
        targets.append(fit.unexplained(fit.residual * standardised(start.feature)[:, None]))
    found = [_likeliest(channels, fit, target, start) for target in targets]
    best = max(found, key=fit.gain)
    return best if fit.gain(best) >= _NEARLY_AS_GOOD * fit.gain(start) else start


def _likeliest(channels: Channels, fit: Fit, target: Floats, start: Term) -> Term:
    a, b = channels.stretches
    margin = max(start.b - start.a, 2)
    near = np.flatnonzero((a < start.b + margin) & (b > start.a - margin))
    a, b = a[near], b[near]
    both = np.hstack([target, fit.basis]).astype(np.float32)
    sums = {name: running_sums(values.T @ both) for name, values in channels.data.items()}
    n_outputs, total = target.shape[1], np.square(target).sum() + 1e-300
    n_free = (len(target) - fit.basis.shape[1]) * n_outputs

    shares, log_weights = {}, {}
    for shape in SHAPES:
        products = np.square(shape.apply(sums[shape.channel], a, b))
        norms = channels.squared_norms[shape][near]
        new = np.maximum(norms - products[:, n_outputs:].sum(axis=1), _MIN_NEW_SHARE * norms)
        share = np.minimum(products[:, :n_outputs].sum(axis=1) / new / total, 1 - 1e-7)
        shares[shape] = np.where(b - a >= shape.min_width, share, 0)
        log_weights[shape] = np.log(shape.prior) - n_free / 2 * np.log1p(-shares[shape])
    shape = max(SHAPES, key=lambda each: logsumexp(log_weights[each]))
    best = int(log_weights[shape].argmax())
    feature = channels.features(shape, a[best], b[best])[:, 0]
    edges = _likely_cells(log_weights[shape], a, b, best)
    if shape in WIGGLES:
        for finer in WIGGLES:
            at = _where_wiggles_follow(channels.data[finer.channel], target, a, b)
            if shares[finer][at] >= _NEARLY_AS_GOOD * shares[shape][best]:
                edges = int(a[at]), int(b[at])
                break
    return replace(start, shape=shape, a=edges[0], b=edges[1], feature=feature)


def _likely_cells(log_weights: Floats, a: Edges, b: Edges, best: int) -> tuple[int, int]:
    """The median start and end among the stretches that meet the likeliest."""
    weights = np.exp(log_weights - log_weights[best]) * ((a < b[best]) & (b > a[best]))
    first, last = (
        int(np.searchsorted(np.cumsum(np.bincount(edge, weights)), weights.sum() / 2))
        for edge in (a, b)
    )
    return first, max(last, first + 1)


def _where_wiggles_follow(wiggles: Floats, target: Floats, a: Edges, b: Edges) -> int:
    """The stretch where each cell, taken alone, follows the outcome.

    Any part of a strong burst predicts as well as the whole, so the fit cannot place its edges.
    """
    profile = standardised(wiggles).T @ target
    sums = running_sums(profile - np.median(profile, axis=0))
    return int((np.square(sums[b] - sums[a]).sum(axis=1) / (b - a)).argmax())


def term_on(channels: Channels, variable: str, shape: Shape, a: int, b: int) -> Term:
    return Term(variable, shape, a, b, channels.features(shape, a, b)[:, 0])
