"""The audit, against errors that were planted."""

import pandas as pd
import pytest

import reprlab
from reprlab.routing.audit import audit
from tests.models.support import text_corpus, themed
from tests.samples import noisy_rows, themed_rows


def tickets(count=240, seed=0):
    return pd.DataFrame(themed_rows(count, seed), columns=["id", "text", "queue"])


def test_audit_reads_every_label_column_and_copies_do_not_vouch_for_each_other():
    table = tickets(900).assign(other=[labels[0] for _, labels in noisy_rows(900, 0)])
    wrong = table[:30].assign(queue=[table["queue"][row + 1 + row % 2] for row in range(30)])
    corpus = reprlab.read_corpus(pd.concat([table.drop(wrong.index), *[wrong] * 3]), label=["other", "queue"])
    listed = set(audit(reprlab.fit("tfidf", corpus), corpus)["label errors in queue"]["id"])
    assert len(listed ^ set(wrong["id"])) <= 5


def test_the_audit_finds_flipped_labels_near_duplicates_and_an_outlier():
    train, test = themed(300, 0), themed(30, 2)
    for row in (3, 9, 12):
        train[row] = (train[row][0], ["tools"])
    train.append(("apple zebra hammer old cheap lemon whale spade", []))
    test.append((train[1][0].upper() + "!", ["fruit"]))
    corpus = text_corpus(train, themed(30, 1), test)
    tables = audit(reprlab.fit("ngrams", corpus), corpus)
    assert set(tables["label errors"].head(4)["text"]) == {
        test[-1][0],
        *(train[row][0] for row in (3, 9, 12)),
    }
    worst = tables["near-duplicates"].iloc[0]
    assert (worst["id"], worst["other_split"], worst["other_id"], worst["labels_differ"]) == (
        "1",
        "test",
        "30",
        True,
    )
    assert "300" in set(tables["outliers"]["id"])


def test_the_audit_blames_no_label_for_a_weak_model_and_copies_do_not_vouch_for_each_other():
    vague = text_corpus(noisy_rows(900, 0))
    assert len(audit(reprlab.fit("tfidf", vague), vague)["label errors"]) < 9
    train = themed(300, 0)
    # A word of its own lets a classifier that has seen a copy learn the wrong label.
    wrong = [(f"{text} {text} {text} ticket{n}", ["tools"]) for n, (text, _) in enumerate(themed(6, 5)[::3])]
    corpus = text_corpus(train + wrong * 4)
    listed = audit(reprlab.fit("tfidf", corpus), corpus)["label errors"]
    assert set(listed["text"]) == {text for text, _ in wrong}
    assert listed["chance_wrong"].sum() == pytest.approx(8, abs=1)
