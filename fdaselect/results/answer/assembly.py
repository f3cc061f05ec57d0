"""The order of the sentences: the answer, then the statistics, then what it all rests on."""

from __future__ import annotations

from ..axis import is_after_zero, is_around_zero, zero_name
from ..comparison import Comparison
from ..record import Record
from ..roles import found_variables
from ..steps import leads_with_differences, steps_run
from . import differences, drivers, gaps, places, prediction, sizes, statistics
from .phrases import counted, sample_size
from .reconciling import disagreements, rankings

_FEW = 20  # cases or events; a share of so few is uncertain by a fifth either way


def describe(result: Record) -> list[str]:
    """The answer in plain sentences: what drives the outcome, by how much, where and how surely.

    Parameters
    ----------
    result : Result or Comparison
        What to describe.

    Returns
    -------
    list of str
        The answer first, then the statistics and the design. An empty result says why it is
        empty. If `result.notes` holds cautions, the last sentence points to them.
    """
    if isinstance(result, Comparison):
        return [*differences.sentences(result), f"This rests on {sample_size(result)}."]
    sentences = [*lead(result), *details(result), *basis(result)]
    if n_cautions := len(cautions(result)):
        sentences.append(
            f"Before relying on this, read the {counted(n_cautions, 'caution')} in the notes."
        )
    return sentences


def lead(result: Record) -> list[str]:
    """What can stand alone. Without drivers, the selection and the test are the answer."""
    steps = steps_run(result)
    if not steps:
        return [f"No step was run for {result.target}."]
    has_drivers = "p_driver" in result.variables
    if leads_with_differences(result):
        return [
            *differences.sentences(result),
            *sizes.shifts(result),
            *differences.distinguishing(result),
            *prediction.bands(result),
            *gaps.limits(result),
            *prediction.score(result),
            *prediction.horizon(result),
        ]
    return [
        *(drivers.headline(result) if has_drivers else statistics.of_variables(result)),
        *(sizes.sentences(result) if "intervals" in steps else ()),
        *sizes.small_drivers(result),
        *prediction.bands(result),
        *(drivers.others(result) if has_drivers else places.regions(result)),
        *gaps.limits(result),
        *prediction.score(result),
        *prediction.rule(result),
        *prediction.horizon(result),
        *(statistics.scales(result) if steps == ["levels"] else ()),
        *disagreements(result),
        *_time_zero(result),
    ]


def details(result: Record) -> list[str]:
    steps, has_drivers = steps_run(result), "p_driver" in result.variables
    if leads_with_differences(result):
        scales = statistics.scales(result) if "levels" in steps else ()
        return [*scales, *statistics.of_variables(result), *statistics.twins(result)]
    return [
        *(places.regions(result) if has_drivers else ()),
        *places.stand_ins(result),
        *(statistics.scales(result) if "levels" in steps and len(steps) > 1 else ()),
        *(statistics.of_variables(result) if has_drivers else ()),
        *rankings(result),
        *statistics.twins(result),
    ]


def basis(result: Record) -> list[str]:
    if not steps_run(result):
        return []
    sentences = [
        f"This rests on {sample_size(result)}. {result.design}".rstrip(),
        *filter(None, [result.reading]),
        *gaps.extent(result),
    ]
    rarest = min(result.class_counts.items(), key=lambda item: item[1], default=("", _FEW))
    if rarest[1] < _FEW:
        few = f"{counted(rarest[1], 'sample')} of the class {rarest[0]}"
    elif (result.n_cases or _FEW) < _FEW:
        few = f"{result.n_cases} independent cases"
    else:
        return sentences
    return [*sentences, f"With only {few}, weaker effects are missed, and the score is rough."]


def cautions(result: Record) -> list[str]:
    """Those on variables in the answer come first, then general ones, then the rest."""
    found = set(found_variables(result))
    notes = [note for note in result.notes if note.kind == "caution"]
    notes.sort(key=lambda note: (found.isdisjoint(note.variables), bool(note.variables)))
    return [note.message for note in notes]


def _time_zero(result: Record) -> list[str]:
    ends = [*result.intervals["end"], *result.regions["end"], *result.rule["end"].dropna()]
    sentences = []
    if ends or len(result.horizon):
        if result.time_zero not in ("", zero_name(result)):
            sentences.append(f"Time 0 is {result.time_zero}.")
        elif not result.time_zero and is_around_zero(result):
            sentences.append(f"Time 0 is where {result.time_name} is 0 in the data as given.")
    if any(is_after_zero(result, end) for end in ends):
        sentences.append(
            f"What lies after {zero_name(result)} gives no warning before it, and may follow from "
            "the outcome rather than lead to it."
        )
    return [" ".join(sentences)] if sentences else []
