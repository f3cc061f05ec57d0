"""Why the steps of an analysis disagree, where they do."""

from collections.abc import Iterator

from .phrases import WEAK_SKILL, names_of, skill_of
from .record import Record


def disagreements(result: Record) -> Iterator[str]:
    tested, scored = "p_fdr" in result.variables, result.cv_score is not None
    predicts = bool(result.selected) and skill_of(result) >= WEAK_SKILL
    located = list(dict.fromkeys(result.intervals["variable"]))
    if tested and predicts and not result.significant:
        yield (
            "The prediction looks good, yet nothing is significant. The test corrects for every "
            "variable and counts only independent cases, and with so few of those, shuffled data "
            "sometimes predicts as well. Take the selection as a lead to confirm on more data."
        )
    if scored and not predicts and (result.significant or located):
        reason = "small beside the noise"
        if result.n_clusters:
            reason += ", or beside the differences between clusters"
        yield (
            "There is a finding, yet prediction is poor. The tests add up the evidence of all "
            f"samples, so they can show an effect that is {reason}; one new sample does not."
        )
    # A bundle's members have intervals, but no row of their own among the variables.
    own_rows = set(result.variables["variable"]) - set(result.significant)
    if tested and (unconfirmed := [name for name in located if name in own_rows]):
        yield (
            f"An interval, but no significance for the whole curve: {names_of(unconfirmed)}. The "
            "search looks for one simple stretch, after allowing for the scalars and the other "
            "intervals, and so sees some effects that the test of all coefficients misses."
        )
