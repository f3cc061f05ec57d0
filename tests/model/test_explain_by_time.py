"""Sharing a prediction among stretches of time."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import fdaselect as fs
from fdaselect.simulate import smooth_curves

pytestmark = pytest.mark.filterwarnings("error")
TIMES = np.arange(-63.0, 1) / 2


@pytest.fixture(scope="module", params=["level", "burst", "classes"])
def study(request):
    """The curve `a` matters from -11.5 to -6 s, and `mass` matters."""
    rng = np.random.default_rng(0)
    a, size, mass = smooth_curves(rng, 230, 64, 2), rng.uniform(-1, 1, 230), rng.normal(size=230)
    if request.param == "burst":
        a[:, 40:52] += (1 + size[:, None]) * rng.choice([-1, 1], (230, 1)) * (-1) ** np.arange(12)
    else:
        size = a[:, 40:52].mean(axis=1)
    y = size / size.std() + 0.7 * mass + 0.1 * rng.normal(size=230)
    a[-1, 5:9] = np.nan
    curves = fs.Curves({"a": a, "mass": mass}, TIMES)
    y = y > 0 if request.param == "classes" else y
    return fs.analyze(curves[:200], y[:200], steps=["variables"]), curves[200:]


def test_the_shares_add_up_and_lie_where_the_effect_is(study):
    result, new = study
    table = result.explain(new, by="time")
    assert list(table) == ["sample", "variable", "start", "end", "share"]
    sums = table.pivot_table("share", "sample", "variable", "sum").loc[new.ids]
    np.testing.assert_allclose(sums, result.explain(new)[["a", "mass"]], atol=1e-5)
    own = table[table["variable"] == "a"]
    assert (own["start"].min(), own["end"].max(), len(own)) == (TIMES[0], 0, 16 * 30)
    sizes = own["share"].abs()
    assert sizes[(own["start"] >= -11.5) & (own["end"] <= -6)].sum() > 0.6 * sizes.sum()
    assert table.query("variable == 'mass'")["start"].isna().all()
    singly = result.explain(new[3], by="time")["share"]
    np.testing.assert_allclose(singly, table["share"][table["sample"] == new.ids[3]], atol=1e-7)


def test_the_plot_is_darkest_over_the_decisive_stretch(study):
    result, new = study
    sample = new[int(result.explain(new)["a"].argmax())]
    ax = fs.plots.sample_over_fleet(result, sample, ax=Figure().add_subplot())
    darkest = max(ax.patches, key=lambda patch: patch.get_alpha())
    assert -12 <= darkest.get_x() < -6
    assert "raises it" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_no_samples_no_variables_and_a_wrong_word(study, rng):
    result, new = study
    assert result.explain(new[:0], by="time").empty
    with pytest.raises(fs.InputError, match="'time'"):
        result.explain(new, by="times")
    X = rng.normal(size=(40, 8))
    assert fs.analyze({"a": X}, np.arange(40) % 2, steps=["variables"]).explain(X, by="time").empty


def test_the_estimators_explain_by_time(rng):
    X = smooth_curves(rng, 100, 32, 1)
    for model, y in ((fs.FunctionalRegressor(), X[:, 9]), (fs.FunctionalClassifier(), X[:, 9] > 0)):
        table = model.fit(X, y).explain(X[:20], by="time")
        assert table["share"].abs().groupby(table["start"]).sum().idxmax() == 8
