"""The report in a real browser: a corpus with 77 classes and seeds, and one with no labels."""

import html
import json
import re
import shlex
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import ActionChains, Keys
from sklearn.metrics import f1_score

from tests.pipeline.browsing import MARKUP, Page
from tests.pipeline.workspace import eventually

at_both_widths = pytest.mark.parametrize("width", [390, 1280])


def test_the_verdict_and_the_pair_say_what_compare_says(browser, reported):
    page = Page(browser, reported, "corpus=many&run=words&other=lsa")
    found = {r["metric"]: r for r in json.loads(reported.run("reprlab", "compare", "words", "lsa", "--json"))}
    shown, gap = {row[0]: row for row in page.rows("gaps")}["Same kind"], found["ir_precision"]
    assert gap["difference"] < 0 and shown[3:] == [
        f"{-gap['difference']:+.3f}",
        f"{-gap['high']:+.3f} to {-gap['low']:+.3f}",
        gap["verdict"],
    ]
    printed = reported.run("reprlab", "compare", "words", "lsa", "--metric", "ir_precision").splitlines()[1]
    assert printed.split()[3:6] == ["lsa", shown[3], f"{-gap['high']:.3f}"]
    page.find(".cards summary")[-1].click()
    cards = [card.text for card in page.find(".cards article")]
    assert [card.split()[0] for card in cards] == ["Routing", "Topics", "Search", "Vectors"]
    assert f"TF-IDF (words): {-gap['difference']:+.3f}" in cards[-1] and "Vectors\nlsa" in cards[-1]
    assert "reprlab predict" in cards[0] and ["hidden", "", "20"] in page.rows("settings")
    assert "Only words: " in page.text("disagreements") and MARKUP in page.text("disagreements")
    assert "reprlab reproduce " in page.text("lineage") and "label errors" in page.text("data")


def test_classes_are_listed_with_scikit_learns_scores(browser, reported):
    page, scores = (
        Page(browser, reported, "corpus=many&run=lsa"),
        pd.read_parquet(reported.path / "results/lsa/details/test.parquet"),
    )
    gold, predicted = scores["labels"].str[0], scores["predicted"].str[0]
    listed = page.rows("classes")
    rows = [row for row in listed if row[-1] != "not tested"]
    assert len(listed) == 77 > len(rows)
    # A class with one row, which it misses, may still be a fair one.
    assert all(float(row[5].split("–")[1]) > 0.5 for row in rows if row[1] == "1" and row[4] == "0.00")
    expected = f1_score(gold, predicted, labels=[row[0] for row in rows], average=None)
    np.testing.assert_allclose([float(row[4]) for row in rows], expected, atol=0.006)
    assert len(rows) == gold.nunique() > 70 and "→" in page.text("confused")
    rarest = json.loads((reported.path / "artifacts/models/lsa/vocabulary.json").read_text())[-1]
    page.find("[data-part=word-search]")[0].send_keys(rarest)
    assert page.text("neighbours").startswith(f"{rarest}\t")


def test_the_address_names_the_run_and_back_restores_it(browser, reported):
    page = Page(browser, reported, "corpus=many&run=lsa")

    def shown():
        return {picker.get_attribute("value") for picker in page.find("[data-key=run]")}, page.text(
            "lineage"
        ).split(",")[0]

    page.find("[data-part=explorer] option[value=words]")[0].click()
    eventually(lambda: shown() == ({"words"}, "words: the model tfidf"), 10)
    assert "run=words" in browser.current_url
    assert "has no topics" in page.text("lacks") and "has no word vectors" in page.text("lacks")
    browser.get("about:blank")
    browser.back()
    eventually(lambda: shown() == ({"words"}, "words: the model tfidf"), 10)
    browser.back()
    eventually(lambda: shown() == ({"lsa"}, "lsa: the model lsa"), 10)


def test_the_leaderboard_sorts_filters_and_is_one_stop_for_tab(browser, reported):
    page = Page(browser, reported, "corpus=many")

    def order():
        return [link.text for link in page.find(".leaderboard tbody tr:not([hidden]) a")]

    ranked, scores = order(), reported.standings()
    falling = sorted(ranked, key=lambda run: -scores[run]["figures"]["ir_precision"]["test"])
    for expected in (falling, falling[::-1], ranked):
        page.find(".leaderboard thead button")[1].click()
        assert order() == expected
    page.find(".leaderboard a")[0].send_keys("\ue015")  # the arrow down
    assert (
        browser.switch_to.active_element.text == "words"
        and len(page.find(".leaderboard a[tabindex='0']")) == 1
    )
    page.find("[data-part=filter]")[0].send_keys("TFIDF")
    assert order() == ["words"] and page.text("shown") == "1 of 4 runs"


def test_without_labels_it_advises_on_topics_offline_and_shows_markup_as_text(browser, reported):
    browser.get_log("performance")
    page = Page(browser, reported, "corpus=bare&run=themes")
    assert [card.text.splitlines()[0] for card in page.find(".cards article")] == ["Topics", "Search"]
    assert "No other run has a comparable score" in page.find(".cards article")[0].text
    shown = set()
    for topic in page.find("[data-part=topics] option"):
        topic.click()
        shown.add(page.text("typical"))
    assert (
        len(shown) == 3
        and all(MARKUP in text for text in shown)
        and "needs a corpus with labels" in page.text("budgets")
    )
    own, parent = (json.loads(page.script("JSON.stringify(views[0].data.runs)"))[n] for n in (0, 1))
    (child,) = (run for run in (own, parent) if run["run"] == "themes")
    costs = [run["lineage"][0] for run in (own, parent)]
    paid = sum(own["train seconds"] for own in costs) + max(own["encode seconds"] for own in costs)
    assert child["seconds"] == pytest.approx(paid, abs=0.002)
    page = Page(browser, reported, "corpus=bare&run=rsm")
    assert "training loss" in page.text("learning") and "validation loss" in page.text("learning")
    assert not page.find("img") and page.script("window.ran") is None and browser.get_log("browser") == []
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    requested = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert {url for url in requested if not url.startswith(("data:", "chrome:", "about:"))} == {page.uri}


def test_on_a_phone_in_the_dark(browser, reported):
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    )
    page = Page(browser, reported, "corpus=many&run=lsa", width=390)
    assert page.script("document.documentElement.scrollWidth <= innerWidth")
    assert page.script("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    page = Page(browser, reported, "corpus=many&run=lsa", width=390)
    assert page.script(
        "[...document.querySelectorAll('.js-plotly-plot')].every((c) => c.layout.dragmode === false)"
    )
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


@at_both_widths
@pytest.mark.parametrize("address", ["corpus=many&run=lsa&other=taught", "corpus=bare&run=rsm"])
def test_every_table_shows_its_names_and_its_numbers_at_once(browser, reported, width, address):
    page = Page(browser, reported, address, width)
    hidden = """[...document.querySelectorAll('main:not([hidden]) :is(.list, .scroll:has(> .verdicts), dl)')]
        .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.dataset.part)"""
    assert page.script(hidden) == [] and page.script("document.documentElement.scrollWidth <= innerWidth")
    assert page.find(".leaderboard tbody th")[0].size["width"] < width / 2


@at_both_widths
def test_the_cost_charts_have_numbers_colours_and_names_that_do_not_touch(browser, reported, width):
    page = Page(browser, reported, "corpus=many&run=words&other=taught", width)
    for part in ("costs", "speeds"):
        names = eventually(lambda part=part: page.find(f"[data-part={part}] .annotation-text"), 10)
        boxes = [name.rect for name in names]
        for one, other in combinations(boxes, 2):
            gaps = (
                max(one[at], other[at]) - min(one[at] + one[size], other[at] + other[size])
                for at, size in (("x", "width"), ("y", "height"))
            )
            assert max(gaps) >= 0
        assert {"words", "taught (saw labels)"} <= {name.text for name in names}
        assert len(page.find(f"[data-part={part}] .xtick text")) >= 2
        colours = page.script(
            f"document.querySelector('[data-part={part}] .js-plotly-plot').data[0].marker.color"
        )
        assert set(colours[:2]) == {"#1d5fb4", "#c2571a"}
    narrow = page.script("logAxis('', [41, 48])")
    assert sum(narrow["range"][0] < np.log10(tick) < narrow["range"][1] for tick in narrow["tickvals"]) >= 2


@at_both_widths
def test_two_runs_say_who_saw_labels_and_why_the_leaderboard_differs(browser, reported, width):
    page = Page(browser, reported, "corpus=many&run=taught&other=untrained", width)
    assert "taught is better, but it saw the labels" in page.text("gaps")
    assert "taught (saw labels)" in page.text("curves") and "untrained" in page.text("curves")
    assert "Topic quality" in Page(browser, reported, "corpus=many&run=lsa&other=untrained", width).text(
        "gaps"
    )
    pair = "[{run: 'a', figures: {m: {}}}, {run: 'b', figures: {m: {standing: 'tied', best: 'a'}}}]"
    assert "calls this a tie" in page.script(f"verdictOn('m', {pair})")
    assert "Topic NMI on test" in page.find(".cards article")[1].text


@at_both_widths
def test_notes_blanks_and_failures_are_explained(browser, reported, width):
    page = Page(browser, reported, "corpus=many", width)
    explained = {term.text for term in page.find("[data-part=notes] dt")}
    cells = (cell.get_attribute("innerText") for cell in page.find(".leaderboard tbody th small"))
    assert {note for cell in cells for note in cell.split(", ") if note} | {"–"} == explained
    assert {"FAILED", "ais_bound/bag/raw", "2 seeds", "saw labels"} <= explained
    (failed,) = page.find(".leaderboard .failed")
    assert "FAILED" in failed.text and failed.rect["x"] + failed.rect["width"] < width
    board = page.find(".leaderboard")[0].rect
    assert width == 390 or board["x"] + board["width"] <= width
    whole = page.script("document.body.innerText")
    assert "untrained has failed" in whole and "not ranked: wild" in whole and "↑" not in whole


@at_both_widths
def test_a_click_on_a_name_keeps_the_other_choices_and_one_run_points_to_those_that_have_more(
    browser, reported, width
):
    page = Page(browser, reported, "corpus=many&run=lsa&other=taught&metric=nmi", width)
    page.find(".leaderboard a[data-opens=words]")[0].click()
    eventually(lambda: "run=words&other=taught&metric=nmi" in browser.current_url, 10)
    assert not any(box.is_displayed() for box in page.find("[data-part=explorer] input"))
    assert [link.text for link in page.find("[data-part=lacks] p:first-child a")] == ["lsa", "untrained"]


@at_both_widths
def test_the_map_names_its_other_classes_zooms_and_is_read_by_keyboard(browser, reported, width):
    page = Page(browser, reported, "corpus=many&run=lsa", width)

    def span():
        return np.ptp(
            page.script(
                "document.querySelector('main:not([hidden]) [data-part=map] "
                ".js-plotly-plot').layout.xaxis.range"
            )
        )

    assert "more classes" in page.text("map")
    whole, read = span(), set()
    for key in (Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ARROW_LEFT, Keys.ARROW_LEFT, "+"):
        page.find("[data-part=map]")[0].send_keys(key)
        read.add(page.text("picked"))
    assert len(read) > 1 and all("_deposit" in text for text in read) and span() == pytest.approx(whole / 2)
    page.find("[data-part=map-class] option")[20].click()
    assert len(page.find("[data-part=map] .legendtext")) == 2 and "in grey" in page.text("map")


@at_both_widths
def test_the_map_is_dragged_and_it_the_classes_and_the_topic_outlast_another_choice(browser, reported, width):
    page = Page(browser, reported, "corpus=many&run=lsa", width)

    def chart(what):
        return page.script(f"document.querySelector('[data-part=map] .js-plotly-plot').{what}")

    def state():
        pickers = page.find("[data-part=map-class], [data-part=topics] select")
        order = page.find("[data-part=classes] th[aria-sort]")[0].text
        return [picker.get_attribute("value") for picker in pickers], order, page.text("picked")

    assert chart("data[0].marker.color") not in [trace["marker"]["color"] for trace in chart("data.slice(1)")]
    assert MARKUP.split()[-1] in html.unescape(chart("data[1].hovertext[0]").replace("<br>", ""))
    start, area = chart("layout.xaxis.range[0]"), page.find("[data-part=map] .nsewdrag")[0]
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", area)
    ActionChains(browser).click_and_hold(area).move_by_offset(40, 0).move_by_offset(20, 0).release().perform()
    assert chart("layout.xaxis.range[0]") < start
    for selector, place in (("map-class] option", 20), ("topics] option", 3), ("classes] button", 4)):
        browser.execute_script(
            "arguments[0].scrollIntoView({block: 'center'})",
            found := page.find(f"[data-part={selector}")[place],
        )
        found.click()
    before = state()
    for choice in ("metric=nmi&run=lsa", "run=words", "run=lsa"):
        page.script(f"location.hash = 'corpus=many&{choice}'")
        eventually(lambda choice=choice: page.text("lineage").startswith(choice.rpartition("=")[2]), 10)
        assert state()[1:] == before[1:]
    assert state() == before


@pytest.mark.drill
def test_it_shows_hits_promises_and_champions_and_every_command_that_it_prints_runs(
    browser, reported, tmp_path
):
    page, copy = Page(browser, reported, "corpus=many&run=words&other=lsa"), reported.copy(tmp_path / "copy")
    # Some queries are cut out of the markup that every row has, and so find nothing in particular.
    for option in page.find("[data-searches=pair] option"):
        option.click()
        if hits := page.find("[data-searches=pair] .panels .right"):
            break
    assert (
        hits[0].text.splitlines()[1]
        == page.find("[data-searches=pair] .asked .right")[0].text.splitlines()[1]
    )
    assert "Version 1" in page.text("routing-champion") and "the champion" in page.text("routing-champion")
    promised, commands = dict(page.rows("promise")), set()
    for corpus in ("many", "bare"):
        page = Page(browser, reported, f"corpus={corpus}")
        commands |= {code.get_attribute("innerText") for code in page.find("code")}
    commands.add(re.search(r"reprlab reproduce \w+", page.text("lineage"))[0])
    pd.read_csv(copy.path / "many.csv")[:30].to_csv(copy.path / "new.csv")
    said = {command: copy.run(*shlex.split(command)) for command in sorted(commands)}
    assert {command.split()[1] for command in said} >= {
        "search",
        "predict",
        "topics",
        "encode",
        "compare",
        "audit",
    }
    command = next(own for own in said if "--precision" in own)
    assert f"covers {promised[f'{float(command.split()[-1]):.0%}']}" in said[command]
