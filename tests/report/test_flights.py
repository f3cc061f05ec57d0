"""flights.html, in a real browser, and what it holds."""

import json
import re
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.report.flights import flights_html
from fdaselect.report.flights import page as page_module
from fdaselect.report.flights.encoding import thin

N, TIMES = 120, np.arange(-63.0, 1)
SPEED = "</script><img src=x onerror=alert(1)>speed"
IDS = ["__proto__", "a&b=c #1+%20", "<!--<script>", *(f"F{k}" for k in range(3, N))]
ODD = 7
FAST = {"steps": ["variables"], "effort": 0.2, "n_jobs": 1}


def make_curves(seed, ids=IDS):
    """The speed from -23 to -16 s drives the outcome, and one flight's pitch has a bump."""
    rng = np.random.default_rng(seed)
    speed, pitch = rng.normal(size=(2, N, len(TIMES)))
    speed[:, 40:48] += rng.normal(0, 2, (N, 1))
    pitch[ODD, 8:16] += 12
    pitch[5, 30:34] = np.nan
    data = {
        SPEED: speed + 70,
        "pitch": pitch,
        "flaps": np.ones_like(pitch),
        "runway": rng.choice(["<b>09", "27"], N),
    }
    curves = fs.Curves(data, TIMES, ids=ids, time_unit="s", units={SPEED: "kt"})
    y = 1000 + 50 * speed[:, 40:48].mean(axis=1) + rng.normal(0, 15, N)
    return curves, pd.Series(y, name="<i>distance_m")


def data_of(html, name):
    return json.loads(re.search(f'<script [^>]*id="{name}">(.*?)</script>', html)[1])


def column(html, heading):
    (found,) = (c for c in data_of(html, "fleet")["columns"] if c["heading"].startswith(heading))
    return found


def listed_ids(page):
    return page.locator("#list tbody th").all_text_contents()


def times_of(page, selector):
    """The stretch that a rectangle of a plot of all times covers."""
    left, right = page.locator(selector).first.evaluate(
        """box => [box.x.baseVal.value, box.x.baseVal.value + box.width.baseVal.value]
            .map(x => x / box.ownerSVGElement.width.baseVal.value)"""
    )
    return round(TIMES[0] + left * len(TIMES)), round(TIMES[0] + right * len(TIMES) - 1)


@pytest.fixture(scope="module")
def study():
    curves, y = make_curves(0)
    return curves, y, fs.analyze(curves, y, **FAST)


@pytest.fixture(scope="module")
def path(study, tmp_path_factory):
    curves, y, result = study
    file = tmp_path_factory.mktemp("flights") / "flights.html"
    known = {"result": result, "screening": fs.screen(curves), "y": y, "groups": np.arange(N) % 9}
    return fs.write_flights(curves, file, **known)


def test_the_list_sorts_and_filters(study, path, open_page):
    page, y = open_page(path), study[1]
    assert page.locator("main p").first.inner_text().startswith("This page identifies flights")
    outcomes = dict(zip(IDS, y.round(), strict=True))
    assert [outcomes[each] for each in listed_ids(page)] == sorted(y.round())[::-1][:100]
    page.get_by_role("button", name="Outcome").click()
    page.get_by_role("button", name="Show more").click()
    assert [outcomes[each] for each in listed_ids(page)] == sorted(y.round())
    page.get_by_role("button", name="Oddness").click()
    assert listed_ids(page)[0] == IDS[ODD]
    page.get_by_role("searchbox").fill("f11")
    assert set(listed_ids(page)) == {"F11", *(f"F11{k}" for k in range(10))}
    assert page.locator("#count").inner_text() == f"11 of {N}"


def test_a_chosen_flight_is_drawn_with_the_stretches_that_count(study, path, open_page):
    curves, y, result = study
    page, row = open_page(path), int(np.argsort(-y)[1])
    page.locator("#list tbody tr").nth(1).locator("td").first.click()
    assert page.locator("#name").inner_text() == IDS[row]
    assert page.locator("#main-curves strong").first.inner_text() == SPEED
    share = result.explain(curves[row])[SPEED].item()
    assert f"moved the prediction by +{share:.0f}\xa0m" in page.locator("#main-curves").inner_text()
    start, end = times_of(page, "#main-curves rect.raises[opacity='0.3']")
    assert -23 <= start < end <= -16

    plot = page.locator("#main-curves figure > svg").first
    plot.hover(position={"x": plot.bounding_box()["width"] - 12, "y": 40})
    readout = re.match(r"0\ss: ([\d.]+),", page.locator("#main-curves output").first.inner_text())
    assert float(readout[1]) == pytest.approx(curves.values_of(SPEED)[row, -1], abs=0.06)
    page.get_by_role("button", name="mostly").first.click()
    assert -40 < float(page.get_by_label("From").input_value()) < -23
    page.get_by_role("button", name="Show all").click()
    plot.drag_to(plot, source_position={"x": 100, "y": 40}, target_position={"x": 200, "y": 40})
    assert -55 < float(page.locator("[name=end]").input_value()) < -40
    page.go_back()
    page.locator("#name").get_by_text(IDS[y.argmax()], exact=True).wait_for()


def test_links_choose_a_flight_or_a_variable(study, path, open_page):
    curves, _, result = study
    page = open_page(path)
    for name in [*IDS[:3], IDS[ODD]]:
        page.goto(f"{path.as_uri()}#flight={quote(name, safe='')}")
        page.locator("#name").get_by_text(name, exact=True).wait_for()
        assert page.locator("tr[aria-current] th").inner_text() == name
    assert times_of(page, "#main-curves rect.odd") == (-55, -48)
    assert page.locator("img, b, i:not([class])").count() == 0

    page.goto(f"{path.as_uri()}#variable={quote(SPEED, safe='')}&start=-23&end=-16")
    assert times_of(page, "#main-curves rect.finding") == (-23, -16)
    assert listed_ids(page)[0] == result.explain(curves)[SPEED].idxmax()
    page.goto(f"{path.as_uri()}#variable=pitch&start=-5&end=0")
    page.locator("#order").get_by_text("mean of pitch").wait_for()
    assert listed_ids(page)[0] == IDS[curves.values_of("pitch")[:, -6:].mean(axis=1).argmax()]
    page.goto(f"{path.as_uri()}#flight=nobody")
    page.get_by_text("has no sample with that id").wait_for()


def test_the_keyboard_on_a_narrow_dark_screen(path, open_page):
    page = open_page(path, width=390, color_scheme="dark")
    first = listed_ids(page)[:3]
    page.get_by_role("button", name="Main reasons").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert page.locator("#name").inner_text() == first[1]
    assert 0 <= page.locator("#name").bounding_box()["y"] < 100
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("svg text").first.bounding_box()["height"] >= 10
    stroke = page.locator("path.own").first.evaluate("path => getComputedStyle(path).stroke")
    assert min(map(int, re.findall(r"\d+", stroke))) > 200


def test_a_large_fleet_is_listed_whole_and_drawn_in_part(tmp_path, monkeypatch, open_page):
    monkeypatch.setattr(page_module, "_MAX_BYTES", 400_000)
    monkeypatch.setattr(page_module, "_MIN_BYTES_FOR_CURVES", 0)
    values = np.random.default_rng(0).normal(size=(600, 300, 3))
    values[599, 100:140, 1] += 6
    screening = fs.screen(values)
    path = fs.write_flights(values, tmp_path / "flights.html", screening=screening)
    empty = len(flights_html(values[:1, :2]))
    assert 250_000 < path.stat().st_size - empty < 400_000
    page = open_page(path)
    assert "All 600 samples are listed, but" in page.locator("header").inner_text()
    assert (page.locator("#name").inner_text(), page.locator("figure").count()) == ("599", 3)
    page.get_by_role("button", name="Oddness").click()
    page.locator("#list tbody a").first.click()
    assert "this is not one of them" in page.locator("#facts").inner_text()


def test_only_the_analysed_flights_get_held_out_predictions(study, path):
    curves, _, result = study
    shown = column(path.read_text(encoding="utf-8"), "Predicted")["values"]
    assert shown == pytest.approx(result.samples.loc[IDS, "predicted"].tolist(), abs=0.5)
    assert np.abs(shown - result.predict(curves)).max() > 2
    namesakes, _ = make_curves(1)
    shown = column(flights_html(namesakes[:9], result=result), "Predicted")["values"]
    assert shown == pytest.approx(result.predict(namesakes[:9]), abs=0.5)


def test_the_chance_and_its_shares_are_those_of_the_event():
    curves, y = make_curves(0)
    labels = np.where(y > y.quantile(0.7), "long", "normal")
    result = fs.analyze(curves, labels, **FAST)
    for flights, y in (make_curves(0), make_curves(1)):
        html = flights_html(flights, result=result)
        assert np.corrcoef(column(html, "Chance")["values"], y)[0, 1] > 0.6
    details = data_of(html, "row-0")
    chance = 100 * result.predict_proba(flights)["long"].iloc[0]
    assert (details["explainedClass"], details["total"]) == ("long", round(chance))


def test_thinning_keeps_spikes_and_gaps():
    values = np.linspace(9, 0, 1000)[None].copy()
    values[0, 501], values[0, 700:800] = 50, np.nan
    thinned = thin(values, 128)[0]
    assert (len(thinned), np.nanmax(thinned), np.isnan(thinned).any()) == (128, 50, True)
    assert (np.diff(thinned[:60]) < 0).all()


def test_what_does_not_belong_together_is_refused(study):
    curves, y, result = study
    with pytest.raises(fs.InputError, match="other samples"):
        flights_html(curves[:50], screening=fs.screen(curves[50:100]))
    with pytest.raises(fs.InputError, match="one for each sample"):
        flights_html(curves, result=result, y=y.to_numpy()[:5])
