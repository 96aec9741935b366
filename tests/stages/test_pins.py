"""A workspace pins the commit of each encoder from the hub, and needs no hub once they are at hand."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from typer.testing import CliRunner

import reprlab
from reprlab.files import read_json, write_json
from reprlab.nn.hub import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from stages import download, plan, tokenize, train
from tests.models import outside
from tests.models.hub import FIRST, SECOND, serving
from tests.pipeline.workspace import Workspace

LOCK = Path("encoders.lock")
NAMED = {"model": "sentence_encoder", "encoder": "team/tiny"}
RUNS = {
    "named": NAMED,
    "auto": {"model": "sentence_encoder"},
    "hybrid": {"model": "hybrid", "view": None},
    "named_hybrid": {"model": "hybrid", "encoder": "team/tiny", "view": None},
    "fusion": {"model": "fusion", "views": ["sentence_encoder", NAMED], "weights": [1, 1]},
    "pretrained": {"model": "pretrained", "encoder": "team/tiny"},
}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving(tmp_path / "hub", monkeypatch) as server:
        yield server


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Gives a function that makes a workspace with one run, and goes there."""

    def start(entry):
        desk = Workspace.create(tmp_path / "desk", runs={"run": {"corpus": "themes", **entry}})
        monkeypatch.chdir(desk.path)
        return desk

    return start


def night():
    """Run the stages up to training. Return the plan, and the commits that the model was made from."""
    plan.run()
    download.run("themes"), tokenize.run("themes"), train.run("run")
    family = reprlab.load("artifacts/trained/run").family()
    return plan.stored_plans()["train/run"], {part.metadata.get("revision") for part in family} - {None}


def update(*names):
    from pipeline.cli.encoders import commands

    return CliRunner().invoke(commands, names)


@pytest.mark.parametrize("name", RUNS)
def test_a_commit_moves_only_when_she_asks(hub, start, tmp_path, name):
    start(RUNS[name])
    first = night()
    assert first[1] == {FIRST}
    hub.commit = SECOND
    hub.requests.clear()
    assert night() == first and not hub.requests
    for folder in (tmp_path / "hub", "artifacts"):  # as in a clone on another machine
        shutil.rmtree(folder)
    assert night() == first
    assert f"{FIRST[:12]} -> {SECOND[:12]}" in update().output
    moved = night()
    assert moved[0] != first[0] and moved[1] == {SECOND}


def test_she_can_move_one_encoder_and_a_silent_hub_moves_none(hub, start):
    start(RUNS["fusion"])
    plan.run()
    before, hub.commit, hub.silent_on = LOCK.read_text(), SECOND, "/"
    assert "did not answer" in str(update().exception) and LOCK.read_text() == before
    hub.silent_on = None
    assert "team/tiny" in str(update("team/tyni").exception)
    assert update("team/tiny").exit_code == 0
    moved = [address for address, commit in read_json(LOCK)["commits"].items() if commit == SECOND]
    assert moved == ["hub://team/tiny@main"]


def test_an_unreachable_hub_changes_no_plan_even_with_an_empty_cache(hub, start, tmp_path):
    start(NAMED)
    first = night()[0]
    shutil.rmtree(tmp_path / "hub")
    hub.silent_on = "/"
    assert plan.current_plans()["train/run"] == first
    with pytest.raises(reprlab.InputError, match="did not answer"):
        night()


def test_an_older_workspace_keeps_its_models_commit_and_its_plan_once_the_hub_is_back(hub, start, tmp_path):
    start(RUNS["auto"])
    night()
    LOCK.unlink(missing_ok=True)
    hub.commit = SECOND
    reprlab.nn.hub.locate(DEFAULT_ENCODER, None)  # a notebook moves the hub's cache on
    hub.silent_on = "/"
    without_hub = night()
    assert without_hub[1] == {FIRST}
    hub.silent_on = None
    hub.requests.clear()
    assert night() == without_hub and not hub.requests


def test_an_encoder_that_could_not_be_pinned_is_pinned_at_what_a_run_has_used(hub, start):
    start(RUNS["auto"])
    hub.files["vocab.txt"], hub.silent_on = b"none of the words", MULTILINGUAL_ENCODER
    plan.run()
    hub.silent_on = None
    assert night()[1] == {FIRST}
    hub.commit = SECOND
    assert night()[1] == {FIRST}
    assert read_json(LOCK)["commits"][f"hub://{MULTILINGUAL_ENCODER}@main"] == FIRST


@pytest.mark.parametrize("encoder", [lambda: "none", outside.encoder_folder])
def test_a_workspace_without_an_encoder_from_the_hub_never_asks_it(hub, start, encoder):
    start({"model": "hybrid", "encoder": encoder()})
    plan.run()
    assert not hub.requests and not LOCK.exists()


def test_a_users_own_option_called_encoder_is_no_name_on_the_hub(hub, start):
    start({"model": "mine.py:Mine", "encoder": "gru"})
    Path("mine.py").write_text(
        "from reprlab.models.base import Model\n"
        "from reprlab.options import Options\n"
        "class Settings(Options):\n    encoder: str\n"
        "class Mine(Model):\n    options: Settings\n"
        "    def fit(self, data, context): ...\n"
        "    def document_vectors(self, items): ...\n"
    )
    plan.run()
    assert not hub.requests


@pytest.mark.parametrize(
    ("content", "message"), [({"format_version": 2}, "Upgrade reprlab"), ({"format_version": 1}, "damaged")]
)
def test_a_later_or_damaged_file_is_refused(hub, start, content, message):
    start(NAMED)
    write_json(LOCK, content)
    with pytest.raises(reprlab.InputError, match=message):
        plan.run()


@pytest.mark.drill
def test_an_experiment_and_a_clone_keep_the_commit_without_asking_the_hub(hub, start, tmp_path):
    desk = start(NAMED)
    plan.run()
    shutil.rmtree(tmp_path / "hub", ignore_errors=True)
    hub.commit = SECOND
    hub.requests.clear()
    shutil.rmtree(".reprlab", ignore_errors=True)
    desk.run("dvc", "exp", "run", "--temp", "plan")  # git does not track the file yet
    assert not hub.requests
    desk.commit()
    with chdir(desk.clone(tmp_path / "clone").path):
        assert plan.current_plans()["train/run"]["commits"] == {"hub://team/tiny@main": FIRST}
