"""Why the steps of an analysis disagree, where they do."""

from collections.abc import Iterator

from ..record import Record
from ..roles import STANDS_IN, forced, roles_of
from .phrases import WEAK_SKILL, names_of, skill_of

_CLEARLY_MORE = 1.5  # times the importance of a variable that ranks higher
_MINOR_SHARE = 0.05  # of the largest importance; the order of smaller ones is noise


def disagreements(result: Record) -> Iterator[str]:
    """Those that bear on the answer."""
    tested, scored = "p_fdr" in result.variables, result.cv_score is not None
    chosen = set(result.selected) - set(forced(result))
    predicts = bool(result.selected) and skill_of(result) >= WEAK_SKILL
    intervals = result.intervals
    located = list(dict.fromkeys(intervals["variable"]))
    if tested and predicts and chosen and not (result.significant or result.drivers):
        yield (
            "The prediction looks good, yet nothing is significant. The test corrects for every "
            "variable and counts only independent cases, and with so few of those, shuffled data "
            "sometimes predicts as well. Take the selection as a lead to confirm on more data."
        )
    if scored and not predicts and any(intervals.get("with_variable", ())):
        yield (
            "There is a finding, yet prediction is poor: stretches that matter only together are "
            "hard for the selection to find, since neither predicts by itself."
        )
    elif scored and not predicts and (result.significant or result.drivers or located):
        reason = "small beside the noise"
        if result.n_clusters:
            reason += ", or beside the differences between clusters"
        yield (
            "There is a finding, yet prediction is poor. The tests add up the evidence of all "
            f"samples, so they can show an effect that is {reason}; one new sample does not."
        )
    if len(roles := roles_of(result)):
        minor = set(roles.index[roles["role"] != STANDS_IN]) - set(result.drivers)
        own = intervals.loc[intervals["stands_in_for"].fillna("") == "", "variable"]
        if names := [name for name in dict.fromkeys(own) if name in minor]:
            yield (
                f"An interval, yet no driver: {names_of(names)}. The stretch is in the table of "
                "intervals, but the variable adds too little once the others may take its place."
            )
    else:
        yield from _not_significant(result, "An interval", located)


def rankings(result: Record) -> Iterator[str]:
    """Those between the drivers, the selection, the test, and the order of the table."""
    drivers, roles = result.drivers, roles_of(result)
    if drivers and "selected" in result.variables:
        stand_ins = roles[roles["role"] == STANDS_IN]
        covered = {*result.selected, *stand_ins["driver"][stand_ins.index.isin(result.selected)]}
        if names := [name for name in drivers if name not in covered]:
            yield (
                f"A driver, but not selected: {names_of(names)}. The evidence is clear, but the "
                "gain in prediction is within the error of the validation."
            )
        needed = {*drivers, *stand_ins.index, *forced(result)}
        if names := [name for name in result.selected if name not in needed]:
            yield (
                f"Selected, but no driver: {names_of(names)}. That helped to predict these "
                "samples, but by no more than chance could explain."
            )
    if len(roles):
        found = dict.fromkeys([*drivers, *result.intervals["variable"]])
        yield from _not_significant(result, "A driver or an interval", list(found))
    yield from _rank_against_importance(result)


def _not_significant(result: Record, what: str, names: list[str]) -> Iterator[str]:
    # A bundle's members have intervals, but no row of their own among the variables.
    own_rows = set(result.variables["variable"]) - set(result.significant)
    if "p_fdr" in result.variables and (names := [name for name in names if name in own_rows]):
        yield (
            f"{what}, but no significance for the whole variable: {names_of(names)}. The search "
            "looks for one simple stretch or value, after allowing for the other findings, and so "
            "sees some effects that the test of all coefficients misses."
        )


def _rank_against_importance(result: Record) -> Iterator[str]:
    importance = result.variables.set_index("variable")["importance"].astype(float)
    bar = _CLEARLY_MORE * importance.cummin().shift()
    outranked = importance[(importance > bar) & (importance > _MINOR_SHARE * importance.max())]
    if outranked.empty or importance.max() <= 0:
        return
    if result.settings.get("scale") == "rescaled":
        reason = "The rank follows the importance per coefficient."
    else:
        reason = (
            "The rank is the order of elimination, in which a variable gains once others that say "
            "the same have gone; the importance is measured beside all of them."
        )
    if forced(result):
        reason += " Variables that were forced to stay come first."
    names = names_of(list(outranked.index))
    yield f"More important than a variable of higher rank: {names}. {reason}"
