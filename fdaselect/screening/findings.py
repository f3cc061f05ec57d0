"""From the scans of all variables to the one variable, stretch and kind that a sample is odd in."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.aliases import Columns, Floats, Mask
from .locating import locate
from .norms import Norm, Scan
from .summaries import SUMMARIES, Singles, repeated, run_ages

_CLEAR_SCORE = 4.0  # about one ordinary sample in a hundred reaches it in a given variable
# A gap or a frozen sensor also bends the curve, and any fault of one curve breaks its relations.
_PRECEDENCE = {"blanks": 3, "repeats": 2, **{n: 0 for n in SUMMARIES if n.startswith("residual")}}
# Each family is placed by its first summary in single cells, and its last one names a ramp.
_PLACED_TOGETHER = (
    ("mean", "excess", "rise"),
    ("residual mean", "residual excess", "residual rise"),
    ("roughness",),
)


class Finding(NamedTuple):
    """By sample, what is most unusual in one variable.

    Attributes
    ----------
    own_scores, relation_scores : arrays of shape (tails, samples)
        The largest scores of the variable alone, and given its `partners`.
    columns : dict of arrays of shape (samples,)
        `start`, `end`, `direction`, `kind` and `effect`.
    """

    own_scores: Singles
    relation_scores: Singles
    partners: tuple[str, ...]
    columns: dict[str, NDArray[Any]]

    def but_for(self, is_untested: Mask) -> Finding:
        """With the lowest of scores for these samples."""
        return self._replace(
            own_scores=np.where(is_untested, -np.inf, self.own_scores),
            relation_scores=np.where(is_untested, -np.inf, self.relation_scores),
        )


def describe_scan(norm: Norm, values: Floats, scan: Scan) -> Finding:
    names, sides = zip(*((n, side) for n in scan.standard for side in SUMMARIES[n]), strict=True)
    signs, kinds, directions = (np.array(each, object) for each in zip(*sides, strict=True))
    scanned = _best_explanation(norm, scan, names, signs)
    chosen, first, last, size = _placed(norm, scan, names, scanned)
    profile, summary, kind = norm.profile, np.array(names)[chosen], kinds[chosen]
    for name, mark in (("blanks", np.isnan), ("repeats", repeated)):
        rows = np.flatnonzero(summary == name)
        first[rows], last[rows] = _extent_of_runs(mark(values[rows]), first[rows], last[rows])
    # A run of repeats begins with the value that is repeated.
    first[(summary == "repeats") & (first > 0)] -= 1
    columns = {
        "start": profile.times[first],
        "end": profile.times[last],
        "direction": directions[chosen],
        "kind": kind,
        "effect": np.where((kind == "blank") | (kind == "frozen"), np.nan, size * profile.size),
    }
    own, related = (
        scan.scores[:, each].max(axis=(1, 2), initial=-np.inf)
        for each in (kinds != "relation", kinds == "relation")
    )
    return Finding(own, related, tuple(each.name for each in norm.partners), columns)


def _best_explanation(
    norm: Norm, scan: Scan, names: tuple[str, ...], signs: NDArray[Any]
) -> tuple[Columns, Columns, Floats]:
    """By sample the side of a summary, its stretch and its size.

    Of those with a clear score, it is the one that explains the largest sum of squares: the edge
    of a shift is also a burst, but a short one.
    """
    scores, stretches = scan.scores[-1], norm.profile.stretches
    precedence = np.array([_PRECEDENCE.get(name, 1) for name in names], np.int8)[:, None, None]
    highest = scores.max(axis=(0, 1))
    ranks = np.where(scores >= _CLEAR_SCORE, precedence, np.int8(-2) + (scores == highest))
    is_candidate = ranks == ranks.max(axis=(0, 1))
    chosen, stretch = np.zeros((2, len(highest)), np.intp)
    size, most = np.zeros(len(highest)), np.full(len(highest), -1.0)
    for k, name in enumerate(names):
        for width, (first, stop) in enumerate(pairwise(stretches.width_edges)):
            if not len(rows := np.flatnonzero(is_candidate[k, width])):
                continue
            at = first + (signs[k] * scan.standard[name][first:stop, rows]).argmax(axis=0)
            sizes = np.nan_to_num(_size(norm, name, scan.departures[name][at, rows], at))
            squares = np.square(sizes, dtype=float) * (stretches.stops - stretches.starts)[at]
            is_better = squares > most[rows]
            rows, at = rows[is_better], at[is_better]
            chosen[rows], stretch[rows] = k, at
            size[rows], most[rows] = sizes[is_better], squares[is_better]
    return chosen, stretch, size


def _placed(
    norm: Norm, scan: Scan, names: tuple[str, ...], scanned: tuple[Columns, Columns, Floats]
) -> tuple[Columns, Columns, Columns, Floats]:
    """By sample the side of a summary, its first and last place and its size, refitted if clear."""
    chosen, stretch, size = scanned
    stretches, is_clear = norm.profile.stretches, scan.scores[-1].max(axis=1) >= _CLEAR_SCORE
    edges, n_cells = stretches.cell_edges, len(stretches.cell_edges) - 1
    starts, stops = stretches.starts[stretch], stretches.stops[stretch]
    # A number has no edges, and an angle's departures jump at half a turn.
    is_placed = n_cells > 1 and norm.profile.turn is None
    for family in _PLACED_TOGETHER if is_placed else ():
        signal, is_member = family[0], np.isin(names, family)
        rows = np.flatnonzero(is_member[chosen] & is_clear.any(axis=0))
        if not len(rows):
            continue
        place = locate(
            scan.departures[signal][:n_cells, rows],
            dict(norm.scales)[signal].spread[:n_cells],
            (edges.searchsorted(starts[rows]), edges.searchsorted(stops[rows])),
            is_local=is_clear[np.isin(names, family[1:])][:, rows].any(axis=0),
        )
        starts[rows], stops[rows] = edges[place.firsts], edges[place.stops]
        size[rows] = _size(norm, signal, place.sizes, place.firsts)
        if family[1:]:
            high_side = np.where(place.is_ramp, names.index(family[-1]), names.index(signal))
            chosen[rows] = high_side + (place.sizes < 0)
    return chosen, starts, stops - 1, size


def _size(norm: Norm, summary: str, departures: Floats, at: Columns) -> Floats:
    """The departure of each value in the stretches `at`; for blanks and repeats, their weight."""
    if summary not in ("roughness", "steadiness"):
        return departures
    usual = dict(norm.scales)["roughness"].centre[at, 0]
    found = usual + departures if summary == "roughness" else 0
    # The second differences of white noise have six times its variance.
    return np.asarray(np.sqrt(np.abs(found**2 - usual**2) / 6))


def _extent_of_runs(is_marked: Mask, first: Columns, last: Columns) -> tuple[Columns, Columns]:
    """From the first to the last of the longer runs that reach into each sample's stretch."""
    places = np.arange(is_marked.shape[1])
    before, after = run_ages(is_marked) - 1, run_ages(is_marked[:, ::-1])[:, ::-1] - 1
    is_inside = is_marked & (first[:, None] <= places) & (places <= last[:, None])
    lengths = np.where(is_inside, before + 1 + after, 0)
    is_long = is_inside & (2 * lengths >= lengths.max(axis=1, keepdims=True))
    has_any = is_long.any(axis=1)
    return (
        np.where(has_any, np.min(places - before, 1, where=is_long, initial=len(places)), first),
        np.where(has_any, np.max(places + after, 1, where=is_long, initial=0), last),
    )


def describe_category(scores: Singles, is_blank: Mask) -> Finding:
    nothing = np.full(len(scores), np.nan)
    columns = {
        "start": nothing,
        "end": nothing,
        "direction": np.where(is_blank, "missing", "rare").astype(object),
        "kind": np.where(is_blank, "blank", "category").astype(object),
        "effect": nothing,
    }
    return Finding(scores[None], np.full_like(scores[None], -np.inf), (), columns)


def strongest(findings: Mapping[str, Finding], tail: int) -> pd.DataFrame:
    """A row for each sample. Of curves that part, the one that is odder by itself is named."""
    names = np.array(list(findings), object)
    own = np.array([each.own_scores[tail] for each in findings.values()])
    related = np.array([each.relation_scores[tail] for each in findings.values()])
    scores, samples = np.maximum(own, related), np.arange(own.shape[1])
    top = scores.argmax(axis=0)
    named = top.copy()
    for k in np.unique(top):
        rows = np.flatnonzero((top == k) & (related[k] > own[k]))
        suspects = np.flatnonzero(np.isin(names, [names[k], *findings[names[k]].partners]))
        at = np.ix_(suspects, rows)
        named[rows] = suspects[(own[at] + np.maximum(related[at], 0)).argmax(axis=0)]
    table = {"variable": names[named]}
    for column in ("start", "end", "direction", "kind"):
        table[column] = np.array([f.columns[column] for f in findings.values()])[named, samples]
    closest = np.array([(*each.partners, "")[0] for each in findings.values()], object)
    table["other"] = np.where(table["kind"] == "relation", closest[named], "")
    table["effect"] = np.array([f.columns["effect"] for f in findings.values()])[named, samples]
    return pd.DataFrame(table).assign(score=scores.max(axis=0).astype(float))
