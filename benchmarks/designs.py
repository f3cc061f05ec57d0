"""The shadowVIMP paper's designs, and one more. Each gives X, y and which columns matter."""

import numpy as np
import pandas as pd

N_ROWS = 100


def friedman(rng):
    X = rng.uniform(size=(N_ROWS, 10))
    x1, x2, x3, x4, x5 = X.T[:5]
    y = 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5
    return X, y + rng.normal(size=N_ROWS), np.arange(10) < 5


def strobl(rng):
    X = pd.DataFrame({"normal": rng.normal(size=N_ROWS)})
    for n_levels in (2, 4, 10, 20):
        X[f"levels{n_levels}"] = rng.integers(n_levels, size=N_ROWS).astype(str)
    y = rng.uniform(size=N_ROWS) < np.where(X["levels2"] == "1", 0.7, 0.3)
    return X, y, np.arange(5) == 1


def nicodemus(rng):
    X = rng.normal(size=(N_ROWS, 12))
    X[:, :4] = np.sqrt(0.9) * rng.normal(size=(N_ROWS, 1)) + np.sqrt(0.1) * X[:, :4]
    return X, rng.normal(size=N_ROWS), np.zeros(12, bool)


def degenhardt(rng, size=50):
    z = rng.uniform(size=(6, N_ROWS))
    y = 0.25 * np.exp(4 * z[0]) + 4 / (1 + np.exp(-20 * (z[1] - 0.5))) + 3 * z[2]
    X = rng.uniform(size=(N_ROWS, 5000))
    spread = np.tile(0.5 * np.arange(size) / (size - 1), 6)
    noise = rng.normal(scale=0.3, size=(N_ROWS, 6 * size))
    X[:, : 6 * size] = np.repeat(z.T, size, axis=1) + 0.01 + spread * noise
    return X, y + rng.normal(scale=0.2, size=N_ROWS), np.arange(5000) < 3 * size


def biomarkers(rng, n_raised=30):
    """Two classes of 200 and 100 rows. Of 120 columns in correlated tens, some differ by class."""
    y = np.arange(300) % 3 == 0
    X = 0.6 * np.repeat(rng.normal(size=(300, 12)), 10, axis=1) + 0.8 * rng.normal(size=(300, 120))
    X[:, :n_raised] += y[:, None] * rng.permutation(np.linspace(0.2, 0.9, n_raised))
    return X, y, np.arange(120) < n_raised
