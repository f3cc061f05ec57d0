"""The report as its readers meet it. `open_page` fails a test that causes any request or error."""

import re
from datetime import date

import numpy as np
import pytest
from made_results import build_answer

import fdaselect as fs

NUMBER = re.compile(r"(?<![\w.])\d[\d,]*(?:\.\d+)?(?:e-\d+)?")

LABELS_OUT_OF_PLACE = """() => [...document.querySelectorAll("svg text")].filter(text => {
    const [own, frame] = [text, text.ownerSVGElement].map(each => each.getBoundingClientRect());
    const margins = [own.left - frame.left, frame.right - own.right,
                     own.top - frame.top, frame.bottom - own.bottom];
    const scale = text.ownerSVGElement.getScreenCTM().a;
    const size = scale * parseFloat(getComputedStyle(text).fontSize);
    return Math.min(...margins) < -1 || size < 10.5;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def report(awkward_folder):
    return awkward_folder / "report.html"


def column(page, section, index):
    return page.locator(f"#{section} tbody tr:visible td:nth-child({index})").all_inner_texts()


def numbers_in(text):
    return set(NUMBER.findall(text))


@pytest.mark.parametrize("is_event", [False, True])
def test_every_number_of_the_answer_stands_in_its_table_and_its_figure(
    is_event, open_page, tmp_path
):
    flights = fs.simulate.approaches(100)
    curves, y = flights.curves.select(["airspeed", "tailwind", "weight_t"]), flights.y
    y, options = ((y > y.quantile(0.7)).rename("long"), {"positive": True}) if is_event else (y, {})
    steps = ["variables", "drivers", "intervals"]
    result = fs.analyze(curves, y, steps=steps, effort=0.3, random_state=0, n_jobs=1, **options)
    page = open_page(fs.write_report(result, tmp_path / "report.html"))
    headline, *sentences = page.locator(".findings p").all_inner_texts()
    roles = column(page, "variables", 2)
    assert numbers_in(headline) == {str(roles.count("drives")), str(len(roles))}

    figure = "\n".join(page.locator("#answer svg text").all_text_contents())
    sized = [text for text in sentences if any(name in text for name in result.drivers)]
    assert len(sized) >= 2
    for text in sized:
        name = next(name for name in result.drivers if name in text)
        rows = page.locator("#sizes tr", has_text=name).all_inner_texts()
        assert any(numbers_in(text) <= numbers_in(row) for row in rows), text
        own_labels = re.findall(f"^{name}\n.*\n.*", figure, re.MULTILINE)
        assert any(numbers_in(text) <= numbers_in(labels) for labels in own_labels), text
        size = result.answer.verdicts[name].size
        assert size in page.locator("#variables tr", has_text=name).first.inner_text()
        assert page.locator(f"#variable-{name} .size").inner_text() == size

    prediction = " ".join(page.locator("#figure-held_out text").all_text_contents())
    for text in set(sentences) - set(sized):
        assert numbers_in(text) <= numbers_in(prediction), text

    if is_event:
        rule = result.rule.iloc[0]
        flagged = [str(rule["hits"]), str(rule["false_alarms"])]
        assert column(page, "rule", 2) == flagged
        assert set(flagged) <= numbers_in(page.locator("#rule p").first.inner_text())


def test_the_numbers_of_a_difference_stand_in_its_table_and_its_figure(open_page, tmp_path, rng):
    is_after = np.arange(40) % 2 == 1
    values = rng.normal(size=(40, 32)) + 3 * np.outer(is_after, abs(np.arange(32) - 12) < 4)
    y = np.where(is_after, "after", "before")
    result = fs.analyze({"Pz": values}, y, steps=["intervals"], assigned=True, random_state=0)
    page = open_page(fs.write_report(result, tmp_path / "report.html"))
    sentence = page.locator(".findings p").first.inner_text()
    row = page.locator("#curves tbody tr").first.inner_text()
    assert len(numbers_in(row)) >= 6
    assert numbers_in(sentence) - {"95"} == numbers_in(row)
    figure = " ".join(page.locator("#answer svg text").all_text_contents())
    assert "95%" in figure
    assert numbers_in(sentence.partition("(")[0]) <= numbers_in(figure)


def test_the_first_screen_holds_the_answer_the_caution_and_one_figure(report, awkward, open_page):
    page = open_page(report)
    assert page.locator(".findings p").all_inner_texts() == [*map(str, awkward.answer.sentences)]
    for part in ("#answer .caution", "#answer svg"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] < 800


def test_every_name_leads_to_its_card_and_stays_text(report, awkward, open_page):
    page, names = open_page(report), list(awkward.variables["variable"])
    assert sorted(page.locator(".card h3").all_inner_texts()) == sorted(names)
    assert page.locator("main :is(script, b, i)").count() == 0
    links = page.evaluate("""() => [...document.querySelectorAll("a")].map(link => {
        const target = document.getElementById(link.getAttribute("href").slice(1));
        const card = target?.closest(".card")?.querySelector("h3").textContent;
        return [link.textContent.trim(), card, Boolean(target)];
    })""")
    assert all(exists for *_, exists in links)
    assert {(text, card) for text, card, _ in links if card} == {(name, name) for name in names}
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
    assert len(ids) == len(set(ids))

    page.locator("#answer svg a").first.click()
    assert page.locator(":target h3").inner_text() == "<script>"
    navigation, card = (page.locator(each).bounding_box() for each in ("nav", ":target"))
    assert navigation["y"] == 0
    assert navigation["height"] <= card["y"] < 100


def test_the_keyboard_sorts_filters_and_follows_a_name(report, awkward, open_page):
    page = open_page(report)
    page.locator("#evidence .filter input").focus()
    headings = page.locator("#evidence th").all_inner_texts()
    for _ in range(headings.index("Importance") + 1):
        page.keyboard.press("Tab")
    by_importance = list(awkward.variables.sort_values("importance")["variable"])
    for expected in (by_importance, by_importance[::-1]):
        page.keyboard.press("Enter")
        assert column(page, "evidence", 1) == expected
    assert page.locator("[aria-sort=descending]").inner_text() == "Importance"

    page.locator("#variables .filter input").focus()
    page.keyboard.type("TEMP")
    assert column(page, "variables", 1) == ["température"]
    for _ in range(page.locator("#variables th").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator(":target h3").inner_text() == "température"


def test_print_has_every_row_the_source_and_the_date(report, awkward, open_page):
    page = open_page(report, width=680, color_scheme="dark")
    page.locator("#variables .filter input").fill("nothing at all")
    assert not column(page, "variables", 1)
    page.emulate_media(media="print")
    assert page.locator("tr:visible").count() == page.locator("tr").count()
    assert page.locator("svg:visible").count() == page.locator("figcaption:visible").count() > 10
    assert page.evaluate("document.documentElement.scrollWidth") == 680
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(34, 34, 34)"
    assert re.search(rf"Source: .* {date.today().year}\.", page.locator("#answer").inner_text())


def test_nothing_is_missing_without_scripts(report, open_page):
    plain, scripted = open_page(report, java_script_enabled=False), open_page(report)
    assert (
        plain.locator("main").inner_text().split() == scripted.locator("main").inner_text().split()
    )
    assert plain.locator("button, input").count() == 0


def test_figures_follow_dark_mode(report, open_page):
    page = open_page(report, color_scheme="dark")
    colours = page.evaluate("""() => [getComputedStyle(document.body).backgroundColor,
        ...[...document.querySelectorAll("svg text")].map(text => getComputedStyle(text).fill)]""")
    paper, *inks = (np.mean([int(each) for each in re.findall(r"\d+", rgb)]) for rgb in colours)
    assert paper < 40 < 150 < min(inks)


@pytest.mark.parametrize("names", ["awkward", "long"])
def test_on_a_phone_no_label_is_small_or_cut_off(names, report, open_page, tmp_path):
    if names == "long":
        long = [f"flight_data_recorder/engine_{k}/exhaust_gas_temperature_filtered" for k in "012"]
        result = build_answer(long, n_found=2, target="distance_" * 8)
        report = fs.write_report(result, tmp_path / "report.html")
    page = open_page(report, width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(LABELS_OUT_OF_PLACE) == []
