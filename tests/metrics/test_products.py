import numpy as np
import pytest
from scipy.sparse import csr_array

from reprlab.metrics.products import RowMatrix, gram


@pytest.mark.parametrize("shares", [0, 0.01, 1, np.linspace(0, 0.2, 50)])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_dots_are_the_plain_product_however_frequent_the_features(shares, form):
    rng = np.random.default_rng(0)
    rows = ((rng.random((600, 50)) < shares) * rng.normal(size=(600, 50))).astype(np.float32)
    others = ((rng.random((7, 50)) < 0.5) * rng.normal(size=(7, 50))).astype(np.float32)
    found = RowMatrix(form(rows)).dots(form(others))
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, others @ rows.T, atol=1e-5)
    np.testing.assert_allclose(gram(form(rows)), rows @ rows.T, atol=1e-4)
