import gzip
import zipfile

import numpy as np
import pytest
import torch
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from gensim.test.utils import datapath

import reprlab
from tests.models import outside
from tests.models.support import text_corpus

WORDS = ["zebra", ". . .", "café", "7", "absent"]
BODY = "the 9 9\nzebra 0.5 -1.25\n. . . 1.0 2.0\nCafé 3e-1 4.0\n7 5.0 6.0\n"
EXPECTED = [[0.5, -1.25], [1, 2], [0.3, 4], [5, 6], [0, 0]]


def read(path, words=WORDS, **options):
    return reprlab.fit("pretrained", text_corpus([words[0]], vocabulary=words), source=path, **options)


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "5 2\n" + BODY,
        "\ufeff" + BODY.replace("\n", " \r\n"),
        BODY.replace("a 0.5 ", "a\t0.5\t") + "\n\n",
    ],
)
@pytest.mark.parametrize("suffix", [".txt", ".vec.gz", ".zip"])
def test_a_text_file_gives_one_matrix_however_it_was_saved(tmp_path, text, suffix):
    path = tmp_path / f"vectors{suffix}"
    path.write_bytes(gzip.compress(text.encode()) if suffix.endswith("gz") else text.encode())
    if suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("glove.txt", text)
    model = read(path)
    np.testing.assert_allclose(model.word_vectors(), EXPECTED)
    assert model.metadata["coverage"] == 0.8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("other 1.0 2.0\n", "no word of this vocabulary"),
        ("9 2\n" + BODY, "promises 9 words"),
        (BODY + "short 1.0\n", "line 6"),
        (BODY.replace("0.5", "nan"), "'zebra' is not finite"),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "vectors.txt").write_text(text, encoding="utf-8")
    with pytest.raises(reprlab.InputError, match=message):
        read(tmp_path / "vectors.txt")


@pytest.mark.parametrize("name", ["vectors.bin", "vectors.bin.gz"])
def test_word2vecs_binary_format(tmp_path, name):
    peer = KeyedVectors.load_word2vec_format(outside.vectors_file(), no_header=True)
    peer.save_word2vec_format(str(tmp_path / name), binary=True)
    np.testing.assert_array_equal(
        read(tmp_path / name, ["pear", "old"]).word_vectors(), peer[["pear", "old"]]
    )


def test_fasttexts_binary_format_gives_unseen_words_a_vector_too(tmp_path):
    peer = FastText([outside.WORDS], vector_size=4, min_count=1, bucket=50, epochs=1)
    save_facebook_model(peer, str(tmp_path / "model.bin"))
    words = ["pear", "pears", "café"]
    np.testing.assert_allclose(read(tmp_path / "model.bin", words).word_vectors(), peer.wv[words], atol=1e-6)
    (tmp_path / "model.bin").write_bytes((tmp_path / "model.bin").read_bytes()[:200])
    with pytest.raises(reprlab.InputError, match="cut short"):
        read(tmp_path / "model.bin", words)


def test_an_encoder_gives_the_masked_mean_of_a_padded_batch():
    from transformers import AutoModel, AutoTokenizer

    folder, texts = outside.encoder_folder(), ["apple", "zebra", "big red hammer", "old pear"]
    batch = AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    states = AutoModel.from_pretrained(folder)(**batch).last_hidden_state * batch["attention_mask"][..., None]
    expected, corpus = torch.nn.functional.normalize(states.sum(1)).detach(), text_corpus(texts[:2])
    sentences = reprlab.fit("sentence_encoder", corpus, encoder=folder, runtime="onnx")
    np.testing.assert_allclose(sentences.encode(texts), expected, atol=1e-5)
    words = reprlab.fit("pretrained", corpus, encoder=folder)
    np.testing.assert_allclose(words.word_vectors(), expected[:2], atol=1e-5)


def test_similarity_and_analogy_scores_are_gensims(tmp_path):
    questions, ratings = datapath("questions-words.txt"), datapath("wordsim353.tsv")
    with open(questions) as first, open(ratings) as second:  # noqa: PTH123
        pairs = [line.lower().split()[:4] for line in first.readlines()[1:500]]
        rated = [word for line in second.readlines()[2:80] for word in line.lower().split()[:2]]
    rng = np.random.default_rng(0)
    vectors = {word: rng.standard_normal(8) for word in rated}
    for city, country, *_ in pairs:
        vectors.setdefault(city, rng.standard_normal(8))
        vectors.setdefault(country, vectors[city] + 1 + 0.5 * rng.standard_normal(8))
    peer = KeyedVectors(8)
    peer.add_vectors(list(vectors), list(vectors.values()))
    peer.save_word2vec_format(str(tmp_path / "vectors.txt"))
    corpus = text_corpus(["athens"], ["greece"], vocabulary=list(vectors))
    model = reprlab.fit("pretrained", corpus, source=tmp_path / "vectors.txt")
    figures = reprlab.evaluate(model, corpus)["test"]
    _, spearman, missing = peer.evaluate_word_pairs(ratings)
    assert figures["wordsim353"] == pytest.approx(spearman.statistic, abs=1e-3)
    assert figures["wordsim353_coverage"] == pytest.approx(1 - missing / 100)
    assert 0.1 < figures["analogy"] == pytest.approx(peer.evaluate_word_analogies(questions)[0])
