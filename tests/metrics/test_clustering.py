import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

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
