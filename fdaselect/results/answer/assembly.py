"""Which sentences make the answer, and which are the evidence behind it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import get_args

from ..axis import is_around_zero, zero_name
from ..comparison import Comparison
from ..effects import leading_effects
from ..record import Record
from ..roles import found_variables
from ..steps import leads_with_differences, steps_run
from . import caveats, differences, disagreements, prediction, sizes, statistics, variables
from .outcome import question
from .parts import Answer, Sentence, Topic
from .phrases import sample_size


def describe(result: Record, *, evidence: bool = False) -> list[str]:
    """The answer in a few plain sentences: what drives the outcome, where and by how much.

    Parameters
    ----------
    result : Result or Comparison
        What to describe.
    evidence : bool, default=False
        Whether to go on with all other cautions, the statistics and the design, by topic.

    Returns
    -------
    list of str
        The answer, what it rests on, and the gravest caution. `result.answer` has the same in
        parts.

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.planted_interval("level", n_samples=100)
    >>> describe(fs.analyze(data.curves, data.y, steps=["drivers"], sample_name="test"))[-1]
    'This rests on 100 tests.'
    """
    if isinstance(result, Comparison):
        leading = differences.leading(result, differences.MAX_COMPARED)
        return [*map(str, leading), f"This rests on {sample_size(result)}."]
    answer = answer_of(result)
    if not evidence:
        return answer.lines()
    by_topic = (each.text for topic in get_args(Topic) for each in answer.about(topic))
    return [*answer.lines(), *(f"Caution: {each}" for each in answer.cautions[1:]), *by_topic]


def answer_of(result: Record) -> Answer:
    return Answer(
        question=question(result),
        sentences=tuple(_sentences(result)),
        basis=f"This rests on {sample_size(result)}.{_time_zero(result)}",
        cautions=tuple(caveats.cautions(result)),
        figure=_figure(result),
        verdicts=variables.verdicts(result),
        evidence=tuple(_evidence(result)),
        disagreements=tuple(disagreements.in_evidence(result)),
    )


def _sentences(result: Record) -> Iterator[Sentence]:
    """The sentences of the short answer, in the order in which they are told."""
    steps = steps_run(result)
    if not steps:
        yield Sentence(f"No step was run for {result.target}.")
        return
    if leads_with_differences(result):
        yield from differences.leading(result)
        yield from sizes.shifts(result)
        yield from differences.distinguishing(result)
    else:
        yield from variables.headline(result)
        yield from sizes.leading(result)
    yield from prediction.bands(result)
    if steps == ["levels"]:
        yield from statistics.scales(result)
    yield from prediction.plain_score(result)
    yield from disagreements.in_answer(result)
    yield from prediction.plain_horizon(result)
    yield from variables.why_nothing(result)


def _evidence(result: Record) -> Iterator[Sentence]:
    steps = steps_run(result)
    yield from variables.others(result)
    if "intervals" in steps and not leads_with_differences(result):
        yield from sizes.evidence(result)
        yield from prediction.rule(result)
    yield from differences.by_variable(result)
    yield from prediction.score(result)
    yield from prediction.horizon(result)
    if "levels" in steps and len(steps) > 1:
        yield from statistics.scales(result)
    yield from statistics.selection(result)
    yield from statistics.test(result)
    yield from caveats.of_data(result)


def _figure(result: Record) -> tuple[str, ...]:
    if leads_with_differences(result):
        curves = [*differences.ranked_regions(result)["variable"], *result.differences["variable"]]
        # One band is that of one class against the others.
        has_many = len(result.class_counts) > 2 and curves[0] in set(result.profiles["variable"])
        return "outcome_curves" if has_many else "differences", curves[0]
    if any(effect.is_sized for effect in leading_effects(result)):
        return ("sizes",)
    drawn = set(result.profiles["variable"])
    if curves := [name for name in found_variables(result) if name in drawn]:
        return "outcome_curves", curves[0]
    return ("held_out",) if len(result.held_out) else ()


def _time_zero(result: Record) -> str:
    """A sentence on what time zero is, if the answer gives times without saying so; else ""."""
    if not len(result.intervals) + len(result.regions) + len(result.horizon):
        return ""
    if result.time_zero not in ("", zero_name(result)):
        return f" Time 0 is {result.time_zero}."
    if not result.time_zero and is_around_zero(result):
        return f" Time 0 is where {result.time_name} is 0 in the data as given."
    return ""
