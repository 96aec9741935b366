import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from reprlab.metrics.projection import plane


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_the_plane_is_scikit_learns_pca(form):
    vectors = np.random.default_rng(0).standard_normal((60, 20)) * 0.7 ** np.arange(20) + 0.3
    expected = PCA(2).fit_transform(normalize(vectors))
    np.testing.assert_allclose(abs(plane(form(vectors))), abs(expected), atol=1e-4)


def test_one_point_of_one_number_has_a_place():
    assert plane(np.zeros((1, 1))).tolist() == [[0, 0]]
