"""The answer in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from .phrases import WEAK_SKILL, counted, names_of, percent, score_text, skill_of
from .reconciling import disagreements
from .record import ALL_VARIABLES, Record
from .steps import steps_run
from .wording import number, periods, stretch, verdicts

_MAX_SENTENCES = 5
_FEW = 20  # cases or events; a share of so few is uncertain by a fifth either way
_STABLE_FREQUENCY = 0.8
_RISING = {
    "level": "a higher level",
    "slope": "a more upward slope",
    "oscillation": "stronger oscillation",
}


def describe(result: Record) -> list[str]:
    """The answer in plain sentences: which variables, how well, how sure, when, at which scale.

    An empty result says why it is empty. If `result.notes` holds cautions, the last sentence
    points to them.
    """
    sentences = findings(result)
    if n_cautions := len(cautions(result)):
        sentences.append(
            f"Before relying on this, read the {counted(n_cautions, 'caution')} in the notes."
        )
    return sentences


def findings(result: Record) -> list[str]:
    writers = {"variables": _selection, "test": _test, "intervals": _intervals, "levels": _scales}
    steps = steps_run(result)
    sentences = [line for step, write in writers.items() if step in steps for line in write(result)]
    if not sentences:
        return [f"No step was run for {result.target}."]
    return [*sentences, *disagreements(result), *_twins(result), *_basis(result)]


def cautions(result: Record) -> list[str]:
    """Those on variables in the answer come first, then general ones, then the rest."""
    found = found_variables(result)
    notes = [note for note in result.notes if note.kind == "caution"]
    notes.sort(key=lambda note: (found.isdisjoint(note.variables), bool(note.variables)))
    return [note.message for note in notes]


def found_variables(result: Record) -> set[str]:
    """The variables that any step found."""
    levels = result.levels[verdicts(result.levels, result.alpha)["significant"]]
    return {
        *result.selected,
        *result.significant,
        *result.intervals["variable"],
        *levels["variable"],
    }


def sample_size(result: Record) -> str:
    clusters = f" in {counted(result.n_clusters, 'cluster')}" if result.n_clusters else ""
    classes = [f"{n:,} of the class {label}" for label, n in result.class_counts.items()]
    return (
        counted(result.n_samples, "sample")
        + clusters
        + (f" ({names_of(classes)})" if classes else "")
    )


def effect(result: Record, kind: str, direction: int, outcome_class: str) -> str:
    """What an interval's kind and direction say about the outcome."""
    if not direction or kind not in _RISING:
        return f"its {kind} matters"
    if result.task == "regression":
        change = "higher" if direction > 0 else "lower"
        return f"{_RISING[kind]} goes with {change} {result.target}"
    which = f"the class {outcome_class}" if outcome_class else "the last class"
    return f"{_RISING[kind]} makes {which} {'more' if direction > 0 else 'less'} likely"


def _selection(result: Record) -> Iterator[str]:
    selected, n_all = result.selected, len(result.variables)
    if not selected:
        yield (
            f"No variable is selected for {result.target}: no set of the "
            f"{counted(n_all, 'variable')} predicted it clearly better than guessing."
        )
    else:
        verb = "is" if len(selected) == 1 else "are"
        yield (
            f"{len(selected)} of {counted(n_all, 'variable')} {verb} selected to predict "
            f"{result.target}: {names_of(selected)}."
        )
    if result.cv_score is not None:
        score = "R²" if result.task == "regression" else "balanced accuracy"
        warning = " That is little or no better than guessing." * bool(
            selected and skill_of(result) < WEAK_SKILL
        )
        by_cluster = result.n_clusters and result.n_cases in (None, result.n_clusters)
        yield (
            f"On held-out {'clusters' if by_cluster else 'samples'} the {score} is "
            f"{score_text(result.cv_score)}, where guessing gives {number(result.chance_score, 2)} "
            f"and perfect prediction 1.{warning}"
        )
    if selected:
        yield from _model(result)
        yield _stability(result.variables.set_index("variable")["frequency"].loc[selected])
    elif not (result.significant or len(result.intervals)):
        yield (
            "Either these variables say nothing about the outcome, or the effect is too weak to "
            f"show in {sample_size(result)}."
        )


def _model(result: Record) -> Iterator[str]:
    if result.auc is not None:
        yield f"The area under the ROC curve is {score_text(result.auc)}; guessing gives 0.5."
    if result.scalar_score is not None:
        yield f"The scalars alone, without any curve, score {score_text(result.scalar_score)}."
    for name, rows in result.bands.groupby("variable", sort=False):
        yield f"In {name}, what counts most is the energy at {names_of(list(rows['band']))}."


def _stability(frequency: pd.Series[float]) -> str:
    unstable = frequency[frequency < _STABLE_FREQUENCY]
    if unstable.empty:
        share = "all" if frequency.min() == 1 else f"at least {frequency.min():.0%}"
        subject = "it" if len(frequency) == 1 else "each of them"
        return f"The choice is stable: {share} of the validation splits selected {subject}."
    shares = names_of([f"{name} in {share:.0%}" for name, share in unstable.items()])
    return (
        f"The choice could differ on other data: the validation splits selected {shares} of cases."
    )


def _test(result: Record) -> Iterator[str]:
    if "p_fdr" not in result.variables:
        return
    significant, table = result.significant, result.variables
    rate = f"at a false discovery rate of {percent(result.alpha)}"
    # Results without a record of their work counted shadows, so their p-values have a floor.
    if result.work.empty and result.alpha < (planned := result.settings.get("alpha", 0)):
        yield (
            f"The test was sized for alpha = {planned:g}, so its p-values may be too coarse to "
            f"reach {result.alpha:g}. Analyse again at that alpha before ruling a variable out."
        )
    if not significant:
        yield (
            f"No variable is significant for {result.target} {rate}: none beat shuffled copies of "
            f"itself clearly enough in {sample_size(result)} "
            f"(smallest adjusted p = {number(table['p_fdr'].min(), 2)})."
        )
        return
    one = len(significant) == 1
    strict = list(table.loc[table["p_fwer"] <= result.alpha, "variable"])
    if len(strict) == len(significant):
        who = "It also passes" if one else "Each also passes"
    elif strict:
        who = f"Of these, {names_of(strict)} also {'passes' if len(strict) == 1 else 'pass'}"
    else:
        who = "It does not pass" if one else "None passes"
    yield (
        f"{counted(len(significant), 'variable')} {'carries' if one else 'carry'} significant "
        f"information about {result.target} {rate}: {names_of(significant)}. "
        f"{who} the stricter family-wise test."
    )
    if unconfirmed := [name for name in result.selected if name not in significant]:
        yield f"Selected but not significant, so less certain: {names_of(unconfirmed)}."


def _intervals(result: Record) -> Iterator[str]:
    intervals = result.intervals
    if intervals.empty:
        reason = (
            "no single stretch of any curve stands out from chance. An effect may be absent, weak, "
            "or spread along a whole curve"
            if len(result.time_importance) + len(result.interval_candidates)
            else "there is no curve to search"
        )
        yield f"No interval is detected at the {percent(result.alpha)} level: {reason}."
        return
    stands_in = intervals["stands_in_for"].fillna("") != ""
    own: list[Any] = list(intervals[~stands_in].itertuples())
    for row in own[:_MAX_SENTENCES]:
        yield (
            f"Look at {row.variable}, {stretch(result, row.start, row.end)}: "
            f"{effect(result, row.kind, row.direction, row.outcome_class)} "
            f"(p = {number(row.p_value, 2)})."
        )
    if weaker := own[_MAX_SENTENCES:]:
        names = names_of(list(dict.fromkeys(row.variable for row in weaker)))
        yield f"The table of intervals lists {counted(len(weaker), 'weaker one')}, in {names}."
    if stands_in.any():
        pairs = intervals.loc[stands_in, ["variable", "stands_in_for"]].drop_duplicates()
        echoes = names_of([f"{name} (as {other})" for name, other in pairs.to_numpy()])
        yield f"Some intervals say nearly the same as another variable's: {echoes}."


def _scales(result: Record) -> Iterator[str]:
    levels = result.levels
    if levels.empty:
        yield "Scales were not compared: no variable has wavelet levels."
        return
    passed = verdicts(levels, result.alpha)
    levels = levels.assign(leading=passed["selected"])[passed["significant"]]
    if levels.empty:
        yield f"No scale is significant for {result.target} at the {percent(result.alpha)} level."
        return
    if (levels["variable"] != ALL_VARIABLES).any():
        levels = levels[levels["variable"] != ALL_VARIABLES]
    variables_by_bands: dict[str, list[str]] = {}
    for name, rows in levels.groupby("variable", sort=False):
        leading = rows[rows["leading"]] if rows["leading"].any() else rows
        bands = names_of([periods(result.time_unit, *band) for band in _merged_bands(leading)])
        variables_by_bands.setdefault(bands, []).append(str(name))
    unit = "" if result.time_unit else f" (in units of {result.time_name})"
    for bands, names in list(variables_by_bands.items())[:_MAX_SENTENCES]:
        where = "Across all variables" if names == [ALL_VARIABLES] else f"In {names_of(names)}"
        yield f"{where}, the changes that matter most have periods of {bands}{unit}."


def _merged_bands(levels: pd.DataFrame) -> list[tuple[float, float]]:
    bands: list[tuple[float, float]] = []
    for shortest, longest in sorted(levels[["period_min", "period_max"]].to_numpy(float).tolist()):
        if bands and shortest <= bands[-1][1] * 1.001:
            bands[-1] = (bands[-1][0], max(longest, bands[-1][1]))
        else:
            bands.append((shortest, longest))
    return bands


def _twins(result: Record) -> Iterator[str]:
    found = found_variables(result)
    pairs = result.twins[["first", "second"]].to_numpy()
    relevant = [f"{first} with {second}" for first, second in pairs if found & {first, second}]
    if relevant:
        yield f"Twins are nearly copies, so one can replace the other: {names_of(relevant)}."


def _basis(result: Record) -> Iterator[str]:
    yield f"This rests on {sample_size(result)}. {result.design}".rstrip()
    rarest = min(result.class_counts.items(), key=lambda item: item[1], default=("", _FEW))
    if rarest[1] < _FEW:
        few = f"{counted(rarest[1], 'sample')} of the class {rarest[0]}"
    elif (result.n_cases or _FEW) < _FEW:
        few = f"{result.n_cases} independent cases"
    else:
        return
    yield f"With only {few}, weaker effects are missed, and the score is rough."
