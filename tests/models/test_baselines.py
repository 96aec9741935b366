import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import reprlab
from tests.models.support import text_corpus, themed_corpus


@pytest.mark.parametrize(
    ("counts", "smoothing", "expected"),
    [("raw", 1, [4, 3, 1]), ("raw", 0.5, [3.5, 2.5, 0.5]), ("sets", 1, [2, 3, 1])],
)
def test_unigram_is_smoothed_training_frequency(counts, smoothing, expected):
    corpus = text_corpus(["a a a b", "b"], ["c c"], ["c"], vocabulary="abc", counts=counts)
    model = reprlab.fit("unigram", corpus, smoothing=smoothing)
    a, b, c = np.log(np.array(expected) / sum(expected))
    np.testing.assert_allclose(model.log_likelihood(["a", "b c", "c unknown", ""]), [a, b + c, c, 0])


def test_a_unigram_vector_is_the_documents_frequencies():
    model = reprlab.fit("unigram", text_corpus(["a b c"]))
    np.testing.assert_allclose(model.encode(["a c a a", ""]), [[0.75, 0, 0.25], [0, 0, 0]])


@pytest.mark.parametrize(("sublinear", "counts"), [(False, "raw"), (True, "raw"), (False, "sets")])
def test_tfidf_equals_scikit_learn(sublinear, counts):
    corpus = themed_corpus(counts=counts)
    theirs = TfidfVectorizer(vocabulary=corpus.vocabulary, sublinear_tf=sublinear, binary=counts == "sets")
    expected = theirs.fit(corpus.train.texts).transform(corpus.test.texts).toarray()
    ours = reprlab.fit("tfidf", corpus, sublinear=sublinear)
    np.testing.assert_allclose(ours.encode(corpus.test.texts), expected, atol=1e-6)


def test_lsa_equals_an_exact_svd():
    corpus = themed_corpus()
    tfidf = TfidfVectorizer(vocabulary=corpus.vocabulary)
    components = np.linalg.svd(tfidf.fit_transform(corpus.train.texts).toarray())[2][:3]
    components *= np.sign([max(row, key=abs) for row in components])[:, None]
    model = reprlab.fit("lsa", corpus, hidden=3)
    np.testing.assert_allclose(model.topic_weights(), components, atol=1e-3)
    expected = tfidf.transform(corpus.test.texts) @ components.T
    np.testing.assert_allclose(model.encode(corpus.test.texts), expected, atol=1e-3)
