import numpy as np
import pytest
from diskcache import Cache

import reprlab
from reprlab import cache
from reprlab.data.build import corpus_from_texts
from reprlab.models.baselines.ngrams import Ngrams
from tests.samples import themed_rows


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_folders", [tmp_path])


def test_only_new_texts_are_encoded_and_another_encoder_shares_none():
    asked = []

    def encode(texts):
        asked.append(texts)
        return np.array([[len(text), 1] for text in texts])

    cache.vectors("one", ["a", "bb"], encode)
    assert cache.vectors("one", ["ccc", "a", "ccc"], encode).tolist() == [[3, 1], [1, 1], [3, 1]]
    cache.vectors("two", ["a"], encode)
    assert asked == [["a", "bb"], ["ccc"], ["a"]]


def test_the_oldest_entries_go_when_it_is_full(tmp_path, monkeypatch):
    monkeypatch.setenv("REPRLAB_CACHE_MB", "3")
    for number in range(40):
        cache.keep_file(number, lambda path: path.write_bytes(bytes(200_000)), "owner")
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.val")) <= 3e6
    assert cache.file_of(0) is None and cache.file_of(39).stat().st_size == 200_000


def test_a_pickle_in_it_is_never_loaded(tmp_path):
    Cache(tmp_path).set(cache._name("key"), ["a list, which diskcache pickles"])
    assert cache.recall("key") is None


def test_stages_share_a_views_vectors_and_get_the_same_bits(monkeypatch):
    corpus = corpus_from_texts([row[1] for row in themed_rows(900)])
    alone, other = reprlab.fit("ngrams", corpus), reprlab.fit("ngrams", corpus, words=1)
    expected, calls, encode = alone.encode_split(corpus.train), [], Ngrams.document_vectors
    monkeypatch.setenv("DVC_STAGE", "train@any")
    monkeypatch.setattr(
        Ngrams, "document_vectors", lambda model, texts: calls.append(1) or encode(model, texts)
    )
    for model in (alone, reprlab.fit("ngrams", corpus)):
        assert (model.encode_split(corpus.train) != expected).nnz == 0
    assert len(calls) == 1 and other.encode_split(corpus.train).shape != expected.shape
    cache.free([cache.PASSING])
    assert cache.PASSING not in cache.sizes()
