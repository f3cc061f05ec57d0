"""Working out the design from the clusters, the order in time and the data."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.sparse.csgraph import connected_components
from scipy.stats import rankdata

from ..core.aliases import Doubles, Rows
from ..core.errors import InputError
from .shuffles import stages_of
from .sketch import Sketch, intraclass_correlation, outcome_is_serial, variance_ratio
from .structure import MAX_CORRELATION, Design, indicators, renumbered

MIN_UNITS = 8
"""Fewer clusters have too few arrangements for a p-value below 0.01."""

_N_STRETCHES = 20  # of a series: long enough to be nearly independent, and four to a fold
_ROWS_PER_KNOT = 10  # so that a trend takes a tenth of the data, and leaves all faster changes
_MAX_KNOTS = 100  # the search for intervals holds them as dense columns
_PAIRED_RATIO = 0.25  # of the variation between units that chance alone would give
_LARGE_CORRELATION = 0.2  # below this, a comparison within units adds little to the overall one
_COURSE_RATIO = 3.0  # times the variation between stages that chance alone would give
_LENIENT, _STRICT = 0.05, 0.001  # a needless precaution costs little, a needless warning more
_CLEARLY_SHORTER = 0.9  # a path that is fitted to the rows is a little shorter by chance
_NOTHING_LEFT = 1e-6


def canonical_order(keys: list[Doubles], sketch: Sketch) -> Rows:
    """An order of the rows that looks random, and depends on their contents alone."""
    by_content = np.lexsort([*sketch.values[:, np.unique(sketch.variables, True)[1]].T, *keys])
    return np.asarray(by_content[np.random.default_rng(0).permutation(len(by_content))])


def discover_design(
    targets: Doubles, sketch: Sketch, clusters: Rows | None, order: Doubles | None, stored: Rows
) -> Design:
    """The design of rows in canonical order. `stored` is where each row stood as it was given."""
    copies = sketch.copies()
    labels = np.zeros(len(targets), np.intp) if clusters is None else renumbered(clusters)
    joined = _joined(labels, copies)
    if joined.max() + 1 >= MIN_UNITS or variance_ratio(targets, joined) == np.inf:
        design = _of_clusters(targets, sketch, joined, order, stored)
    elif order is not None:
        design = _of_series(labels, order, copies)
    else:
        design = Design(
            renumbered(copies * (labels.max() + 1) + labels),
            labels,
            nuisance=indicators(labels) if labels.any() else None,
            looks_serial=outcome_is_serial(targets, labels, stored, _STRICT)
            and bool(sketch.serial_columns(labels, stored, targets, _STRICT).any()),
        )
    if _is_explained(design, targets):
        raise InputError(
            "The outcome follows from the clusters and the order alone, so no effect can be told "
            f"from a drift. That takes at least {MIN_UNITS} clusters."
        )
    return replace(
        design,
        n_clusters=None if clusters is None else int(labels.max()) + 1,
        n_copies=len(copies) - int(copies.max()) - 1,
        has_order=order is not None,
    )


def _joined(clusters: Rows, copies: Rows) -> Rows:
    """Clusters that hold copies of one sample are one."""
    links = indicators(clusters).T @ indicators(copies)
    return renumbered(connected_components(links @ links.T, directed=False)[1][clusters])


def _of_clusters(
    targets: Doubles, sketch: Sketch, units: Rows, order: Doubles | None, stored: Rows
) -> Design:
    design = Design.of_units(units)
    if order is not None:
        design = replace(design, nuisance=_splines(order))
        if _is_explained(design, targets):
            # As with "before" and "after": the course in time is the very question.
            design = replace(design, nuisance=None)
    if (ratio := variance_ratio(targets, units)) == np.inf:
        return design
    correlation = intraclass_correlation(targets, units)
    design = replace(
        design,
        contrast="paired" if ratio < _PAIRED_RATIO else "mixed",
        sequence=_sequence(targets, sketch, units, order, stored),
        correlation=min(correlation, MAX_CORRELATION),
        has_offsets=len(units) - design.n_units >= MIN_UNITS
        and max(correlation, sketch.greatest_correlation(units)) > _LARGE_CORRELATION,
    )
    if design.sequence is None:
        return design
    # The squares show a course that some units' sequences run through backwards.
    stages, pattern = stages_of(design), design.within(design.adjust(targets))
    ratios = (variance_ratio(each, renumbered(stages)) for each in (pattern, pattern**2))
    is_common = max(ratios) > _COURSE_RATIO
    return replace(design, stages=stages if is_common else None)


def _sequence(
    targets: Doubles, sketch: Sketch, units: Rows, order: Doubles | None, stored: Rows
) -> Rows | None:
    """An order within units in which neighbours are alike, so that shuffles must keep it.

    Where the time is lost, the outcome or the curves still show which rows were neighbours.
    """
    known = stored if order is None else _places(order)
    if outcome_is_serial(targets, units, known, _LENIENT):
        return known
    by_outcome = _places(targets @ np.arange(1, targets.shape[1] + 1))
    by_curves = sketch.shortest_paths(units, np.arange(len(units)))
    if (serial := sketch.serial_columns(units, by_outcome, targets, _LENIENT)).any():
        lengths = [sketch.path_length(units, each, serial) for each in (by_curves, by_outcome)]
        return by_curves if lengths[0] < _CLEARLY_SHORTER * lengths[1] else by_outcome
    return by_curves if outcome_is_serial(targets, units, by_curves, _LENIENT) else None


def _of_series(blocks: Rows, order: Doubles, copies: Rows) -> Design:
    """Each block is a series with a trend of its own, cut into stretches."""
    sequence, stretches = _places(order), np.empty(len(order), np.intp)
    members = [np.flatnonzero(blocks == k) for k in range(blocks.max() + 1)]
    n_each = -(-_N_STRETCHES // len(members))
    for k, rows in enumerate(members):
        stretches[rows] = k * n_each + _places(sequence[rows]) * n_each // len(rows)
    trends = [_waves(sequence[rows], len(members)) for rows in members]
    nuisance = sparse.block_diag(trends, format="csr")[np.argsort(np.concatenate(members))]
    first_copy = np.unique(copies, return_index=True)[1][copies]
    units = renumbered(stretches[first_copy])
    return Design(units, blocks, sequence=sequence, is_series=True, nuisance=nuisance)


def _waves(sequence: Rows, n_trends: int) -> sparse.csr_array:
    """A line and the slowest waves, since what they leave of a series stays so when it is rotated.

    Splines would leave the data a smaller space to share than it has with any rotated shadow.
    """
    position = _places(sequence)[:, None] / len(sequence)
    n_columns = _count_columns(len(sequence), n_trends)
    angles = 2 * np.pi * position * np.arange(1, n_columns // 2)
    lines = position ** np.arange(min(n_columns, 2))
    return sparse.csr_array(np.hstack([lines, np.cos(angles), np.sin(angles)]))


def _splines(order: Doubles) -> sparse.csr_array:
    """B-splines in the rank of the order, so that gaps in time hold no knots."""
    position = rankdata(order) / (len(order) + 1)
    n_columns = _count_columns(len(order), 1)
    degree = min(n_columns - 1, 3)
    knots = np.pad(np.linspace(0, 1, n_columns - degree + 1), degree, mode="edge")
    return sparse.csr_array(BSpline.design_matrix(position, knots, degree))


def _count_columns(n_rows: int, n_trends: int) -> int:
    """Of one of so many trends."""
    return int(np.clip(n_rows // _ROWS_PER_KNOT, 1, _MAX_KNOTS // n_trends))


def _places(keys: Doubles | Rows) -> Rows:
    return np.argsort(np.argsort(keys, kind="stable"))


def _is_explained(design: Design, targets: Doubles) -> bool:
    return bool(
        design.adjust(targets).var(axis=0).sum() < _NOTHING_LEFT * targets.var(axis=0).sum()
    )
