"""The transform, its table of supports, and the joint threshold."""

import numpy as np
import pytest
import pywt
from hypothesis import given, settings
from hypothesis import strategies as st

import fdaselect as fs
from fdaselect.features.filterbank import FilterBank
from fdaselect.features.wavelets import joint_threshold
from fdaselect.simulate import smooth_curves

pytestmark = pytest.mark.filterwarnings("error")

banks = st.builds(
    FilterBank,
    st.integers(2, 150),
    st.sampled_from(["haar", "db3", "db4", "sym8", "coif1"]),
    st.sampled_from(["default", "paper"]),
)
seeded = settings(derandomize=True, deadline=None, max_examples=40)


def n_kept(values, kind="detail", **options):
    return (fs.WaveletFeatures(**options).fit({"x": values}).table_["kind"] == kind).sum()


@seeded
@given(banks)
def test_keeping_every_coefficient_rebuilds_the_curves(bank):
    values = np.random.default_rng(0).normal(size=(3, bank.length))
    np.testing.assert_allclose(
        bank.denoise(values, np.ones(len(bank.table), bool)), values, 0, 1e-8
    )


@seeded
@given(banks)
def test_no_sample_outside_its_support_moves_a_coefficient(bank):
    moved = np.abs(bank.transform(np.eye(bank.length))) > 1e-9
    sample = np.arange(bank.length)[:, None]
    first, last = bank.table["first"].to_numpy(), bank.table["last"].to_numpy()
    after, before = sample >= first, sample <= last
    assert not (moved & ~np.where(first <= last, after & before, after | before)).any()
    assert bank.recipe == "paper" or (first <= last).all()


def test_supports_are_tight_and_centres_follow_the_filters():
    bank = FilterBank(512, "db4", "default")
    inside = bank.table.query("kind == 'approximation' and depth == 3 and 5 < position < 60")
    weights = bank.transform(np.eye(512))[:, inside.index]
    assert ((weights != 0).sum(axis=0) == inside["last"] - inside["first"] + 1).all()
    assert np.abs(np.arange(512) @ weights**2 - inside["centre"]).max() < 2


def test_the_papers_recipe_is_the_periodic_transform_and_the_default_contains_its_interior(rng):
    values = rng.normal(size=(1, 256))
    details = pywt.wavedec(values[0], "db4", "periodization", level=4)[:0:-1]
    paper = FilterBank(256, "db4", "paper").transform(values)[0]
    np.testing.assert_allclose(paper[:240], np.concatenate(details))
    default = FilterBank(256, "db4", "default").transform(values)[0]
    for level in details:
        assert np.isclose(level[3:-3, None], default).any(axis=1).all()


@pytest.mark.parametrize("length", [1, 2, 13, 100, 160, 365])
@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_any_length_works_without_a_warning(rng, length, recipe):
    data = {"x": rng.normal(size=(20, length)).cumsum(axis=1)}
    features = fs.WaveletFeatures(recipe=recipe).fit(data)
    assert features.transform(data).shape == (20, len(features.table_))
    assert features.denoise(data).values_of("x").shape == (20, length)


def test_the_threshold_follows_its_formula(rng):
    details, x = 3 * rng.normal(size=(400, 128)), 2 * np.log(256)
    joint = 3 * np.sqrt(2 * x + 2 * np.sqrt(400 * x) + 400)
    assert joint_threshold(details, 400, 256) == pytest.approx(joint, rel=0.02)
    assert joint_threshold(details, 1, 256) == pytest.approx(3 * np.sqrt(x), rel=0.02)


def test_the_papers_kept_set_matches_a_plain_computation(rng):
    values = smooth_curves(rng, 50, 64)
    coefficients = FilterBank(64, "db4", "paper").transform(values)
    kept = np.linalg.norm(coefficients, axis=0) >= joint_threshold(coefficients[:, :32], 50, 64)
    assert 5 < kept.sum() < 50
    found = fs.WaveletFeatures(recipe="paper").fit(values).transform(values[:3])
    np.testing.assert_allclose(found, coefficients[:3, kept])


def test_denoising_brings_curves_closer_to_the_truth(rng):
    truth = rng.normal(size=(100, 1)) * np.sin(np.arange(256) / 20)
    noisy = {"x": truth + 0.3 * rng.normal(size=truth.shape)}
    denoised = fs.WaveletFeatures().fit(noisy).denoise(noisy).values_of("x")
    assert (denoised - truth).std() < 0.1


def test_white_noise_loses_its_details_and_can_still_predict(rng):
    data = {"x": rng.normal(size=(200, 64)), "other": rng.normal(size=(200, 64))}
    assert n_kept(data["x"]) <= 4
    assert fs.WaveletFeatures(recipe="paper").fit_transform(data["x"]).shape[1] > 0
    assert fs.analyze(data, data["x"][:, 20:30].mean(axis=1), steps="variables").selected == ["x"]


def test_without_noise_only_what_varies_is_kept(rng):
    on_off = (np.arange(256) > rng.integers(120, 130, size=(50, 1))).astype(float)
    features = fs.WaveletFeatures().fit({"gear": on_off, "flat": np.ones((50, 256))})
    assert set(features.table_["variable"]) == {"gear"}
    assert (features.table_["start"] <= 130).all() and (features.table_["end"] >= 120).all()
    assert [(note.kind, note.variable) for note in features.notes_] == [("dropped", "flat")]


def test_long_curves_stay_within_the_budget_and_keep_their_last_sample(rng):
    values = smooth_curves(rng, 30, 5000)
    table = fs.WaveletFeatures(max_coefficients=300).fit(values).table_
    assert 150 < len(table) <= 300
    assert ((table["end"] == 4999) & (table["start"] > 4990)).any()


def test_groups_by_variable_bundle_level_and_time(rng):
    data = {name: smooth_curves(rng, 40, n, 1) for name, n in [("a", 64), ("b", 64), ("slow", 16)]}
    curves = fs.Curves(data | {"mass": rng.normal(size=40)}, bundles={"ab": ["a", "b"]})
    features = fs.WaveletFeatures().fit(curves)
    table, groups = features.table_, features.feature_groups()
    assert list(groups) == ["ab", "slow", "mass"]
    assert np.concatenate(list(groups.values())).tolist() == list(range(len(table)))
    levels = {name: table.iloc[found] for name, found in features.feature_groups("level").items()}
    assert set(levels["d2"]["variable"]) == {"a", "b"}
    assert set(levels["d3"]["variable"]) == {"a", "b", "slow"}
    assert set(levels["d3"]["period_min"]) == {8}
    at_5 = table.iloc[features.feature_groups("time", variable="a", times=[5])[5]]
    assert at_5.equals(table.query("variable == 'a' and start <= 5 <= end"))


def test_new_curves_must_match_those_seen_in_fit(rng):
    features = fs.WaveletFeatures().fit(rng.normal(size=(20, 16, 2)))
    with pytest.raises(fs.InputError, match=r"\(samples, times, variables\)"):
        features.transform(rng.normal(size=(5, 16, 3)))
    with pytest.raises(fs.InputError, match="same window"):
        features.transform({"x0": np.ones((5, 17)), "x1": np.ones((5, 17))})
    with pytest.raises(fs.InputError, match="not orthogonal"):
        fs.WaveletFeatures("bior2.2").fit(rng.normal(size=(20, 16)))


def test_swapped_axes_are_named(rng):
    with pytest.raises(fs.InputError, match=r"order \(samples, times, variables\)"):
        fs.Curves(rng.normal(size=(20, 2, 16)), names=["a", "b"])


def test_summaries_match_a_plain_computation_over_their_support(rng):
    values = smooth_curves(rng, 30, 200)
    features = fs.WaveletFeatures().fit(values)
    X, table = features.transform(values), features.table_
    assert not table["name"].duplicated().any()
    plain = {
        "peak": lambda part, name: part.max(axis=1),
        "trough": lambda part, name: part.min(axis=1),
        "range": lambda part, name: np.ptp(part, axis=1),
        "time above": lambda part, name: (part > float(name.split("_")[1])).mean(axis=1),
    }
    for kind, compute in plain.items():
        rows = table[table["kind"] == kind]
        assert len(rows) >= 10
        for row in rows.itertuples():
            part = values[:, int(row.start) : int(row.end) + 1]
            np.testing.assert_allclose(X[:, row.Index], compute(part, row.name))


def test_a_shape_gives_the_same_columns_wherever_it_occurs(rng):
    features = fs.WaveletFeatures().fit(smooth_curves(rng, 30, 256))
    bumps = np.zeros((2, 256))
    bumps[0, 100:108] = bumps[1, 141:149] = 1
    shapes = features.transform(bumps)[:, features.table_["kind"] == "shape"]
    assert np.abs(shapes).max() == 2
    np.testing.assert_allclose(shapes[0], shapes[1])


@pytest.mark.parametrize("tone", [330, 700, 1350, 1900])
def test_a_tone_is_strongest_in_the_packet_that_holds_its_frequency(rng, tone):
    times = np.arange(512) / 4000
    values = np.sin(2 * np.pi * (tone * times + rng.random((20, 1))))
    curves = fs.Curves({"x": values + 0.1 * rng.normal(size=values.shape)}, times)
    features = fs.WaveletFeatures().fit(curves)
    is_packet = features.table_["kind"] == "packet"
    strongest = features.transform(curves).mean(axis=0)[is_packet].argmax()
    band = features.table_[is_packet].iloc[strongest]
    assert 1 / band["period_max"] <= tone <= 1 / band["period_min"] <= 1.07 * tone
    assert band.name in features.feature_groups("level")[band["level"]]
