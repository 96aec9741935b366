"""A night brings only the runs in use up to date, says so, and leaves little on the disk."""

import os
import shutil
import sys
from datetime import date, timedelta

import pytest

import reprlab
from pipeline.execution import scope
from pipeline.execution.graph import Graph
from pipeline.tracking import linking
from reprlab.files import hash_path, read_json, write_json
from stages.plan import stored_plans
from tests.pipeline.conftest import shared
from tests.pipeline.workspace import QUICK, Workspace, stages_run
from tests.samples import themed_rows

RUNS = {
    "words": {"model": "bm25", "corpus": "themes"},
    "axes": {"model": "lsa", "corpus": "themes", "hidden": 3},
    "spare": {"model": "unigram", "corpus": "themes"},
    "base": {"model": "ngrams", "corpus": "themes"},
}
JOINED = {"model": "fusion", "corpus": "themes", "prior": "none", "init_from": "base", "views": []}


@pytest.fixture
def field(tmp_path_factory, tmp_path):
    """After the whole field. `axes`, `words` and `joined` are in use, and `joined` builds on `base`."""

    def make(path):
        sections = {
            "runs": RUNS,
            "derived_runs": {"joined": JOINED},
            "routers": ["joined"],
            "evaluation": QUICK,
        }
        Workspace.create(path, **sections).repro()
        record = read_json(path / ".reprlab/field.json")
        assert {"words", "axes"} <= set(record["advised"])
        write_json(path / ".reprlab/field.json", record | {"advised": ["axes", "words"]})  # the others tie

    return shared(tmp_path_factory, "field", make).copy(tmp_path / "field")


def grow(workspace, rows):
    with (workspace.path / "themes.csv").open("a") as file:
        for number, (_, text, label) in enumerate(themed_rows(rows, seed=7)):
            file.write(f"late{number},{text},{label}\n")


def test_a_night_updates_only_the_runs_in_use_and_says_so(field):
    assert field.run("reprlab", "repro", "--dry").strip() == "Nothing will retrain."
    grow(field, 6)
    before = field.hashes("artifacts", "results", "reports")
    foretold = field.run("reprlab", "repro", "--advised", "--dry")
    assert (
        "because their data has changed: words, axes, base, joined." in foretold and "takes about" in foretold
    )
    assert field.hashes("artifacts", "results", "reports") == before

    printed = field.run("reprlab", "repro", "--advised")
    ran = {stage.replace("_derived", "") for stage in stages_run(printed) if "@" in stage}
    scored = {
        f"{kind}@{run}" for kind in ("train", "topics", "evaluate") for run in ("words", "axes", "joined")
    }
    assert ran == {"download@themes", "tokenize@themes", "train@base", *scored}
    assert set(field.standings()) == {"words", "axes", "joined"}
    said = " ".join(printed.split())
    assert f"All 5 were last compared on {date.today()}" in said and "No current result" not in said
    assert hash_path(field.path / "reports/field.html") == before["reports/index.html"]
    assert "last compared on" in (field.path / "reports/index.html").read_text()
    assert {run.info.status for run in field.mlflow_runs()} == {"FINISHED"}
    assert "Nothing has changed" in field.run("reprlab", "repro", "--advised")

    (field.path / "new.txt").write_text("apple pear plum")
    answer = field.run("reprlab", "predict", "spare", "new.txt")
    assert "fruit" in answer and "spare was last updated on" in answer
    foretold = field.run("reprlab", "repro", "--dry")
    assert "data has changed: spare." in foretold and "scored again: base." in foretold


@pytest.mark.drill
def test_a_night_of_the_flow_tidies_up_and_the_next_whole_run_gives_a_fresh_clones_bytes(field, tmp_path):
    grow(field, 6)
    printed = field.run("reprlab", "run", "--nightly")
    assert "Only the runs in use" in printed and "Freed " in printed and "train@spare" not in printed
    assert {run.info.status for run in field.mlflow_runs()} == {"FINISHED"}
    (spare,) = (run for run in field.mlflow_runs() if run.info.run_name == "spare")
    assert field.mlflow().list_artifacts(spare.info.run_id, "model")
    assert "train@base" not in field.repro() and not (field.path / "reports/field.html").exists()
    field.commit()
    (clone := field.clone(tmp_path / "clone")).repro()
    assert clone.hashes() == field.hashes()


def test_a_schedule_runs_the_whole_field_weekly_and_after_a_large_change(field, monkeypatch):
    monkeypatch.chdir(field.path)

    def tonight():
        jobs, reason = scope.jobs_to_update("nightly", stored_plans())
        return len(jobs), reason

    def tokenised(rows):
        grow(field, rows)
        for stage in ("plan", "download themes", "tokenize themes"):
            field.run("reprlab", "stage", *stage.split())

    tokenised(6)
    assert tonight()[0] == 3
    with Graph() as graph:
        assert "train@spare" not in scope.stages_for(graph, ["joined"]) >= {"train@base", "report"}
    path = field.path / ".reprlab/field.json"
    record = read_json(path)
    for change, why in [
        ({"day": str(date.today() - timedelta(7))}, "it last ran 7 days ago"),
        ({"settings": "other"}, "params.yaml or the code has changed"),
        ({"advised": ["gone"]}, "to find which runs to advise"),
    ]:
        write_json(path, record | change)
        assert tonight()[0] == 5 and why in tonight()[1]
    write_json(path, record)
    (field.path / "themes.csv").write_text((field.path / "themes.csv").read_text().replace("late", "early"))
    tokenised(100)
    assert tonight()[0] == 5 and "of the rows of themes have changed" in tonight()[1]


def test_tidying_removes_what_left_params_and_what_a_kill_left(field):
    field.change_params(runs={name: run for name, run in RUNS.items() if name != "spare"})
    field.repro()
    cut_off, busy = (field.path / f"results/.partial-{pid}-abc" for pid in (2**30, os.getpid()))
    cut_off.mkdir(), busy.mkdir()
    kept = {name: digest for name, digest in field.hashes().items() if "spare" not in name}
    field.run(sys.executable, "-c", "from pipeline.execution.freeing import tidy; assert tidy() > 0")
    assert field.hashes() == kept and busy.exists() and not cut_off.exists()
    busy.rmdir()
    assert field.repro() == {"report"}


def test_equal_weights_are_one_file_and_a_copied_model_is_whole(field, tmp_path, monkeypatch):
    monkeypatch.chdir(field.path)
    monkeypatch.setattr(linking, "SMALLEST_BYTES", 1000)
    before = field.hashes("artifacts", "results", "mlartifacts")
    linking.link_equal_files()
    assert field.hashes("artifacts", "results", "mlartifacts") == before
    weights = before["artifacts/models/base/weights.safetensors"]
    names = [name for name, digest in before.items() if digest == weights]
    assert len(names) > 6 and len({(field.path / name).stat().st_ino for name in names}) == 1
    assert not field.repro()
    shutil.copytree(field.path / "artifacts/models/joined", tmp_path / "copy")
    shutil.rmtree(field.path / "artifacts")
    assert reprlab.load(tmp_path / "copy").encode(["apple pear"]).any()
    field.run("dvc", "checkout")
    assert field.hashes("artifacts", "results", "mlartifacts") == before
