"""From logs of machines that failed or were stopped to scores, by one fleet file."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

import fdaselect as fs
from fdaselect.cli.app import app

MANUAL = Path(__file__).parents[2] / "docs" / "fleet-file.md"


def engines(lives, seen, rng):
    logs = []
    for unit, (life, count) in enumerate(zip(lives, seen, strict=True), 1):
        cycle = np.arange(1, count + 1)
        wear, noise = rng.normal(0, 0.02, (2, count))
        columns = {"cycle": cycle, "wear": wear + np.exp((cycle - life) / 60), "noise": noise}
        logs.append(pd.DataFrame({"unit": unit, **columns}))
    return pd.concat(logs)


def test_the_fleet_file_of_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    lives, left = rng.integers(120, 200, (2, 20)), rng.integers(5, 80, 20)
    for fate, life, seen in [
        ("failed", lives[0], lives[0]),
        ("stopped", lives[1], lives[1] - left),
    ]:
        Path("logs", fate).mkdir(parents=True)
        engines(life, seen, rng).to_csv(f"logs/{fate}/{fate}.csv", index=False)
    blocks = re.findall(r"```toml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    Path("fleet.toml").write_text(next(b for b in blocks if "censored" in tomllib.loads(b)))

    data = fs.read_dataset("logs", config="fleet.toml")
    assert data.y["failed/1#2"] == lives[0, 0] - 40
    assert data.censored.tolist() == [each.startswith("stopped") for each in data.y.index]
    for command in [
        "run logs --config fleet.toml --steps variables --effort 0.2 --jobs 1 --out results",
        "score results logs/stopped --align end --survival-at 10,60 --out scores.csv",
    ]:
        assert not app(command.split(), standalone_mode=False)
    assert fs.load_result("results").task == "survival"
    scores = pd.read_csv("scores.csv")
    assert np.abs(scores["predicted"] - left).mean() < 10
    assert scores["censored"].all()
    assert (scores["survival_10"] >= scores["survival_60"]).all()
