import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import normalize

from reprlab.metrics import clustering


@pytest.mark.parametrize("seed", range(5))
def test_scores_and_their_resamples_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    classes, repeats = rng.integers(4, size=60), rng.integers(3, size=60)
    clusters = (classes + rng.integers(3, size=60)) % 5
    weights = np.array([np.ones(60), repeats])
    for row, scores in zip(
        weights.astype(int),
        zip(
            clustering.nmi(clusters, classes, weights),
            clustering.purity(clusters, classes, weights),
            strict=True,
        ),
        strict=True,
    ):
        drawn = classes.repeat(row), clusters.repeat(row)
        purity = contingency_matrix(*drawn).max(axis=0).sum() / row.sum()
        assert scores == pytest.approx((normalized_mutual_info_score(*drawn), purity))


def test_directions_are_clustered_whatever_their_length():
    classes = np.arange(90) % 3
    vectors = np.eye(3)[classes] * np.random.default_rng(0).uniform(0.01, 100, (90, 1))
    assert clustering.nmi(clustering.fit_clusters(vectors, 3, 0)(vectors), classes) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_wide_sparse_rows_get_the_clusters_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    words = rng.beta(0.1, 0.9, (12, 900))[rng.integers(12, size=200)]
    vectors = csr_array((rng.random(words.shape) < words) * rng.random(words.shape), dtype=np.float32)
    assert vectors.nnz * 8 > 200**2  # so they are clustered from their dot products
    theirs = KMeans(8, n_init=3, max_iter=50, random_state=seed).fit(normalize(vectors.toarray()))
    assert clustering.nmi(
        clustering.fit_clusters(vectors, 8, seed)(vectors), theirs.labels_
    ) == pytest.approx(1)


def test_fewer_distinct_sparse_rows_than_clusters_get_a_cluster_each():
    classes = np.arange(12) % 3
    vectors = csr_array(np.random.default_rng(0).random((3, 40))[classes])
    assert clustering.nmi(clustering.fit_clusters(vectors, 5, 0)(vectors), classes) == pytest.approx(1)
