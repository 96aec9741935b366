"""A workspace keeps its themes from night to night, with the user's edits, and reports on them."""

import pandas as pd
import pytest

import reprlab
from pipeline import themes
from tests.pipeline.browsing import MARKUP
from tests.pipeline.workspace import Workspace
from tests.topics.survey import survey, themes_of
from tests.topics.test_report import planted


@pytest.mark.drill
def test_edits_last_a_new_theme_is_in_the_news_and_the_export_and_a_router_have_them(tmp_path):
    topics = {
        "model": "clustered_topics",
        "corpus": "answers",
        "count": 3,
        "prior": "none",
        "init_from": "words",
    }
    desk = Workspace.create(
        tmp_path / "desk",
        corpora={"answers": {"source": "answers.csv"}},
        runs={"words": {"model": "tfidf", "corpus": "answers"}},
        derived_runs={"topics": topics},
        evaluation={"skip": ["search", "coherence", "pictures"]},
    )
    (rows := survey(400, 0)[["text"]]).to_csv(desk.path / "answers.csv", index=False)
    desk.repro()
    table = pd.read_csv(file := desk.path / "themes/answers.csv")
    table.replace({"kind nurses": "Stäff"}).assign(note="mine").to_csv(
        file, sep=";", index=False, encoding="utf-8-sig"
    )
    pd.concat([rows, survey(80, 1), survey(30, 2, ["food"])])[["text"]].to_csv(
        desk.path / "answers.csv", index=False
    )
    assert "the theme “cold food” is new, with" in desk.run("reprlab", "repro")
    printed = desk.run("reprlab", "topics", "best")
    assert (
        "Stäff" in printed
        and "cold food (new)" in printed
        and list(pd.read_csv(file)["note"][:3]) == ["mine"] * 3
    )
    assert desk.repro() == set()

    desk.run("reprlab", "topics", "best", "--topics", "2", "-o", "cut.csv")
    assert "--topics" in desk.run("reprlab", "topics", "best", "--labels", "cut.csv", succeeds=False)
    desk.run("reprlab", "export", "best", "portable", "--topics")
    script = (
        "from portable.model import Model; print(*Model().assign(['kind nurses, caring polite'])['name'])"
    )
    assert desk.run("python", "-c", script).strip() == "Stäff"
    corpus = reprlab.read_corpus(desk.path / "answers.csv", classes=file)
    router = reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus))
    assert router.predict(["kind nurses, caring polite", "cold food soup menu"])["label"] == [
        ["Stäff"],
        ["cold food"],
    ]


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_fits_opens_a_theme_on_its_rows_and_keeps_text_as_text(browser, cli, tmp_path, width):
    themes_of(survey(400, 0))[0].save("model")
    table = planted().replace({"Clinic": f"Clinic {MARKUP}"})
    table.assign(text=table["text"] + MARKUP + "y" * 200).to_csv("answers.csv", index=False)
    cli("topics", "model", "answers.csv", "--by", "service", "--tone", "stars", "-o", "themes.html")
    metrics = {"width": width, "height": 850, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get_log("browser")
    browser.get((tmp_path / "themes.html").as_uri())

    def find(selector):
        return browser.find_elements("css selector", selector)

    find(".theme summary")[0].click()
    browser.implicitly_wait(5)
    assert len(find(".theme[open] .rows li")) == 15 and MARKUP in find(".rows li")[0].text
    browser.implicitly_wait(0)
    find(".theme[open] button")[0].click()
    assert len(find(".rows li")) == 115 and len(find(".theme[open] .columns div")) == 6
    assert "has grown" in find("main")[0].text and not find("img") and not browser.get_log("browser")
    assert browser.execute_script(
        "return [window.ran, document.documentElement.scrollWidth <= innerWidth]"
    ) == [None, True]


def test_forgotten_words_leave_the_table_and_merge_no_themes(tmp_path):
    (file := tmp_path / "t.csv").write_text(
        'Topic,Name,description\n0,Smith,"Smith, late"\n1,Jones,\n2,王建国、报告,\n3,,\n4,late,', "utf-8"
    )
    themes.scrub(file, "smith jones late 王建国的报告", "late blacksmith 这个报告")
    assert file.read_text("utf-8").split("\n")[1:-1] == [
        '0,theme 0,"…, late"',
        "1,theme 1,",
        "2,theme 2,",
        "3,,",
        "4,late,",
    ]
