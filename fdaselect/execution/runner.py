"""Running the independent tasks of a long analysis: where, how far along, and what is done."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Generic, TypeVar, cast
from weakref import WeakKeyDictionary

import joblib

from ..core.aliases import Arrays
from .checkpoint import Checkpoint
from .threads import count_threads, in_threads, thread_pool, wait_for

if TYPE_CHECKING:
    from distributed import Client, Future

Data = TypeVar("Data", covariant=True)
Other = TypeVar("Other")
Task = TypeVar("Task")
Progress = Callable[[str, float], None]


@dataclass(frozen=True, eq=False)
class Runner(Generic[Data]):
    """Runs tasks that share one large `data`, in threads or on the active joblib backend."""

    data: Data
    n_jobs: int | None = None
    checkpoint: Checkpoint | None = None
    progress: Progress | None = None
    step: str = ""
    span: tuple[float, float] = (0.0, 1.0)
    _sent: WeakKeyDictionary[object, Future] = field(default_factory=WeakKeyDictionary)

    def portion(self, start: float, end: float, step: str | None = None) -> Runner[Data]:
        """A runner for the work between two fractions of this one's."""
        span = (self._overall(start), self._overall(end))
        return replace(self, span=span, step=step or self.step)

    def on(self, data: Other) -> Runner[Other]:
        """A runner for the same work and span, on other data."""
        if data is self.data:
            return cast(Runner[Other], self)
        store = self.checkpoint and Checkpoint(self.checkpoint.folder, data)
        return Runner(data, self.n_jobs, store, self.progress, self.step, self.span, self._sent)

    def _overall(self, fraction: float) -> float:
        return self.span[0] + fraction * (self.span[1] - self.span[0])

    def report(self, fraction: float) -> None:
        if self.progress:
            self.progress(self.step, self._overall(fraction))

    def map(self, work: Callable[[Data, Task], Arrays], tasks: Sequence[Task]) -> list[Arrays]:
        """`work(data, task)` for each task, unless the checkpoint already has it."""
        store = self.checkpoint
        keys = [store.key(work, task) if store else "" for task in tasks]
        found = [store.load(key) if store else None for key in keys]
        done = {i: arrays for i, arrays in enumerate(found) if arrays is not None}
        todo = [i for i in range(len(tasks)) if i not in done]
        self.report(0)
        for i, arrays in zip(todo, self._run(work, [tasks[i] for i in todo]), strict=True):
            done[i] = arrays
            if store:
                store.save(keys[i], arrays)
            self.report(len(done) / len(tasks))
        return [done[i] for i in range(len(tasks))]

    @contextmanager
    def ahead(self, work: Callable[[Runner[Data]], Other]) -> Iterator[Callable[[], Other]]:
        """Start `work` now, to fill the cores while other work is in Python. Yields its result.

        With fewer jobs than cores that would take more than was allowed, so it runs when asked for.
        """
        if not (_runs_in_threads() and count_threads(self.n_jobs) >= count_threads(-1) > 1):
            yield lambda: work(self)
            return
        shares = [self.span[0]]
        quiet = replace(self, progress=lambda _, share: shares.append(share))

        def relay() -> None:
            if self.progress:
                self.progress(self.step, shares[-1])

        with thread_pool(1) as pool:
            future = pool.submit(copy_context().run, work, quiet)
            yield lambda: wait_for(future, relay)

    def _run(self, work: Callable[[Data, Task], Arrays], tasks: list[Task]) -> Iterable[Arrays]:
        if _runs_in_threads() or not tasks:
            return in_threads(lambda task: work(self.data, task), tasks, self.n_jobs)
        (backend, _), data, n_jobs = joblib.parallel.get_active_backend(), self.data, self.n_jobs
        # With a single thread left in the cluster, joblib runs the tasks here.
        if (client := getattr(backend, "client", None)) and backend.effective_n_jobs(-1) > 1:
            # joblib would send the data again for every batch of tasks.
            if self.data not in self._sent:
                self._sent[self.data] = _send(client, self.data)
            data, n_jobs = self._sent[self.data], -1
        return_as = "generator" if backend.supports_return_generator else "list"
        parallel = joblib.Parallel(n_jobs, return_as=return_as, batch_size=1)
        results: Iterable[Arrays] = parallel(joblib.delayed(work)(data, task) for task in tasks)
        return results


def _runs_in_threads() -> bool:
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    return getattr(backend, "uses_threads", False)


def _send(client: Client, data: object) -> Future:
    """The data as the result of a task, which the scheduler runs again if every copy is lost.

    Scattered data lives on workers alone, and dask soon drops all its copies but one.
    """
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        return client.submit(pickle.loads, pickle.dumps(data), pure=False)
