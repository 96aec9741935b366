import csv
import json
import shutil

import pytest

from pipeline.report import tables
from tests.pipeline.workspace import Workspace
from tests.samples import themed_rows, write_csv

MARKUP = '</script><img src="x" onerror="window.ran = 1"><script>window.ran = 1</script>'
LABEL = "=1+1<b>x</b>"


@pytest.fixture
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
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", *quiet):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.mark.slow
def test_the_page_works_offline_and_shows_markup_as_text(browser, tmp_path):
    runs = {name: {"model": name, "corpus": "themes", "hidden": 3} for name in ("lsa", "docnade")}
    workspace = Workspace.create(tmp_path, runs=runs)
    rows = [
        (id_, f"{text} {MARKUP}", LABEL if label == "fruit" else label) for id_, text, label in themed_rows()
    ]
    write_csv(tmp_path / "themes.csv", rows)
    workspace.repro()
    page = (tmp_path / "reports/index.html").as_uri()
    browser.get(page)

    def find(selector):
        return browser.find_elements("css selector", selector)

    assert "ranks first of 2" in find("h1")[0].text and "±" in find(".leaderboard td")[0].text
    for button in find("[data-run]"):
        button.click()
        topics, shown = find("[data-part=topics] button"), set()
        for topic in topics:
            topic.click()
            shown.add(find("[data-part=typical]")[0].text)
        assert len(topics) == 3 and len(shown) > 1 and all(MARKUP in text for text in shown)
    find("[data-part=topic-search]")[0].send_keys("nothing")
    assert not find("[data-part=topics] button")
    assert LABEL in find("[data-part=confusion]")[0].text and LABEL in find("pre")[0].text
    assert not find("img") and browser.execute_script("return window.ran") is None
    assert browser.get_log("browser") == []
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    requested = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert {url for url in requested if not url.startswith(("data:", "chrome:"))} == {page}
    browser.set_window_size(400, 800)
    browser.refresh()
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_exports_keep_names_as_text():
    figures = {
        "accuracy": {
            "validation": 0.5,
            "test": -0.25,
            "low": -0.5,
            "high": 0.0,
            "standing": "",
            "best": "a_b",
        }
    }
    entry = {"run": "a_b", "corpus": "c", "model": "=cmd.py:A", "seeds": [0], "figures": figures}
    entries = [entry | {"uses_labels": False, "likelihood_kind": "", "ranked_by": "accuracy"}]
    (row,) = csv.DictReader(tables.summary_csv(entries).splitlines())
    assert (row["model"], row["test"]) == ("'=cmd.py:A", "-0.25")
    assert r"a\_b & -0.250 $\pm$0.250" in tables.latex(entries)
    assert "| a_b | -0.250 ±0.250 |" in tables.markdown(entries)
