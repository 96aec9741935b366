"""A desk in its third week, as its lead sees it in the terminal, in the report and in MLflow.

The second week's router was promoted, the third week's lost, and then the alias was moved back.
"""

import re

import pandas as pd
import pytest
import requests

from pipeline.environment import tool
from pipeline.tracking.describing import NOTE
from tests.evaluation.test_contest import frame
from tests.pipeline import servers
from tests.pipeline.browsing import Page
from tests.pipeline.conftest import shared
from tests.pipeline.workspace import Workspace, eventually, read_until

at_both_widths = pytest.mark.parametrize("width", [390, 1280])


def create(path, **sections):
    desk = Workspace.create(
        path,
        corpora={"tickets": {"source": "tickets.csv", "label": "label", "corrections": "corrections"}},
        runs={
            "words": {"model": "lsa", "corpus": "tickets", "hidden": 4},
            "finder": {"model": "bm25", "corpus": "tickets"},
        },
        derived_runs={
            "themes": {
                "model": "clustered_topics",
                "corpus": "tickets",
                "prior": "none",
                "init_from": "words",
                "count": 4,
            }
        },
        evaluation={"skip": ["few_labels", "clustering", "pictures"], "probe_strengths": [10]},
        **sections,
    )
    (path / "corrections").mkdir()
    frame(300, 0).to_csv(path / "tickets.csv", index=False)
    return desk


def add_rows(desk, count, seed):
    frame(count, seed).to_csv(desk.path / "tickets.csv", index=False, header=False, mode="a")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    def make(path):
        desk = create(path, promotion={"jobs": ["routing", "topics", "search"], "margin": 0.08})
        desk.repro()
        add_rows(desk, 1200, 1)
        assert "tickets@champion: words is the new champion, as version 2" in desk.run("reprlab", "repro")
        frame(20, 5).to_csv(path / "corrections/week3.csv", index=False)
        assert "tickets@champion: version 2 stays the champion" in desk.run("reprlab", "repro")
        desk.mlflow().set_registered_model_alias("tickets", "champion", "1")
        desk.environment["COLUMNS"] = None
        (path / "ending.txt").write_text(desk.run("reprlab", "stage", "publish"))

    return shared(tmp_path_factory, "third week", make)


def assert_fits_one_screen(ending):
    lines = ending.splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 100, ending


def test_the_terminal_ends_in_one_screen_with_each_jobs_run_score_rivals_and_command(desk):
    assert_fits_one_screen(ending := (desk.path / "ending.txt").read_text())
    best = next(
        entry for entry in desk.standings().values() if entry["jobs"].get("routing", {}).get("rank") == 1
    )
    routing = " ".join(ending.partition("Routing: use ")[2].partition("\n\n")[0].split())
    assert routing.startswith(
        f"{best['run']} It gets {best['figures']['accuracy']['test']:.0%} of the test rows"
    )
    assert "can go unread" in routing and "Next: " in routing and f"reprlab predict {best['run']}" in routing
    assert "Topics: use themes" in ending and "Search: use finder" in ending and "Same kind  " not in ending
    table = desk.run("reprlab", "leaderboard")
    assert "Same kind" in table and {line.split()[0] for line in table.splitlines() if line} > set(
        desk.standings()
    )


@pytest.mark.drill
def test_r8s_ending_fits_one_screen_too(tmp_path):
    """With R8's runs by their names and kinds, briefly trained on rows that need no download."""
    from ruamel.yaml import YAML

    from tests.pipeline.workspace import ROOT

    field = YAML(typ="safe").load(ROOT / "params.yaml")
    field["corpora"] = {"r8": {"source": "themes.csv", "label": "label", "counts": "sets"}}
    field["evaluation"]["ais_steps"] = 20
    workspace = Workspace.create(tmp_path / "r8", **field)
    workspace.environment["COLUMNS"] = None
    assert_fits_one_screen(workspace.run("reprlab", "repro").partition("Running stage 'publish'\n")[2])


@at_both_widths
def test_the_report_leads_with_what_she_gets_and_says_what_changed_and_why(browser, desk, width):
    page, ending = Page(browser, desk, "", width), " ".join((desk.path / "ending.txt").read_text().split())
    _, run, headline, standing, *_ = page.find(".cards article")[0].text.splitlines()
    assert f"use {run} {headline} {standing}" in ending and "Macro F1" not in headline
    unread, precision = re.search(r"(\d+)% can go unread, with at least (\d+%)", headline).groups()
    assert float(dict(page.rows("promise"))[precision].strip("%")) == pytest.approx(float(unread), abs=0.55)
    assert "Coverage at 95%" not in page.script("document.body.textContent")
    changes = page.text("changes")
    assert (
        "20 rows are new" in changes
        and "drift" in changes
        and "alias was moved back from version 2" in changes
    )
    story = page.text("routing-champion")
    for part in (
        "It is the first, from a corpus of 300 rows",
        "new champion, as version 2",
        "Version 2 stays",
    ):
        assert part in story
    assert "Version 1" in page.find("[data-part=routing-champion] .right")[0].text
    themes, names = page.find("[data-part=lasting] tbody th"), pd.read_csv(desk.path / "themes/tickets.csv")
    assert sorted(theme.text.splitlines()[0] for theme in themes) == sorted(names["name"])
    assert page.text("lineage").startswith(f"{run}: ")
    assert re.search(r"\d\.\d\d–\s*\d\.\d\d", page.text("weakest"))
    assert (
        page.script("document.documentElement.scrollWidth <= innerWidth") and browser.get_log("browser") == []
    )


@at_both_widths
def test_the_menu_stays_and_a_searcher_shows_its_searches_and_no_empty_panel(browser, desk, width):
    page = Page(browser, desk, "run=finder", width)
    for entry in browser.find_elements("css selector", ".menu button")[::-1]:
        entry.click()
        top = page.script("document.activeElement.getBoundingClientRect().top")
        menu = page.script("document.querySelector('.menu').getBoundingClientRect().toJSON()")
        assert 0 <= menu["top"] < 60 and menu["bottom"] - 1 <= top < 850, entry.text
    assert {"Routing", "Topics", "Search"} < {
        e.text for e in browser.find_elements("css selector", ".menu button")
    }
    shown = [
        panel.text.splitlines()[0]
        for panel in page.find("[data-part=explorer] article")
        if panel.is_displayed()
    ]
    assert shown == ["What it finds for a test query", "All metrics", "Behind these numbers"]
    assert "Hit 1" in page.find("[data-searches=one]")[0].text
    assert page.script(
        "[...document.querySelectorAll('pre')].every((p) => p.scrollWidth <= p.clientWidth + 1)"
    )


def test_mlflow_has_a_standing_for_each_job_every_contest_and_tells_the_nights_apart(desk):
    client, runs = desk.mlflow(), {run.info.run_name: run for run in desk.mlflow_runs()}
    for job in ("routing", "topics", "search"):
        found = client.search_runs(["1"], f"tags.{job} != ''", order_by=[f"tags.{job}_rank"])
        ranked = {
            name: entry["jobs"][job]["rank"]
            for name, entry in desk.standings().items()
            if job in entry["jobs"]
        }
        assert [run.info.run_name for run in found] == sorted(ranked, key=ranked.get)
        assert found[0].data.tags[job] == "best"
    assert len(runs) == 9 and (
        runs["words"].data.tags["rows"],
        runs["words"].data.tags["corrected_rows"],
    ) == ("1520", "20")
    (old,) = (run for name, run in runs.items() if re.fullmatch(r"themes \([\d-]{10}, 300 rows\)", name))
    parent = client.get_run(re.search(r"/runs/(\w+)", old.data.tags[NOTE])[1])
    assert parent.info.run_name.endswith("300 rows)") and "Rank" not in old.data.tags[NOTE]
    (rival,) = (run for run in runs.values() if run.data.tags.get("routing_rank") == "002")
    (model,) = client.search_logged_models(["1"], f"source_run_id = '{rival.info.run_id}'")
    assert "It gives no labels" in model.tags[NOTE] and "routers" in model.tags[NOTE]
    tags = client.get_registered_model("tickets").tags
    assert len([key for key in tags if key.startswith("contest.")]) == 4


@pytest.mark.drill
def test_each_jobs_address_opens_on_its_runs_and_keeps_its_scores(browser, desk, tmp_path):
    copy, (port,) = desk.copy(tmp_path / "copy"), servers.free_ports(1)

    def first_row():
        rows = browser.find_elements("css selector", ".ag-row[row-index='0']")
        return browser.execute_script("return arguments[0].map((row) => row.innerText).join(' ')", rows)

    with copy.running("reprlab", "ui", "--port", str(port)) as ui:
        printed = read_until(ui, "tickets: http")
        assert len(printed.splitlines()) == 7
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.set_window_size(2400, 900)
        for job, metric in (("routing", "f1_macro"), ("topics", "topic_nmi")):
            run = next(r for r in copy.mlflow_runs() if r.data.tags.get(job) == "best")
            score = f"{run.data.metrics[f'test_{metric}']:.6f}"[:4]

            def shows_it(run=run, score=score):
                return run.info.run_name in (row := first_row()) and score in row

            browser.get(re.search(rf"tickets, {job}: (\S+)", printed)[1])
            eventually(shows_it, 60)
            browser.refresh()
            eventually(shows_it, 60)
            browser.find_element("link text", run.info.run_name).click()
            eventually(lambda run=run: run.info.run_id in browser.current_url, 30)
            browser.back()
            eventually(shows_it, 60)


@pytest.mark.drill
def test_on_a_shared_server_her_own_champion_is_served_stays_and_falls_only_to_a_winner(tmp_path):
    import mlflow

    desk, (tracking, port) = create(tmp_path / "desk"), servers.free_ports(2)
    desk.environment["MLFLOW_TRACKING_URI"] = uri = f"http://{servers.HOST}:{tracking}"
    with servers.mlflow_server(tmp_path / "mlflow", tracking):
        desk.repro()
        client = desk.mlflow()

        def register(rank):
            (run,) = client.search_runs(["1"], f"tags.routing_rank = '{rank:03}'")
            (model,) = client.search_logged_models(["1"], f"source_run_id = '{run.info.run_id}'")
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(mlflow.tracking._tracking_service.utils, "_tracking_uri", uri)
                version = mlflow.register_model(f"models:/{model.model_id}", "tickets").version
            client.set_registered_model_alias("tickets", "champion", version)

        def night(rows, seed):
            add_rows(desk, rows, seed)
            return desk.run("reprlab", "repro"), client.get_model_version_by_alias(
                "tickets", "champion"
            ).version

        register(2)
        desk.change_params(promotion={"jobs": ["routing"]})
        printed, champion = night(0, 1)
        assert champion == "1" and "chosen by hand. But it gives vectors" in printed
        register(1)
        command = tool(
            "mlflow", "models", "serve", "-m", "models:/tickets@champion", "--env-manager", "local"
        )
        with servers.server([*command, "-p", port], tmp_path / "served", port, **desk.environment):
            texts = frame(3, 9)["text"].tolist()
            answer = requests.post(
                f"http://{servers.HOST}:{port}/invocations", json={"inputs": texts}, timeout=60
            )
        assert [set(row) >= {"label", "confidence"} for row in answer.json()["predictions"]] == [True] * 3
        printed, champion = night(5, 1)
        assert champion == "2" and "neither has learned from" in printed
        assert night(500, 2)[1] == "3"
        client.set_registered_model_alias("tickets", "champion", "2")
        printed, champion = night(0, 1)
        assert champion == "2" and "moved back from version 3" in printed
        printed, champion = night(5000, 3)
        assert champion == "4" and "new champion, as version 4" in printed
