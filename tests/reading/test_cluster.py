"""A folder that dask workers read gives the same samples, and no log passes through the client."""

import os
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest

import fdaselect as fs
from fdaselect.core.errors import options_as_flags
from fdaselect.reading.formats.containers import File, OpenArchives, file_at, members_of

distributed = pytest.importorskip("distributed")

FLEET = {
    "align": "every height < 8",
    "window": (-15, -2),
    "derive": {"energy": "speed ^ 2"},
    "measure": {"sink": "at(height, -1)"},
    "target": "sink",
}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Logs with two landings each. One has another unit, and so is read twice."""
    folder, rng, t = tmp_path_factory.mktemp("logs"), np.random.default_rng(0), np.arange(100)
    for k in range(24):
        height = 300 - 7 * ((t + k % 5) % 48) + rng.normal(size=100)
        columns = {"t": t, "height": height, "speed [kt]" if k else "speed [m/s]": 60 + t % 7}
        pd.DataFrame(columns).round(2).to_csv(folder / f"L{k}.csv", index=False)
    (folder / "notes.txt").write_text("Flown in March.\nAsk about 2 of them, or 3.\nThanks\n")
    return folder


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def on_cluster(client, monkeypatch):
    def read(*arguments, **options):
        with monkeypatch.context() as patch, joblib.parallel_config(backend="dask"):
            patch.setattr(File, "open", lambda file: pytest.fail(f"The client read {file.place}"))
            return fs.read_dataset(*arguments, **options)

    return read


def assert_same(first, second):
    pd.testing.assert_series_equal(first.y, second.y)
    assert first.curves.notes == second.curves.notes
    assert first.curves.reading_plan == second.curves.reading_plan
    for name in first.curves.variables:
        np.testing.assert_array_equal(first.curves.values_of(name), second.curves.values_of(name))


@pytest.mark.parametrize("archive", [None, "zip", "tar", "gztar"])
def test_the_same_samples_and_notes(archive, logs, on_cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The workers are in another folder.
    source = os.path.relpath(shutil.make_archive("logs", archive, logs) if archive else logs)
    local = fs.read_dataset(source, **FLEET)
    assert len(local.y) == 48
    assert_same(on_cluster(source, **FLEET), local)
    plan = local.curves.reading_plan
    assert_same(on_cluster(source, plan=plan), fs.read_dataset(source, plan=plan))


@pytest.mark.parametrize("n_rows", [12, 7])
def test_pieces_of_a_table_with_outcomes(n_rows, table, on_cluster, tmp_path):
    for first in range(0, 48, n_rows):
        table[first : first + n_rows].to_parquet(tmp_path / f"part-{first}.parquet", index=False)
    outcomes = pd.DataFrame({"flight": table["flight"].unique(), "y": [3, 1, 4, 1], "at": 5})
    arguments, options = (tmp_path, outcomes, "y"), {"event": "at", "window": (-3, 0)}
    assert_same(on_cluster(*arguments, **options), fs.read_dataset(*arguments, **options))


def test_an_error_names_the_file_and_the_flag(logs, on_cluster, tmp_path):
    shutil.copytree(logs, tmp_path, dirs_exist_ok=True)
    (tmp_path / "L7.csv").write_text("when,height,speed\n0,1,2\n1,2,3\n2,3,4\n")
    with options_as_flags(), pytest.raises(fs.InputError, match=r"L7.csv: Name .* with --time"):
        on_cluster(tmp_path, **FLEET)


def test_the_client_reads_what_a_worker_cannot_see(logs, client, monkeypatch, note_on):
    monkeypatch.setattr(client, "run", lambda *_, **__: {"one": True, "other": False})
    monkeypatch.setattr(client, "submit", None)
    with joblib.parallel_config(backend="dask"):
        assert note_on(fs.read_curves(logs), "the client read them").kind == "caution"


def test_a_lost_worker(logs, client, on_cluster):
    victims = list(client.run(os.getpid).values())[:1]

    def kill(step, share):
        if victims:
            psutil.Process(victims.pop()).kill()

    assert_same(on_cluster(logs, progress=kill, **FLEET), fs.read_dataset(logs, **FLEET))
    assert not victims


def test_threads_that_take_turns_unpack_each_archive_once(logs, tmp_path, monkeypatch):
    paths = [shutil.make_archive(tmp_path / name, "gztar", logs) for name in "ab"]
    members = [members_of(file_at(tmp_path / path), OpenArchives()) for path in paths]
    opened, tar_file = [], tarfile.TarFile
    monkeypatch.setattr(tarfile, "TarFile", lambda **k: (opened.append(1), tar_file(**k))[1])
    with closing(OpenArchives()) as kept, ThreadPoolExecutor(1) as a, ThreadPoolExecutor(1) as b:
        for pair in zip(*members, strict=True):
            for pool, file in zip((a, b), pair, strict=True):
                content = pool.submit(replace(file, archives=kept).read).result()
                assert content == (logs / file.name.name).read_bytes()
    assert len(opened) == 2
