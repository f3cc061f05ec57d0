from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("few_trees")


def write_odd_flight():
    """A file of its own, whose `noise` jumps from -7 to -4, and which is longer than the others."""
    flight = pd.read_csv("curves.csv").query("flight == 7").drop(columns="flight")
    flight.loc[flight["t"].between(-7, -4), "noise"] += 25
    pd.concat([flight.iloc[:1].assign(t=-16), flight]).to_csv("new.csv", index=False)


def test_flights_are_screened_against_each_other_with_their_clusters(command):
    curves = pd.read_csv("curves.csv")
    curves.loc[(curves["flight"] == 7) & curves["t"].between(-7, -4), "noise"] += 25
    curves.to_csv("curves.csv", index=False)
    pd.DataFrame({"flight": range(40), "tail": np.arange(40) % 20}).to_csv("tails.csv", index=False)
    Path("fleet.toml").write_text('target = "y"\ncluster = "tail"\n')
    arguments = ["screen", "curves.csv", "--out", "odd", "--config", "fleet.toml"]
    assert "'tail'" in command(*arguments, "--outcomes", "outcomes.csv")[1]
    for _ in range(2):
        code, output = command(*arguments, "--outcomes", "tails.csv")
        assert (code, "The most unusual:\n  7 " in output) == (0, True)
    samples = pd.read_csv("odd/samples.csv")
    assert samples["id"].tolist() == list(range(40))
    assert samples.loc[7, ["variable", "start", "end"]].tolist() == ["noise", -7, -4]
    assert '"Aircraft"' in Path("odd/flights.html").read_text(encoding="utf-8")
    assert sorted(path.name for path in Path("odd").iterdir()) == ["flights.html", "samples.csv"]


def test_one_flight_against_files_or_a_result_and_in_its_score(command):
    write_odd_flight()
    outcomes = pd.read_csv("outcomes.csv")
    outcomes.assign(kg=np.sin(outcomes["flight"])).to_csv("outcomes.csv", index=False)
    run = ["curves.csv", "--outcomes", "outcomes.csv", "--target", "y", "--scalars", "kg"]
    assert command("run", *run, "--steps", "variables", "--effort", "0.2", "--out", "out")[0] == 0
    for reference in ("curves.csv", "out"):
        assert command("screen", "new.csv", "--against", reference, "--out", "odd")[0] == 0
        (found,) = pd.read_csv("odd/samples.csv").to_dict("records")
        assert (found["variable"], found["start"], found["end"]) == ("noise", -7, -4)
    assert command("score", "out", "new.csv", "--out", "scores.csv")[0] == 0
    assert pd.read_csv("scores.csv")["unfamiliar_p_value"].item() == found["p_value"] < 0.05
    pd.read_csv("new.csv").drop(columns="noise").to_csv("fewer.csv", index=False)
    assert command("score", "out", "fewer.csv", "--out", "scores.csv")[0] == 0
    assert not pd.read_csv("scores.csv")["unfamiliar"].item()
    assert "results of a run" in command("screen", "curves.csv", "--out", "out")[1]


@pytest.mark.parametrize("name", ["samples.csv", "flights.html"])
def test_files_of_the_user_are_not_overwritten(name, command):
    Path(name).write_text("id,mine\n")
    code, output = command("screen", "curves.csv", "--out", ".")
    assert (code, name in output, Path(name).read_text()) == (1, True, "id,mine\n")
