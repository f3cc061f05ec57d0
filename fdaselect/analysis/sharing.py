"""Work that several steps need, done once."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import TypeVar
from weakref import WeakKeyDictionary

from ..execution.threads import core_released
from .study import Study

Value = TypeVar("Value")


def once_per_study(compute: Callable[[Study], Value]) -> Callable[[Study], Value]:
    """Keep the value for as long as the study lives. It must not refer to that study."""
    values: WeakKeyDictionary[Study, Value] = WeakKeyDictionary()
    locks: WeakKeyDictionary[Study, Lock] = WeakKeyDictionary()

    @wraps(compute)
    def shared(study: Study) -> Value:
        lock = locks.setdefault(study, Lock())
        if not lock.acquire(blocking=False):  # Another step is computing it.
            with core_released():
                lock.acquire()
        try:
            if study not in values:
                values[study] = compute(study)
        finally:
            lock.release()
        return values[study]

    return shared
