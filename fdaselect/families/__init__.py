"""The kinds of outcome. Each owns its score, weights, link, metric and wording."""

from .binary import Binary
from .count import Count
from .family import Family
from .multiclass import Multiclass
from .number import Number, Positive
from .ordinal import Ordinal
from .recognition import TASKS, Task, recognise
from .survival import Survival

FAMILIES: dict[str, type[Family]] = {
    each.name: each for each in (Number, Positive, Count, Binary, Multiclass, Ordinal, Survival)
}

__all__ = ["FAMILIES", "TASKS", "Family", "Task", "recognise"]
