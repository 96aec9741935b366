"""Packed documents and co-occurrence counts, against plain lists and loops."""

import math
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reprlab.data import cooccurrence
from reprlab.data.packed import Packed

WORDS = 5
corpora = st.lists(st.lists(st.integers(0, WORDS - 1), max_size=14), max_size=7)


def listed(packed):
    return [document.tolist() for document in packed]


@given(corpora)
def test_views_and_counts(documents):
    packed = Packed.from_lists(documents)
    assert listed(packed) == documents and len(packed) == len(documents)
    places = [(row, place) for row, words in enumerate(documents) for place in range(len(words))]
    assert list(zip(packed.owners, packed.positions, strict=True)) == places
    counts = [[words.count(word) for word in range(WORDS)] for words in documents]
    assert packed.to_dense(WORDS).tolist() == packed.to_sparse(WORDS).toarray().tolist() == counts
    assert packed.word_counts(WORDS).tolist() == [sum(row[word] for row in counts) for word in range(WORDS)]
    assert listed(packed) == documents  # making the sparse matrix sorts its own copy only


@given(corpora, st.slices(8))
def test_slices(documents, rows):
    assert listed(Packed.from_lists(documents)[rows]) == documents[rows]


@given(corpora.filter(len), st.data())
def test_row_numbers(documents, data):
    rows = data.draw(st.lists(st.integers(-len(documents), len(documents) - 1)))
    assert listed(Packed.from_lists(documents)[np.array(rows, int)]) == [documents[row] for row in rows]


@given(corpora, st.integers(1, 20), st.integers(1, 4))
def test_chunks_keep_their_limits_and_join_again(documents, tokens, rows):
    chunks = list(Packed.from_lists(documents).chunks(tokens, rows))
    assert listed(Packed.join(chunks)) == documents
    assert all(
        len(chunk) == 1 or (len(chunk.tokens) <= tokens and 1 < len(chunk) <= rows) for chunk in chunks
    )


@given(corpora)
def test_changes_stay_within_each_document(documents):
    packed = Packed.from_lists(documents)
    assert listed(packed.reversed()) == [words[::-1] for words in documents]
    assert listed(packed.keep(packed.tokens > 1)) == [[w for w in words if w > 1] for words in documents]
    assert list(map(sorted, listed(packed.shuffled(np.random.default_rng(0))))) == list(
        map(sorted, documents)
    )
    assert listed(packed.capped("sets")) == [list(dict.fromkeys(words)) for words in documents]
    assert listed(packed.capped("log")) == [
        [w for i, w in enumerate(words) if words[:i].count(w) < round(math.log1p(words.count(w)))]
        for words in documents
    ]


def test_shuffling_reaches_every_order():
    shuffled = Packed.from_lists([[0, 1, 2]] * 100).shuffled(np.random.default_rng(0))
    assert len(set(map(tuple, listed(shuffled)))) == 6


@given(corpora, st.integers(1, 16), st.sampled_from([8, 1 << 24]))
def test_cooccurrence(documents, window, chunk):
    expected = np.zeros((WORDS, WORDS), int)
    for words in documents:
        for i, first in enumerate(words):
            for j, second in enumerate(words):
                expected[first, second] += 0 < abs(i - j) <= window
    with patch.object(cooccurrence, "PAIRS_PER_CHUNK", chunk):
        counted = cooccurrence.cooccurrence(Packed.from_lists(documents), WORDS, window)
    assert counted.toarray().tolist() == expected.tolist()
