import numpy as np
import pandas as pd
import pytest

import fdaselect as fs


@pytest.fixture
def table():
    """Four flights of twelve rows, with ids that pandas would misread."""
    rng = np.random.default_rng(0)
    times = np.tile(np.arange(12) / 2, 4)
    return pd.DataFrame(
        {
            "flight": np.repeat(["007", "F4", "NA", "Zürich 3"], 12),
            "time": times,
            "alt": (1500 - 200 * times + rng.normal(0, 20, 48)).round(1),
            "température": rng.normal(15, 3, 48).round(2),
            "g": rng.normal(1, 0.1, 48).round(3),
        }
    )


@pytest.fixture
def assert_holds(table):
    """Checks that curves hold exactly the values of `table`."""

    def check(curves, times=None):
        assert list(curves.ids) == ["007", "F4", "NA", "Zürich 3"]
        variables = {name.lower(): curve for name, curve in curves.variables.items()}
        assert sorted(variables) == ["alt", "g", "température"]
        for name, curve in variables.items():
            expected = table[name].to_numpy(np.float32).reshape(4, 12)
            np.testing.assert_array_equal(curve.values, expected)
            np.testing.assert_array_equal(
                curve.times, np.arange(12) / 2 if times is None else times
            )

    return check


@pytest.fixture
def read_flights():
    """Reads flights given as {id: {"t": times, name: values}}."""

    def read(flights, **options):
        frames = [pd.DataFrame({"flight": name, **columns}) for name, columns in flights.items()]
        return fs.read_curves(pd.concat(frames, ignore_index=True), **options)

    return read


@pytest.fixture
def note_on():
    """Finds the one note that holds some words."""

    def find(curves, words):
        (note,) = [note for note in curves.notes if words in note.message]
        return note

    return find
