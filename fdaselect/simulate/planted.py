"""Smooth curves with an effect planted on a known interval."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from ..curves import Curves
from ..errors import unknown
from .simulation import Simulation

Effect = Literal["level", "slope", "burst", "none"]

_SENSOR_NOISE = 0.1


def smooth_curves(
    rng: np.random.Generator, n_samples: int, n_times: int, smoothness: float = 4.0
) -> Any:
    """Stationary curves of variance about 1: noise blurred over `smoothness` samples, plus a
    little sensor noise."""
    margin = int(4 * smoothness) + 1
    blurred = gaussian_filter1d(rng.normal(size=(n_samples, n_times + 2 * margin)), smoothness)
    blurred = blurred[:, margin:-margin]
    return blurred / blurred.std() + _SENSOR_NOISE * rng.normal(size=blurred.shape)


def planted_interval(
    effect: Effect = "level",
    interval: tuple[int, int] = (70, 89),
    *,
    n_samples: int = 300,
    n_times: int = 128,
    n_noise: int = 3,
    noise: float = 0.5,
    smoothness: float = 4.0,
    random_state: int = 0,
) -> Simulation:
    """One variable, `signal`, that carries the outcome on `interval`, beside noise variables.

    Args:
        effect: The outcome is the curve's mean "level" or its "slope" there, or the size of a
            "burst" of random phase that is added there; with "none" it is noise.
        interval: The first and last sample.
        n_samples: Curves per variable.
        n_times: Samples per curve.
        n_noise: Variables that have nothing to do with the outcome.
        noise: The standard deviation of the outcome's noise; that of its signal is 1.
        smoothness: As in `smooth_curves`.
        random_state: The seed.
    """
    rng = np.random.default_rng(random_state)
    names = ["signal", *(f"noise{k + 1}" for k in range(n_noise))]
    data = {name: smooth_curves(rng, n_samples, n_times, smoothness) for name in names}
    stretch = data["signal"][:, interval[0] : interval[1] + 1]
    times = np.arange(stretch.shape[1])
    if effect == "level":
        signal = stretch.mean(axis=1)
    elif effect == "slope":
        signal = stretch @ (times - times.mean())
    elif effect == "burst":
        signal = rng.uniform(0, 1, n_samples)
        phases = rng.uniform(0, 2 * np.pi, (n_samples, 1))
        stretch += signal[:, None] * np.sin(2 * np.pi * times / rng.uniform(3, 10) + phases)
    elif effect == "none":
        return Simulation(Curves(data), pd.Series(rng.normal(size=n_samples), name="y"))
    else:
        raise unknown("effect", effect, ["level", "slope", "burst", "none"])
    y = (signal - signal.mean()) / signal.std() + noise * rng.normal(size=n_samples)
    return Simulation(
        Curves(data), pd.Series(y, name="y"), causes=("signal",), intervals=(("signal", *interval),)
    )
