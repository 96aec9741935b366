"""`ngrams`, and the models that build on other models' vectors."""

import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import hstack, random_array
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import reprlab
from reprlab.metrics.neighbours import nearest
from reprlab.metrics.reduction import principal_axes
from reprlab.models.derived.adapted import contrastive_loss
from reprlab.models.derived.head import apply_head, head_arrays, new_head
from reprlab.models.derived.weighing import choose_shares
from tests.models import outside
from tests.models.support import split_of, text_corpus, themed, themed_corpus

NEW = ["Apple and a MANGO", "zebras, tigers", "", "hammer hammer drill"]
NOISE = """
import zlib, numpy as np
from reprlab import Model
from reprlab.options import Options

class Noise(Model):
    options: Options
    reads = "text"

    def fit(self, data, context):
        assert not data.train.label_columns

    def document_vectors(self, items):
        rows = [np.random.default_rng(zlib.crc32(text.encode())).standard_normal(3) for text in items]
        return np.array(rows, np.float32).reshape(-1, 3)
"""


def test_ngrams_are_scikit_learns():
    corpus = themed_corpus()
    peers = [
        TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), token_pattern=r"\w+"),
        TfidfVectorizer(sublinear_tf=True, ngram_range=(2, 5), analyzer="char_wb"),
    ]
    theirs = normalize(hstack([peer.fit(corpus.train.texts).transform(NEW) for peer in peers])).toarray()
    ours = reprlab.fit("ngrams", corpus).encode(NEW)
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(np.sort(ours), np.sort(theirs), atol=1e-6)
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)


def test_a_fusions_cosine_is_the_weighted_sum_of_its_centred_views():
    corpus = themed_corpus()
    views = [reprlab.fit("lsa", corpus, hidden=4), reprlab.fit("tfidf", corpus)]
    fused = reprlab.fit("fusion", corpus, views=views, weights=[3, 1]).encode(corpus.test.texts)
    centred = [
        normalize(
            normalize(view.encode(corpus.test.texts)) - normalize(view.encode(corpus.train.texts)).mean(0)
        )
        for view in views
    ]
    expected = 0.75 * centred[0] @ centred[0].T + 0.25 * centred[1] @ centred[1].T
    np.testing.assert_allclose(fused @ fused.T, expected, atol=2e-3)


def test_a_useless_view_is_weighed_down_on_validation_and_never_by_test(tmp_path):
    (tmp_path / "noise.py").write_text(NOISE)
    corpus, views = (
        text_corpus(themed(300, 0), themed(90, 1), themed(30, 2)),
        [f"{tmp_path}/noise.py:Noise", "tfidf"],
    )
    model = reprlab.fit("fusion", corpus, views=views)
    assert model.metadata["views"][0]["share"] < 0.35 and not model.saw_labels
    assert reprlab.fit("fusion", replace(corpus, test=corpus.train), views=views).metadata == model.metadata
    child = reprlab.fit("adapted", corpus, init_from=model, epochs=1, min_steps=0)
    assert child.metadata["selection"] == model.metadata["selection"]
    unlabelled = reprlab.fit("fusion", text_corpus(corpus.train.texts, corpus.validation.texts), views=views)
    assert [view["share"] for view in unlabelled.metadata["views"]] == [0.5, 0.5]
    assert "selection" not in unlabelled.metadata


def test_the_optimism_of_a_choice_among_noise_covers_what_the_choice_gained():
    from reprlab.data.corpus import TrainingData
    from reprlab.metrics.labels import indicator
    from reprlab.models.derived.weighing import _retrieval

    gains, estimates = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        labels = [[[str(row % 2)] for row in range(size)] for size in (100, 60)]
        train, validation = (
            [normalize(rng.standard_normal((len(rows), 6))) for _ in range(3)] for rows in labels
        )
        data = TrainingData(*(split_of(np.zeros((len(rows), 1)), {"label": rows}) for rows in labels))
        shares, record = choose_shares(train, validation, data, seed)
        gold = [indicator(rows, ["0", "1"]) for rows in labels]
        gains.append(_retrieval(train, validation, *gold, shares[None]).mean() - 0.5)
        estimates.append(record["optimism"]["retrieval"])
    assert 0.01 < np.mean(gains) < np.mean(estimates) < 0.12


def test_the_axes_of_a_very_wide_sparse_matrix_are_its_singular_vectors():
    rng = np.random.default_rng(0)
    rows = (
        random_array((300, 6), density=0.5, rng=rng) @ random_array((6, 10**6), density=1e-3, rng=rng)
    ).tocsr()
    columns, axes = principal_axes(rows.astype(np.float32), 20, 0)
    reduced = rows[:, columns] @ axes
    np.testing.assert_allclose(reduced @ reduced.T, (rows @ rows.T).toarray(), rtol=1e-3, atol=0.05)


def test_neighbours_are_scikit_learns_and_need_no_square_matrix():
    rows = normalize(np.random.default_rng(0).standard_normal((8000, 4))).astype(np.float32)
    tracemalloc.start()
    found = nearest(rows, rows, 3, np.arange(len(rows)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found == NearestNeighbors(n_neighbors=3).fit(rows).kneighbors()[1]).mean() > 0.999
    assert peak < 4 * len(rows) ** 2 / 2


def test_the_contrastive_loss_is_a_plain_loop_and_numpy_runs_the_head():
    torch.manual_seed(0)
    first, second = torch.randn(2, 5, 3)
    scores = [[float(torch.cosine_similarity(a, b, dim=0)) / 0.3 for b in second] for a in first]
    both = (np.exp(scores), np.exp(scores).T)
    expected = -np.mean([np.log(table[i, i] / table[i].sum()) for table in both for i in range(5)])
    assert float(contrastive_loss(first, second, 0.3)) == pytest.approx(expected, rel=1e-5)
    head = new_head(3, 7, 2)
    np.testing.assert_allclose(apply_head(first.numpy(), head_arrays(head)), head(first).detach(), atol=1e-6)


def test_a_student_gives_its_teachers_cosines_without_the_encoder(tmp_path):
    corpus, folder = text_corpus(themed(400, 0), themed(30, 1), themed(30, 2)), tmp_path / "encoder"
    shutil.copytree(outside.encoder_folder(), folder)
    views = [{"model": "sentence_encoder", "encoder": str(folder)}, {"model": "lsa", "hidden": 5}]
    teacher = reprlab.fit("fusion", corpus, views=views, weights=[1, 4])
    reprlab.fit("student", corpus, init_from=teacher, hidden=64).save(tmp_path / "student")
    theirs = teacher.encode(corpus.test.texts)
    shutil.rmtree(folder)
    ours = reprlab.load(tmp_path / "student").encode(corpus.test.texts)
    assert np.corrcoef((ours @ ours.T).ravel(), (theirs @ theirs.T).ravel())[0, 1] > 0.95


def test_a_chain_is_saved_whole_and_keeps_the_mark_of_labels(tmp_path):
    corpus = themed_corpus()
    supervised = reprlab.fit("classifier", corpus, epochs=1)
    fused = reprlab.fit("fusion", corpus, views=["ngrams", supervised], weights=[1, 1])
    tuned = reprlab.fit("adapted", corpus, init_from=fused, epochs=1, min_steps=0)
    tuned.save(tmp_path / "model")
    loaded = reprlab.load(tmp_path / "model")
    assert loaded.saw_labels and [model.name for model in loaded.family()] == [
        "adapted",
        "fusion",
        "ngrams",
        "classifier",
    ]
    np.testing.assert_allclose(loaded.encode(NEW), tuned.encode(NEW), atol=1e-6)


@pytest.mark.parametrize(
    ("views", "message"),
    [
        (["ngram"], "Did you mean 'ngrams'"),
        ([{"model": "lsa", "hiden": 3}], "hiden"),
        (["classifier"], "cannot be a view"),
        (["docnadee"], "builds on another run"),
        ([], "0 views"),
    ],
)
def test_a_bad_view_is_refused(views, message):
    with pytest.raises(reprlab.InputError, match=message):
        reprlab.fit("fusion", themed_corpus(), views=views)


def test_the_vectorizer_trains_a_named_parent_and_keeps_ngrams_sparse():
    texts = themed_corpus().train.texts
    assert reprlab.Vectorizer("adapted", init_from="ngrams", min_steps=0).fit_transform(texts).shape[0] == 90
    words = reprlab.Vectorizer("ngrams")
    assert words.fit_transform(iter(texts)).nnz and "apple" in words.get_feature_names_out()


def test_a_parent_from_another_corpus_reads_the_text_with_its_own_vocabulary():
    corpus = themed_corpus()
    other = reprlab.fit("lsa", themed_corpus(vocabulary=corpus.vocabulary[::-2]), hidden=3)
    model = reprlab.fit("fusion", corpus, views=[other])
    np.testing.assert_allclose(model.encode_split(corpus.test), model.encode(corpus.test.texts), atol=1e-6)
