from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs

FLEET = Path(__file__).parents[2] / "data" / "approach_and_landing.toml"
T = np.arange(0, 300, 0.5)


def landing(flare=7, fast_until=0, flap_at=40, load=1.3):
    """It passes 1,000 ft at 114 s, 500 ft at 157 s and 50 ft at 195 s."""
    height = np.interp(T, [0, 195, 195 + flare], [2325, 50, 0])
    columns = {"RALT": height, "CAS": np.where(fast_until > T, 165, 140), "VREF": 135}
    columns |= {"GS [m/s]": 70 + 0 * T, "IVV": np.gradient(height, T) * 60, "LGDN": (T > 30) * 1}
    columns |= {"FLAP": np.where(flap_at > T, 15, 30), "VRTG": np.where(195 + flare == T, load, 1)}
    return pd.DataFrame({"time": T, **columns})


def test_each_fault_shows_in_its_measure(tmp_path):
    faults = {"fine": {}, "fast": {"fast_until": 130}, "flap": {"flap_at": 170}}
    for name, fault in (faults | {"hard": {"load": 2.1}, "long": {"flare": 16}}).items():
        landing(**fault).to_csv(tmp_path / f"{name}.csv", index=False)
    measures = fs.inspect_curves(tmp_path, config=FLEET).measures.set_index("log")
    flags = measures[["stabilised_1000", "stabilised_500", "late_flap", "hard", "long"]]
    assert {log: list(row.index[row]) for log, row in flags.iterrows()} == {
        "fine": ["stabilised_1000", "stabilised_500"],
        "fast": ["stabilised_500"],
        "flap": ["late_flap"],
        "hard": ["stabilised_1000", "stabilised_500", "hard"],
        "long": ["stabilised_1000", "stabilised_500", "long"],
    }
    assert measures["air_distance"]["fine"] == pytest.approx(7 * 70)
