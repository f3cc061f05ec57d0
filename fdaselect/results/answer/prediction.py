"""How well, by which rule and how early the outcome can be predicted."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...families import FAMILIES
from ...stretches.summaries import SUMMARIES
from ..axis import moment, place
from ..record import Record
from ..roles import adjusted_for
from ..units import unit_of
from ..wording import exact, number
from .phrases import WEAK_SKILL, counted, names_of, score_name, score_text, skill_of

_FULL_SHARE = 0.95  # of the gain that the curves bring
_MIN_HELD_OUT_CLUSTERS = 5  # one for each fold
_WITHIN = "Within clusters, where a sample is compared with its own cluster's mean, it is {}."


def score(result: Record) -> Iterator[str]:
    if result.cv_score is None:
        return
    has_within = result.within_score is not None
    by_cluster = result.n_clusters and result.n_cases in (None, result.n_clusters)
    by_cluster = by_cluster or (has_within and (result.n_clusters or 0) >= _MIN_HELD_OUT_CLUSTERS)
    known = f", {names_of(adjusted_for(result))} included" if adjusted_for(result) else ""
    sentences = [
        f"On held-out {'clusters' if by_cluster else 'samples'}{known + ',' if known else ''} the "
        f"{score_name(result)} is {score_text(result.cv_score)}, where guessing gives "
        f"{number(result.chance_score, 2)} and perfect prediction 1."
    ]
    if result.selected and skill_of(result) < WEAK_SKILL:
        sentences.append("That is little or no better than guessing.")
    for other, words in (
        (result.new_cluster_score, "On a new cluster it is {}."),
        (result.within_score, _WITHIN),
    ):
        if other is not None and abs(other - result.cv_score) >= WEAK_SKILL / 2:
            sentences.append(words.format(score_text(other)))
    if result.selected and result.scalar_score is not None:
        alone = score_text(result.scalar_score)
        sentences.append(f"The scalars alone, without any curve, score {alone}.")
    if result.selected and result.auc is not None:
        auc = score_text(result.auc)
        sentences.append(f"The area under the ROC curve is {auc}; guessing gives 0.5.")
    yield " ".join(sentences)


def on_new_samples(result: Record, known: pd.DataFrame, level: float) -> Iterator[str]:
    """From the model's `predict_table` at this level, with `observed` and perhaps `censored`."""
    metric = FAMILIES[result.family].metric
    flights = counted(len(known), "flight")
    yield f"On the {flights} with a known outcome, {metric.errors(known, level)}"
    if result.cv_score is not None and not np.isnan(now := metric.of_table(known)):
        before = metric.reference(result.cv_score, result.held_out)
        yield (
            f"The {metric.name} is {score_text(now)}, against {score_text(before)} on held-out "
            "training flights."
        )


def bands(result: Record) -> Iterator[str]:
    for name, rows in result.bands.groupby("variable", sort=False):
        yield f"In {name}, what counts most is the energy at {names_of(list(rows['band']))}."


def rule(result: Record) -> Iterator[str]:
    for row in result.rule.to_dict("records"):
        what = name = row["variable"]
        if row["kind"] != "scalar":
            where = place(result, row["start"], row["end"])
            what = f"the {SUMMARIES[row['kind']].noun} of {name} {where}"
        limit = f"{exact(row['limit'])} {unit_of(result, name)}".rstrip()
        yield (
            f"A rule for the class {result.positive}: {what} is at "
            f"{'least' if row['direction'] > 0 else 'most'} {limit}. On held-out samples, rules "
            f"found this way flag {row['hits']:,} of the {row['n_events']:,} events, with "
            f"{row['false_alarms']:,} false alarm{'' if row['false_alarms'] == 1 else 's'} among "
            f"the {row['n_others']:,} others."
        )


def horizon(result: Record) -> Iterator[str]:
    """The table runs in the order of the flight."""
    if result.horizon.empty:
        return
    times, scores, errors = result.horizon[["time", "score", "se"]].to_numpy(float).T
    has_scalars = (result.scalar_score or 0) > result.chance_score + WEAK_SKILL / 2
    floor = (result.scalar_score or 0) if has_scalars else result.chance_score
    rival = "the scalars alone" if has_scalars else "guessing"
    clear = scores - 2 * errors > floor
    if not clear.any():
        yield f"How early: at no point do the curves predict clearly better than {rival}."
        return
    best = int(np.where(clear, scores, -np.inf).argmax())
    # A score that falls back again was luck.
    first = int(np.flatnonzero(~clear[:best]).max(initial=-1)) + 1
    slack = max(errors[best], (1 - _FULL_SHARE) * (scores[best] - floor))
    full = first + int((scores[first:] >= scores[best] - slack).argmax())
    stages = []
    if first:
        stages.append(f"is not yet clearly above {rival} at {moment(result, times[first - 1])}")
    if first < full:
        stages.append(f"is {score_text(scores[first])} at {moment(result, times[first])}")
    stages.append(
        f"{'is already at' if full == 0 else 'reaches'} about its full height "
        f"({score_text(scores[full])}) at {moment(result, times[full])}"
    )
    yield f"How early: from what is known so far, the {score_name(result)} {names_of(stages)}."
