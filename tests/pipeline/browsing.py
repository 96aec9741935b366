"""A real browser, and a workspace whose report has every kind of thing to show."""

import os
import shutil

import numpy as np
from selenium import webdriver

from tests.pipeline.workspace import Workspace
from tests.samples import themed_rows, write_csv

MARKUP = '</script><img src="x" onerror="window.ran = 1"><script>window.ran = 1</script>'
LABEL = "=1+1<b>x</b>"


def chromium():
    """None where it is not installed."""
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        return None
    options = webdriver.ChromeOptions()
    options.binary_location = program
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
    ]
    for flag in ("--headless", *["--no-sandbox"] * (os.geteuid() == 0), "--disable-dev-shm-usage", *quiet):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def make_reported(path):
    """One corpus has 77 long class names, seeds, a supervised run and two failures. One has no labels."""
    once, derived = {"repeat": False}, {"prior": "none", "repeat": False}
    runs = {
        "words": {"model": "tfidf", "corpus": "many", **once},
        "lsa": {"model": "lsa", "corpus": "many", "hidden": 20},
        "untrained": {"model": "dbn", "corpus": "many", "hidden": [20, 1], "epochs": 2, **once},
        "taught": {
            "model": "classifier",
            "corpus": "many",
            "hidden": [40],
            "epochs": 30,
            "learning_rate": 0.1,
            **once,
        },
        "wild": {"model": "docnade", "corpus": "many", "hidden": 2, "learning_rate": 1e30, **once},
        "rsm": {"model": "rsm", "corpus": "bare", "hidden": 4, "epochs": 3, **once},
    }
    themes = {"model": "clustered_topics", "corpus": "bare", "init_from": "rsm", "count": 3, **derived}
    workspace = Workspace.create(
        path,
        corpora={"many": {"source": "many.csv", "label": "label"}, "bare": {"source": "themes.csv"}},
        runs=runs,
        derived_runs={"themes": themes},
        extra_seeds=[1],
        promotion={"jobs": ["routing"]},
        evaluation={"ais_steps": 20},
    )
    write_csv(path / "themes.csv", [(id_, f"{text} {MARKUP}", "") for id_, text, _ in themed_rows()])
    words = np.random.default_rng(0).integers(14, size=(1200, 5)) + 8 * (np.arange(1200) % 77)[:, None]
    names = [LABEL, *(f"c{n}_balance_not_updated_after_cheque_or_cash_deposit" for n in range(1, 77))]
    write_csv(
        path / "many.csv",
        [(n, " ".join(f"w{w}" for w in row) + f" {MARKUP}", names[n % 77]) for n, row in enumerate(words)],
    )
    workspace.run("reprlab", "repro", succeeds=False)
    workspace.run("reprlab", "audit", "lsa")
    workspace.run("reprlab", "stage", "publish")


class Page:
    def __init__(self, browser, workspace, address, width=1280):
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
