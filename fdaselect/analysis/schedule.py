"""Running the steps of an analysis, each as soon as those that it needs are done."""

from collections.abc import Mapping
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate, pairwise

from ..execution.runner import runs_in_threads
from ..execution.threads import count_threads, on_a_core, thread_pool, wait_for
from ..selection.learners import ForestRunner
from .step import FOLLOW_UP, Findings, Step, combined
from .study import Study

_MAX_CODES = 100_000_000  # beyond this, steps side by side need a gigabyte more, and gain little


def run_steps(
    steps: Mapping[str, Step], study: Study, given: Findings, runner: ForestRunner
) -> Findings:
    """What is `given`, and what all steps find. The order in which they end changes nothing.

    Some steps are mostly Python, which runs in one thread at a time, and others mostly forests.
    Side by side they fill the cores, and together they never take more than `runner.n_jobs`.
    """
    edges = list(accumulate((step.share_of_time for step in steps.values()), initial=0))
    runners = {
        name: runner.portion(start / edges[-1], end / edges[-1], name)
        for name, (start, end) in zip(steps, pairwise(edges), strict=True)
    }

    handed_on = {name: Future[Findings]() for name in steps}

    def run(name: str) -> Findings:
        step = steps[name]
        begun = step.head_start(study, runners[name]) if step.head_start else {}
        earlier = (wait_for(handed_on[other]) for other in step.needs if other in steps)
        own = step.run(study, reduce(combined, earlier, given) | begun, runners[name])
        follow_up = own.pop(FOLLOW_UP, dict)
        handed_on[name].set_result(own)
        return combined(own, follow_up())

    found: dict[str, Findings] = {}
    n_cores, is_large = count_threads(runner.n_jobs), study.learner.coded.codes.size > _MAX_CODES
    if n_cores == 1 or is_large or not runs_in_threads():
        for name in steps:
            runners[name].report(0)
            found[name] = run(name)
        return reduce(combined, found.values(), given)

    # The user's callback is only ever called from the user's thread.
    starts = {name: each.span[0] for name, each in runners.items()}
    reached = dict(starts)
    runners = {name: replace(r, progress=reached.__setitem__) for name, r in runners.items()}
    futures: dict[str, Future[Findings]] = {}

    def report(name: str) -> None:
        for future in futures.values():
            if future.done():
                future.result()  # A step that has failed ends the others at once.
        if runner.progress:
            runner.progress(name, runner.span[0] + sum(reached.values()) - sum(starts.values()))

    with thread_pool(len(steps), n_cores) as pool:
        # Head starts go first: the search is the longest work that one core must do alone.
        for name, step in sorted(steps.items(), key=lambda item: item[1].head_start is None):
            futures[name] = pool.submit(copy_context().run, on_a_core, run, name, step.is_compiled)
        for name in steps:
            found[name] = wait_for(futures[name], partial(report, name))
    return reduce(combined, found.values(), given)
