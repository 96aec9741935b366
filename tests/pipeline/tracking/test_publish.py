import json
import re
import sqlite3
import sys
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reprlab
from pipeline.tracking import logging_runs
from pipeline.tracking.describing import NOTE
from reprlab.files import hash_path
from tests.pipeline.servers import HOST, free_ports, listens
from tests.pipeline.workspace import CHAIN, ROOT, Workspace, eventually, read_until

TEXTS = ["apple pear", "", "zebra"]
OWN_MODEL = """
import numpy as np
from reprlab import Model
from reprlab.options import Options

class Noise(Model):
    options: Options

    def fit(self, data, context):
        self.arrays["table"] = np.random.default_rng(context.seed).standard_normal((self.schema.width, 2))

    def document_vectors(self, items):
        return items.to_sparse(self.schema.width) @ self.arrays["table"]
"""


def test_a_run_holds_its_settings_figures_curves_and_lineage(finished):
    client, runs = finished.mlflow(), {run.info.run_name: run for run in finished.mlflow_runs()}
    run = runs["nade"]
    assert client.get_experiment(run.info.experiment_id).name == "themes"
    assert {"model": "docnadee", "hidden": "8", "prior": "ppmi"}.items() <= run.data.params.items()
    stored = json.loads((finished.path / "results/nade/metrics.json").read_text())
    assert run.data.metrics["test_perplexity"] == stored["test"]["perplexity"]
    assert [point.step for point in client.get_metric_history(run.info.run_id, "validation_loss")] == [1, 2]
    tags = run.data.tags
    assert tags["reprlab.prior_run_id"] == runs["ppmi"].info.run_id
    assert tags["mlflow.source.git.commit"] == finished.run("git", "rev-parse", "HEAD").strip()
    assert tags["reprlab.data_hash"] == hash_path(finished.path / "artifacts/corpora/themes")
    artifacts = {file.path for file in client.list_artifacts(run.info.run_id)}
    assert {"top_words.txt", "retrieval.png", "learning.png", "lineage.json"} <= artifacts


def test_a_deleted_run_or_a_lost_store_is_rebuilt_from_the_results(workspace):
    workspace.mlflow().delete_run(workspace.mlflow_runs()[0].info.run_id)
    assert "Logged 1 new" in workspace.run("reprlab", "stage", "publish")
    assert "already has every run" in workspace.run("reprlab", "stage", "publish")
    (workspace.path / "mlflow.db").unlink()
    assert workspace.repro() == set()
    assert [run.info.status for run in workspace.mlflow_runs()] == ["FINISHED"] * 3


@pytest.mark.drill
def test_a_registered_model_encodes_in_a_new_process_as_the_saved_one_does(workspace, tmp_path):
    run = next(run for run in workspace.mlflow_runs() if run.info.run_name == "nade")
    script = f"""
import mlflow, numpy, pandas
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.register_model("runs:/{run.info.run_id}/model", "themes")
model = mlflow.pyfunc.load_model("models:/themes/1")
import reprlab
assert reprlab.__file__.endswith("code/reprlab/__init__.py")
numpy.save("served.npy", [model.predict(texts) for texts in ({TEXTS}, pandas.DataFrame({{"a": {TEXTS}}}))])
"""
    workspace.run(sys.executable, "-c", script)
    expected = reprlab.load(workspace.path / "artifacts/models/nade").encode(TEXTS)
    np.testing.assert_array_equal(np.load(workspace.path / "served.npy"), [expected, expected])


def test_a_run_is_described_with_its_standing_dataset_model_and_training_time(finished):
    client, runs = finished.mlflow(), {run.info.run_name: run for run in finished.mlflow_runs()}
    run, entry = runs["nade"], finished.standings()["nade"]["figures"]["ir_precision"]
    tags, experiments = run.data.tags, [run.info.experiment_id]
    assert (int(tags["rank"]), tags["standing"], tags["saw_labels"]) == (
        entry["rank"],
        entry["standing"],
        "false",
    )
    assert run.data.metrics["test_ir_precision_low"] == entry["low"]
    assert [found.info.run_name for found in client.search_runs(experiments, "tags.family = 'docnade'")] == [
        "nade"
    ]
    assert f"/runs/{runs['ppmi'].info.run_id})" in tags["mlflow.note.content"]
    (dataset,) = (given.dataset for given in run.inputs.dataset_inputs)
    assert json.loads(dataset.profile)["num_rows"] == 240 and "themes.csv" in dataset.source
    assert run.info.end_time - run.info.start_time == round(1000 * run.data.metrics["train_seconds"])
    (model,) = (found for found in client.search_logged_models(experiments) if found.name == "nade")
    assert "signature" in Path(model.artifact_location.removeprefix("file://"), "MLmodel").read_text()


@pytest.mark.drill
def test_children_follow_a_parent_that_is_logged_again_and_old_results_are_marked(workspace):
    def runs():
        return {
            (run.info.run_name.split()[0], run.data.tags["current"]): run for run in workspace.mlflow_runs()
        }

    workspace.mlflow().delete_run(runs()["ppmi", "true"].info.run_id)
    workspace.change_params(runs={"unigram": {"model": "unigram", "corpus": "themes", "smoothing": 2}})
    workspace.repro()
    now = runs()
    assert now["nade", "true"].data.tags["reprlab.prior_run_id"] == now["ppmi", "true"].info.run_id
    assert [now["unigram", flag].data.params["smoothing"] for flag in ("false", "true")] == ["1.0", "2.0"]


def test_what_a_person_writes_in_a_description_stays_when_the_rank_changes(workspace):
    def notes():
        return {run.info.run_name: (run.info.run_id, run.data.tags[NOTE]) for run in workspace.mlflow_runs()}

    before = notes()
    typed = {"nade": f"Mine, above.\n\n{before['nade'][1]}\nAnd below.", "ppmi": "Only mine."}
    for name, note in typed.items():
        workspace.mlflow().set_tag(before[name][0], NOTE, note)
    workspace.run("reprlab", "stage", "publish")
    assert {name: notes()[name][1] for name in typed} == typed
    workspace.change_params(rank_by="nmi")
    workspace.repro()
    note = notes()["nade"][1]
    assert "Mine, above." in note and "And below." in note and note.count("On test: ") == 1 and "NMI" in note
    assert notes()["ppmi"][1].endswith("Only mine.")


@pytest.mark.drill
def test_the_ui_answers_at_once_on_the_current_runs_and_a_server_takes_every_documented_filter(
    workspace, browser
):
    views = [{"model": "lsa", "hidden": 2}, {"model": "lsa", "hidden": 5}]
    workspace.change_params(runs={"fused": {"model": "fusion", "corpus": "themes", "views": views}})
    workspace.mlflow().delete_run(workspace.mlflow_runs()[-1].info.run_id)
    workspace.repro()
    (port,), inside = free_ports(1), Workspace(workspace.path / "reports")
    with inside.running("reprlab", "ui", "--port", str(port)) as ui:
        address = read_until(ui, "themes: http").split()[-1]
        assert listens(port) and "is taken" in workspace.run(
            "reprlab", "ui", "--port", str(port), succeeds=False
        )
        workspace.environment["MLFLOW_TRACKING_URI"] = f"http://{HOST}:{port}"
        client, manual = workspace.mlflow(), (ROOT / "docs/comparing.md").read_text(encoding="utf-8")
        found = {
            own: {run.info.run_name.split()[0]: run for run in client.search_runs(["1"], own)}
            for own in re.findall(r"`(tags\.\w+ (?:!?=|LIKE) '[^`]+)`", manual)
        }
        assert len(found) >= 5 and "unigram" not in found["tags.routing != 'behind'"]
        current = found["tags.current = 'true'"]
        assert set(current) == {"fused", "ppmi", "nade"}
        assert "Rank" not in found["tags.saw_labels = 'false'"]["unigram"].data.tags[NOTE]
        options = current["fused"].data.params
        assert (options["views.0.hidden"], options["views.1.hidden"]) == ("2", "5") and options[
            "weights"
        ] != "none"
        (model,) = (own for own in client.search_logged_models(["1"]) if own.name == "nade")
        assert model.params["hidden"] == "8" and "docnadee" in model.tags[NOTE]
        assert ("test_perplexity", "themes") in {(own.key, own.dataset_name) for own in model.metrics}

        browser.set_window_size(1900, 900)
        browser.get(address)
        best = min(current.values(), key=lambda run: run.data.tags["rank"])
        first = eventually(
            lambda: "".join(
                row.text for row in browser.find_elements("css selector", ".ag-row[row-index='0']")
            ),
            60,
        )
        assert best.info.run_name in first and "test_ir_precision" in browser.page_source
        assert "unigram" not in browser.find_element("css selector", ".ag-root").text
    assert not (inside.path / "mlflow.db").exists()


def test_the_topics_file_is_that_of_the_command(finished, tmp_path):
    run = next(run for run in finished.mlflow_runs() if run.info.run_name == "nade")
    logged = pd.read_csv(
        finished.mlflow().download_artifacts(run.info.run_id, "top_words.txt", str(tmp_path)), sep="\t"
    )
    table = reprlab.load(finished.path / "artifacts/models/nade").topic_table()
    columns = ["topic", "name", "size", "words"]
    assert logged[columns].to_numpy().tolist() == table[columns].to_numpy().tolist()


def test_a_stacks_phases_are_never_one_curve():
    history = [
        {"phase": phase, "epoch": 1, "validation_loss": loss} for phase, loss in (("a", 1.0), ("b", 900.0))
    ]
    assert list(logging_runs.curves(history)) == [("validation_loss", 1.0, 1)]


@pytest.mark.drill
def test_a_new_setting_that_gives_the_same_result_is_published(workspace):
    workspace.change_params(extra_seeds=[1], cooccurrence_runs={}, derived_runs={})
    workspace.repro()
    corpora = {"themes": {"source": "themes.csv", "label": "label", "vocabulary_size": 10000}}
    workspace.change_params(extra_seeds=[1, 2], corpora=corpora)
    workspace.repro()
    (group,) = (run for run in workspace.mlflow_runs() if run.info.run_name == "unigram (seeds)")
    assert group.data.tags["reprlab.seeds"] == "[0, 1, 2]"


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(self.server.status)

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (401, "401"),
        (403, "MLFLOW_TRACKING_TOKEN"),
        (500, "500"),
        ("files", "file"),
        ("old", "mlflow db upgrade"),
    ],
)
def test_the_report_is_written_whatever_mlflow_says(workspace, tmp_path, fault, cause):
    (workspace.path / "reports/index.html").unlink()
    with HTTPServer(("127.0.0.1", 0), Refusing) as server, ExitStack() as stack:
        server.status = fault
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        if fault == "old":
            with closing(sqlite3.connect(workspace.path / "mlflow.db")) as store, store:
                store.execute("update alembic_version set version_num = '97727af70f4d'")
        else:
            address = (
                (tmp_path / "mlruns").as_uri()
                if fault == "files"
                else f"http://127.0.0.1:{server.server_port}"
            )
            workspace.environment["MLFLOW_TRACKING_URI"] = address
        printed = workspace.run("reprlab", "stage", "publish")
    assert cause in printed.partition("Warning: ")[2] and "Traceback" not in printed
    assert (workspace.path / "reports/index.html").exists()


@pytest.mark.drill
def test_a_seed_trains_only_itself_and_joins_a_parent_run(workspace):
    (workspace.path / "mine.py").write_text(OWN_MODEL)
    (workspace.path / "topics.txt").write_text("apple pear plum\nzebra tiger otter\n")
    runs = {
        "unigram": CHAIN["runs"]["unigram"] | {"repeat": False},
        "mine": {"model": "mine.py:Noise", "corpus": "themes", "repeat": False},
        "theirs": {"model": "imported_topics", "corpus": "themes", "source": "topics.txt", "repeat": False},
    }
    workspace.change_params(extra_seeds=[1], runs=runs)
    trained = {name for name in workspace.repro() if name.startswith("train") and "_seed@" not in name}
    assert trained == {"train@mine", "train@theirs"}
    rows = [row for row in workspace.leaderboard() if row["run"] == "nade"]
    assert [row["seed"] for row in rows] == ["0", "1"] and len(workspace.leaderboard()) == 7
    values = [float(row["test_perplexity"]) for row in rows]
    logged = {run.info.run_name: run for run in workspace.mlflow_runs()}
    parent = logged["nade (seeds)"]
    assert {logged[name].data.tags["mlflow.parentRunId"] for name in ("nade", "nade.seed1")} == {
        parent.info.run_id
    }
    assert parent.data.metrics["test_perplexity"] == pytest.approx(np.mean(values))
    assert 0 < parent.data.metrics["test_perplexity_std"] == pytest.approx(np.std(values, ddof=1))

    standings = workspace.standings()
    assert 0.5 < standings["nade"]["figures"]["topic_stability"]["test"] <= 1
    assert standings["mine"]["figures"]["ir_precision"]["standing"] == "behind"
    assert standings["theirs"]["ranked_by"] == "topic_quality"
    found = json.loads(workspace.run("reprlab", "compare", "mine", "unigram", "--json"))[0]
    assert found["verdict"] == "unigram is better" and found["low"] < found["difference"] < found["high"] < 0
    assert "Did you mean 'nade'" in workspace.run("reprlab", "compare", "nad", "mine", succeeds=False)
