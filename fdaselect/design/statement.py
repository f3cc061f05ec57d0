"""The design and its null hypothesis, in plain words."""

from .structure import Design

_CLUSTERED = {
    "paired": (
        "The outcome varies within clusters and hardly between them, as in a paired study, so the "
        "tests compare samples of one cluster only.",
        "within a cluster, a variable is unrelated to the outcome",
    ),
    "between": (
        "The outcome is the same throughout each cluster, so each counts as one case, whatever "
        "its size.",
        "a cluster's values of a variable are unrelated to its outcome",
    ),
    "mixed": (
        "The outcome varies both between and within clusters, and the tests use both.",
        "a variable is unrelated to the outcome, between clusters and within them",
    ),
}


def state_design(design: Design) -> str:
    """Describe the design and its null hypothesis in a short paragraph, for a result's reader."""
    n = design.n_clusters or 0
    if n > 1 and design.n_blocks == 1 and not design.rows_are_units:
        how, null = _CLUSTERED[design.contrast]
        sentences = [f"The {n} clusters are taken to be independent of each other.", how]
        if design.sequence is not None:
            sentences.append("Shuffles keep neighbours within a cluster together.")
    elif design.n_blocks > 1:
        sentences = [
            f"The {n} clusters are too few to compare with each other, so the data is analysed "
            "within clusters. Their levels are removed, and the findings "
            "hold for these clusters only."
        ]
        null = _CLUSTERED["paired"][1]
    else:
        sentences = [] if design.has_order else ["The samples are taken to be independent."]
        null = "a variable is unrelated to the outcome"
    if design.has_order and design.nuisance is not None:
        sentences.append("Slow changes in time, such as drift and seasons, are removed first.")
        null += ", apart from slow changes in time"
    elif design.has_order:
        sentences.append("The order decides the outcome, so an effect may be any change in time.")
    if design.is_series:
        sentences.append("Shuffles and validation keep neighbours in time together.")
    if design.n_copies:
        repeat = "sample repeats" if design.n_copies == 1 else "samples repeat"
        sentences.append(f"{design.n_copies} {repeat} another; copies count as one case.")
    return " ".join([*sentences, f"The null hypothesis is that {null}."])
