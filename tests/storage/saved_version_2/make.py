"""Writes these fixtures. Run it with commit 05c09ab, which saved format version 2."""

from pathlib import Path

import numpy as np
import pandas as pd

import fdaselect as fs

HERE = Path(__file__).parent


def save(name, curves, y):
    result = fs.analyze(curves[:40], y[:40], steps=["variables"], effort=0.05)
    fs.save_result(result, HERE / name)
    for path in sorted((HERE / name).rglob("*"), reverse=True):
        if path.name not in ("result.zip", "summary.json"):
            path.rmdir() if path.is_dir() else path.unlink()
    new = curves[40:]
    spread = result.predict_proba if result.class_counts else result.predict_interval
    tables = [spread(new), result.explain(new), result.unfamiliar(new)]
    expected = pd.concat(tables, axis=1).assign(predicted=result.predict(new))
    expected.to_csv(HERE / f"{name}.csv", index=False)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    data = {"speed": rng.normal(size=(48, 12)).cumsum(axis=1), "mass": rng.normal(size=48)}
    data["speed"][-1] -= 30
    data["speed"][-2, 3:5] = np.nan
    np.savez(HERE / "new_samples.npz", **{name: each[40:] for name, each in data.items()})
    signal = data["speed"][:, 6:9].mean(axis=1) / 2 + data["mass"] + 0.1 * rng.normal(size=48)
    save("number", fs.Curves(data), signal + 5)
    save("ranked", fs.Curves(data), np.exp(1.5 * signal))
    save("classes", fs.Curves(data), np.array(["low", "mid", "top"])[np.digitize(signal, [-1, 1])])
