"""One result, however the work is run: in threads, stopped and resumed, or on a cluster."""

import os
import signal
import threading
import time
from types import SimpleNamespace

import joblib
import pandas as pd
import psutil
import pytest

import fdaselect as fs
from fdaselect.analysis import significance, variables
from fdaselect.design.outcome import check_outcome
from fdaselect.execution import runner, threads
from fdaselect.execution.checkpoint import Checkpoint
from fdaselect.forest import growing
from fdaselect.forest import growing as forest_growing
from fdaselect.selection import shadow_plan

pytestmark = pytest.mark.usefixtures("few_trees")

DATA = fs.simulate.planted_interval("level", (4, 9), n_samples=60, n_times=16, n_noise=1)


def analyze(y=DATA.y, **options):
    return fs.analyze(DATA.curves, y, **options)


@pytest.fixture(scope="module")
def assert_unchanged(few_trees):
    expected = analyze(n_jobs=1)

    def check(result):
        assert result.cv_score == expected.cv_score
        for name, table in vars(expected).items():
            if isinstance(table, pd.DataFrame):
                pd.testing.assert_frame_equal(getattr(result, name), table, check_exact=True)

    return check


@pytest.fixture
def trees(monkeypatch):
    """The number of trees of each call of the kernel."""
    counts, kernel = [], growing.grow_trees
    monkeypatch.setattr(growing, "grow_trees", lambda *a: (counts.append(a[3]), kernel(*a)))
    return counts


def test_threads_change_nothing_and_progress_only_rises(assert_unchanged):
    seen = []
    assert_unchanged(analyze(n_jobs=3, progress=lambda *state: seen.append(state)))
    steps, shares = zip(*seen, strict=True)
    assert " ".join(dict.fromkeys(steps)) == "features variables test drivers levels intervals"
    assert list(shares) == pytest.approx(sorted(shares))
    assert shares[-1] == 1


@pytest.mark.parametrize("n_jobs", [2, 3])
def test_steps_run_side_by_side_on_no_more_cores_than_allowed(
    monkeypatch, assert_unchanged, n_jobs
):
    monkeypatch.setattr(threads, "cpu_count", lambda: 16)
    growing, at_once, reporting, grow = [], [], set(), forest_growing.grow_trees
    both_started = threading.Barrier(2, timeout=60)

    def after_the_other_has_started(function):
        def waiting(*given):
            both_started.wait()
            return function(*given)

        return waiting

    def counted(*given):
        growing.append(None)
        at_once.append(len(growing))
        grow(*given)
        growing.pop()

    monkeypatch.setattr(forest_growing, "grow_trees", counted)
    for module, name in ((significance, "shadow_test"), (variables, "eliminate_variables")):
        monkeypatch.setattr(module, name, after_the_other_has_started(getattr(module, name)))
    result = analyze(n_jobs=n_jobs, progress=lambda *_: reporting.add(threading.current_thread()))
    assert_unchanged(result)
    assert reporting == {threading.current_thread()}
    assert 1 < max(at_once) <= n_jobs


def test_a_step_that_runs_ahead_ends_with_the_analysis(monkeypatch, trees):
    monkeypatch.setattr(threads, "cpu_count", lambda: 2)
    monkeypatch.setattr(shadow_plan, "_MIN_TREES", 1_000_000)
    before = set(threading.enumerate())

    def stop(step, _):
        if step == "test":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyze(progress=stop)
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert sum(trees) < 1_000_000


def test_a_checkpoint_does_not_depend_on_what_another_step_has_cached(tmp_path):
    outcome = check_outcome(DATA.y, len(DATA.y), None, "auto")
    key = Checkpoint(tmp_path, outcome).key(analyze, 0)
    assert outcome.targets.size and outcome.design.sizes.size
    assert Checkpoint(tmp_path, outcome).key(analyze, 0) == key
    assert Checkpoint(tmp_path, outcome.take(slice(1, None))).key(analyze, 0) != key


def test_a_stopped_run_goes_on_where_it_was(tmp_path, trees, assert_unchanged):
    def stop(step, _):
        if step == "levels":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyze(checkpoint=tmp_path, progress=stop)
    cut, emptied, *_ = sorted(tmp_path.iterdir())
    cut.write_bytes(cut.read_bytes()[:200])
    emptied.write_bytes(b"")
    trees.clear()
    assert_unchanged(analyze(checkpoint=tmp_path))
    resumed = sum(trees)
    assert_unchanged(analyze())
    assert resumed < 0.8 * (sum(trees) - resumed)


@pytest.mark.parametrize(
    "change",
    [
        {"y": DATA.y.where(DATA.y.index != 7, 0.0)},
        {"random_state": 1},
        {"keep": ["noise1"]},
        {"scale": "rescaled"},
        {"features": fs.WaveletFeatures("haar")},
        {"groups": DATA.y.index // 2},
    ],
)
def test_other_input_or_settings_reuse_nothing(tmp_path, change):
    analyze(steps=["variables"], checkpoint=tmp_path)
    n_files = len(list(tmp_path.iterdir()))
    analyze(steps=["variables"], checkpoint=tmp_path, **change)
    assert len(list(tmp_path.iterdir())) == 2 * n_files


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_forest(rng, trees, n_jobs):
    X, before = rng.normal(size=(1000, 300)), set(threading.enumerate())

    def interrupt():
        while len(trees) < 4:
            time.sleep(0.01)
        interrupt.after = len(trees)
        os.kill(os.getpid(), signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            fs.group_importance(X, X[:, 0], n_trees=100_000, n_jobs=n_jobs)
    finally:
        signal.signal(signal.SIGINT, handler)
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert sum(trees[interrupt.after :]) < 2000


def test_what_cannot_fit_in_memory_is_refused_before_any_tree(monkeypatch, trees):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**8))
    with pytest.raises(fs.InputError, match=r"needs about .* GB"):
        analyze()
    assert not trees


def test_a_cluster_gives_the_same_result_even_if_workers_are_lost(
    trees, assert_unchanged, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    sent, send = [], runner._send
    monkeypatch.setattr(runner, "_send", lambda *given: (sent.append(given[1]), send(*given))[1])
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        victims = list(client.run(os.getpid).values())

        def kill_all(step, share):
            while step == "variables" and share > 0.1 and victims:
                psutil.Process(victims.pop()).kill()

        trees.clear()
        assert_unchanged(analyze(progress=kill_all))
    assert not victims
    assert len(set(sent)) == len(sent) == 3, "once each: the judge, and the forests of two steps"
    grown_here = sum(trees)
    work = analyze().work
    planned = work[["n_forests", "n_trees", "n_iterations"]].prod(axis=1).sum()
    assert sum(trees) - 2 * grown_here >= planned, "the workers must grow all that was planned"
