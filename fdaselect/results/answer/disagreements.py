"""Why parts of a result seem to contradict each other, where they do."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...stretches.summaries import LEVEL, PEAK, TROUGH
from ..axis import place
from ..effects import Effect, effects_of, largest_first, supported_rule
from ..record import Record
from ..roles import NOTHING, RELATED, STANDS_IN, forced, found_variables, roles_of, row_of
from ..steps import leads_with_differences, sought_regions
from .differences import overlaps
from .outcome import is_hazard, samples_at_top
from .parts import Sentence, Topic
from .phrases import WEAK_SKILL, counted, names_of, score_text, skill_of
from .prediction import flags, model_counts
from .sizes import held_equal, size_text

_CLEARLY_MORE = 1.5  # times the importance of a variable that ranks higher
_MINOR_SHARE = 0.05  # of the largest importance; the order of smaller ones is noise
_HEIGHTS = (LEVEL.kind, PEAK.kind, TROUGH.kind)  # what the curves by outcome show directly


def in_answer(result: Record) -> Iterator[Sentence]:
    """Explain good predictions without a finding, or a finding with poor predictions."""
    words, chosen = result.words, set(result.selected) - set(forced(result))
    predicts = bool(result.selected) and skill_of(result) >= WEAK_SKILL
    is_confirmed = bool(result.significant or result.drivers or len(result.intervals))
    if (
        "p_fdr" in result.variables
        and predicts
        and chosen
        and not (result.significant or result.drivers)
    ):
        yield _disagreement(
            "The predictions look good, yet no variable passes its test: with so few independent "
            "cases, chance alone sometimes predicts as well. Take this as a lead to confirm.",
            "answer",
        )
    if result.cv_score is not None and not predicts and is_confirmed:
        noise = (
            f"the noise, or the differences between {words.clusters}"
            if result.n_clusters
            else "the noise"
        )
        yield _disagreement(
            f"There is a finding, yet prediction is poor: all {words.samples} together can show an "
            f"effect that in a single one is lost in {noise}.",
            "answer",
        )


def in_evidence(result: Record) -> Iterator[Sentence]:
    if not leads_with_differences(result):
        for effect in effects_of(result):
            yield from _size_against_curves(result, effect)
        yield from _size_against_role(result)
        yield from _rule_against_model(result)
    yield from _horizon_against_scores(result)
    yield from _role_against_selection(result)
    yield from _selection_against_test(result)
    yield from _rank_against_importance(result)


def _disagreement(text: str, topic: Topic, names: Iterable[str] = ()) -> Sentence:
    return Sentence(text, topic, tuple(names), is_disagreement=True)


def _size_against_curves(result: Record, effect: Effect) -> Iterator[Sentence]:
    """Explain a size that the plotted curves or the regions seem to contradict.

    A size holds the other findings equal; the curves by outcome and the regions do not.
    """
    if not (effect.is_interval and effect.is_sized and effect.direction):
        return
    name, samples = effect.variable, result.words.samples
    others = held_equal(result, effect)
    equal = f"equal {names_of(others)}" if others else f"{name} equal elsewhere"
    if not others and (result.intervals["variable"] == name).sum() == 1:
        return
    top, side = (
        samples_at_top(result, effect.outcome_class),
        "lower" if effect.direction > 0 else "higher",
    )
    regions = result.regions
    regions = regions[regions["variable"] == name]
    where = place(result, effect.start, effect.end)
    gap_there, gap_overall = _gaps_drawn(result, effect)
    if gap_there * effect.direction < 0:
        seen = f"In {top}, {name} is {side} {where}, yet its size points the other way."
    elif effect.difference[0] * effect.direction < 0:
        seen = f"By itself, the {effect.kind} of {name} goes with the outcome against its size."
    elif gap_overall * effect.direction < 0:
        seen = (
            f"In {top}, {name} is {side} over most of its course, yet its size points the other "
            "way. That size belongs to its own stretch only."
        )
    elif (
        sought_regions(result)
        and effect.kind == LEVEL.kind
        and not overlaps(regions, effect.start, effect.end).any()
    ):
        seen = f"By itself, {name} does not clearly differ {where}, yet it has an effect."
    else:
        return
    reason = (
        f"The curves compare all {samples} as they are; the size compares {samples} with {equal}."
    )
    yield _disagreement(f"{seen} {reason}", "curves", [name])


def _gaps_drawn(result: Record, effect: Effect) -> tuple[float, float]:
    """How far the median curve of the top outcome lies above the rest: there, and at most times."""
    own = result.profiles[result.profiles["variable"] == effect.variable]
    labels = list(own["outcome"].unique())
    if effect.kind not in _HEIGHTS or len(labels) < 2 or effect.outcome_class not in ("", *labels):
        return np.nan, np.nan
    medians = own.pivot_table("median", "time", "outcome", observed=True)
    if effect.outcome_class:
        rest = medians.drop(columns=effect.outcome_class).mean(axis=1)
        gaps = medians[effect.outcome_class] - rest
    else:
        gaps = (medians[labels[-1]] - medians[labels[0]]) * (-1 if is_hazard(result) else 1)
    there = gaps[(gaps.index >= effect.start) & (gaps.index <= effect.end)]
    # Smaller gaps elsewhere than in the stretch itself mislead nobody.
    overall = gaps.median() if abs(gaps.median()) > abs(there.mean()) else np.nan
    return float(there.mean()), float(overall)


def _size_against_role(result: Record) -> Iterator[Sentence]:
    """Explain why a variable with an interval or a clear size is no driver."""
    if "p_driver" not in result.variables:
        return
    roles, told = roles_of(result), set[str]()
    for effect in largest_first(effects_of(result)):
        name = effect.variable
        role = roles.get(row_of(result, name))
        stands_out = (effect.is_interval or effect.is_clear) and not effect.stands_in_for
        if not (role and role.name in (RELATED, NOTHING) and stands_out) or name in told:
            continue
        told.add(name)
        if effect.is_interval:
            text = (
                f"{name} has an interval, yet is no driver: it adds too little once the other "
                "variables may take its place."
            )
        else:
            against = f" for {effect.category} against {effect.reference}" * bool(effect.category)
            text = f"{name} has a size of {size_text(result, effect)}{against}, yet is no driver. "
            if role.name == NOTHING:
                tried = counted(len(roles), "variable")
                text += f"Among {tried}, one with a size as clear as this can come by chance."
            else:
                text += (
                    "The size holds equal only one number for each finding. A driver must add to "
                    f"all that the other drivers tell, and {name} is not shown to"
                    + (f": it largely follows from {role.driver}." if role.driver else ".")
                )
        yield _disagreement(text, "sizes", [name])


def _rule_against_model(result: Record) -> Iterator[Sentence]:
    if len(supported_rule(result)) and (counts := model_counts(result)):
        yield _disagreement(
            "The rule is not the model, which weighs all selected variables and counts a missed "
            f"event as worse than a false alarm. Held out, the model {flags(result, counts)}.",
            "rule",
        )


def _horizon_against_scores(result: Record) -> Iterator[Sentence]:
    """Explain a horizon that dips below the scalars' score, or does not end at `cv_score`."""
    scores = result.horizon["score"].astype(float).round(2)
    if scores.empty:
        return
    error = score_text(float(result.horizon["se"].max()))
    if result.scalar_score is not None and scores.min() < round(result.scalar_score, 2):
        yield _disagreement(
            f"Some points lie below the {score_text(result.scalar_score)} that is reached without "
            "any curve, though they include all that is known without one. Each point is "
            f"an estimate of its own, with a standard error of up to {error}.",
            "horizon",
        )
    if result.cv_score is not None and scores.iloc[-1] != round(result.cv_score, 2):
        yield _disagreement(
            f"The last point is {score_text(result.horizon['score'].iloc[-1])}, and the kept "
            f"model's score {score_text(result.cv_score)}: each point has a quicker model and a "
            "selection of its own.",
            "horizon",
        )


def _role_against_selection(result: Record) -> Iterator[Sentence]:
    """Explain drivers that are not selected, and selected variables that are no drivers."""
    drivers, selected = result.drivers, result.selected
    if not drivers or "selected" not in result.variables:
        return
    stand_ins = {
        name: role.driver for name, role in roles_of(result).items() if role.name == STANDS_IN
    }
    covered = {*selected, *(stand_ins.get(name) for name in selected)}
    if names := [name for name in drivers if name not in covered]:
        yield _disagreement(
            f"A driver, but not selected: {names_of(names)}. The evidence is clear, but the gain "
            "in prediction is within the error of the validation.",
            "selection",
            names,
        )
    if names := [name for name in selected if name not in {*drivers, *stand_ins, *forced(result)}]:
        yield _disagreement(
            f"Selected, but no driver: {names_of(names)}. That helped to predict these "
            f"{result.words.samples}, but by no more than chance could explain.",
            "selection",
            names,
        )


def _selection_against_test(result: Record) -> Iterator[Sentence]:
    """Explain where the shadow test disagrees with the drivers, intervals or selection."""
    if "p_fdr" not in result.variables:
        return
    significant, selected = result.significant, result.selected
    failed = [name for name in result.variables["variable"] if name not in significant]
    located = {*result.drivers, *result.intervals["variable"]}
    if names := [name for name in failed if name in located]:
        yield _disagreement(
            f"A driver or an interval, but not significant as a whole: {names_of(names)}. The "
            "search looks for one simple stretch or value, after allowing for the other findings, "
            "and so sees some effects that the test of the whole curve misses.",
            "selection",
            names,
        )
    excused = {*located, *forced(result)}
    if names := [name for name in failed if name in selected and name not in excused]:
        yield _disagreement(
            f"Selected but not significant, so less certain: {names_of(names)}. The selection "
            "keeps whatever lowered the error here, and makes no test.",
            "selection",
            names,
        )
    unneeded = [name for name in significant if name not in {*selected, *result.drivers}]
    if unneeded and selected:
        yield _disagreement(
            f"Significant but not selected: {names_of(unneeded)}. Each carries information, but "
            "little that the selected variables do not.",
            "selection",
            unneeded,
        )


def _rank_against_importance(result: Record) -> Iterator[Sentence]:
    """Explain variables that are clearly more important than one that ranks above them."""
    importance = result.variables.set_index("variable")["importance"].astype(float)
    bar = _CLEARLY_MORE * importance.cummin().shift()
    outranked = importance[(importance > bar) & (importance > _MINOR_SHARE * importance.max())]
    found = set(found_variables(result))
    if not (names := [name for name in outranked.index if name in found]):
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
    text = f"More important than a variable of higher rank: {names_of(names)}. {reason}"
    yield _disagreement(text, "selection", names)
