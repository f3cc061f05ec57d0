"""One known data set, written in random combinations of forms, comes back as it was."""

import bz2
import gzip
import lzma
import shutil

import numpy as np
import pandas as pd

import fdaselect as fs

IDS = ["007", "F4", "F12", "NA", "Zürich 3"]
N_ROWS, EVENT_ROW = 40, 30
_rng = np.random.default_rng(0)
ROWS = np.tile(np.arange(N_ROWS), len(IDS))
HEADING = 330 + 1.5 * ROWS + np.repeat(_rng.integers(0, 9, len(IDS)), N_ROWS)
CURVES = pd.DataFrame(
    {
        "flight": np.repeat(IDS, N_ROWS),
        "alt": (1500 - 20 * ROWS + _rng.normal(0, 9, len(ROWS))).round(1),
        "load": _rng.normal(1, 0.1, len(ROWS)).round(2),
        "hdg": HEADING % 360,
        "gear": np.where(ROWS < 20, "UP", "DOWN"),
    }
)
OUTCOMES = pd.DataFrame(
    {
        "stand": [3, 1, 2, 5, 4],
        "flight": IDS,
        "distance": [800.25, 1020.5, 1234.5, 950, 1100.75],
        "weight": [950, 1010, 1120, 990, 1200],
        "runway": ["09", "27L", "09", "27", "27L"],
    }
)
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def clock(rng):
    """The time columns, and the event as the outcomes give it."""
    start = pd.Timestamp(pick(rng, ["2024-03-14 10:59:45", "2024-03-31 23:59:45"]))
    shown = start + pd.to_timedelta(ROWS, unit="s")
    event, seconds = shown[EVENT_ROW], shown.hour * 3600 + shown.minute * 60 + shown.second
    plain = pick(rng, [f"{event:%F %T}", f"{event:%T}", f"{event:%d.%m.%Y %T}"])
    zoned = pick(rng, [plain, f"{event - pd.Timedelta(hours=1):%FT%TZ}"])
    forms = [
        ({"time": ROWS + 100}, EVENT_ROW + 100),
        ({"time": seconds}, seconds[EVENT_ROW]),
        ({"time": shown.strftime("%H%M%S").astype(int)}, f"{event:%T}"),
        ({"time": shown.strftime("%T")}, plain),
        ({"time": shown.strftime("%m/%d/%Y %I:%M:%S %p")}, plain),
        ({"time": shown}, plain),
        ({"time": shown.strftime("%FT%T+01:00")}, zoned),
        ({"time": shown.strftime("%d.%m.%Y %T CET")}, zoned),
        ({"date": shown.strftime("%F"), "time": shown.strftime("%T"), "UTCOfst": "+01:00"}, zoned),
    ]
    return pick(rng, forms)


def writer(rng, headless=False):
    """Writes tables in one form: a function from a frame and a path without suffix to the path."""
    kind = "csv" if headless else pick(rng, ["csv"] * 6 + ["parquet"] * 2 + ["xlsx"])
    separator, decimal = pick(rng, [",.", ";,", "\t.", "\t,", "|.", " .", " ,"])
    encoding = pick(rng, ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
    title, line_end = pick(rng, ["", "Approaches, March\n\n"]), pick(rng, ["\n", "\r\n"])
    packing, twice = pick(rng, PACKERS), rng.random() < 0.2 and not headless

    def write(frame, stem):
        stem.parent.mkdir(parents=True, exist_ok=True)
        path = stem.with_name(f"{stem.name}.{kind}{packing * (kind == 'csv')}")
        if kind == "parquet":
            (frame.set_index("flight") if twice and "flight" in frame else frame).to_parquet(path)
        elif kind == "xlsx":
            frame.to_excel(path, index=False, startrow=2 * bool(title))
        else:
            half = len(frame) // 2
            exports = [frame[:half], frame[half:].iloc[:, ::-1]] if twice else [frame]
            form = {"sep": separator, "decimal": decimal, "header": not headless, "index": False}
            text = title + "".join(each.to_csv(lineterminator="\n", **form) for each in exports)
            path.write_bytes(PACKERS[packing](text.replace("\n", line_end).encode(encoding)))
        return path

    return write


def write_curves(rng, frame, folder):
    layout = pick(rng, ["file", "file", "flights", "subfolders", "parts", "partitions"])
    headless = layout == "file" and rng.random() < 0.3
    write = writer(rng, headless)
    if rng.random() < 0.25:
        frame = frame.sample(frac=1, random_state=rng).reset_index(drop=True)
    if layout == "file":
        return write(frame, folder / "curves"), {"names": list(frame)} if headless else {}
    if layout == "parts":
        for k, first in enumerate(range(0, len(frame), 70)):
            write(frame[first : first + 70], folder / f"part-{k:05}")
    else:
        names = {"flights": "{}", "subfolders": "{0:.1}/{0}", "partitions": "flight={}/part-0"}
        for flight, rows in frame.groupby("flight"):
            write(rows.drop(columns="flight"), folder / names[layout].format(flight))
    if rng.random() < 0.3:
        (folder / "notes.txt").write_text("Flown in March.\nAll by day.\n")
    archive = pick(rng, [None, None, "zip", "gztar"])
    return shutil.make_archive(folder, archive, folder) if archive else folder, {}


def assert_as_written(data):
    def expected(values):
        return np.reshape(values, (len(IDS), N_ROWS))[:, 5 : EVENT_ROW + 1]

    variables = data.curves.variables
    assert (list(data.curves.ids), list(variables)) == (IDS, ["alt", "gear", "hdg", "load"])
    for name in ("alt", "load"):
        np.testing.assert_array_equal(variables[name].times, np.arange(-25, 1))
        np.testing.assert_allclose(variables[name].values, expected(CURVES[name]), rtol=1e-6)
    np.testing.assert_array_equal(variables["gear"].values, expected(ROWS < 20))
    assert np.unique(variables["hdg"].values - expected(HEADING)).tolist() in ([0], [-360])
    assert data.y.tolist() == OUTCOMES["distance"].tolist()
    assert data.curves.scalars.to_dict("list") == OUTCOMES[["weight", "runway"]].to_dict("list")


def round_trip(seed, folder):
    """The refusal, or None if the right values were read."""
    rng = np.random.default_rng(seed)
    times, event = clock(rng)
    source, options = write_curves(rng, CURVES.assign(**times), folder / "curves")
    outcomes = OUTCOMES.assign(touchdown=event).sample(frac=1, random_state=rng)
    if rng.random() < 0.3:
        outcomes["weight"] = outcomes["weight"].map("{:04}".format)
    path = writer(rng)(outcomes, folder / "outcomes")
    options |= {"scalars": ["weight", "runway"], "event": "touchdown", "window": (-25, 0)}
    try:
        data = fs.read_dataset(source, path, "distance", **options)
    except fs.InputError as error:
        return f"seed {seed}: {error}"
    assert_as_written(data)
    return None


def test_the_same_values_or_a_refusal_and_nine_in_ten_are_read(tmp_path):
    refusals = list(filter(None, (round_trip(seed, tmp_path / str(seed)) for seed in range(100))))
    assert len(refusals) <= 10, refusals
