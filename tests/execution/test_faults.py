"""What the machine can do to a run: interrupts, rivals, limits, damaged caches, other CPUs."""

import errno
import os
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import psutil
import pytest
from numba.core import caching

import fdaselect as fs
from fdaselect import cli
from fdaselect.execution import memory, threads
from fdaselect.execution.checkpoint import Checkpoint
from fdaselect.execution.runner import Runner
from fdaselect.forest import jit
from fdaselect.forest.jit import vectors
from fdaselect.storage import sole_use_of

PLAIN = fs.Result("y", "regression", 9)
GB = 10**9


def powers(data, task):
    return {"square": np.array(data * task**2), "cube": np.array(data * task**3)}


def run_tasks(folder):
    found = Runner(10, checkpoint=Checkpoint(folder, 10)).map(powers, [2, 3])
    return [(each["square"], each["cube"]) for each in found]


def test_ctrl_c_during_a_checkpoint_write_leaves_no_file(tmp_path, monkeypatch):
    written, write = [], np.lib.format.write_array

    def interrupted(*arguments, **options):
        if written:
            raise KeyboardInterrupt
        written.append(write(*arguments, **options))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(np.lib.format, "write_array", interrupted)
        run_tasks(tmp_path)
    assert not list(tmp_path.iterdir())
    assert run_tasks(tmp_path) == [(40, 80), (90, 270)]


def test_a_task_that_does_not_load_is_done_again(tmp_path):
    run_tasks(tmp_path)
    path = next(tmp_path.iterdir())
    whole = path.read_bytes()
    np.savez(path, square=np.array(0))
    lacking_an_array = path.read_bytes()
    garbled = [whole[:at] + b"\xff" * 8 + whole[at + 8 :] for at in range(0, len(whole), 40)]
    for content in [lacking_an_array, whole[:100], b"", *garbled]:
        path.write_bytes(content)
        assert run_tasks(tmp_path) == [(40, 80), (90, 270)]


def test_a_backend_without_generators_runs_the_tasks():
    with joblib.parallel_config(backend="multiprocessing"):
        assert Runner(2, n_jobs=1).map(pow, [2, 3]) == [4, 8]


def test_a_second_run_into_a_folder_is_refused_until_the_first_is_gone(
    tmp_path, monkeypatch, capsys
):
    out = tmp_path / "out"
    hold = (
        "import sys, pathlib; from fdaselect.storage import sole_use_of\n"
        "with sole_use_of(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, out], **pipes) as first:
        first.stdout.readline()
        for command in (["demo"], ["run", "unread.csv", "--outcomes", "o.csv", "--target", "y"]):
            monkeypatch.setattr(sys, "argv", ["fdaselect", *command, "--out", str(out)])
            with pytest.raises(SystemExit, match="1"):
                cli.main()
            assert "Another run is using" in capsys.readouterr().err
        with pytest.raises(fs.InputError, match="Another run"):
            fs.save_result(PLAIN, out)
        first.kill()
    assert fs.load_result(fs.save_result(PLAIN, out)).n_samples == 9
    assert not list(out.glob(".*"))


def test_a_run_holds_its_folder_past_its_own_save_and_leaves_nothing_unused(tmp_path):
    with sole_use_of(tmp_path / "a" / "b"):
        pass
    assert not list(tmp_path.iterdir())
    with sole_use_of(tmp_path), ThreadPoolExecutor(1) as other:
        fs.save_result(PLAIN, tmp_path)
        with pytest.raises(fs.InputError, match="Another run"):
            other.submit(fs.save_result, PLAIN, tmp_path).result()


def test_a_table_that_a_spreadsheet_holds_is_named_before_the_run(tmp_path, monkeypatch):
    fs.save_result(PLAIN, tmp_path)
    real = Path.open

    def as_on_windows(path, mode="r", *rest, **options):
        if path.name == "variables.csv" and "+" in mode:
            raise PermissionError(errno.EACCES, "in use by another process")
        return real(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    with pytest.raises(fs.InputError, match=r"variables\.csv.*Excel, close it"):
        fs.check_output_folder(tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="reads POSIX modes")
def test_results_are_not_drafted_in_a_private_folder(tmp_path, monkeypatch):
    modes, real = set(), Path.replace
    (tmp_path / "usual").mkdir()
    monkeypatch.setattr(
        Path, "replace", lambda path, to: (modes.add(path.parent.stat().st_mode), real(path, to))
    )
    fs.save_result(PLAIN, tmp_path / "out")
    assert modes == {(tmp_path / "usual").stat().st_mode}


def test_waiting_for_a_thread_wakes_up_for_ctrl_c(monkeypatch):
    future, timeouts = Future(), []
    monkeypatch.setattr(
        threads, "wait", lambda _, timeout: (timeouts.append(timeout), future.set_result(7))
    )
    assert threads.wait_for(future) == 7
    assert 0 < timeouts[0] < 1


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": 2 * GB, "memory.current": GB // 2}, 1.5 * GB),
        ("0::/", {"memory.max": "max", "memory.current": GB}, 64 * GB),
        (
            "0::/job/step",
            {
                "job/step/memory.max": "max",
                "job/memory.max": 4 * GB,
                "job/memory.current": 4 * GB,
                "job/memory.stat": f"anon 5\ninactive_file {3 * GB}",
            },
            3 * GB,
        ),
        (
            "5:cpu:/\n4:memory:/docker/unseen",
            {"memory/memory.limit_in_bytes": 2 * GB, "memory/memory.usage_in_bytes": GB},
            GB,
        ),
        (None, {}, 64 * GB),
    ],
    ids=["container", "no limit", "batch job with a file cache", "cgroup v1", "not Linux"],
)
def test_free_memory_is_what_the_container_allows(
    membership, files, expected, tmp_path, monkeypatch
):
    for name, content in ({"cgroup": membership} if membership else {}).items() | files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GB))
    memory.check_memory(expected)
    with pytest.raises(fs.InputError, match="GB are free"):
        memory.check_memory(expected + 1)


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Compiles one small function as each new process would, with its cache in `tmp_path`."""
    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path))

    def make():
        def double(x):
            return 2 * x

        return jit.entry(double)

    return make


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", ["cut", "empty", "garbled"])
def test_a_damaged_cache_is_compiled_again_and_mended(new_kernel, tmp_path, suffix, damage):
    new_kernel()(1)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    whole, half = path.read_bytes(), path.stat().st_size // 2
    garbled = whole[:half] + b"\xff" * 64 + whole[half + 64 :]
    path.write_bytes({"cut": whole[:half], "empty": b"", "garbled": garbled}[damage])
    for n_hits in (0, 1):
        kernel = new_kernel()
        assert kernel(21) == 42
        assert sum(kernel.stats.cache_hits.values()) == n_hits


def test_a_full_disk_only_costs_the_cache(new_kernel, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert new_kernel()(21) == 42


def test_sums_are_rounded_as_on_a_processor_without_fused_multiply_add(new_kernel, rng):
    @dataclass(frozen=True)
    class Terms(jit.Struct):
        sums: np.ndarray
        counts: np.ndarray

    @jit.entry
    def add_times(terms, factor):
        products = vectors.widen(vectors.load(terms.counts, 0, 16), np.float32) * factor
        vectors.store(terms.sums, 0, vectors.load(terms.sums, 0, 16) + products)

    sums, counts = rng.normal(size=16).astype("f"), rng.integers(1, 255, 16, np.int32)
    factor = np.float32(0.0123)
    rounded_twice = sums + counts.astype("f") * factor
    assert (rounded_twice != (sums + counts * float(factor)).astype("f")).any()
    add_times(Terms(sums, counts), factor)
    np.testing.assert_array_equal(sums, rounded_twice)
