"""Every document holds a marker sentence, which must get no further than the corpus may."""

import pickle

import pytest

from reprlab.models import registry
from tests.models.support import fit_small, text_corpus, themed
from tests.pipeline.workspace import TINY, Workspace
from tests.samples import files_holding, themed_rows, write_csv

MARKER = "violet heron owes seventeen crowns"


@pytest.mark.parametrize(
    "name",
    [p.name for p in registry.presets() if p.model.encodes == "anything" and "text" in p.model.accepts],
)
def test_no_saved_or_pickled_model_quotes_a_document(name, tmp_path):
    corpus = text_corpus([(f"{MARKER} {text}", labels) for text, labels in themed(110, 0)])
    model = fit_small(name, corpus)
    model.save(tmp_path / "model")
    assert not files_holding(tmp_path, MARKER) and MARKER.encode() not in pickle.dumps(model)


@pytest.mark.slow
def test_a_private_corpus_reaches_no_model_export_or_mlflow_file_and_no_other_user(tmp_path):
    write_csv(
        tmp_path / "themes.csv", [(i, f"{MARKER} {text}", label) for i, text, label in themed_rows()]
    ).chmod(0o600)
    outside, work = Workspace(tmp_path), Workspace(tmp_path / "work")
    outside.run("reprlab", "init", "work", "--corpus", "themes.csv", "--copy", "--encoder", "none")
    work.change_params(
        corpora={"themes": {"source": "data/themes.csv", "label": "label"}},
        runs={
            "ae": {"model": "ae", **TINY},
            "lm": {"model": "lstm_lm", **TINY, "epochs": 30, "learning_rate": 0.1},
        },
        cooccurrence_runs={},
        derived_runs={
            "topics": {"model": "clustered_topics", "corpus": "themes", "prior": "none", "init_from": "ae"}
        },
    )
    work.run("reprlab", "repro")
    work.run("reprlab", "export", "ae", "portable", "--labels")
    work.run("reprlab", "topics", "topics", "-o", "topics.csv")
    work.run("reprlab", "audit", "ae", "-o", "audit.csv")
    holders = [file.relative_to(work.path) for file in files_holding(work.path, MARKER)]
    assert {"topics.csv", "reports/index.html", "data/themes.csv"} <= set(map(str, holders))
    for file in holders:
        assert not str(file).startswith(
            ("artifacts/models", "results", "portable", "mlartifacts", "mlflow.db")
        )
        closed = work.path / (".dvc/cache" if file.parts[0] == ".dvc" else file)  # DVC sets its files' modes
        assert closed.stat().st_mode & 0o77 == 0, file
