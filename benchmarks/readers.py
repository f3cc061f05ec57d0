"""Time the readers.

python benchmarks/readers.py folder    a folder of CSV files, beside pandas.read_csv
python benchmarks/readers.py logs      whole logs to samples, beside pandas.read_csv; peak memory
python benchmarks/readers.py cluster   20,000 logs, without and with a cluster that loses a worker
python benchmarks/readers.py layouts   each layout, small and large
python benchmarks/readers.py parquet   time and peak memory for one very long table
python benchmarks/readers.py limits    time and peak memory of each refusal
"""

import argparse
import gzip
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from common import command, show, timed

import fdaselect as fs


def seconds(work):
    return timed(work)[0]


def long_table(n_flights, n_rows, n_parameters, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        "flight": np.repeat(np.arange(n_flights), n_rows),
        "time": np.tile(np.arange(n_rows), n_flights),
    }
    for k in range(n_parameters):
        walk = rng.normal(size=(n_flights, n_rows)).cumsum(axis=1) + 500
        columns[f"P{k}"] = walk.ravel().round(3)
    return pd.DataFrame(columns)


def write_folder(folder, n_files, n_rows, n_parameters, untidy=False):
    """Untidy files have jittered times, 1% blank cells, and columns shuffled or absent."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    for k in range(n_files):
        frame = long_table(1, n_rows, n_parameters, seed=k).set_index("time").drop(columns="flight")
        if untidy:
            frame = frame.mask(rng.random(frame.shape) < 0.01).sample(
                frac=0.97, axis=1, random_state=k
            )
            frame.index = pd.Index(frame.index + rng.uniform(0, 0.3, n_rows).round(2), name="time")
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame.reset_index()), folder / f"F{k}.csv")


def folder(scratch, n_flights):
    def with_pandas(files):
        for path in files:
            pd.read_csv(path)

    for name in ("tidy", "untidy"):
        path = scratch / name
        write_folder(path, n_flights or 2000, 600, 100, untidy=name == "untidy")
        files = sorted(path.iterdir())
        fs.read_curves(files[0])  # imports are not timed, on either side
        start = time.process_time()
        baseline = seconds(lambda files=files: with_pandas(files))
        middle = time.process_time()
        ours = seconds(lambda path=path: fs.read_curves(path, align="end", window=(-599, 0)))
        cpu = (time.process_time() - middle) / (middle - start)
        print(
            f"{len(files)} {name} files of 100 parameters x 600 rows: read_curves {ours:.2f} s, "
            f"pandas.read_csv {baseline:.2f} s, ratio {ours / baseline:.2f} (in CPU time {cpu:.2f})"
        )


def write_logs(folder, n_logs):
    """One hour at 1 Hz of 30 parameters, with a landing every ten minutes."""
    folder.mkdir()
    for k in range(n_logs):
        frame = long_table(1, 3600, 27, seed=k).drop(columns="flight")
        circuit = (frame["time"] + 7 * k) % 600
        frame["height"] = np.interp(circuit, [0, 30, 150, 450, 599], [0, 0, 1000, 1000, 0]).round()
        frame["ground"], frame["air"] = (frame["P0"] / 7).round(2), (frame["P1"] / 7).round(2)
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame), folder / f"L{k}.csv")


def logs(scratch, n_flights):
    write_logs(scratch / "logs", n_flights or 2000)
    subprocess.run([sys.executable, "-c", _LOGS, scratch / "logs"], check=True)


def write_short_logs(folder, n_logs, n_rows):
    """Five parameters at 1 Hz, with one landing shortly before the end."""
    folder.mkdir()
    rng, times = np.random.default_rng(0), np.arange(n_rows)
    for k in range(n_logs):
        columns = {"time": times, "height": (10.0 * (n_rows - 10 - k % 7 - times)).clip(0)}
        columns |= {f"P{j}": (500 + rng.normal(size=n_rows).cumsum()).round(2) for j in range(4)}
        pyarrow.csv.write_csv(pa.table(columns), folder / f"L{k}.csv")


def cluster(scratch, n_flights):
    """The same windows from short and from long logs show what the client's memory follows."""
    n_logs = n_flights or 20_000
    show("logs", "rows", "MB", "read by", "samples", "digest", "s", "client CPU s", "client MB")
    for count, n_rows, places in (
        (n_logs, 100, ["client", "cluster"]),
        (n_logs // 50, 100, ["cluster"]),
        (n_logs // 50, 20_000, ["cluster"]),
    ):
        write_short_logs(path := scratch / f"{count}-{n_rows}", count, n_rows)
        size = round(sum(file.stat().st_size for file in path.iterdir()) / 1e6)
        digests = set()
        for place in places:
            command = [sys.executable, "-c", _CLUSTER, path, place]
            cells = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            show(count, n_rows, size, place, *cells.split())
            digests.add(cells.split()[1])
        assert len(digests) == 1, "The cluster gave other samples."


def layouts(scratch, n_flights):
    show("flights of 10 parameters x 160 rows", "layout", "read_curves s", "inspect s")
    for size in (20, n_flights or 1000):
        table = long_table(size, 160, 10)
        wide = table.pivot(index="flight", columns="time")
        writers = {
            "long.csv": lambda path, t=table: t.to_csv(path, index=False),
            "french.csv": lambda path, t=table: t.to_csv(path, index=False, sep=";", decimal=","),
            "long.parquet": table.to_parquet,
            "long.xlsx": lambda path, t=table: t.to_excel(path, index=False),
            "values.csv": table.melt(["flight", "time"]).set_index("flight").to_csv,
            "wide.csv": wide.set_axis([f"{name}_{t}" for name, t in wide.columns], axis=1).to_csv,
            "cube.npz": lambda path, w=wide: np.savez(path, X=w.to_numpy().reshape(-1, 10, 160).mT),
            "folder": lambda path, n=size: write_folder(path, n, 160, 10),
        }
        for name, write in writers.items():
            path = scratch / f"{size}-{name}"
            write(path)
            best = min(seconds(lambda path=path: fs.read_curves(path)) for _ in range(2))
            show(size, name, best, command("inspect", path))


def parquet(scratch, n_flights):
    n_flights, path = n_flights or 100_000, scratch / "long.parquet"
    batch = long_table(min(n_flights, 5000), 160, 20).astype("float32")
    with pq.ParquetWriter(path, pa.Schema.from_pandas(batch.astype({"flight": str}))) as writer:
        for start in range(0, n_flights, 5000):
            ids = (batch["flight"].astype(int) + start).astype(str)
            writer.write_table(pa.Table.from_pandas(batch.assign(flight=ids)))
    # In a process of its own, so that the peak is the reader's.
    subprocess.run([sys.executable, "-c", _MEASURE, path], check=True)


def limits(scratch, _):
    from openpyxl import Workbook

    names = [f"p{k}" for k in range(1_000_000)]
    (scratch / "columns.csv").write_text("\n".join([",".join(names), *["1," * 999_999 + "1"] * 3]))
    wide = pa.table(dict.fromkeys(names[:100_100], pa.array([1.0])))
    pq.write_table(wide, scratch / "columns.parquet")
    workbook = Workbook()
    workbook.active["A1"], workbook.active["BH1000000"] = "t", 1
    workbook.save(scratch / "cells.xlsx")
    rows = "".join(f"{k},{t},1,2,3\n" for k in range(1000) for t in (0, 1, 2, 900_000))
    (scratch / "values.csv").write_text(f"flight,t,a,b,c\n{rows}")
    (scratch / "points.csv").write_text("t,x\n0,1\n1,2\n2,3\n31536000,4\n")
    (scratch / "titles.csv").write_text("a title\n" * 320 + long_table(2, 9, 3).to_csv(index=False))
    (scratch / "expansion.csv.gz").write_bytes(gzip.compress(b"0" * 10_000_000) * 1000)
    with (scratch / "bytes.csv").open("wb") as file:
        file.truncate(5_000_000_000)
    for path in sorted(scratch.iterdir()):
        subprocess.run([sys.executable, "-c", _REFUSE, path], check=True)


# The peak of `resource` would be the parent's, which a child inherits; this one needs Linux.
_REFUSE = """
import pathlib, re, sys, time, fdaselect as fs
path, read = pathlib.Path(sys.argv[1]), fs.read_curves
start = time.perf_counter()
try:
    read(path)
except fs.InputError as error:
    peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
    cause = str(error).removeprefix(f"{path}: ")[:70]
    print(f"{path.name}: {time.perf_counter() - start:.2f} s, {int(peak) / 1e3:.0f} MB: {cause}")
else:
    sys.exit(f"{path.name} was not refused")
"""

_LOGS = """
import pathlib, re, sys, time, pandas as pd, fdaselect as fs
fleet = dict(
    align="every height < 8 and ground > 30", rearm="height > 200", window=(-120, -5),
    derive={"tailwind": "ground - air"}, where="peak < 1000", target="distance",
    measure={"peak": "max(P2, -1, 3)", "speed": "at(ground, 0)",
             "steep": "duration(P3 < 500, -60, 0)", "t50": "time_of(height < 50, -60, 0)",
             "distance": "integral(ground, t50, 0) * 0.5144"},
)
files = sorted(pathlib.Path(sys.argv[1]).iterdir())
fs.read_dataset(files[0], **fleet), pd.read_csv(files[0])  # imports are not timed, on either side
def clocks(): return time.perf_counter(), time.process_time()
start = clocks()
for path in files:
    pd.read_csv(path)
middle = clocks()
data = fs.read_dataset(sys.argv[1], **fleet)
(theirs, ours), cpu = ((b - a, c - b) for a, b, c in zip(start, middle, clocks()))
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(f"{len(files)} logs of 30 parameters x 3,600 rows, {len(data.y)} samples: read_dataset "
      f"{ours:.1f} s, pandas.read_csv {theirs:.1f} s, ratio {ours / theirs:.2f} (in CPU time "
      f"{cpu[1] / cpu[0]:.2f}), peak memory {int(peak) / 1e6:.2f} GB")
"""

# The last figure is the rise of the client's peak. The scheduler runs within the client here.
_CLUSTER = """
import contextlib, logging, os, pathlib, re, sys, time, joblib, psutil, distributed, fdaselect as fs
status = pathlib.Path("/proc/self/status")
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1])
def kill_one(step, share):
    if victims and share > 0.3:
        psutil.Process(victims.pop()).kill()
fleet = dict(align="every height < 8", window=(-63, -4), measure={"y": "at(P0, 0)"}, target="y")
fs.read_dataset(pathlib.Path(sys.argv[1], "L0.csv"), **fleet)
with contextlib.ExitStack() as stack:
    victims = []
    if sys.argv[2] == "cluster":
        workers = stack.enter_context(distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", protocol="tcp",
            dashboard_address=None, silence_logs=logging.CRITICAL))
        victims = list(stack.enter_context(distributed.Client(workers)).run(os.getpid).values())[:1]
        stack.enter_context(joblib.parallel_config(backend="dask"))
    before, start, cpu = peak(), time.perf_counter(), time.process_time()
    data = fs.read_dataset(sys.argv[1], progress=kill_one, **fleet)
    costs = time.perf_counter() - start, time.process_time() - cpu, (peak() - before) / 1e3
assert not victims
curves = data.curves
digest = joblib.hash(repr([list(data.y.items()), curves.notes, curves.reading_plan,
                           [each.values.tobytes() for each in curves.variables.values()]]))
print(len(data.y), digest[:8], *(f"{cost:.1f}" for cost in costs))
"""

_MEASURE = """
import resource, sys, time, fdaselect as fs
start = time.perf_counter()
curves = fs.read_curves(sys.argv[1], align="end", window=(-159, 0))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(f"{len(curves)} flights x 20 parameters x 160 rows: {time.perf_counter() - start:.1f} s, "
      f"peak memory {peak / 1e9:.2f} GB")
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    cases = {
        "folder": folder,
        "logs": logs,
        "cluster": cluster,
        "layouts": layouts,
        "parquet": parquet,
        "limits": limits,
    }
    parser.add_argument("case", choices=cases, nargs="?", default="folder")
    parser.add_argument("--flights", type=int, help="another number of flights")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cases[arguments.case](Path(scratch), arguments.flights)
