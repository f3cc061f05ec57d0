"""Running the independent tasks of a long analysis: where, how far along, and what is done."""

from __future__ import annotations

import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from math import ceil
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast
from weakref import WeakKeyDictionary

import joblib

from ..core.aliases import Arrays
from ..core.errors import options_are_flags, options_as_flags
from .checkpoint import Checkpoint
from .threads import in_threads

if TYPE_CHECKING:
    from distributed import Client, Future

Data = TypeVar("Data", covariant=True)
Other = TypeVar("Other")
Task = TypeVar("Task")
Progress = Callable[[str, float], object]

# Tasks travel in batches, since a round trip takes as long as reading a small log. With this many
# for each remote thread, the wait for the last batch, or a lost one, costs 1/32 of the work.
_BATCHES_PER_THREAD = 32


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
        for i, arrays in zip(todo, self.stream(work, [tasks[i] for i in todo]), strict=True):
            done[i] = arrays
            if store:
                store.save(keys[i], arrays)
            self.report(len(done) / len(tasks))
        return [done[i] for i in range(len(tasks))]

    def stream(
        self, work: Callable[[Data, Task], Other], tasks: Sequence[Task]
    ) -> Generator[Other, None, None]:
        """`work(data, task)` for each task, in order. Closing it cancels the tasks that remain."""
        run = partial(_run_batch, work, options_are_flags())
        if runs_in_threads() or not tasks:
            threads = in_threads(lambda task: run([task], self.data), tasks, self.n_jobs)
            yield from chain.from_iterable(threads)
            return
        backend, client = joblib.parallel.get_active_backend()[0], _dask_client()
        n_threads = backend.effective_n_jobs(self.n_jobs or -1) or 1
        size = ceil(len(tasks) / (n_threads * _BATCHES_PER_THREAD))
        batches = [partial(run, tasks[k : k + size]) for k in range(0, len(tasks), size)]
        if client:
            yield from self._on_cluster(client, batches, backend.submit_kwargs)
            return
        return_as = "generator" if backend.supports_return_generator else "list"
        parallel = joblib.Parallel(self.n_jobs, return_as=return_as, batch_size=1)
        yield from chain.from_iterable(parallel(joblib.delayed(b)(self.data) for b in batches))

    def _on_cluster(
        self, client: Client, batches: list[partial[list[Other]]], options: dict[str, Any]
    ) -> Iterator[Other]:
        """joblib would send the data for every batch, and run a lone worker's tasks here."""
        if self.data not in self._sent:
            self._sent[self.data] = _send(client, self.data)
        data, options = self._sent[self.data], {**options, "pure": False}
        waiting = deque(
            client.submit(batch, data, **{"priority": -k} | options)
            for k, batch in enumerate(batches)
        )
        try:
            while waiting:
                yield from waiting.popleft().result()
        finally:
            client.cancel(list(waiting))


def runs_in_threads() -> bool:
    """False within `joblib.parallel_config` with a backend of processes or a cluster."""
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    return getattr(backend, "uses_threads", False)


def workers_can_see(path: os.PathLike[str]) -> bool:
    """Whether an absolute path exists on every worker of the cluster, if one is in use."""
    if (client := _dask_client()) is None:
        return True
    joblib.effective_n_jobs(-1)  # Waits for the first worker.
    return all(client.run(os.path.exists, os.fspath(path), on_error="ignore").values())


def _dask_client() -> Client | None:
    return getattr(joblib.parallel.get_active_backend()[0], "client", None)


def _run_batch(
    work: Callable[[Data, Task], Other], as_flags: bool, tasks: Sequence[Task], data: Any
) -> list[Other]:
    """Another thread or process must be told whether its messages are for the command line."""
    with options_as_flags() if as_flags else nullcontext():
        return [work(data, task) for task in tasks]


def _send(client: Client, data: object) -> Future:
    """The data as the result of a task, which the scheduler runs again if every copy is lost.

    Scattered data lives on workers alone, and dask soon drops all its copies but one.
    """
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        return client.submit(pickle.loads, pickle.dumps(data), pure=False)
