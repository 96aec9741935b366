import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

import reprlab
from reprlab.models import registry
from tests.samples import THEMES, write_csv

ROWS = [
    ("007", "apple mango", "a"),
    ("NA", "", "a"),
    ("x", "the of and", "b"),
    ("y", "zebra", "b"),
    ("=1+1", "drill", "c"),
]
IDS, TEXTS, _ = map(list, zip(*ROWS, strict=True))


def read_vectors(path):
    if path.suffix == ".npy":
        return json.loads(path.with_suffix(".ids.json").read_text()), np.load(path)
    table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.DataFrame(map(json.loads, path.open()))
    return list(table["id"]), np.array(list(table["vector"]), np.float32)


@pytest.mark.parametrize("suffix", [".parquet", ".npy", ".jsonl"])
def test_every_row_keeps_its_id_and_vector(cli, saved, suffix, monkeypatch):
    monkeypatch.setattr("reprlab.export.vectors.BLOCK_ROWS", 2)
    cli("encode", saved, write_csv(Path("new.csv"), ROWS), "-o", "out" + suffix)
    ids, vectors = read_vectors(Path("out" + suffix))
    assert ids == IDS
    np.testing.assert_array_equal(vectors, reprlab.load(saved).encode(TEXTS))


def test_a_failed_encode_loses_no_file(cli, saved):
    Path("new.jsonl").write_text('{"text": "apple"}\n')
    Path("old.npy").write_text("kept")
    assert "no column 'body'" in cli(
        "encode", saved, write_csv(Path("a.csv")), "--text", "body", "-o", "old.npy", code=2
    )
    assert "is the input" in cli("encode", saved, "new.jsonl", "-o", "new.jsonl", code=2)
    assert "must end in" in cli("encode", saved, "new.jsonl", "-o", "out.pkl", code=2)
    assert Path("old.npy").read_text() == "kept"


def test_standard_input_is_encoded_without_the_pipeline_tools(saved):
    command = [sys.executable, "-X", "importtime", "-m", "pipeline.main", "encode", saved]
    done = subprocess.run(command, input="apple\n\nzebra\n", capture_output=True, text=True, check=True)
    vectors = [json.loads(line)["vector"] for line in done.stdout.splitlines()]
    np.testing.assert_array_equal(vectors, reprlab.load(saved).encode(["apple", "", "zebra"]))
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded and not loaded & {"dvc", "prefect", "mlflow"}


def test_search_finds_the_theme_and_shows_text_as_text(cli, saved):
    write_csv(Path("new.csv"), [*ROWS, ("z", "[bold]tiger\x1b[2J\notter", "b")])
    found = json.loads(cli("search", saved, "camel", "new.csv", "-n", 2, "--json"))
    assert {hit["id"] for hit in found} == {"y", "z"}
    assert "[bold]tiger\ufffd[2J otter" in cli("search", saved, "camel", "new.csv")
    assert not cli("search", saved, "quux", "new.csv")
    assert cli("search", saved, "apple zebra", "new.csv", "--where", "label=a").split()[1:3] == ["007", "a"]
    assert "COLUMN=VALUE" in cli("search", saved, "apple", "new.csv", "--where", "label", code=2)


def test_neighbours_agree_with_gensim_on_the_exported_vectors(cli, saved):
    for name in ("words.txt", "words.bin", "words.txt.gz"):
        cli("export-words", saved, name)
        keyed = KeyedVectors.load_word2vec_format(name, binary=name.endswith(".bin"))
        assert keyed.index_to_key == reprlab.load(saved).vocabulary
        np.testing.assert_array_equal(keyed.vectors, reprlab.load(saved).word_vectors())
    found = json.loads(cli("neighbours", saved, "Apple", "tiger", "--minus", "mango", "-n", 3, "--json"))
    words, cosines = zip(*keyed.most_similar(["apple", "tiger"], ["mango"], topn=3), strict=True)
    assert [hit["cosine"] for hit in found] == pytest.approx(cosines, abs=1e-5)
    assert {hit["word"] for hit in found} <= set(THEMES["animals"]) >= set(words)
    assert "Did you mean 'apple'" in cli("neighbours", saved, "aple", code=2)


def test_exported_weights_reproduce_the_shown_topics(cli):
    corpus = reprlab.read_corpus(write_csv(Path("a.csv")), vocabulary=["zebra", "apple", "mango"])
    reprlab.fit("docnade", corpus, hidden=4, epochs=2).save("m")
    cli("export-words", "m", "words.txt")
    keyed = KeyedVectors.load_word2vec_format("words.txt")
    expected = [[keyed.index_to_key[word] for word in np.argsort(-column)] for column in keyed.vectors.T]
    assert json.loads(cli("topics", "m", "--json")) == expected


def test_a_model_carries_its_tokeniser_and_runs_it_only_when_trusted(tmp_path):
    (tmp_path / "mine.py").write_text("def words(text):\n    return text.upper().split()\n")
    corpus = reprlab.read_corpus(write_csv(tmp_path / "a.csv"), tokenizer=f"{tmp_path}/mine.py:words")
    model = reprlab.fit("tfidf", corpus)
    model.save(tmp_path / "m")
    (tmp_path / "mine.py").unlink()
    command = ["reprlab", "encode", shutil.move(tmp_path / "m", tmp_path / "moved")]
    refused = subprocess.run(command, input="apple", capture_output=True, text=True)
    assert refused.returncode == 2 and "--trust-code" in refused.stderr
    printed = subprocess.check_output([*command, "--trust-code"], input="apple", text=True)
    assert json.loads(printed)["vector"] == model.encode(["apple"])[0].tolist()


def test_sample_prints_texts_or_says_that_the_model_cannot(cli, saved, corpus):
    model = reprlab.fit("unigram", corpus)
    model.save("m")
    assert cli("sample", "m", "-n", 2, "--length", 4, "--seed", 3).splitlines() == model.sample(
        2, length=4, seed=3
    )
    assert "must end in .txt" in cli("sample", "m", "-o", "a.png", code=2)
    assert "does not draw samples" in cli("sample", saved, code=2)


def test_models_lists_and_describes(cli, saved):
    assert [line.split()[0] for line in cli("models").splitlines()[1:]] == list(registry.modules())
    assert "[order_agnostic | next_word]" in cli("models", "docnade")
    assert "Cuts per document" in cli("models", "docnade")
    assert "A trained lsa" in cli("models", saved)
    assert "Did you mean 'docnade'" in cli("models", "docnad", code=2)
    assert "neither a saved model" in cli("topics", "nothing", code=2)
