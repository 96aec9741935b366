"""Documents stay out of git, and a clone gets them from DVC."""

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
    work.run("reprlab", "predict", "best", "tickets.dat", "--format", "csv", "-o", "routed.xlsx")
    work.run("dvc", "remote", "add", "--default", "team", str(tmp_path / "remote"))
    work.run("dvc", "push")
    work.commit()
    history = work.run("git", "log", "--all", "--patch", "--text")
    assert "dvc.lock" in history and not any(word in history for word in ("zebra", "heron", "routed.xlsx"))

    clone = work.clone(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert clone.repro() == set() and "heron" in (clone.path / "corrections/week1.json").read_text()
