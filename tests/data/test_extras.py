from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr, spearmanr

import reprlab
from reprlab import InputError
from reprlab.data import trees
from reprlab.data.readers.dates import parse_times
from reprlab.data.readers.extras import time_slice
from tests.samples import themed_rows, write_csv

PAIRS = {"paired_text": "other", "score": "score"}
WHOLE = {"validation_size": 0, "test_size": 0}


@pytest.fixture
def pairs(tmp_path):
    first, second = themed_rows(100), themed_rows(200, seed=1)[::2]
    rows = [
        (a[0], a[1], b[1], 1 + 3 * (a[2] == b[2]) + len(a[1]) % 2) for a, b in zip(first, second, strict=True)
    ]
    path = write_csv(
        tmp_path / "pairs.csv", [*rows, ("half", "apple", "", "")], ("id", "text", "other", "score")
    )
    reprlab.read_corpus(path, **PAIRS).save(tmp_path / "packed")
    return reprlab.Corpus.load(tmp_path / "packed"), {row[0]: row[1:] for row in rows}


def test_a_pair_stays_together_through_splitting_and_sampling(pairs):
    corpus, rows = pairs
    assert corpus.report["dropped"]["blank text"]["count"] == 1
    assert [len(split) for split in corpus.splits.values()] == pytest.approx([144, 16, 40], abs=8)
    for split in (*corpus.splits.values(), corpus.train.sample(9, seed=0)):
        found = zip(split.texts[::2], split.texts[1::2], split.extra("score")[::2], strict=True)
        assert list(found) == [rows[id_.removesuffix("/a")] for id_ in split.ids[::2]]
    with pytest.raises(InputError, match="no score"):
        corpus.for_training(labels=False).train.extra("score")


@pytest.mark.parametrize("name", ["tfidf", "lsa"])
def test_any_encoder_is_scored_on_pairs_by_cosine(pairs, name):
    corpus, _ = pairs
    model, gold = reprlab.fit(name, corpus), corpus.test.extra("score")[::2]
    vectors = model.encode(corpus.test.texts)
    cosines = [
        round(a @ b / np.linalg.norm(a) / np.linalg.norm(b), 6) for a, b in vectors.reshape(len(gold), 2, -1)
    ]
    figures = reprlab.evaluate(model, corpus)["test"]
    assert figures["pearson"] == pytest.approx(pearsonr(cosines, gold)[0], abs=1e-4)
    assert figures["spearman"] == pytest.approx(spearmanr(cosines, gold)[0], abs=1e-2)
    assert "mse" not in figures


@pytest.mark.parametrize(
    ("value", "step", "start"),
    [("1949", 5, 1945), (1950.0, 5, 1950), ("2024-07-01", 0.5, 2024.5), ("2024-06", 0.25, 2024.25),
     (datetime(2024, 12, 31, 23), 1, 2024), ("0.3", 0.1, 0.3)],
)  # fmt: skip
def test_a_time_falls_in_its_slice(value, step, start):
    assert time_slice(parse_times([(value, "here")], None)[0], step) == start


@pytest.mark.parametrize(
    ("cell", "keys", "message"),
    [
        ("01/02/2024", {"time": "score"}, "row 2: in '01/02/2024', day and month"),
        ("", {"time": "score"}, "row 2: the time"),
        ("3,5", PAIRS, "row 2: the score '3,5'"),
        ("nan", PAIRS, "row 2: the score"),
        ("1", {"score": "score"}, "together"),
    ],
)
def test_an_unclear_score_or_time_is_refused(tmp_path, cell, keys, message):
    with pytest.raises(InputError, match=message):
        reprlab.read_corpus(
            write_csv(tmp_path / "a.csv", [("a", "b", cell)], ("text", "other", "score")), **keys
        )


def test_a_tree_gives_its_text_its_root_label_and_its_renamed_nodes(tmp_path):
    path = Path(tmp_path / "trees.txt")
    path.write_bytes("\ufeff(4 (2 very)  (3 (3 good) (2 8\xa01/2)))\r\n\r\n(2 (2 a)(1 b))\r\n".encode())
    split = reprlab.read_corpus(path, format="trees", label_map={2: None, 3: "up", 4: "up"}, **WHOLE).train
    assert (split.texts, split.labels()) == (["very good 8\xa01/2", "a b"], [["up"], []])
    assert split.extra("tree") == ["(up (_ very) (up (up good) (_ 8\xa01/2)))", "(_ (_ a) (1 b))"]


@given(
    st.recursive(
        st.sampled_from(["(1 a)", "(NN b)"]),
        lambda inner: st.lists(inner, min_size=1, max_size=3).map(lambda parts: f"(S {' '.join(parts)})"),
    )
)
def test_writing_undoes_parsing(text):
    assert trees.written(trees.parse(text)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [("(1 (2 a)", "never closed"), ("(1 a))", "outside"), ("(1 a) (1 b)", "outside"), ("a", "outside"),
     ("(1)", "a node must be"), ("(1 a (2 b))", "a node must be"), ("(" * 1_000_000, "limit of 500")],
    ids=range(7),
)  # fmt: skip
def test_a_broken_tree_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        trees.parse(text)
