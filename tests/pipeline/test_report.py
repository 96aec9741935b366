"""The report in a real browser: a corpus with 77 classes and seeds, and one with no labels."""

import json
import os
import shutil

import numpy as np
import pytest
from filelock import FileLock
from sklearn.metrics import f1_score

from tests.pipeline.workspace import Workspace, eventually
from tests.samples import themed_rows, write_csv

MARKUP = '</script><img src="x" onerror="window.ran = 1"><script>window.ran = 1</script>'
LABEL = "=1+1<b>x</b>"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
    ]
    for flag in ("--headless", *["--no-sandbox"] * (os.geteuid() == 0), "--disable-dev-shm-usage", *quiet):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    path = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "reported"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            once = {"repeat": False}
            runs = {
                "words": {"model": "tfidf", "corpus": "many", **once},
                "lsa": {"model": "lsa", "corpus": "many", "hidden": 20},
                "rsm": {"model": "rsm", "corpus": "bare", "hidden": 4, "epochs": 3, **once},
            }
            derived = {
                "themes": {
                    "model": "clustered_topics",
                    "corpus": "bare",
                    "prior": "none",
                    "init_from": "rsm",
                    "count": 3,
                    **once,
                }
            }
            corpora = {"many": {"source": "many.csv", "label": "label"}, "bare": {"source": "themes.csv"}}
            workspace = Workspace.create(
                path, corpora=corpora, runs=runs, derived_runs=derived, extra_seeds=[1]
            )
            write_csv(path / "themes.csv", [(id_, f"{text} {MARKUP}", "") for id_, text, _ in themed_rows()])
            words = (
                np.random.default_rng(0).integers(14, size=(1200, 5)) + 8 * (np.arange(1200) % 77)[:, None]
            )
            rows = [
                (n, " ".join(f"w{w}" for w in row) + f" {MARKUP}", f"c{n % 77}" if n % 77 else LABEL)
                for n, row in enumerate(words)
            ]
            write_csv(path / "many.csv", rows)
            workspace.repro()
            workspace.run("reprlab", "audit", "lsa")
            workspace.run("reprlab", "stage", "publish")
    return Workspace(path)


class Page:
    def __init__(self, browser, workspace, address, width=1300):
        self.browser, self.uri = browser, (workspace.path / "reports/index.html").as_uri()
        metrics = {"width": width, "height": 850, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.get("about:blank")
        browser.get(f"{self.uri}#{address}")

    def find(self, selector):
        return self.browser.find_elements("css selector", f"main:not([hidden]) {selector}")

    def text(self, part):
        return self.find(f"[data-part={part}]")[0].get_attribute("innerText")

    def rows(self, part):
        return [line.split("\t") for line in self.text(part).splitlines()[1:] if "\t" in line]

    def script(self, source):
        return self.browser.execute_script(f"return {source}")


def test_the_verdict_and_the_pair_say_what_compare_says(browser, reported):
    page = Page(browser, reported, "corpus=many&run=words&other=lsa")
    found = {r["metric"]: r for r in json.loads(reported.run("reprlab", "compare", "words", "lsa", "--json"))}
    shown, gap = {row[0]: row for row in page.rows("gaps")}["Same kind"], found["ir_precision"]
    assert shown[3:] == [
        f"{gap['difference']:+.3f}",
        f"{gap['low']:+.3f} to {gap['high']:+.3f}",
        gap["verdict"],
    ]
    cards = [card.text for card in page.find(".cards article")]
    assert cards[0].startswith("For search") and "one kind together\nlsa" in cards[-1]
    assert f"TF-IDF (words): {-gap['difference']:+.3f}" in cards[-1]
    assert "reprlab predict" in cards[1] and ["hidden", "", "20"] in page.rows("settings")
    assert "Only words: " in page.text("disagreements") and MARKUP in page.text("disagreements")
    assert "reprlab reproduce " in page.text("lineage") and "label errors" in page.text("data")


def test_classes_are_listed_with_scikit_learns_scores(browser, reported):
    import pandas as pd

    page, scores = (
        Page(browser, reported, "corpus=many&run=lsa"),
        pd.read_parquet(reported.path / "results/lsa/details/test.parquet"),
    )
    gold, predicted = scores["labels"].str[0], scores["predicted"].str[0]
    rows = page.rows("classes")
    expected = f1_score(gold, predicted, labels=[row[0] for row in rows], average=None)
    np.testing.assert_allclose([float(row[4]) for row in rows], expected, atol=0.006)
    assert len(rows) == gold.nunique() > 70 and "→" in page.text("confused")
    rarest = json.loads((reported.path / "artifacts/models/lsa/vocabulary.json").read_text())[-1]
    page.find("[data-part=word-search]")[0].send_keys(rarest)
    assert page.text("neighbours").startswith(f"{rarest}\t")


def test_the_address_names_the_run_and_back_restores_it(browser, reported):
    page = Page(browser, reported, "corpus=many")

    def shown():
        return {picker.get_attribute("value") for picker in page.find("[data-key=run]")}, page.text(
            "lineage"
        ).split(",")[0]

    page.find("[data-part=explorer] option[value=words]")[0].click()
    eventually(lambda: shown() == ({"words"}, "tfidf"), 10)
    assert "run=words" in browser.current_url
    assert "has no topics" in page.text("topics") and "has no word vectors" in page.text("neighbours")
    browser.get("about:blank")
    browser.back()
    eventually(lambda: shown() == ({"words"}, "tfidf"), 10)
    browser.back()
    eventually(lambda: shown() == ({"lsa"}, "lsa"), 10)


def test_the_leaderboard_sorts_filters_and_is_one_stop_for_tab(browser, reported):
    page = Page(browser, reported, "corpus=many")

    def order():
        return [link.text for link in page.find(".leaderboard tbody tr:not([hidden]) a")]

    for expected in (["lsa", "words"], ["words", "lsa"], ["lsa", "words"]):
        page.find(".leaderboard thead button")[1].click()
        assert order() == expected
    page.find(".leaderboard a")[0].send_keys("\ue015")  # the arrow down
    assert (
        browser.switch_to.active_element.text == "words"
        and len(page.find(".leaderboard a[tabindex='0']")) == 1
    )
    page.find("[data-part=filter]")[0].send_keys("TFIDF")
    assert order() == ["words"] and page.text("shown") == "1 of 2 runs"


def test_without_labels_it_advises_on_topics_offline_and_shows_markup_as_text(browser, reported):
    browser.get_log("performance")
    page = Page(browser, reported, "corpus=bare&run=themes")
    assert [card.text.splitlines()[0] for card in page.find(".cards article")] == ["For search", "For topics"]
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
    assert child["seconds"] == pytest.approx(
        sum(run["lineage"][0]["train seconds"] for run in (own, parent)), abs=0.002
    )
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
    lines = (
        "[...document.querySelectorAll('[data-part=figures] td')].map((cell) => { const range = new Range(); "
    )
    assert (
        max(page.script(lines + "range.selectNodeContents(cell); return range.getClientRects().length; })"))
        == 1
    )
    assert page.script(
        "[...document.querySelectorAll('.js-plotly-plot')].every((c) => c.layout.dragmode === false)"
    )
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
