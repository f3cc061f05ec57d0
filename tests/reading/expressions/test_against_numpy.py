"""Random expressions and measures beside plain NumPy: the same value or a blank, never another."""

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs

h5py = pytest.importorskip("h5py")

STEP, SLOW = 0.25, 4
T = np.arange(241) * STEP
N_MEASURES = 40


def flight(rng):
    """Values of few digits, two headings near north, a slow parameter, a state, and gaps."""
    columns = {name: rng.normal(1.5, 0.5, len(T)).round(1) for name in ("a", "b")}
    for name in ("hdg", "trk"):
        columns[name] = ((np.linspace(-30, 30, len(T)) + rng.normal(0, 6, len(T))) % 360).round(2)
    columns["slow"] = np.where(np.arange(len(T)) % SLOW, np.nan, rng.normal(2, 1, len(T)).round(2))
    columns["flap"] = np.where(np.arange(len(T)) % SLOW, np.nan, T // 17 * 5)
    for name in ("a", "b", "hdg"):
        for start in rng.integers(5, 220, 2):
            columns[name][start : start + rng.choice([1, 1, 2, 4, 12])] = np.nan
    return columns


def write(columns, folder):
    table = pd.DataFrame({"t": T, **columns})
    table.to_csv(folder / "a.csv", index=False)
    table.astype("float32").to_parquet(folder / "a.parquet")
    with h5py.File(folder / "a.hdf5", "w") as file:
        for name, values in columns.items():
            stride = SLOW if name in ("slow", "flap") else 1
            group = file.create_group(f"series/{name}")
            group["data"] = np.nan_to_num(values[::stride], nan=999).astype("float32")
            group["mask"] = np.isnan(values[::stride])
            group.attrs["frequency"] = 1 / STEP / stride
    return [folder / name for name in ("a.csv", "a.parquet", "a.hdf5")]


def signed(angle):
    return (angle + 180) % 360 - 180


def compared(sign, x, y):
    holds = {">": np.greater, "<=": np.less_equal, "=": np.equal}[sign](x, y)
    return np.where(np.isnan(x + y), np.nan, holds)


def trailing(statistic, x, count):
    windows = [x[max(k - count + 1, 0) : k + 1] for k in range(len(x))]
    return np.array([np.nan if np.isnan(w[-1]) else statistic(w[~np.isnan(w)]) for w in windows])


def number(rng, columns, depth):
    """A text and its values. Each has a fast operand, and so lies on all rows."""
    if not depth:
        name = rng.choice(["a", "b"])
        return name, columns[name]
    (p, x), (q, y) = (number(rng, columns, rng.integers(depth)) for _ in range(2))
    (r, alpha), (s, beta) = angle(rng, columns), angle(rng, columns)
    # On bare parameters, where a recorded value can equal the limit exactly.
    name, sign, limit = rng.choice(["a", "b"]), rng.choice([">", "<=", "="]), rng.choice([1.1, 1.6])
    test, holds = f"{name} {sign} {limit}", compared(sign, columns[name], limit)
    options = [
        lambda: (f"({p} + {q})", x + y),
        lambda: (f"({p} - 2 * {q})", x - 2 * y),
        lambda: (f"({p} * {q})", x * y),
        lambda: (f"({p} / (1 + abs({q})))", x / (1 + np.abs(y))),
        lambda: (f"maximum({p}, {q})", np.maximum(x, y)),
        lambda: (f"({p} + slow)", x + np.interp(T, T[::SLOW], columns["slow"][::SLOW])),
        lambda: (f"({p} * flap)", x * (T // 17 * 5)),
        lambda: (f"({p} * cos({r}))", x * np.cos(np.radians(alpha))),
        lambda: (f"abs({r} - {s})", np.abs(signed(alpha - beta))),
        lambda: (f"({p} * ({test}))", x * holds),
        lambda: (f"if({test}, {p}, {q})", np.where(np.isnan(holds), np.nan, np.where(holds, x, y))),
        lambda: (
            f"valid({name}, 1.1, 2.6)",
            np.where((columns[name] >= 1.1) & (columns[name] <= 2.6), columns[name], np.nan),
        ),
        lambda: (f"moving_mean({p}, 1)", trailing(np.mean, x, 4)),
        lambda: (f"moving_median({p}, 1.25)", trailing(np.median, x, 5)),
    ]
    return options[rng.integers(len(options))]()


def angle(rng, columns):
    """Its values are those nearest to north, where the flight stays."""
    name, offset = rng.choice(["hdg", "trk"]), rng.choice([0, 0, 7, 350])
    text = f"({name} + {offset})" if offset else name
    return text, signed(columns[name] + offset)


def measure(rng, columns):
    """A text, its value, and whether that is an angle."""
    is_angle = rng.random() < 0.25
    text, x = angle(rng, columns) if is_angle else number(rng, columns, rng.integers(4))
    first = rng.integers(0, 200)
    last = first + rng.choice([4, 10, 40])
    known = ~np.isnan(x)
    rows = np.flatnonzero(known[first : last + 1]) + first
    if not len(rows):
        return f"max({text}, {T[first]}, {T[last]})", np.nan, False
    values, stretch = x[rows], f"{T[first]}, {T[last]}"
    bridged, limit = np.interp(T, T[known], x[known]), round(np.mean(values), 3) + 0.00037
    held, above = pd.Series(x).ffill().to_numpy(), T[rows][values > limit]
    options = {
        f"at({text}, {T[first]})": (bridged[first], True),
        f"max({text}, {stretch})": (values.max(), True),
        f"mean({text}, {stretch})": (values.mean(), True),
        f"median({text}, {stretch})": (np.median(values), True),
        f"quantile({text}, 0.9, {stretch})": (np.quantile(values, 0.9), True),
        f"std({text}, {stretch})": (values.std(), False),
        f"max({text}, {stretch}) - min({text}, {stretch})": (np.ptp(values), False),
    }
    if np.count_nonzero(values < values.min() + 1e-9) == 1:
        options[f"time_of_min({text}, {stretch})"] = T[rows][values.argmin()], False
    if not is_angle:
        options[f"integral({text}, {stretch})"] = (
            np.trapezoid(bridged[first : last + 1], dx=STEP),
            False,
        )
        options[f"duration({text} > {limit}, {stretch})"] = (
            (held[first:last] > limit).sum() * STEP,
            False,
        )
        options[f"time_of({text} > {limit}, {stretch})"] = above[0] if len(above) else np.nan, False
    formula = list(options)[rng.integers(len(options))]
    return formula, options[formula][0], is_angle and options[formula][1]


@pytest.mark.parametrize("seed", range(25))
def test_measures_and_derived_parameters(seed, tmp_path):
    rng = np.random.default_rng(seed)
    columns = flight(rng)
    formulas, twins, are_angles = zip(
        *(measure(rng, columns) for _ in range(N_MEASURES)), strict=True
    )
    text, curve = number(rng, columns, 3)
    results = []
    for path in write(columns, tmp_path):
        options = {
            "measure": {f"m{k}": each for k, each in enumerate(formulas)},
            "derive": {"x": text},
        }
        inspection = fs.inspect_curves(path, **options)
        found = inspection.measures[list(options["measure"])].to_numpy(float)[0]
        errors = np.where(are_angles, signed(found - twins), found - twins)
        wrong = ~np.isnan(found) & ~(np.abs(errors) < 1e-7)
        assert not wrong.any(), (path.suffix, np.array(formulas)[wrong], found[wrong])
        assert np.isnan(found).mean() < 0.6
        derived, known = inspection.curves.variables["x"], ~np.isnan(curve)
        np.testing.assert_allclose(derived.values[0, known], curve[known], rtol=1e-5, atol=1e-5)
        results.append(found)
    np.testing.assert_array_equal(results[0], results[1])
    np.testing.assert_allclose(results[0], results[2], atol=1e-9)
