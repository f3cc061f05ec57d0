"""Finding the samples that are unlike the rest, where there is no outcome."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..core.aliases import Rows
from ..core.errors import InputError, listed
from ..core.notes import Note
from ..design import canonical_order
from ..design.discovery import merge_clusters_with_copies
from ..design.outcome import check_clusters
from ..design.structure import renumbered
from ..execution.blas import single_threaded_blas
from ..features.cleaning import refuse_infinities
from ..inputs.coerce import as_curves
from ..inputs.curves import Curves, CurvesLike
from ..inputs.ids import align_to_ids
from ..inputs.matching import InputSchema
from ..inputs.weights import refuses_sample_weight
from ..model.predictor import Predictor
from ..results import Result, check_alpha
from ..results.screening import Screening
from ..screening.fitting import fit_reference, screen_within
from ..screening.reference import Reference
from .study import fingerprint_of

_MIN_SAMPLES = 10
_GROUPS_OF_SAMPLES = (
    "The clusters are those of the screened samples, so the samples of the reference were taken "
    "as independent. If they are not, give their clusters instead."
)


@refuses_sample_weight
def screen(
    curves: CurvesLike,
    against: CurvesLike | Result | None = None,
    groups: ArrayLike | None = None,
    *,
    alpha: float = 0.05,
) -> Screening:
    """Find the samples that are unlike the rest or unlike a reference, and say where and how.

    Every stretch of every variable is tested for its level, its shape, a burst, a frozen sensor,
    blanks, and parting from the variables that it usually moves with.

    Parameters
    ----------
    curves : Curves, or anything that `Curves` takes
        At least 10 samples, or any number with `against`.
    against : Curves, anything that `Curves` takes, or Result, optional
        At least 10 ordinary samples, or a result that was made from them. Variables are matched
        by name, unit and position on the axis. By default each sample is compared with the rest.
    groups : array of shape (samples,), optional
        The cluster, such as the aircraft or the subject, of each sample of `against` if that is
        given, and otherwise of `curves`. No sample is compared with its own cluster.
    alpha : float, default=0.05
        The false discovery rate at which samples are marked `unusual`, at most 0.2.

    Returns
    -------
    Screening
        Its `samples` has a row for each sample, in the input's order.

    References
    ----------
    Bates, Candès, Lei, Romano and Sesia (2023). Testing for outliers with conformal p-values.

    Lee, Barber and Willett (2023). Distribution-free inference with hierarchical data.

    Examples
    --------
    >>> values = np.random.default_rng(0).normal(size=(200, 64))
    >>> values[7, 16:32] += 5
    >>> samples = screen({"speed": values}).samples
    >>> samples.loc[samples["unusual"], ["id", "start", "end", "direction"]].to_numpy().tolist()
    [['7', 16.0, 31.0, 'high']]
    """
    check_alpha(alpha)
    notes: tuple[Note, ...] = ()
    with single_threaded_blas():
        if against is None:
            given = as_curves(curves, groups)
            reference, samples = screen_within(given, *_rows_and_clusters(given, groups))
        else:
            reference, notes = _reference(against, groups, curves)
            given = reference.read(curves)
            samples = reference.screen(given)
    tested = tuple(name for name in given.names if name in reference.variables)
    if untested := tuple(sorted({*given.names, *reference.variables} - {*tested})):
        message = f"Not tested, since the samples or the reference lack it: {listed(untested)}."
        notes += (Note("dropped", message, variables=untested),)
    samples.insert(len(samples.columns) - 1, "unusual", samples["p_fdr"] <= alpha)
    has_clusters = reference.n_clusters < reference.n_samples
    return Screening(
        **vars(reference.labels),
        samples=samples,
        alpha=alpha,
        variables=tested,
        has_reference=against is not None,
        n_reference=reference.n_samples,
        n_clusters=reference.n_clusters if has_clusters else None,
        bands=reference.bands,
        match=reference.match,
        notes=(*given.notes, *notes),
    )


def _reference(
    against: CurvesLike | Result, groups: ArrayLike | None, curves: CurvesLike
) -> tuple[Reference, tuple[Note, ...]]:
    """The reference that a result keeps, or one fitted to the curves `against`, with any notes."""
    if isinstance(against, Result):
        model = against.require_model()
        if not (isinstance(model, Predictor) and isinstance(model.reference, Reference)):
            raise InputError(
                "This result keeps no reference: it is from an earlier release. Analyse again, or "
                "give the curves themselves as `against`."
            )
        return model.reference, ()
    ordinary, notes = as_curves(against, groups), list[Note]()
    n_labels = np.shape(groups)[:1] if groups is not None else (len(ordinary),)
    if n_labels != (len(ordinary),) and n_labels == InputSchema.of(ordinary).read(curves).shape:
        # The clusters of the screened samples do not bear on their p-values.
        groups, notes = None, [Note("caution", _GROUPS_OF_SAMPLES)]
    return fit_reference(ordinary, *_rows_and_clusters(ordinary, groups)), tuple(notes)


def _rows_and_clusters(curves: Curves, groups: ArrayLike | None) -> tuple[Rows, Rows]:
    """Check the samples, and return their rows in canonical order with each one's cluster."""
    refuse_infinities(curves)
    clusters = check_clusters(align_to_ids(groups, curves, "the clusters"), len(curves))
    if len(curves) < _MIN_SAMPLES:
        raise InputError(
            f"Too few samples to tell what is usual: {len(curves)}, and at least {_MIN_SAMPLES} "
            "are needed. To screen a few, give ordinary ones as `against`."
        )
    if clusters is not None and clusters.max() == 0:
        raise InputError("All samples are in one cluster. Leave out `groups`.")
    fingerprint = fingerprint_of(curves)
    rows = canonical_order([], fingerprint)
    labels = renumbered(rows if clusters is None else clusters[rows])
    # A sample that is compared with its own copy seems more ordinary than any new one.
    labels = merge_clusters_with_copies(labels, fingerprint.take(rows).copies())
    if (n_others := len(labels) - np.bincount(labels).max()) < _MIN_SAMPLES // 2:
        raise InputError(
            f"All but {n_others} of the samples are in one cluster, which leaves too few to "
            "compare it with. Leave out `groups`, or give smaller clusters."
        )
    return rows, labels
