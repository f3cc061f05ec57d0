"""Threads that give results in order and stop soon after Ctrl-C."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import product
from typing import TypeVar

from joblib import cpu_count

from ..core.errors import InputError

Item = TypeVar("Item")
Value = TypeVar("Value")

_WAKE_SECONDS = 0.1  # too short for anyone to notice after Ctrl-C
_WAITING_PER_THREAD = 3  # keeps threads busy when tasks differ in length, and few results in memory


class _Cores:
    """A semaphore that serves its waiters in turn, and pairs Python with compiled work.

    Only one thread at a time runs Python. So a free core goes to compiled work if another core runs
    Python, and to Python if none does. Threads that only help with another's tasks come last.
    """

    def __init__(self, count: int) -> None:
        self._n_free, self._n_in_python, self._lock = count, 0, threading.Lock()
        self._waiting = defaultdict[tuple[bool, bool], deque[threading.Event]](deque)

    def acquire(self) -> None:
        with self._lock:
            self._waiting[_local.is_helper, _local.is_compiled].append(turn := threading.Event())
            self._serve()
        turn.wait()

    def release(self) -> None:
        with self._lock:
            self._n_free += 1
            self._n_in_python -= not _local.is_compiled
            self._serve()

    def _serve(self) -> None:
        kinds = self._n_in_python > 0, self._n_in_python == 0
        for is_helper, is_compiled in product((False, True), kinds):
            if self._n_free and (queue := self._waiting[is_helper, is_compiled]):
                self._n_free -= 1
                self._n_in_python += not is_compiled
                queue.popleft().set()


class _ThreadState(threading.local):
    cancelled: threading.Event | None = None
    cores: _Cores | None = None
    is_compiled = is_helper = False


_local = _ThreadState()


def count_threads(n_jobs: int | None) -> int:
    """As in scikit-learn: None is 1, -1 is every core, -2 all but one."""
    if n_jobs == 0:
        raise InputError("The number of jobs cannot be 0. Give -1 for all cores.")
    n_jobs = 1 if n_jobs is None else n_jobs
    return n_jobs if n_jobs > 0 else max(int(cpu_count()) + 1 + n_jobs, 1)


def stop_if_cancelled() -> None:
    """End this thread's work if nobody waits for it any more."""
    if _local.cancelled and _local.cancelled.is_set():
        raise CancelledError


def in_threads(
    work: Callable[[Item], Value], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Value]:
    """`map`, with only a few results waiting at a time.

    The calling thread works too. So where other steps hold all cores, no task changes threads.
    """
    n_threads = count_threads(n_jobs)
    if n_threads == 1:
        yield from map(work, items)
        return
    waiting, unclaimed = deque[Future[Value]](), deque[tuple[Item, Future[Value]]]()

    def run_next(_: object = None) -> bool:
        try:
            item, future = unclaimed.popleft()
        except IndexError:
            return False
        try:
            future.set_result(work(item))
        except Exception as error:
            future.set_exception(error)
        return True

    def next_result() -> Value:
        while not waiting[0].done() and run_next():
            stop_if_cancelled()
        return wait_for(waiting.popleft())

    with thread_pool(n_threads - 1) as pool:
        for item in items:
            waiting.append(Future())
            unclaimed.append((item, waiting[-1]))
            pool.submit(on_a_core, run_next, None)
            if len(waiting) > _WAITING_PER_THREAD * n_threads:
                yield next_result()
        while waiting:
            yield next_result()


@contextmanager
def thread_pool(n_threads: int, n_cores: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """Whatever still runs when the block is left stops at its next `stop_if_cancelled`.

    With `n_cores`, only so many tasks run `on_a_core` at a time, in this pool and in all that its
    tasks start.
    """
    cancelled = threading.Event()
    cores, is_compiled = _Cores(n_cores) if n_cores else _local.cores, _local.is_compiled

    def start_thread() -> None:
        _local.cancelled, _local.cores, _local.is_compiled = cancelled, cores, is_compiled
        _local.is_helper = n_cores is None

    pool = ThreadPoolExecutor(n_threads, initializer=start_thread)
    try:
        yield pool
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


def wait_for(future: Future[Value], meanwhile: Callable[[], None] = stop_if_cancelled) -> Value:
    """On Windows, Ctrl-C does not end a wait that has no timeout."""
    meanwhile()
    if not future.done():
        with core_released():
            while not future.done():
                wait([future], timeout=_WAKE_SECONDS)
                meanwhile()
    return future.result()


def on_a_core(work: Callable[[Item], Value], item: Item, is_compiled: bool | None = None) -> Value:
    """`work(item)`, as soon as one of the pool's cores is free.

    `is_compiled` says that the work, and all that it starts, runs mostly without the GIL.
    """
    if (cores := _local.cores) is None:
        return work(item)
    if is_compiled is not None:
        _local.is_compiled = is_compiled
    cores.acquire()
    try:
        stop_if_cancelled()
        return work(item)
    finally:
        cores.release()


@contextmanager
def core_released() -> Iterator[None]:
    """Let another task have this one's core while it waits."""
    if cores := _local.cores:
        cores.release()
    try:
        yield
    finally:
        if cores:
            cores.acquire()
