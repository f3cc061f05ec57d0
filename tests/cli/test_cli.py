import json
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fdaselect as fs

pytestmark = pytest.mark.usefixtures("few_trees")

PROGRAM = [sys.executable, "-c", "from fdaselect.cli import main; main()"]
RUN = ["run", "curves.csv", "--outcomes", "outcomes.csv", "--target", "y", "--out", "out"]
MARKUP = "[bold]x[/red]"


def test_run_then_report_at_another_alpha(command, tmp_path):
    options = ["--window", "-7", "0", "--steps", "variables", "--seed", "3", "--unit", "noise=kt"]
    code, output = command(*RUN, *options, "--ids", "--outcome-words", "short,long")
    assert code == 0
    page = (tmp_path / "out" / "flights.html").read_bytes()
    assert b"The 40 flights" in page
    assert MARKUP in output
    assert "level was left out because it is constant" in output
    assert not (tmp_path / "out" / ".checkpoint").exists()
    result = fs.load_result("out")
    assert result.selected == [MARKUP]
    assert result.units["noise"] == "kt"
    assert result.settings["input"]["window"] == [-7, 0]
    assert str(tmp_path) not in json.dumps(result.settings)

    assert command("report", "out", "--alpha", "0.1", "--ids", "--sample-name", "leg")[0] == 0
    result = fs.load_result("out")
    assert (result.alpha, result.words.samples, result.words.high) == (0.1, "legs", "long")
    assert (tmp_path / "out" / "flights.html").read_bytes() == page
    assert "flights.html was removed" in command("report", "out")[1]
    assert not (tmp_path / "out" / "flights.html").exists()


def test_order_and_effort_reach_the_analysis(command, monkeypatch):
    def stop(curves, y, **arguments):
        raise fs.InputError(f"{arguments['effort']} {arguments['order'][:3].tolist()}")

    monkeypatch.setattr(fs, "analyze", stop)
    pd.read_csv("outcomes.csv").assign(n=range(40, 0, -1)).to_csv("outcomes.csv", index=False)
    assert "2.5 [40.0, 39.0, 38.0]" in command(*RUN, "--order", "n", "--effort", "2.5")[1]


def test_the_fleet_file_reaches_the_analysis(command, monkeypatch, tmp_path):
    def stop(curves, y, adjust_for, positive, **_):
        raise fs.InputError(f"{y.name} {adjust_for} {positive} {list(curves.scalars)}")

    monkeypatch.setattr(fs, "analyze", stop)
    fleet = 'target = "up"\npositive = false\nadjust_for = ["Y", "noise"]\n'
    (tmp_path / "fleet.toml").write_text(f'{fleet}[measure]\nup = "at(noise, 0) > 0"')
    output = command(*RUN[:4], "--out", "out", "--config", "fleet.toml")[1]
    assert "up ['y', 'noise'] False ['y']" in output


def test_inspect_writes_the_measures_as_text_and_spares_the_input(command):
    measure = ["--measure", "-top=max(noise)"]
    code, output = command("inspect", "curves.csv", *measure, "--out", "new/measures.csv")
    assert (code, "-top" in output) == (0, True)
    tops = pd.read_csv("curves.csv").groupby("flight")["noise"].max()
    assert pd.read_csv("new/measures.csv")["'-top"].tolist() == pytest.approx(tops.tolist())
    assert "into the input" in command("inspect", "curves.csv", "--out", "curves.csv")[1]


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_score_gives_one_flight_what_it_gives_a_batch(task, command, tmp_path):
    curves, outcomes = pd.read_csv("curves.csv"), pd.read_csv("outcomes.csv")
    outcomes["kg"] = outcomes["y"] + np.sin(outcomes["flight"])
    if task == "classification":
        outcomes["y"] = np.where(outcomes["y"] > 0, "=long", "short")
    outcomes.to_csv("outcomes.csv", index=False)
    options = ["--steps", "variables", "--scalars", "kg", "--keep", "kg", "--effort", "0.2"]
    assert command(*RUN, *options)[0] == 0

    code, output = command("score", "out", "curves.csv", *RUN[2:4], "--out", "all.csv")
    assert code == 0
    assert "On the 40 flights with a known outcome" in output
    scores = pd.read_csv("all.csv")
    assert set(scores["variable_1"]) <= {MARKUP, "kg"}
    if task == "regression":
        assert scores["predicted"].between(scores["lower"], scores["upper"]).all()
        errors = scores["predicted"] - outcomes["y"]
        assert f"R² is {1 - (errors**2).mean() / outcomes['y'].var(ddof=0):.4f}," in output
    else:
        assert set(scores["predicted"]) == {"'=long", "short"}
        assert (scores["p_=long"] + scores["p_short"]).tolist() == pytest.approx([1] * 40)

    curves.query("flight == 7").drop(columns="flight").to_csv("7.csv", index=False)
    outcomes[["flight", "kg"]].to_csv("kg.csv", index=False)
    alone = ["score", "out", "7.csv", "--out", "one.csv"]
    assert "The model needs 'kg'" in command(*alone)[1]
    assert "Unknown id" in command(*alone, "--outcomes", "kg.csv", "--plot", "8")[1]
    assert len(pd.read_csv("one.csv")) == 1
    assert "a file of the results" in command(*alone[:4], "out/variables.csv")[1]
    assert "a file of the results" in command(*alone, "--flights-page", "out/flights.html")[1]
    assert command(*alone, "--outcomes", "kg.csv", "--flights-page", "one.html")[0] == 0
    assert '"bandTimes"' in Path("one.html").read_text(encoding="utf-8")
    assert not Path("out/flights.html").exists()
    expected = scores.drop(columns="observed").iloc[7].dropna().to_dict()
    assert pd.read_csv("one.csv").iloc[0].dropna().to_dict() == pytest.approx(expected)


def test_results_saved_from_python_can_score(command):
    data = fs.read_dataset("curves.csv", "outcomes.csv", "y", window=(-7, 0), exclude=["noise"])
    result = fs.analyze(data.curves, data.y, steps=["variables"], effort=0.2, n_jobs=1)
    fs.save_result(result, "out")
    code, output = command("score", "out", "curves.csv", "--out", "scores.csv")
    assert (code, "noise" in output) == (0, False)
    predicted = pd.read_csv("scores.csv")["predicted"]
    assert predicted.tolist() == pytest.approx(list(result.predict(data.curves)))


def test_demo_says_what_was_planted(command, tmp_path):
    code, output = command("demo", "--flights", "40", "--steps", "variables")
    assert code == 0
    assert "simulated" in output
    assert ", ".join(fs.simulate.approaches(n_flights=40).causes) in output
    assert (tmp_path / "fdaselect-demo" / "report.html").is_file()
    assert (tmp_path / "fdaselect-demo" / "flights.html").is_file()


def test_inspect(command):
    code, output = command("inspect", "curves.csv", "--missing", "level=1", "--bundle", "b=noise")
    assert code == 0
    assert "Flights: 40" in output
    assert MARKUP in output
    assert "because it is empty: level" in output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([*RUN, "--target", "[/y]"], "Unknown target column '[/y]'"),
        ([*RUN, "--outcomes", "absent.csv"], "no such file"),
        ([*RUN, "--out", "curves.csv"], "curves.csv"),
        ([*RUN, "--config", "absent.toml"], "absent.toml"),
        ([*RUN, "--steps", "everything"], "everything"),
        ([*RUN, "--basis", "fpca", "--wavelet", "db2"], "--basis replaces wavelets"),
        ([*RUN, "--bundle", "a,b"], "--bundle takes"),
        (["report", "."], "summary.json"),
    ],
)
def test_bad_input_gets_one_message(arguments, words, command, tmp_path):
    code, output = command(*arguments)
    assert code == 1
    assert output.count("Error:") == 1
    assert words in output
    assert not (tmp_path / "out" / "summary.json").exists()


def test_messages_and_notes_name_flags(command, tmp_path):
    (tmp_path / "fleet").mkdir()
    (tmp_path / "fleet" / "a.csv").write_text("0,7.5,up\n1,2,up\n2,9,down\n3,1,down\n")
    code, output = command("inspect", "fleet")
    assert (code, "with --names or" in output) == (1, True)
    options = ["--names", "t,x,gear", "--codes", "gear=up", "--exclude", "x"]
    code, output = command("inspect", "fleet", *options)
    assert code == 0
    assert "not in --codes" in output
    with pytest.raises(fs.InputError, match="with `names`"):
        fs.read_curves("fleet")


def test_scheduler_without_the_extra(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    code, output = command(*RUN, "--scheduler", "tcp://127.0.0.1:1")
    assert code == 1
    assert "fdaselect[cluster]" in output


def test_scheduler_that_does_not_answer(command, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("fdaselect.cli.scheduler._PATIENCE_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        code, output = command(*RUN, "--scheduler", f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert code == 1
    assert "No dask scheduler answers" in output


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
@pytest.mark.usefixtures("command")
def test_ctrl_c_exits_promptly_and_cleanly():
    def allow_interrupts():  # A shell's background job ignores them, and so do its children.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*PROGRAM, *RUN], preexec_fn=allow_interrupts, **pipes) as process:
        assert "Flights: 40" in next(filter(str.strip, process.stdout))
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=5)
    assert process.returncode == 130
    assert "Traceback" not in output


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["--version"]])
def test_help_imports_nothing_heavy(arguments):
    program = [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments]
    done = subprocess.run(program, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "fdaselect" in done.stdout
    assert "typer" in imported
    assert not imported & {"numba", "sklearn", "matplotlib", "pandas", "numpy"}


def test_inspect_draws_the_samples_and_names_the_odd_ones(command, tmp_path, monkeypatch):
    import matplotlib

    curves = pd.read_csv("curves.csv")
    curves.loc[(curves["flight"] == 7) & (curves["t"] == -3), "noise"] = 40
    curves.loc[curves["flight"] == 9, "noise"] += 8
    curves.rename(columns={MARKUP: "$x_"}).to_csv("curves.csv", index=False)
    monkeypatch.setitem(matplotlib.rcParams, "text.usetex", True)
    monkeypatch.setitem(matplotlib.rcParams, "savefig.facecolor", "black")
    code, output = command("inspect", "curves.csv", "--plot", "new/look.png", "--ids")
    assert (code, output.count("Odd in")) == (0, 1)
    assert "Odd in noise: '7', '9'\n" in output
    assert np.asarray(Image.open(tmp_path / "new" / "look.png")).mean() > 200
    assert "--plot takes" in command("inspect", "curves.csv", "--plot", "curves.csv")[1]


def test_events_are_listed_with_the_flights_that_have_none(command):
    code, output = command("events", "curves.csv", "noise > 2.5", "--bounce", "0", "--out", "list")
    noise = pd.read_csv("curves.csv")["noise"].to_numpy().reshape(40, 16)
    counts = (np.diff((noise > 2.5) * 1) == 1).sum(axis=1)
    assert (code, f"Events: {counts.sum()}, in" in output) == (0, True)
    assert pd.read_csv("list/event_rates.csv")["events"].tolist() == counts.tolist()
    assert pd.read_csv("list/events.csv")["peak"].max() == pytest.approx(noise[:, 1:].max())


def test_a_failed_write_leaves_the_earlier_file_whole(command, monkeypatch, tmp_path):
    def fill_the_disk(path, content):
        path.write_text("id")
        raise OSError(28, "No space left on device")

    (tmp_path / "measures.csv").write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    code, output = command("inspect", "curves.csv", "--out", "measures.csv")
    assert (code, "No space left" in output) == (1, True)
    assert [path.read_text() for path in tmp_path.glob("*measures*")] == ["earlier"]


def test_the_files_that_are_passed_over_are_named(command, tmp_path):
    (tmp_path / "fleet").mkdir()
    for name in ("a.csv", "b.csv", "c.fdr"):
        (tmp_path / "fleet" / name).write_text("t,x\n0,1\n1,2\n")
    assert "(1 file). 'c.fdr'" in command("inspect", "fleet")[1]


def test_the_report_is_drawn_alike_under_any_style_of_the_user(command, tmp_path):
    import matplotlib.style

    assert command(*RUN, "--steps", "variables", "--effort", "0.2", "--jobs", "1")[0] == 0
    result = fs.load_result("out")
    plain = fs.write_report(result, "plain.html").read_bytes()
    with matplotlib.style.context(["dark_background", {"text.usetex": True}]):
        assert fs.write_report(result, "styled.html").read_bytes() == plain


def test_censoring_and_the_order_of_classes_reach_the_analysis(command, monkeypatch):
    def stop(curves, y, censored=None, task="auto", **_):
        flags = None if censored is None else censored[:3].tolist()
        raise fs.InputError(f"{task} {flags} {list(getattr(y.dtype, 'categories', []))}")

    monkeypatch.setattr(fs, "analyze", stop)
    outcomes = pd.DataFrame({"flight": range(40), "y": range(40), "ran": ["yes", "no"] * 20})
    outcomes.assign(grade=["Low", "mid", "high", "low"] * 10).to_csv("outcomes.csv", index=False)
    assert "auto [True, False, True] []" in command(*RUN, "--censored", "ran")[1]
    ordinal = [*RUN, "--target", "grade", "--task", "ordinal", "--codes"]
    assert "ordinal None ['low', 'mid', 'high']" in command(*ordinal, "grade=low,mid,high")[1]
    assert "'high' is not among" in command(*ordinal, "grade=low,mid")[1]
