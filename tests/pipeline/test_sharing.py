"""Documents stay out of git, and a clone gets them from DVC."""

import pytest

from tests.pipeline.workspace import QUICK, Workspace
from tests.samples import write_csv


def test_a_new_workspace_runs_an_experiment_commits_no_document_and_can_be_cloned(tmp_path):
    work = Workspace(tmp_path / "work")
    work.path.mkdir()
    write_csv(work.path / "tickets.dat")
    work.run("reprlab", "init", ".", "--corpus", "tickets.dat", "--format", "csv", "--label", "label",
             "--corrections", "corrections", "--encoder", "none")  # fmt: skip
    (work.path / "corrections/week1.json").write_text('[{"text": "violet heron apple", "label": "fruit"}]')
    runs = {"words": {"model": "tfidf", "corpus": "tickets"}}
    work.change_params(runs=runs, cooccurrence_runs={}, derived_runs={}, evaluation=QUICK, promotion={})
    work.run("git", "config", "user.name", "test")
    work.run("git", "config", "user.email", "test@example.invalid")
    work.run("dvc", "exp", "run")
    work.repro()
    work.run("reprlab", "predict", "best", "tickets.dat", "--format", "csv", "-o", "routed.xlsx")
    work.run("dvc", "remote", "add", "--default", "team", str(tmp_path / "remote"))
    work.run("dvc", "push")
    work.commit()
    history = work.run("git", "log", "--all", "--patch", "--text")
    assert "dvc.lock" in history and not any(word in history for word in ("zebra", "heron", "routed.xlsx"))

    clone = work.clone(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert clone.repro() == set() and "heron" in (clone.path / "corrections/week1.json").read_text()


@pytest.mark.drill
def test_a_corpus_that_is_copied_in_reaches_a_clone(tmp_path):
    outside, source = Workspace(tmp_path), write_csv(tmp_path / "train.csv")
    assert "--copy" in outside.run("reprlab", "init", "loose", "--corpus", "train.csv")
    outside.run("reprlab", "init", "work", "--corpus", "train.csv", "--copy")
    work = Workspace(tmp_path / "work")
    work.run("dvc", "remote", "add", "--default", "team", str(tmp_path / "remote"))
    work.run("dvc", "push", "data/train.csv")
    work.start_git()
    text, clone = source.read_bytes(), work.clone(tmp_path / "far/clone")
    source.unlink()
    clone.run("dvc", "pull", "data/train.csv")
    assert (clone.path / "data/train.csv").read_bytes() == text and clone.run(
        "reprlab", "stage", "plan"
    ) == ""
