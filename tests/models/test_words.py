import numpy as np
import pytest
from gensim.models import Word2Vec

import reprlab
from reprlab.data.cooccurrence import cooccurrence
from reprlab.models.words.word2vec import Sentences
from tests.models.support import text_corpus, themed_corpus

SENTENCES = ["a cat catches a mouse", "a dog eats a mouse", "a dog catches a cat"]
WORDS = ["a", "cat", "dog", "mouse", "catches", "eats"]
NEIGHBOURS = [
    [0, 2, 2, 2, 2, 1],
    [2, 0, 0, 0, 1, 0],
    [2, 0, 0, 0, 1, 1],
    [2, 0, 0, 0, 0, 0],
    [2, 1, 1, 0, 0, 0],
    [1, 0, 1, 0, 0, 0],
]


def test_cooccurrence_stays_inside_documents():
    documents = text_corpus(SENTENCES, vocabulary=WORDS).train.documents
    assert cooccurrence(documents, len(WORDS), 1).toarray().tolist() == NEIGHBOURS


@pytest.mark.parametrize(("window", "context_power", "singular_power"), [(1, 1, 1), (3, 0.75, 0.5)])
def test_ppmi_svd_equals_a_dense_computation(window, context_power, singular_power):
    counts = np.zeros((6, 6))
    for sentence in SENTENCES:
        ids = [WORDS.index(word) for word in sentence.split()]
        for i, j in np.ndindex(len(ids), len(ids)):
            counts[ids[i], ids[j]] += 0 < abs(i - j) <= window
    contexts = counts.sum(0) ** context_power
    ratio = counts / counts.sum(1, keepdims=True) / (contexts / contexts.sum())
    left, values, _ = np.linalg.svd(np.log(np.maximum(ratio, 1)))
    expected = left[:, :4] * values[:4] ** singular_power

    options = {"window": window, "context_power": context_power, "singular_power": singular_power}
    model = reprlab.fit("ppmi_svd", text_corpus(SENTENCES, vocabulary=WORDS), hidden=4, **options)
    vectors = model.word_vectors()
    # Inner products do not depend on the singular vectors' signs.
    np.testing.assert_allclose(vectors @ vectors.T, expected @ expected.T, atol=1e-4)


@pytest.mark.parametrize(("name", "sg", "alpha"), [("cbow", 0, 0.05), ("skipgram", 1, 0.025)])
def test_word2vec_equals_gensim(name, sg, alpha):
    corpus = themed_corpus(vocabulary=["unseen", *themed_corpus().vocabulary])
    shared = {"window": 2, "epochs": 3, "negative": 4, "seed": 7}
    model = reprlab.fit(name, corpus, hidden=8, subsample=0.01, **shared)
    sentences = [text.split() for text in corpus.train.texts]
    theirs = Word2Vec(
        sentences, sg=sg, alpha=alpha, vector_size=8, sample=0.01, min_count=1, workers=1, **shared
    )
    np.testing.assert_allclose(model.word_vectors()[1:], theirs.wv[corpus.vocabulary[1:]], atol=1e-6)
    assert not model.word_vectors()[0].any()


def test_a_document_too_long_for_gensim_loses_no_word():
    corpus = text_corpus(["a b c " * 7000])
    pieces = list(Sentences(corpus.train.documents, corpus.vocabulary))
    assert [len(piece) for piece in pieces] == [10_000, 10_000, 1000]


@pytest.mark.parametrize(("pooling", "pool"), [("mean", np.mean), ("sum", np.sum)])
def test_a_document_pools_its_known_words(pooling, pool):
    model = reprlab.fit("ppmi_svd", text_corpus(SENTENCES, vocabulary=WORDS), pooling=pooling)
    expected = pool(model.word_vectors()[[1, 2, 1]], axis=0)
    np.testing.assert_allclose(model.encode(["cat dog unknown cat"])[0], expected, atol=1e-6)
