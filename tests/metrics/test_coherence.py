import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

from reprlab.data.packed import Packed
from reprlab.metrics import coherence


@pytest.mark.parametrize(("ours", "theirs"), [(coherence.npmi, "c_npmi"), (coherence.c_v, "c_v")])
def test_coherence_equals_gensims(ours, theirs):
    rng = np.random.default_rng(0)
    # Lengths around both window sizes. Words repeat inside windows, and some pairs never meet.
    lengths = [0, 1, 2, 9, 10, 11, 40, 109, 110, 111, 300] * 2
    documents = [rng.integers(start, start + 25, size).tolist() for start, size in enumerate(lengths)]
    reference = Packed.from_lists(documents)
    topics = np.array([rng.choice(np.unique(reference.tokens), 5, replace=False) for _ in range(6)])
    texts = [list(map(str, words)) for words in documents]
    model = CoherenceModel(
        topics=topics.astype(str).tolist(),
        texts=texts,
        dictionary=Dictionary(texts),
        coherence=theirs,
        processes=1,
    )
    np.testing.assert_allclose(ours(topics, reference), model.get_coherence_per_topic(), atol=1e-6)


@pytest.mark.parametrize("measure", [coherence.npmi, coherence.c_v])
def test_a_word_missing_from_the_reference_is_passed_over(measure):
    reference = Packed.from_lists([[0, 1], [0, 1, 2], [2], [1]])
    scores = measure(np.array([[0, 9, 1], [0, 8, 9], [7, 8, 9]]), reference)
    assert scores.tolist() == [measure(np.array([[0, 1]]), reference).item(), 0, 0]
    assert 0 < scores[0] <= 1


def test_npmi_is_one_for_words_that_always_meet():
    for documents in ([[0, 1], [2]], [[0, 1]]):
        assert coherence.npmi(np.array([[0, 1]]), Packed.from_lists(documents)).item() == pytest.approx(1)


def test_diversity_is_the_share_of_distinct_words():
    assert coherence.diversity(np.array([[0, 1], [1, 2]])) == 0.75
