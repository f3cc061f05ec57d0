import csv
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.storage import exports

PLAIN = fs.Result("y", "regression", 9)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def strictly(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def edit_summary(folder, **changes):
    path = folder / "summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def earlier(awkward_folder, tmp_path):
    return shutil.copytree(awkward_folder, tmp_path / "out")


def test_every_field_loads_back_exactly(awkward, awkward_folder, assert_same):
    loaded = fs.load_result(awkward_folder)
    assert_same(loaded, awkward)
    assert len(loaded.at_alpha(0.2).intervals) == len(awkward.intervals) + 1


def test_empty_tables_and_odd_values_load_back(tmp_path, assert_same):
    odd = replace(
        PLAIN,
        n_samples=np.int64(9),
        cv_score=-np.inf,
        settings={"window": [-np.inf, 0.1 + 0.2], "random_state": 2**100, "keep": ["NaN"]},
        twins=pd.DataFrame(
            {"first": pd.Series(["007"], dtype=object), "second": "NA", "correlation": np.nan}
        ).astype({"second": "category", "correlation": "float32"}),
    )
    assert_same(fs.load_result(fs.save_result(odd, tmp_path)), odd)
    assert strictly((tmp_path / "summary.json").read_text())["cv_score"] is None
    with ZipFile(tmp_path / "result.zip") as archive:
        assert strictly(archive.read("fields.json"))["n_samples"] == 9


def test_the_files_are_those_of_the_summary_and_have_safe_names(awkward, awkward_folder):
    files = contents(awkward_folder)
    summary = strictly(files["summary.json"])
    assert summary["files"] == sorted(files)
    assert all(re.fullmatch(r"(figures/)?[a-z0-9_-]+\.[a-z]+", name) for name in files)
    assert [path.name for path in awkward_folder.parent.iterdir()] == ["out"]
    assert (summary["format_version"], summary["seed"], summary["cv_score"]) == (3, 1, 0.82)
    assert summary["notes"][0]["n_ids"] == 1
    assert b"<i>" not in files["summary.json"]
    assert len(pd.read_csv(awkward_folder / "intervals.csv")) == len(awkward.intervals) == 5


def test_csv_files_hold_names_as_text_and_numbers_in_full(awkward, awkward_folder):
    with (awkward_folder / "variables.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    names = [name.replace("=", "'=") for name in awkward.variables["variable"]]
    assert [row["variable"] for row in rows] == names
    assert [float(row["importance"]) for row in rows] == list(awkward.variables["importance"])
    table = pd.read_csv(awkward_folder / "variables.csv")
    assert list(table.dtypes[["rank", "selected"]]) == [np.int64, bool]
    assert list(table) == list(awkward.variables)


def test_no_cell_starts_a_formula(make_result, tmp_path):
    fs.save_result(make_result(["+a", "-b", "@c", " =d", "\te"], steps=[]), tmp_path)
    assert pd.read_csv(tmp_path / "variables.csv")["variable"].str.startswith("'").all()


def test_stale_files_go_and_the_users_files_stay(earlier, make_result, monkeypatch):
    theirs = {"notes.txt": b"a", "figures/mine.png": b"b", ".checkpoint/step": b"c"}
    for name, content in theirs.items():
        (earlier / name).parent.mkdir(exist_ok=True)
        (earlier / name).write_bytes(content)
    monkeypatch.chdir(earlier)
    fs.save_result(make_result(steps=[]), ".")
    ours = {"summary.json", "result.zip", "report.html", "variables.csv", "figures/importance.svg"}
    assert set(contents(earlier)) == ours | set(theirs)
    assert theirs.items() <= contents(earlier).items()
    assert not list(earlier.glob(".fdaselect*"))


def test_a_figure_gives_way_to_the_users_file_of_that_name(make_result, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "importance.svg").write_text("mine")
    for _ in range(2):
        fs.save_result(make_result(steps=[]), tmp_path)
    figures = contents(tmp_path / "figures")
    assert set(figures) == {"importance.svg", "importance--2.svg"}
    assert figures["importance.svg"] == b"mine"


@pytest.mark.parametrize("name", ["report.html", "summary.json", "levels.csv", "figures"])
def test_the_users_file_of_one_of_our_names_is_refused(name, tmp_path):
    (tmp_path / name).write_text("{}")
    for attempt in (fs.check_output_folder, lambda folder: fs.save_result(PLAIN, folder)):
        with pytest.raises(fs.InputError, match=name):
            attempt(tmp_path)
    assert contents(tmp_path) == {name: b"{}"}


def test_the_check_writes_nothing_and_refuses_a_file(tmp_path):
    fs.check_output_folder(tmp_path / "a" / "b")
    assert not list(tmp_path.iterdir())
    (tmp_path / "a").touch()
    with pytest.raises(fs.InputError, match="not a folder"):
        fs.check_output_folder(tmp_path / "a" / "b")


def test_a_summary_cannot_claim_other_files(tmp_path):
    folder = fs.save_result(PLAIN, tmp_path / "out")
    claimed = ["../outside.png", "figures/../../outside.png", "notes.txt"]
    edit_summary(folder, files=[*contents(folder), *claimed])
    theirs = [tmp_path / "outside.png", folder / "notes.txt"]
    for path in theirs:
        path.touch()
    fs.save_result(PLAIN, folder)
    assert all(path.exists() for path in theirs)


@pytest.mark.parametrize("method", ["write_bytes", "replace"])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_at_any_point_leaves_the_earlier_result(method, failure, tmp_path, monkeypatch):
    fs.save_result(replace(PLAIN, settings={"steps": ["levels"]}), tmp_path)
    before, real = contents(tmp_path), getattr(Path, method)
    n_calls = {"write_bytes": 4, "replace": 5 + 4}[method]
    for failing_call in range(n_calls):
        calls = iter(range(100))

        def failing(*args, calls=calls, failing_call=failing_call):
            fails = next(calls) == failing_call
            # Ctrl-C can land just after a move; an error comes in its place.
            if not (fails and isinstance(failure, OSError)):
                real(*args)
            if fails:
                raise failure

        monkeypatch.setattr(Path, method, failing)
        with pytest.raises(fs.InputError if isinstance(failure, OSError) else KeyboardInterrupt):
            fs.save_result(replace(PLAIN, target="new"), tmp_path)
        assert contents(tmp_path) == before
        assert len(list(tmp_path.iterdir())) == len(before)


def test_a_newer_format_is_neither_read_nor_replaced(earlier):
    edit_summary(earlier, format_version=4)
    for attempt in (fs.load_result, fs.check_output_folder):
        with pytest.raises(fs.InputError, match=r"version 4.*Upgrade"):
            attempt(earlier)


@pytest.mark.parametrize("name", ["summary.json", "result.zip"])
@pytest.mark.parametrize("damage", ["missing", "cut", "garbled"])
def test_a_damaged_folder_is_named_as_such(name, damage, earlier):
    content = (earlier / name).read_bytes()
    (earlier / name).unlink()
    if damage != "missing":
        rest = b"\xff" * 50 + content[350:] if damage == "garbled" else b""
        (earlier / name).write_bytes(content[:300] + rest)
    with pytest.raises(fs.InputError, match=name):
        fs.load_result(earlier)


def test_regions_the_horizon_and_the_drivers_are_saved(answered, awkward_folder):
    assert pd.read_csv(awkward_folder / "regions.csv")["start"].tolist() == [-60, -22, -13]
    assert pd.read_csv(awkward_folder / "horizon.csv").columns.tolist() == ["time", "score", "se"]
    assert not (awkward_folder / "rule.csv").exists()
    rule = pd.DataFrame(
        [["roll", -3, 0, "peak", 1, 5.5, 8, 9, 2, 90]], columns=PLAIN.rule.columns[:10]
    )
    files = exports.csv_files(event := replace(answered, rule=rule))
    assert files["rule.csv"].endswith(b'"roll",-3,0,"peak",1,5.5,8,9,2,90\n')
    summary = strictly(exports.summary_file(event, files))
    assert (summary["drivers"], summary["rule"]["hits"]) == (["airspeed", "tailwind"], 8)
    assert summary["roles"]["pitch"] == "goes along with airspeed"
