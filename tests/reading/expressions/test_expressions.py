import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fdaselect as fs

T = np.arange(40.0)


@pytest.fixture
def log():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "t": T,
            "a": rng.normal(5, 2, 40),
            "b c": rng.normal(0, 1, 40),
            "hdg": (340 + 3 * T) % 360,
            "gear": np.where(T < 25, "UP", "DOWN"),
        }
    )


def derived(log, formula, **options):
    return fs.read_curves(log, derive={"x": formula}, **options).variables["x"]


def measured(log, formula, **options):
    return fs.inspect_curves(log, measure={"m": formula}, **options).measures["m"].iloc[0]


@pytest.mark.parametrize(
    ("formula", "twin"),
    [
        ("a - `b c` * 2 / 4", lambda d: d.a - d["b c"] / 2),
        ("-A^2 + 2**-1", lambda d: -(d.a**2) + 0.5),
        ("abs(`b c`) + maximum(a, 5)", lambda d: d["b c"].abs() + d.a.clip(5)),
        ("a * cos(hdg - 10)", lambda d: d.a * np.cos(np.radians(d.hdg - 10))),
        ("angle_diff(hdg, 10)", lambda d: -30 + 3 * d.t),
        ("rate(a)", lambda d: d.a.diff().bfill()),
        ("rate(hdg)", lambda d: 3 + 0 * d.t),
        ("4 < a <= 6 or not gear = up", lambda d: d.a.between(4, 6) | (d.gear != "UP")),
        ("a > 5 AND gear != 'down'", lambda d: (d.a > 5) & (d.gear == "UP")),
    ],
)
def test_a_derived_parameter_equals_pandas(formula, twin, log):
    np.testing.assert_allclose(derived(log, formula).values[0], twin(log) * 1.0, atol=1e-6)


@pytest.mark.parametrize(
    ("formula", "twin"),
    [
        ("at(a, -2.5)", lambda d: d.a[[-3, -2]].mean()),
        ("max(a, -3, 4)", lambda d: d.a.loc[-3:4].max()),
        ("min(a * `b c`)", lambda d: (d.a * d["b c"]).min()),
        ("mean(a, -inf, 0)", lambda d: d.a.loc[:0].mean()),
        ("mean(hdg, -20, -15)", lambda d: 2.5),
        ("integral(a, -9, 3) / 2", lambda d: np.trapezoid(d.a.loc[-9:3]) / 2),
        ("duration(a > 5, -20, 0)", lambda d: (d.a.loc[-20:-1] > 5).sum()),
        ("time_of(a > 7, -20, 0)", lambda d: d.loc[-20:0].query("a > 7").index[0]),
        ("last_time_of(a > 7, -20, 0)", lambda d: d.loc[-20:0].query("a > 7").index[-1]),
        ("at(gear, -1)", lambda d: "UP"),
        ("at(gear, 0) = down and at(a, 0) > -99", lambda d: True),
    ],
)
def test_a_measure_equals_pandas(formula, twin, log):
    value = measured(log, formula, align="gear = DOWN", window=(-20, -10))
    assert value == pytest.approx(twin(log.set_index(log["t"] - 25)))


def test_rates_mix_and_nothing_after_the_window_comes_in():
    t = np.arange(0, 40, 0.25)

    def read(later):
        slow = np.where(t % 2 == 0, np.where(t > 21, later, 3 * t), np.nan)
        flap = np.where(t % 4 == 0, t > 10, np.nan)
        log = pd.DataFrame({"t": t, "fast": t, "slow": slow, "flap": flap})
        return derived(log, "slow - fast + flap", window=(5, 21))

    curve = read(0)
    early = curve.times <= 20
    assert curve.step == 0.25
    np.testing.assert_allclose(
        curve.values[0, early], (2 * curve.times + (curve.times >= 12))[early]
    )
    np.testing.assert_array_equal(curve.values, read(1e6).values)


def test_a_measure_over_a_long_gap_is_blank_and_one_past_the_end_is_noted(log, note_on):
    assert np.isnan(measured(log.assign(a=log["a"].mask((T > 9) & (T < 22))), "max(a, 5, 30)"))
    inspection = fs.inspect_curves(
        log, measure={"m": "max(a, 30, 99)", "n": "time_of(a > 0, 30, 99)"}
    )
    assert inspection.measures["m"].iloc[0] == log["a"][30:].max()
    assert note_on(inspection.curves, "past an end").variable == "m"


def test_formulas_come_in_any_order(log):
    measure = {"late": "duration(y > level)", "level": "mean(y)"}
    options = {"derive": {"y": "x + 1", "x": "2 * a"}, "measure": measure}
    late = fs.inspect_curves(log, **options).measures["late"].iloc[0]
    assert late == (log["a"] > log["a"].mean())[:-1].sum()


@pytest.mark.parametrize("name", ["b c", "ALT-R", "RALT (ft)", "N1 [%]"])
def test_a_single_test_needs_no_backticks(name):
    log = pd.DataFrame({"t": T, name: 100 - T, "x": T})
    assert fs.read_curves(log, align=f"{name} < 80", window=(-1, 0)).values_of("x")[0, -1] == 21


@pytest.mark.parametrize(
    ("options", "words", "marked"),
    [
        ({"derive": {"x": "a + hdgg"}}, "Did you mean 'hdg'", "hdgg"),
        ({"derive": {"x": "sine(a)"}}, "Did you mean 'sin'", "sine"),
        ({"derive": {"x": "a + b c"}}, "backticks", "c"),
        ({"derive": {"x": "(a + 1"}}, "ends too early", ""),
        ({"derive": {"x": "gear + 1"}}, "holds text", "gear"),
        ({"derive": {"x": "a = high"}}, "holds numbers", "high"),
        ({"derive": {"x": "max(a, 0)"}}, "maximum", "max"),
        ({"measure": {"v": "at(v, 0)"}}, "Unknown parameter 'v'", "v"),
        ({"derive": {"x": "gear = DWON"}}, "Did you mean 'DOWN'", "DWON"),
        ({"derive": {"x": "(hdg + hdg) / 2"}}, "a + (b - a) / 2", "+"),
        ({"derive": {"x": "moving_mean(a, 0)"}}, "above 0", "0"),
        ({"measure": {"m": "quantile(a, 95)"}}, "from 0 to 1", "95"),
        ({"derive": {"x": "__import__('os')"}}, "Unknown function", "__import__"),
        ({"derive": {"x": "a.real"}}, "cannot stand here", "."),
        ({"measure": {"m": "a * 2"}}, "at(a, 0)", "a"),
        ({"measure": {"m": "max(a, 1)"}}, "1 or 3 arguments", "max"),
        ({"measure": {"m": "max(a, 9, 1)"}}, "before its start", "max"),
        ({"measure": {"peak": "max(a)"}, "where": "peek < 3"}, "Did you mean 'peak'", "peek"),
        ({"align": "every a < 3 && a > 1"}, "and, or, not", "&"),
        ({"align": "every a < 3", "rearm": "hgd > 9"}, "Did you mean 'hdg'", "hgd"),
    ],
)
def test_a_mistake_is_pointed_at(options, words, marked, log):
    with pytest.raises(fs.InputError) as error:
        fs.read_curves(log, **options)
    message, text, marks = str(error.value).split("\n")
    assert words in message
    assert text[marks.index("^") : len(marks)] == marked


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"derive": {"x": "y", "y": "x + a"}}, "each other"),
        ({"derive": {"hdg": "a"}}, "is recorded"),
        ({"derive": {"x": "-" * 500 + "a"}}, "in a row"),
        ({"derive": {"x": "a" + "+a" * 5000}}, "Too many characters"),
        ({"derive": {"x": "3"}}, "names no parameter"),
        ({"align": "a > m", "measure": {"m": "max(a)"}}, "'m' is a measure"),
        ({"derive": {"x": "a - m"}, "measure": {"m": "max(x)"}}, "each other"),
        ({"align": "evry a > 5"}, "Did you mean 'every'"),
        ({"rearm": "a > 1"}, "needs a condition"),
    ],
)
def test_formulas_that_cannot_be_used(options, words, log):
    with pytest.raises(fs.InputError, match=words):
        fs.read_curves(log, **options)


WORDS = "a gear hdg 1 0 inf 'UP' ( ) , + - / ^ < = != and or not at( max( rate( integral( sqrt("
WORDS += " time if( despike( moving_mean( quantile( time_of( running_integral( is_blank("


@settings(max_examples=120, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=5).map(" ".join),
    st.sampled_from(["{}", "max({})", "at({}, 3)", "at(a, {})", "duration({}, 2, 9)"]),
    st.sampled_from(["derive", "measure"]),
)
def test_any_text_gives_a_result_or_a_message(text, frame, key):
    log = pd.DataFrame({"t": T, "a": T % 17, "hdg": T * 9, "gear": np.where(T < 9, "UP", "DN")})
    try:
        curves = fs.read_curves(log, **{key: {"x": frame.format(text)}})
    except fs.InputError as error:
        assert "'x'" in str(error)
    else:
        assert not any(np.isinf(each.values).any() for each in curves.variables.values())
