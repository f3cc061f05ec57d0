"""The printed rule, applied by hand, catches what it says."""

import re

import numpy as np
import pytest

import fdaselect as fs
from fdaselect.results.answer.prediction import rule_counts

PRINTED = re.compile(
    r"the (?P<noun>.+) of speed from (?P<start>\S+) to (?P<end>\S+) s, ends included, is at "
    r"(?P<side>least|most) (?P<limit>\S+)\. It flags (\d+) of the (\d+) .* with (\d+) false "
    r"alarms? among the (\d+) others"
)
BY_HAND = {"mean": np.mean, "highest value": np.max, "lowest value": np.min, "range": np.ptp}


def analyse(curves, y, **options):
    return fs.analyze(curves, y, steps=["intervals"], effort=0.2, n_jobs=1, **options)


@pytest.mark.parametrize("summary", [np.mean, np.ptp])
def test_the_counts_are_those_of_the_printed_rule(rng, summary):
    """With times that have no short decimals, values that tie, and gaps."""
    times, speed = np.arange(24) / 3, (140 + rng.normal(size=(300, 24))).round(1)
    cause = summary(speed[:, 8:15], axis=1)
    is_event = cause + rng.normal(0, 0.3 * cause.std(), 300) > np.quantile(cause, 0.8)
    speed[:12, 10] = np.nan
    result = analyse(fs.Curves({"speed": speed}, times, time_unit="s"), is_event)
    text = result.answer.about("rule")[0].text
    rule = PRINTED.search(text)
    inside = (times >= float(rule["start"])) & (times <= float(rule["end"]))
    values, limit = BY_HAND[rule["noun"]](speed[:, inside], axis=1), float(rule["limit"])
    flagged = values >= limit if rule["side"] == "least" else values <= limit
    events, others = is_event & ~np.isnan(values), ~is_event & ~np.isnan(values)
    counts = [flagged[events].sum(), events.sum(), flagged[others].sum(), others.sum()]
    assert list(map(int, rule.groups()[5:])) == counts
    assert rule_counts(result).query("predicted")["count"].tolist() == [counts[2], counts[0]]
    assert "missing values there: 12 samples" in text


def test_no_rule_stands_on_what_was_not_found(rng):
    """The subjects' own levels hide the effect from any fixed limit, so noise would do best."""
    subject, is_event = np.arange(120) // 6, np.arange(120) % 2 == 0
    level = 100 * rng.normal(size=20)[subject] + is_event + 0.2 * rng.normal(size=120)
    curves = {"level": np.repeat(level[:, None], 8, axis=1), "noise": rng.normal(size=(120, 32))}
    result = analyse(curves, is_event, groups=subject)
    assert list(result.intervals["variable"]) == ["level"]
    assert result.rule.empty
