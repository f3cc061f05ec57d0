"""From the scans of all variables to the one variable, stretch and kind that a sample is odd in."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.aliases import Mask
from .norms import Norm, Scan
from .summaries import SUMMARIES, Singles

CLEAR = 5.0
"""A score that few ordinary samples reach in any one variable."""

# A gap or a frozen sensor also bends the curve, and any fault of one curve breaks its relations.
_PRECEDENCE = {"blanks": 2, "repeats": 1}


class Finding(NamedTuple):
    """By sample, what is most unusual in one variable.

    Attributes
    ----------
    own_score, relation_score : arrays
        The largest scores of the variable alone, and given its `partners`.
    columns : dict of arrays
        `start`, `end`, `direction`, `kind` and `effect`.
    """

    own_score: Singles
    relation_score: Singles
    partners: tuple[str, ...]
    columns: dict[str, NDArray[Any]]


def of_scan(norm: Norm, scan: Scan) -> Finding:
    """Among the clear scores, the summary that explains the largest sum of squares."""
    stretches, samples = norm.profile.stretches, np.arange(scan.scores.shape[2])
    starts, stops = (stretches.table[edge].to_numpy() for edge in ("start", "stop"))
    sides = [(name, side) for name in scan.standard for side in SUMMARIES[name]]
    is_relation = np.array([side.kind == "relation" for _, side in sides])
    is_clear = scan.scores >= np.minimum(scan.scores.max(axis=(0, 1)), CLEAR)
    ranks = [-1 if side.kind == "relation" else _PRECEDENCE.get(name, 0) for name, side in sides]
    rank = np.where(is_clear, np.array(ranks)[:, None, None], -2)
    is_candidate = rank == rank.max(axis=(0, 1))

    places, sizes = np.zeros(rank.shape, int), np.zeros(rank.shape)
    for k, (name, side) in enumerate(sides):
        for width, (first, stop) in enumerate(pairwise(stretches.width_edges)):
            rows = np.flatnonzero(is_candidate[k, width])
            at = first + (side.sign * scan.standard[name][first:stop, rows]).argmax(axis=0)
            places[k, width, rows] = at
            sizes[k, width, rows] = _size(norm, name, scan.departures[name][at, rows], at)
    squares = np.where(is_candidate, np.nan_to_num(sizes**2) * (stops - starts)[places], -1)
    k, width = np.divmod(np.vstack(list(squares)).argmax(axis=0), rank.shape[1])
    at, kinds = places[k, width, samples], np.array([side.kind for _, side in sides], object)[k]
    effects = sizes[k, width, samples] * norm.profile.size
    columns = {
        "start": norm.profile.times[starts[at]],
        "end": norm.profile.times[stops[at] - 1],
        "direction": np.array([side.direction for _, side in sides], object)[k],
        "kind": kinds,
        "effect": np.where((kinds == "blank") | (kinds == "frozen"), np.nan, effects),
    }
    own, related = (
        scan.scores[each].max(axis=(0, 1), initial=-np.inf) for each in (~is_relation, is_relation)
    )
    return Finding(own, related, tuple(each.name for each in norm.partners), columns)


def _size(norm: Norm, summary: str, departures: Singles, at: NDArray[np.intp]) -> Singles:
    """As a departure of each value in the stretch; for a count, the share of the values."""
    if summary in _PRECEDENCE:
        table = norm.profile.stretches.table
        return np.asarray(departures / (table["stop"] - table["start"]).to_numpy()[at])
    if summary == "roughness":
        usual = dict(norm.scales)[summary].centre[at, 0]
        # The second differences of white noise have six times its variance.
        return np.asarray(np.sqrt(np.abs((usual + departures) ** 4 - usual**4) / 6))
    return departures


def of_category(scores: Singles, is_blank: Mask) -> Finding:
    nothing = np.full(len(scores), np.nan)
    columns = {
        "start": nothing,
        "end": nothing,
        "direction": np.where(is_blank, "missing", "rare").astype(object),
        "kind": np.where(is_blank, "blank", "category").astype(object),
        "effect": nothing,
    }
    return Finding(scores, np.full_like(scores, -np.inf), (), columns)


def strongest(findings: Mapping[str, Finding]) -> pd.DataFrame:
    """A row for each sample. Of curves that part, the one that is odder by itself is named."""
    names = pd.Index(list(findings), dtype=object)
    own = np.array([each.own_score for each in findings.values()])
    related = np.array([each.relation_score for each in findings.values()])
    scores, samples = np.maximum(own, related), np.arange(own.shape[1])
    top = scores.argmax(axis=0)
    is_partner = np.array([names.isin([name, *findings[name].partners]) for name in names])
    blame = np.where(is_partner[top].T, own + np.maximum(related, 0), -np.inf)
    named = np.where(related[top, samples] > own[top, samples], blame.argmax(axis=0), top)
    table = pd.DataFrame({"variable": names[named]})
    for column in ("start", "end", "direction", "kind", "effect"):
        table[column] = np.array([f.columns[column] for f in findings.values()])[named, samples]
    others = np.array([each.partners[0] if each.partners else "" for each in findings.values()])
    table.insert(5, "other", np.where(table["kind"] == "relation", others[named], ""))
    return table.assign(score=scores.max(axis=0).astype(float))
