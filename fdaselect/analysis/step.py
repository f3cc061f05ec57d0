"""What a step of an analysis is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..selection.learners import ForestRunner
from .study import Study

Findings = dict[str, Any]
"""Values of a `Result`, by their names in `Record`; but `variables` is still indexed by name."""

FOLLOW_UP = "follow-up"
"""The key under which a step may leave a function that finds the rest of its findings.

The steps that need it start without waiting for that.
"""


@dataclass(frozen=True)
class Step:
    """One step of an analysis.

    Attributes
    ----------
    run : callable
        Gets the study, what the steps in `needs` found, and a runner.
    share_of_time : int
        Its weight in the progress.
    needs : tuple of str
        The earlier steps whose findings it reads, if they were asked for. Steps that do not need
        each other run side by side.
    head_start : callable or None
        A part of its work that needs no other step. Only its own `run` gets what this finds.
    is_compiled : bool
        Whether its time goes into forests, which can run beside another step's Python.
    by_default : bool
    """

    run: Callable[[Study, Findings, ForestRunner], Findings]
    share_of_time: int
    needs: tuple[str, ...] = ()
    head_start: Callable[[Study, ForestRunner], Findings] | None = None
    is_compiled: bool = False
    by_default: bool = True


def combined(earlier: Findings, later: Findings) -> Findings:
    """Later fields replace earlier ones, but notes, work and the columns of `variables` add up."""
    both = earlier | later
    both["notes"] = (*earlier.get("notes", ()), *later.get("notes", ()))
    if "variables" in earlier and "variables" in later:
        more = later["variables"].drop(columns=earlier["variables"].columns, errors="ignore")
        both["variables"] = earlier["variables"].join(more)
    if "work" in earlier and "work" in later:
        both["work"] = pd.concat([earlier["work"], later["work"]], ignore_index=True)
    return both


def work_of(step: str, parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Rows of `Result.work`, from the `stages` of tests and eliminations."""
    stages = pd.concat(parts.values(), keys=list(parts), names=["task", "stage"]).reset_index()
    stages.insert(0, "step", step)
    return stages
