import math
from itertools import permutations

import numpy as np
import pytest
from scipy.sparse import csr_array

from reprlab.metrics import retrieval
from reprlab.metrics.labels import indicator


def plain_precision(query, wanted, index, labels, fraction):
    cosines = [query @ row / (np.linalg.norm(query) * np.linalg.norm(row) or 1) for row in index]
    top = sorted(range(len(index)), key=lambda row: -cosines[row])
    top = top[: max(1, math.floor(fraction * len(index)))]
    return np.mean([np.mean([label in labels[row] for row in top]) for label in wanted])


def precision(queries, wanted, index, labels, fractions):
    return retrieval.precision(
        queries, indicator(wanted, "abcd"), index, indicator(labels, "abcd"), fractions
    )


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("most_labels", [1, 3])
def test_precision_equals_a_plain_loop(form, most_labels):
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(75, 5)) * rng.uniform(0.1, 9, (75, 1))).astype(np.float32)
    labels = [rng.permutation(list("abcd"))[: rng.integers(most_labels) + 1].tolist() for _ in vectors]
    fractions = [0.0001, 0.02, 0.11, 0.5, 1]
    expected = [
        [plain_precision(query, wanted, vectors[12:], labels[12:], fraction) for fraction in fractions]
        for query, wanted in zip(vectors[:12], labels, strict=False)
    ]
    found = precision(form(vectors[:12]), labels[:12], form(vectors[12:]), labels[12:], fractions)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("query", [[1, 0], [0, 0]])
def test_ties_score_the_mean_over_every_order_of_the_file(query):
    index = np.array([[1, 0], [1, 1], [2, 2], [1, -1], [0, 0]], np.float32)
    labels, fractions = [["b"], ["a"], ["a", "c"], ["b"], ["a"]], [0.2, 0.4, 0.6, 0.8]
    queries, plain, ours = np.array([query], np.float32), [], []
    for order in map(list, permutations(range(5))):
        moved = (index[order], [labels[row] for row in order])
        plain.append([plain_precision(queries[0], ["a", "c"], *moved, fraction) for fraction in fractions])
        ours.append(precision(queries, [["a", "c"]], *moved, fractions)[0])
    np.testing.assert_allclose(ours, np.tile(np.mean(plain, axis=0), (len(ours), 1)))


def test_a_fraction_is_not_rounded_down_by_floating_point():
    assert 0.29 * 100 < 29
    index = np.column_stack([np.ones(100), np.linspace(0, 3, 100)])
    found = precision(index[:1], [["a"]], index, [["a"]] + [["b"]] * 99, [0.29])
    assert found.item() == pytest.approx(1 / 29)


def test_blocks_of_queries_do_not_mix():
    rng, size = np.random.default_rng(0), 20_000
    count = retrieval.BLOCK_CELLS // size + 5
    index, labels = rng.normal(size=(size, 3)), rng.choice(list("abcd"), (size, 1)).tolist()
    together = precision(index[:count], labels[:count], index, labels, [0.02])
    last = slice(count - 8, count)
    np.testing.assert_allclose(together[last], precision(index[last], labels[last], index, labels, [0.02]))
