"""The manual's examples run, its links lead somewhere, and its lists are those of the code."""

import re

import pandas as pd
import pytest

from benchmarks.studies.results import STUDIES, fingerprint
from docs import lists
from tests.pipeline.workspace import ROOT
from tests.samples import write_csv

PAGES = lists.PAGES


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_page_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)


def test_the_generated_lists_are_current():
    for page in PAGES:
        assert lists.rewritten(page) == page.read_text(encoding="utf-8"), "Run `python -m docs.lists`."


@pytest.mark.parametrize("study", STUDIES)
def test_a_studys_page_has_no_figure_that_was_typed(study):
    text = (ROOT / f"docs/studies/{study}.md").read_text(encoding="utf-8")
    assert f"generated: {study} " in text
    prose = re.sub(r"(?s)```.*?```|CC BY\S* \d\.\d", "", lists.MARKED_TABLE.sub("", text))
    assert not re.findall(r"\d\.\d+|^\|", prose, re.MULTILINE)


def test_a_studys_fingerprint_follows_its_settings(tmp_path, monkeypatch):
    before, text = fingerprint("trends"), STUDIES["trends"].read_text()
    monkeypatch.setitem(STUDIES, "trends", tmp_path / "trends.yaml")
    STUDIES["trends"].write_text(f"# A comment\n{text}")
    assert fingerprint("trends") == before
    STUDIES["trends"].write_text(text.replace("seed: 0", "seed: 1"))
    assert fingerprint("trends") != before


def test_only_the_page_on_formats_names_a_commit():
    for page in PAGES:
        commits = re.findall(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7}\b", page.read_text(encoding="utf-8"))
        assert page.name == "formats.md" or not commits, page


def test_the_python_examples_run_one_after_another(tmp_path, monkeypatch):
    """Those of extending.md and serving.md need a workspace, and run among its tests."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    for name in ("tickets.csv", "data/tickets.csv"):
        table = pd.read_csv(write_csv(tmp_path / name))
        table.rename(columns={"text": "body", "label": "queue"}).to_csv(name, index=False)
    names = {"texts": ["apple pear"]}
    for page in (
        "python",
        "corpora",
        "protocol",
        "models/generative",
        "models/derived",
        "topics",
        "routing",
        "search",
    ):
        for example in examples(f"docs/{page}.md"):
            offline = example.replace('"fusion", corpus)', '"fusion", corpus, views=["ngrams", "tfidf"])')
            offline = offline.replace('"hybrid", corpus)', '"hybrid", corpus, encoder="none")')
            offline = re.sub(r"epochs=\d+", "epochs=1", offline)
            exec(offline.replace("count=50", "count=5").replace("count=20", "count=3"), names)
    assert names["router"].predict(["apple pear"]) == {"queue": [["fruit"]]}
