import numpy as np
import tomotopy
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from scipy.optimize import nnls

import reprlab
from tests.models.support import themed_corpus
from tests.samples import THEMES


def test_lda_infers_what_gensim_infers_from_the_same_topics():
    corpus = themed_corpus()
    model = reprlab.fit("lda", corpus, hidden=3, epochs=30, method="variational")
    bags = Sparse2Corpus(corpus.train.documents.to_sparse(corpus.schema.width), documents_columns=False)
    settings = {"passes": 30, "alpha": 1 / 3, "eval_every": None, "random_state": 0, "dtype": np.float64}
    peer = LdaModel(bags, 3, dict(enumerate(corpus.vocabulary)), **settings)
    np.testing.assert_allclose(model.topic_weights(), peer.get_topics(), atol=1e-6)
    gamma = peer.inference(list(bags))[0]
    np.testing.assert_allclose(model.encode(corpus.train.texts), gamma / gamma.sum(1)[:, None], atol=0.01)


def test_gibbs_lda_infers_what_tomotopy_infers_and_finds_the_themes():
    corpus = themed_corpus()
    model = reprlab.fit("lda", corpus, hidden=3, epochs=200)
    peer = tomotopy.LDAModel(k=3, alpha=0.1, eta=0.01, seed=0)
    for words in corpus.train.documents:
        peer.add_doc(list(map(str, words)))
    peer.train(200, workers=1)
    documents = [peer.make_doc(list(map(str, words))) for words in corpus.test.documents]
    theirs = np.mean([peer.infer(documents, workers=1)[0] for _ in range(5)], axis=0)
    assert np.abs(model.encode(corpus.test.texts) - theirs).mean() < 0.03
    assert reprlab.evaluate(model, corpus)["test"]["ir_precision"] > 0.9


def test_nmf_finds_the_themes_and_encodes_by_non_negative_least_squares():
    corpus = themed_corpus()
    model = reprlab.fit("nmf", corpus, hidden=3)
    found = {theme for theme, words in THEMES.items() for top in model.topics(3) if set(top) <= set(words)}
    assert found == set(THEMES)
    exact = [nnls(model.topic_weights().T, row)[0] for row in model.weighted(corpus.test.documents).toarray()]
    np.testing.assert_allclose(model.encode(corpus.test.texts), exact, atol=1e-4)


def test_doc2vec_points_where_gensims_own_inference_does():
    corpus = themed_corpus()
    model = reprlab.fit("doc2vec", corpus, hidden=8, epochs=60, subsample=0)
    ours = model.encode(corpus.test.texts)
    theirs = np.array([model.trained.infer_vector(text.split()) for text in corpus.test.texts])
    cosines = (ours * theirs).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
    assert np.median(cosines) > 0.95
    assert reprlab.evaluate(model, corpus)["test"]["ir_precision"] > 0.9
