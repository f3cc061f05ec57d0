"""Threads that give results in order and stop soon after Ctrl-C."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from joblib import cpu_count

from ..core.errors import InputError

Item = TypeVar("Item")
Value = TypeVar("Value")

_WAKE_SECONDS = 0.1  # too short for anyone to notice after Ctrl-C
_WAITING_PER_THREAD = 3  # keeps threads busy when tasks differ in length, and few results in memory

_local = threading.local()


def count_threads(n_jobs: int | None) -> int:
    """As in scikit-learn: None is 1, -1 is every core, -2 all but one."""
    if n_jobs == 0:
        raise InputError("The number of jobs cannot be 0. Give -1 for all cores.")
    n_jobs = 1 if n_jobs is None else n_jobs
    return n_jobs if n_jobs > 0 else max(int(cpu_count()) + 1 + n_jobs, 1)


def stop_if_cancelled() -> None:
    """End this thread's work if nobody waits for it any more."""
    if getattr(_local, "cancelled", None) and _local.cancelled.is_set():
        raise CancelledError


def in_threads(
    work: Callable[[Item], Value], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Value]:
    """`map`, with only a few results waiting at a time."""
    n_threads = count_threads(n_jobs)
    if n_threads == 1:
        yield from map(work, items)
        return
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(
        n_threads, initializer=setattr, initargs=(_local, "cancelled", cancelled)
    )
    waiting: deque[Future[Value]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > _WAITING_PER_THREAD * n_threads:
                yield _result(waiting.popleft())
        while waiting:
            yield _result(waiting.popleft())
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _result(future: Future[Value]) -> Value:
    """On Windows, Ctrl-C does not end a wait that has no timeout."""
    while not future.done():
        wait([future], timeout=_WAKE_SECONDS)
    return future.result()
