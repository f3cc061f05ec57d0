"""Inferring the design from the clusters, the order in time and the data."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.sparse.csgraph import connected_components
from scipy.stats import rankdata

from ..core.aliases import Doubles, Rows
from ..core.errors import InputError
from .dependence import (
    centred_by,
    intraclass_correlation,
    outcome_is_a_clock,
    outcome_is_serial,
    variance_ratio,
)
from .fingerprint import Fingerprint
from .shuffles import stages_of
from .structure import MAX_CORRELATION, Design, indicators, renumbered

MIN_UNITS = 8
"""Fewer clusters have too few arrangements for a p-value below 0.01."""

_N_STRETCHES = 20  # of a series: long enough to be nearly independent, and four to a fold
_ROWS_PER_KNOT = 10  # so that a trend takes a tenth of the data, and leaves all faster changes
_MAX_KNOTS = 100  # the search for intervals holds them as dense columns
# A study is paired if the outcome's F ratio by unit is below this; chance gives 1.
_PAIRED_RATIO = 0.25
_LARGE_CORRELATION = 0.2  # below this, a comparison within units adds little to the overall one
_STAGE_RATIO = 3.0  # the F ratio by stage above which all units' outcomes run a common course
# Levels of the tests of autocorrelation: for a precaution, which costs little, and a warning.
_LENIENT, _STRICT = 0.05, 0.001
_CLEARLY_SHORTER = 0.9  # a seriation is a little shorter than any other order just by being fitted
_NOTHING_LEFT = 1e-6  # of the outcome's variance: round-off


def canonical_order(keys: list[Doubles], fingerprint: Fingerprint) -> Rows:
    """A pseudo-random order of the rows that depends only on their contents.

    With it, the order in which the user stored the rows changes no result.
    """
    by_content = np.lexsort(
        [*fingerprint.values[:, np.unique(fingerprint.variables, True)[1]].T, *keys]
    )
    return np.asarray(by_content[np.random.default_rng(0).permutation(len(by_content))])


def discover_design(
    targets: Doubles,
    fingerprint: Fingerprint,
    clusters: Rows | None,
    order: Doubles | None,
    stored: Rows,
) -> Design:
    """Infer the design of rows that are in canonical order.

    Enough clusters are the independent units. Too few become blocks, within which the rows are
    independent or, given an `order`, a series in time. `targets` (rows, outputs) is the outcome,
    and `stored` each row's position as the user gave it.
    """
    copies = fingerprint.copies()
    labels = np.zeros(len(targets), np.intp) if clusters is None else renumbered(clusters)
    joined = merge_clusters_with_copies(labels, copies)
    if joined.max() + 1 >= MIN_UNITS or variance_ratio(targets, joined) == np.inf:
        design = _clustered_design(targets, fingerprint, joined, order, stored)
    elif order is not None:
        design = _series_design(labels, order, copies)
    else:
        design = Design(
            renumbered(copies * (labels.max() + 1) + labels),
            labels,
            nuisance=indicators(labels) if labels.any() else None,
            looks_serial=outcome_is_serial(targets, labels, stored, _STRICT)
            and bool(fingerprint.serial_columns(labels, stored, targets, _STRICT).any()),
        )
    if _nuisance_explains(design, targets):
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


def merge_clusters_with_copies(clusters: Rows, copies: Rows) -> Rows:
    """Merge the clusters that hold copies of the same sample."""
    links = indicators(clusters).T @ indicators(copies)
    return renumbered(connected_components(links @ links.T, directed=False)[1][clusters])


def _clustered_design(
    targets: Doubles, fingerprint: Fingerprint, units: Rows, order: Doubles | None, stored: Rows
) -> Design:
    """The design of independent `units`: how the outcome varies, and any order within them."""
    design = Design.of_units(units)
    if order is not None:
        design = replace(design, nuisance=_spline_trend(order))
        if _nuisance_explains(design, targets):
            # As with "before" and "after": the course in time is the very question.
            design = replace(design, nuisance=None)
    if (ratio := variance_ratio(targets, units)) == np.inf:
        return design
    correlation = intraclass_correlation(targets, units)
    can_compare_within = len(units) - design.n_units >= MIN_UNITS
    design = replace(
        design,
        contrast="paired" if ratio < _PAIRED_RATIO else "mixed",
        sequence=_order_within_units(targets, fingerprint, units, order, stored),
        correlation=min(correlation, MAX_CORRELATION),
        has_offsets=can_compare_within
        and max(correlation, fingerprint.max_intraclass_correlation(units)) > _LARGE_CORRELATION,
    )
    if design.sequence is None:
        return design
    # The squares show a course that some units' sequences run through backwards.
    stages, pattern = stages_of(design), design.within(design.adjust(targets))
    ratios = (variance_ratio(each, renumbered(stages)) for each in (pattern, pattern**2))
    is_common = max(ratios) > _STAGE_RATIO
    return replace(design, stages=stages if is_common else None)


def _order_within_units(
    targets: Doubles, fingerprint: Fingerprint, units: Rows, order: Doubles | None, stored: Rows
) -> Rows | None:
    """Each row's place in an order along which its unit is autocorrelated, or None.

    Shuffles must keep such an order. If no time is known, it is sought in the stored order, in the
    outcome and in the curves.
    """
    known = stored if order is None else _ranks_of(order)
    if outcome_is_serial(targets, units, known, _LENIENT):
        return known
    # A file that is sorted by its outcome as a whole says nothing of time.
    tells_time = order is not None or not outcome_is_a_clock(targets, 0 * units, stored)
    if tells_time and outcome_is_a_clock(targets, units, known):
        # With the outcome rising, as when the order is found from it. Ties keep their sequence.
        direction = np.sign(centred_by(targets, units)[:, 0] @ known)
        return np.argsort(np.lexsort((direction * known, targets[:, 0])))
    by_outcome = _ranks_of(targets @ np.arange(1, targets.shape[1] + 1))
    by_curves = fingerprint.seriate(units, np.arange(len(units)))
    if (serial := fingerprint.serial_columns(units, by_outcome, targets, _LENIENT)).any():
        lengths = [fingerprint.path_length(units, each, serial) for each in (by_curves, by_outcome)]
        return by_curves if lengths[0] < _CLEARLY_SHORTER * lengths[1] else by_outcome
    return by_curves if outcome_is_serial(targets, units, by_curves, _LENIENT) else None


def _series_design(blocks: Rows, order: Doubles, copies: Rows) -> Design:
    """The design of a series in each block: a slow trend as nuisance, and stretches as units."""
    sequence, stretches = _ranks_of(order), np.empty(len(order), np.intp)
    members = [np.flatnonzero(blocks == k) for k in range(blocks.max() + 1)]
    n_each = -(-_N_STRETCHES // len(members))
    for k, rows in enumerate(members):
        stretches[rows] = k * n_each + _ranks_of(sequence[rows]) * n_each // len(rows)
    trends = [_fourier_trend(sequence[rows], len(members)) for rows in members]
    nuisance = sparse.block_diag(trends, format="csr")[np.argsort(np.concatenate(members))]
    first_copy = np.unique(copies, return_index=True)[1][copies]
    units = renumbered(stretches[first_copy])
    return Design(units, blocks, sequence=sequence, is_series=True, nuisance=nuisance)


def _fourier_trend(sequence: Rows, n_trends: int) -> sparse.csr_array:
    """A trend's columns: a line, and the slowest sines and cosines.

    What they leave of a series is still free of them after a circular shift. With splines it would
    not be, and the data would differ from its shifted shadows.
    """
    position = _ranks_of(sequence)[:, None] / len(sequence)
    n_columns = _count_trend_columns(len(sequence), n_trends)
    angles = 2 * np.pi * position * np.arange(1, n_columns // 2)
    lines = position ** np.arange(min(n_columns, 2))
    return sparse.csr_array(np.hstack([lines, np.cos(angles), np.sin(angles)]))


def _spline_trend(order: Doubles) -> sparse.csr_array:
    """A trend's columns: B-splines in the rank of the order, so that no knot falls in a pause."""
    position = rankdata(order) / (len(order) + 1)
    n_columns = _count_trend_columns(len(order), 1)
    degree = min(n_columns - 1, 3)
    knots = np.pad(np.linspace(0, 1, n_columns - degree + 1), degree, mode="edge")
    return sparse.csr_array(BSpline.design_matrix(position, knots, degree))


def _count_trend_columns(n_rows: int, n_trends: int) -> int:
    """How many columns each of `n_trends` trends may have."""
    return int(np.clip(n_rows // _ROWS_PER_KNOT, 1, _MAX_KNOTS // n_trends))


def _ranks_of(keys: Doubles | Rows) -> Rows:
    """Each key's rank from 0. Ties keep their order."""
    return np.argsort(np.argsort(keys, kind="stable"))


def _nuisance_explains(design: Design, targets: Doubles) -> bool:
    """Whether the design's nuisance columns explain the outcome entirely."""
    return bool(
        design.adjust(targets).var(axis=0).sum() < _NOTHING_LEFT * targets.var(axis=0).sum()
    )
