"""How well, by which rule and how early the outcome can be predicted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...families import FAMILIES
from ...stretches.summaries import SUMMARIES
from ..axis import moment, place
from ..effects import supported_rule
from ..record import Record
from ..roles import adjusted_for
from ..units import unit_of
from ..wording import exact, number
from .outcome import is_hazard, samples_of
from .parts import Sentence
from .phrases import WEAK_SKILL, counted, names_of, score_name, score_share, score_text, skill_of

_FULL_SHARE = 0.95  # of the gain that the curves bring counts as "about as good"
_MIN_HELD_OUT_CLUSTERS = 5  # one for each fold


def plain_score(result: Record) -> Iterator[Sentence]:
    """The score as a share of something that a reader can picture."""
    if result.cv_score is None:
        return
    words, share = result.words, score_share(result.cv_score)
    new = (
        f"{words.samples} from new {words.clusters}"
        if _by_cluster(result)
        else f"new {words.samples}"
    )
    known = f", with {names_of(adjusted_for(result))} known" if adjusted_for(result) else ""
    guess = f"guessing gives {score_share(result.chance_score)}"
    if skill_of(result) < WEAK_SKILL:
        claim = "the predictions are little or no better than guessing"
    elif is_hazard(result):
        claim = f"the model tells which of two has the event first in {share} of pairs; {guess}"
    elif not result.class_counts:
        claim = f"the predictions account for {share} of the variation in {result.target}"
    elif (counts := model_counts(result)) and not result.assigned:
        claim = f"the model {flags(result, counts)}"
    else:
        claim = f"the model names the right class for {share}, averaged over the classes; {guess}"
    text = f"For {new}{known}, {claim}."
    if (other := result.new_cluster_score) is not None and _differs(result, other):
        text += f" For new {words.clusters}, the score is {score_share(other)}, against {share}."
    yield Sentence(text)


def score(result: Record) -> Iterator[Sentence]:
    """A sentence with the held-out score, beside guessing and the other scores."""
    if result.cv_score is None:
        return
    words = result.words
    known = f", {names_of(adjusted_for(result))} included," if adjusted_for(result) else ""
    sentences = [
        f"On {words.clusters if _by_cluster(result) else words.samples} that were held out{known} "
        f"the {score_name(result)} is {score_text(result.cv_score)}, where guessing gives "
        f"{number(result.chance_score, 2)} and perfect prediction 1."
    ]
    within = f"Within {words.clusters}, where each {words.sample} is compared with their mean"
    for other, where in (
        (result.new_cluster_score, f"On new {words.clusters}"),
        (result.within_score, f"{within},"),
    ):
        if other is not None and _differs(result, other):
            sentences.append(f"{where} it is {score_text(other)}.")
    if result.selected and result.scalar_score is not None:
        sentences.append(f"Without any curve it is {score_text(result.scalar_score)}.")
    if result.selected and result.auc is not None:
        auc = score_text(result.auc)
        sentences.append(f"The area under the ROC curve is {auc}; guessing gives 0.5.")
    yield Sentence(" ".join(sentences), "prediction")


def on_new_samples(result: Record, known: pd.DataFrame, level: float) -> Iterator[str]:
    """Sentences on how well new samples were predicted, against the score in training.

    `known` is the model's `predict_table` at this `level`, with `observed` and perhaps `censored`.
    """
    metric, words = FAMILIES[result.family].metric, result.words
    samples = words.n_samples(len(known))
    yield f"On the {samples} with a known outcome, {metric.errors(known, level)}"
    if result.cv_score is not None and not np.isnan(now := metric.of_table(known)):
        before = metric.reference(result.cv_score, result.held_out)
        yield (
            f"The {metric.name} is {score_text(now)}, against {score_text(before)} on held-out "
            f"training {words.samples}."
        )


def bands(result: Record) -> Iterator[Sentence]:
    if len(result.bands):
        by_name = result.bands.groupby("variable", sort=False)["band"].agg(names_of)
        parts = (f"{name} at {bands}" for name, bands in by_name.items())
        text = f"What counts most is the energy of {'; and of '.join(parts)}."
        yield Sentence(text, "answer", tuple(by_name.index))


class Counts(NamedTuple):
    """How a flag for the event did."""

    hits: int
    n_events: int
    false_alarms: int
    n_others: int


def flags(result: Record, counts: Counts) -> str:
    return (
        f"flags {counts.hits:,} of the {counts.n_events:,} {samples_of(result, result.positive)}, "
        f"with {counted(counts.false_alarms, 'false alarm')} among the {counts.n_others:,} others"
    )


def model_counts(result: Record) -> Counts | None:
    """The model's held-out hits and false alarms; None unless there are two classes."""
    table = result.confusion
    if len(result.class_counts) != 2 or table.empty or not result.positive:
        return None
    is_event, is_flagged = (
        table[each].astype(str) == result.positive for each in ("observed", "predicted")
    )
    cells = (is_event & is_flagged, is_event, ~is_event & is_flagged, ~is_event)
    return Counts._make(int(table["count"][each].sum()) for each in cells)


def rule_counts(result: Record) -> pd.DataFrame:
    """The `count` of samples by whether they are events (`observed`) and flagged (`predicted`)."""
    cells = []
    for row in supported_rule(result).to_dict("records"):
        hits, n_events, false_alarms, n_others = (row[name] for name in Counts._fields)
        cells += [(False, False, n_others - false_alarms), (False, True, false_alarms)]
        cells += [(True, False, n_events - hits), (True, True, hits)]
    return pd.DataFrame(cells, columns=["observed", "predicted", "count"])


def rule(result: Record) -> Iterator[Sentence]:
    """A sentence that states the proposed rule, with its hits and false alarms."""
    for row in supported_rule(result).to_dict("records"):
        subject = name = row["variable"]
        if row["kind"] != "scalar":
            where = place(result, row["start"], row["end"], rounded=False)
            noun = SUMMARIES[row["kind"]].noun
            is_point = row["start"] == row["end"]
            subject = (
                f"{name} {where}" if is_point else f"the {noun} of {name} {where}, ends included,"
            )
        limit = f"{exact(row['limit'])} {unit_of(result, name)}".rstrip()
        text = f"A rule: {subject} is at {'least' if row['direction'] > 0 else 'most'} {limit}."
        counts = Counts._make(row[each] for each in Counts._fields)
        held_out = "found in the same way without the one that it judges"
        if "held_out_hits" not in row:  # Format 2 has only the held-out counts.
            text += f" Among {result.words.samples}, a rule {held_out} {flags(result, counts)}."
        else:
            text += f" It {flags(result, counts)}."
            if n_gaps := result.n_samples - counts.n_events - counts.n_others:
                text += f" Not counted, for missing values there: {result.words.n_samples(n_gaps)}."
            text += (
                f" Since it was fitted to these {result.words.samples}, it may do worse on new "
                f"ones: where each is judged by a rule that was found without it, "
                f"{row['held_out_hits']:,} are flagged rightly and "
                f"{row['held_out_false_alarms']:,} wrongly."
            )
        yield Sentence(text, "rule", (name,))


def plain_horizon(result: Record) -> Iterator[Sentence]:
    if result.horizon.empty:
        return
    if not (rise := _rise(result)):
        yield Sentence("At no point do the curves so far clearly help to foresee the outcome.")
        return
    times, (first, full) = result.horizon["time"].to_numpy(), rise
    text = f"By {moment(result, times[full])}, predictions are about as good as they get"
    if first:
        text += f"; at {moment(result, times[first - 1])}, the curves do not yet clearly help"
    yield Sentence(text + ".")


def horizon(result: Record) -> Iterator[Sentence]:
    """A sentence on when the score first rises above its baseline, and when it levels off."""
    if result.horizon.empty:
        return
    rival = "that without any curve" if _baseline(result) > result.chance_score else "guessing"
    if not (rise := _rise(result)):
        text = f"At no point is the {score_name(result)} clearly above {rival}."
        yield Sentence(text, "horizon")
        return
    times, scores = result.horizon[["time", "score"]].to_numpy(float).T
    (first, full), stages = rise, []
    if first:
        stages.append(f"is not yet clearly above {rival} at {moment(result, times[first - 1])}")
    if first < full:
        stages.append(f"is {score_text(scores[first])} at {moment(result, times[first])}")
    stages.append(
        f"{'is already at' if full == 0 else 'reaches'} about its full height "
        f"({score_text(scores[full])}) at {moment(result, times[full])}"
    )
    text = f"From what is known so far, the {score_name(result)} {names_of(stages)}."
    yield Sentence(text, "horizon")


def _rise(result: Record) -> tuple[int, int] | None:
    """The rows of the horizon from which the curves clearly help, and help about fully."""
    scores, errors = result.horizon[["score", "se"]].to_numpy(float).T
    baseline = _baseline(result)
    clear = scores - 2 * errors > baseline
    if not clear.any():
        return None
    best = int(np.where(clear, scores, -np.inf).argmax())
    # A score that falls back again was luck.
    first = int(np.flatnonzero(~clear[:best]).max(initial=-1)) + 1
    slack = max(errors[best], (1 - _FULL_SHARE) * (scores[best] - baseline))
    return first, first + int((scores[first:] >= scores[best] - slack).argmax())


def _baseline(result: Record) -> float:
    """The score without any curve, or that of guessing if it is hardly better."""
    alone = result.scalar_score or 0
    return alone if alone > result.chance_score + WEAK_SKILL / 2 else result.chance_score


def _by_cluster(result: Record) -> bool:
    """Whether `cv_score` is that on new clusters."""
    if result.within_score is not None and (result.n_clusters or 0) >= _MIN_HELD_OUT_CLUSTERS:
        return True
    return bool(result.n_clusters) and result.n_cases in (None, result.n_clusters)


def _differs(result: Record, other: float) -> bool:
    return abs(other - (result.cv_score or 0)) >= WEAK_SKILL / 2
