"""What the logs know besides their curves, and censored outcomes."""

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.reading.outcomes.drift import drifts

MEASURE = {"measure": {"y": "at(x, 9)"}, "window": (0, 5)}


@pytest.fixture
def logs(tmp_path):
    """Thirty logs a week apart, of three aircraft, whose names say nothing of their order."""

    def write(drift, title='#airframe_info,log_version="1.00",aircraft_ident="N{}"\n'):
        rng = np.random.default_rng(0)
        weeks = rng.permutation(30)
        for k, week in enumerate(weeks):
            times = pd.Timestamp("2024-01-01 10:00") + pd.to_timedelta(
                604_800 * week + np.arange(12), "s"
            )
            table = pd.DataFrame({"time": times, "x": drift * week + rng.normal(size=12)})
            text = table.assign(pilot="AB"[k % 2], z=rng.normal(size=12)).to_csv(index=False)
            (tmp_path / f"L{k}.csv").write_text(title.format(k % 3) + text)
        return tmp_path, weeks

    return write


def test_the_dates_order_the_flights_if_the_outcome_drifts(logs, note_on):
    folder, weeks = logs(0.2)
    data = fs.read_dataset(folder, target="y", **MEASURE)
    assert data.order.argsort().argsort().tolist() == weeks.tolist()
    assert note_on(data.curves, "drifts with the dates").kind == "caution"
    assert fs.read_dataset(folder, target="y", order="none", **MEASURE).order is None
    assert fs.read_dataset(logs(0)[0], target="y", **MEASURE).order is None
    named = fs.read_dataset(folder, target="y", order="date", **MEASURE).order
    assert named.min() == np.datetime64("2024-01-01 10:00")


def test_a_drift_beside_a_log_without_a_date_is_not_passed_over(logs):
    folder, _ = logs(0.2)
    pd.DataFrame({"time (s)": range(12), "x": range(12)}).to_csv(folder / "M.csv", index=False)
    with pytest.raises(fs.InputError, match="'M' have no date"):
        fs.read_dataset(folder, target="y", **MEASURE)
    assert len(fs.read_dataset(folder, target="y", where="date > 0", **MEASURE).order) == 30


@pytest.mark.parametrize(
    ("date", "options"), [("2024-04-03", {}), (45_385, {}), ("03/04/2024", {"date_order": "dmy"})]
)
def test_a_date_beside_a_clock_however_it_is_written(date, options):
    log = pd.DataFrame({"date": date, "time": [f"10:00:{k:02}" for k in range(30)], "x": range(30)})
    inspection = fs.inspect_curves(log, **options)
    assert inspection.logs["date"].tolist() == [pd.Timestamp("2024-04-03 10:00")]
    assert inspection.curves.names == ["x"]
    assert not options or any("date_order" in note.message for note in fs.read_curves(log).notes)


def test_level_and_power_of_the_test_for_drift():
    rng, dates = np.random.default_rng(1), np.repeat(np.arange(60.0), 3)

    def share(course, as_classes=False):
        outcomes = (
            course + np.repeat(rng.normal(size=60), 3) + rng.normal(0, 0.5, 180) for _ in range(100)
        )
        series = (pd.Series(y > 0.5 if as_classes else y) for y in outcomes)
        return np.mean([drifts(y, dates, dates.astype(str)) for y in series])

    assert max(share(0), share(0, as_classes=True)) <= 0.08
    assert min(share(dates / 30), share(np.sin(dates / 5)), share(dates / 20 - 1, True)) > 0.8


@pytest.mark.parametrize(
    "title", ['#info,aircraft_ident="N{}"\n', "Tail number: N{}\n", "Registration,N{}\n"]
)
def test_the_header_and_the_date_take_any_role(title, logs):
    folder, weeks = logs(0, title)
    data = fs.read_dataset(folder, target="date", cluster="tail", scalars=["pilot"], window=(0, 5))
    assert list(data.groups) == ["N0", "N1", "N2"] * 10
    assert data.curves.scalars["pilot"].tolist() == ["A", "B"] * 15
    assert (data.y - data.y.min()).tolist() == pytest.approx(7 * weeks)
    data = fs.read_dataset(folder, target="tail", cluster="date", where="tail != N2", window=(0, 5))
    assert (set(data.y), min(data.groups)[:7]) == ({"N0", "N1"}, "2024-01")


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("garmin_g1000.csv", "2011-08-12"),
        ("garmin_g3x.csv", "2023-07-31"),
        ("avidyne_clock_back.log", "2009-01-21"),
        ("fds_flight.hdf5", "2012-12-30"),
    ],
)
def test_the_dates_of_real_logs(name, day, validation_data):
    options = {"measure": {"y": "at(time, 0)"}, "align": "start", "cluster": "date"}
    data = fs.read_dataset(validation_data / "recorder_files" / name, target="y", **options)
    assert list(data.groups) == [day]


@pytest.mark.parametrize(
    ("cells", "censored"),
    [
        ([True, False, False, True], "gone"),
        ([1, 0, 0, 1], "gone"),
        (["Yes", "no", "N", "yes"], "gone"),
        ([0, 2, 2, 1], "gone != 2"),
        (["alive", "dead", "dead", "alive"], "gone = alive"),
    ],
)
def test_censoring_from_the_outcomes(cells, censored, table):
    outcomes = pd.DataFrame({"flight": table["flight"].unique(), "y": range(4), "gone": cells})
    data = fs.read_dataset(table, outcomes, "y", censored=censored)
    assert (data.censored.dtype, data.censored.tolist()) == (bool, [True, False, False, True])
    assert data.censored.index.equals(data.y.index)
    assert fs.read_dataset(table, plan=data.curves.reading_plan).censored is None
    if censored != "gone":
        with pytest.raises(fs.InputError, match="Give a condition"):
            fs.read_dataset(table, outcomes, "y", censored="gone")


def test_censoring_from_a_measure_is_withheld_too(table):
    measure = {"y": "at(alt, 5)", "calm": "max(g, 3, 5) < 1.1"}
    data = fs.read_dataset(table, target="y", censored="calm", measure=measure)
    peaks = table.query("3 <= time <= 5").groupby("flight")["g"].max()
    assert data.censored.tolist() == (peaks < 1.1).tolist()
    assert data.curves.variables["g"].times[-1] == 2.5


def test_a_sensor_that_ages_is_no_driver_of_an_outcome_that_drifts():
    rng, days = np.random.default_rng(0), np.repeat(np.arange(120), 12)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(86_400 * days + np.arange(1440) % 12, "s")
    logs = pd.DataFrame({"flight": days, "time": times, "cause": rng.normal(size=120)[days]})
    logs["aged"] = days / 30 + rng.normal(0, 0.3, 1440)
    logs["cause"] += rng.normal(0, 0.2, 1440)
    y = logs.groupby("flight")["cause"].mean() + np.arange(120) / 30 + rng.normal(0, 0.5, 120)
    for order, drivers in [(None, {"cause"}), ("none", {"cause", "aged"})]:
        data = fs.read_dataset(logs, y, "y", order=order)
        result = fs.analyze(data.curves, data.y, steps=["drivers"], effort=0.2, n_jobs=1)
        assert set(result.drivers) == drivers
