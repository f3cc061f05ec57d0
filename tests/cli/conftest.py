import sys

import numpy as np
import pandas as pd
import pytest

from fdaselect import cli


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the program in a folder with small input files; gives its exit code and output."""
    rng = np.random.default_rng(0)
    y = rng.normal(size=40)
    curves = pd.DataFrame({"flight": np.repeat(range(40), 16), "t": np.tile(range(-15, 1), 40)})
    curves["[bold]x[/red]"] = np.repeat(y, 16) + rng.normal(0, 0.1, 640)
    curves["noise"] = rng.normal(size=640)
    curves["level"] = 1
    curves.to_csv(tmp_path / "curves.csv", index=False)
    pd.DataFrame({"flight": range(40), "y": y}).to_csv(tmp_path / "outcomes.csv", index=False)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fdaselect", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    return run
