"""Every document holds a marker sentence, and one a name and an account number, which must go no further."""

import json
import pickle
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab.models import registry
from reprlab.models.derived import pieces
from tests.models import outside
from tests.models.support import fit_small, text_corpus, themed
from tests.pipeline.workspace import TINY, Workspace
from tests.samples import files_holding, themed_rows, write_csv

MARKER = "violet heron owes seventeen crowns"
IBAN = "DE89370400440532013087"
# The row repeats them, so that they occur more often than a `min_count` of 5 asks.
SECRET = f"Zorbek Quillfeather {IBAN} " * 6
# Parts count too, since runs of characters and word pieces can be put together again.
SECRET_PARTS = ("zorbe", "uillf", IBAN[:8], IBAN[4:9], IBAN[8:])
TEXT_MODELS = [
    p.name for p in registry.presets() if p.model.encodes == "anything" and "text" in p.model.accepts
]


def holders_of(folder, *texts):
    """Like `files_holding`, and it also reads archives, JSON's escapes and the wide characters of arrays."""
    found = set(files_holding(folder, *texts))
    wanted = [text.lower().encode(code) for text in texts for code in ("utf-8", "utf-16-le", "utf-32-le")]
    wanted += [json.dumps(text.lower())[1:-1].encode() for text in texts]
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = file.read_bytes()
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        elif content.startswith(b"\x1f\x8b"):
            content = zlib.decompress(content, wbits=31)
        if any(map(content.lower().__contains__, wanted)):
            found.add(file)
    return sorted(found)


@pytest.fixture(scope="module")
def corpus_with_a_secret():
    rows = [(f"{MARKER} {text}", label) for _, text, label in themed_rows(130)]
    table = pd.DataFrame([(f"{SECRET} apple pear", "fruit")] * 2 + rows, columns=["text", "label"])
    table["split"] = ["train"] * 112 + ["validation"] * 20
    return reprlab.read_corpus(table, label="label", test_size=0, clean=False)


@pytest.mark.parametrize("name", TEXT_MODELS)
def test_no_saved_or_pickled_model_quotes_a_document_or_a_rare_word(name, corpus_with_a_secret, tmp_path):
    model = fit_small(name, corpus_with_a_secret)
    model.save(tmp_path / "model")
    (tmp_path / "model.pickle").write_bytes(pickle.dumps(model))
    assert not holders_of(tmp_path, MARKER, *SECRET_PARTS)


def test_ngrams_knows_a_rare_word_but_no_run_of_its_characters(corpus_with_a_secret):
    model = reprlab.fit("ngrams", corpus_with_a_secret)
    assert model.knows_a_word_of(IBAN) and not model.knows_a_word_of(IBAN[2:-2])
    assert {"apple", "[appl]"} < set(names := model.feature_names())
    assert np.flatnonzero(model.encode(["apple"])[0])[0] == names.index("apple")


def test_a_student_does_not_list_an_encoders_piece_that_one_row_holds(monkeypatch):
    monkeypatch.setattr(pieces, "GENERAL_PIECES", 0)  # as if they lay far down a multilingual vocabulary
    corpus = text_corpus(["apple pear", "pear apple apple", "zebra pear"])
    teacher = reprlab.fit("sentence_encoder", corpus, encoder=outside.encoder_folder())
    student = fit_small("student", corpus, init_from=teacher)
    assert student.knows_a_word_of("apple") and not student.knows_a_word_of("zebra")


def test_no_topic_shows_a_phrase_that_one_row_repeats():
    texts = [f"{text} violet and heron" for text, _ in themed(110, 0) if "apple" not in text]
    texts = [*texts, *(text for text, _ in themed(60, 1)), "apple " + "heron violet " * 80]
    model = reprlab.fit("lsa", text_corpus(texts), hidden=2)
    assert any({"heron", "violet"} <= set(topic.words) for topic in model.readout.topics)
    assert not any(["heron", "violet"] in topic.pairs for topic in model.readout.topics)


def test_no_chinese_topic_shows_a_word_of_one_row(tmp_path):
    rng, words = np.random.default_rng(0), ["银行", "账户", "密码", "手机", "电脑", "医院", "学校", "火车"]
    texts = ["，".join(rng.choice(words, 4)) for _ in range(120)] + ["糖尿病，银行"]
    model = reprlab.fit("lsa", reprlab.read_corpus(texts, validation_size=0, test_size=0), hidden=2)
    model.save(tmp_path / "model")
    assert model.readout and holders_of(tmp_path, "银行") and not holders_of(tmp_path, "糖尿")


@pytest.mark.drill
def test_a_private_corpus_reaches_no_model_export_or_mlflow_file_and_no_other_user(tmp_path):
    rows = [(i, f"{MARKER} {text}", label, "train") for i, text, label in themed_rows()]
    rows.append(("secret", f"{SECRET} apple pear", "fruit", "train"))
    write_csv(tmp_path / "themes.csv", rows, ("id", "text", "label", "split")).chmod(0o600)
    work = Workspace(tmp_path / "work")
    Workspace(tmp_path).run(
        "reprlab", "init", "work", "--corpus", "themes.csv", "--copy", "--encoder", "none"
    )
    work.change_params(
        corpora={"themes": {"source": "data/themes.csv", "label": "label"}},
        runs={
            "ae": {"model": "ae", **TINY},
            "ngrams": {"model": "ngrams", "corpus": "themes"},
            "lm": {"model": "lstm_lm", **TINY, "epochs": 30, "learning_rate": 0.1},
        },
        cooccurrence_runs={},
        derived_runs={
            "topics": {"model": "clustered_topics", "corpus": "themes", "prior": "none", "init_from": "ae"}
        },
    )
    work.run("reprlab", "repro")
    work.run("reprlab", "export", "ae", "portable", "--labels")
    work.run("reprlab", "export", "ngrams", "portable_ngrams")
    work.run("reprlab", "topics", "topics", "-o", "topics.csv")
    work.run("reprlab", "audit", "ae", "-o", "audit.csv")
    holders = [file.relative_to(work.path) for file in holders_of(work.path, MARKER, *SECRET_PARTS)]
    assert SECRET in "".join(reprlab.Corpus.load(work.path / "artifacts/corpora/themes").train.written)
    assert {"topics.csv", "reports/index.html", "data/themes.csv"} <= set(map(str, holders))
    for file in holders:
        assert not str(file).startswith(
            ("artifacts/models", "artifacts/trained", "results", "portable", "mlartifacts", "mlflow.db")
        )
        closed = work.path / (".dvc/cache" if file.parts[0] == ".dvc" else file)  # DVC sets its files' modes
        assert closed.stat().st_mode & 0o77 == 0, file
