import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

import reprlab
from reprlab.data.packed import Packed
from reprlab.metrics import coherence
from tests.data.tables import put
from tests.models.support import text_corpus, themed_corpus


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


def test_a_padded_topic_cuts_no_other(tmp_path):
    listed = (
        '[[["apple", 0.5], ["pear", 0.4], ["plum", 0.1]], [["zebra", 0.5], ["otter", 0.2], ["", 0.00001]]]'
    )
    model = reprlab.fit("imported_topics", themed_corpus(), source=put(tmp_path / "t.json", listed))
    assert model.topics(3) == [["apple", "pear", "plum"], ["zebra", "otter"]]
    assert reprlab.evaluate(model, themed_corpus(), top_words=3)["test"]["topic_distinctness"] == 5 / 6


def test_coherence_takes_a_sorted_set_of_words_whole(tmp_path):
    words = [f"w{n:02}" for n in range(40)]
    corpus = text_corpus([" ".join(words[:30]), " ".join(words[30:])] * 5, ["w00"], vocabulary=words)
    model = reprlab.fit("imported_topics", corpus, source=put(tmp_path / "t.txt", "w00 w29\n"))
    assert reprlab.evaluate(model, corpus, top_words=2)["validation"]["npmi"] == pytest.approx(1)
