"""Scores that must hold on new text: with copies, with splits that leak, and with few rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import reprlab
from reprlab.data.folds import choosing_folds
from tests.models.support import fit_small
from tests.samples import noisy_rows, themed_rows

SKIP = {"skip": ["clustering", "few_labels", "confidence", "topics", "coherence"]}


def table(count, seed):
    return pd.DataFrame(
        [(text, label) for text, (label,) in noisy_rows(count, seed)], columns=["text", "label"]
    )


def test_with_copies_the_interval_holds_the_accuracy_on_new_text():
    rows, new = table(500, 0), table(2000, 1)
    forms = [rows, rows.assign(text="Fwd: " + rows["text"]), rows.assign(text=rows["text"].str.upper())]
    corpus = reprlab.read_corpus(pd.concat(forms), label="label")
    model = reprlab.fit("tfidf", corpus)
    told = reprlab.compare([model], corpus, **SKIP).iloc[0]
    found = reprlab.fit("probe", corpus, init_from=model).predict_proba(new["text"]).idxmax(axis=1)
    assert told["accuracy_low"] < np.mean(np.ravel(found) == new["label"]) < told["accuracy_high"] < 0.8


def test_given_splits_stay_and_get_the_score_without_their_repeats_too():
    train, fresh = table(300, 0), table(100, 1)
    test = pd.concat([train[:100].assign(text="Re: " + train["text"][:100]), fresh])
    leaky, clean = (
        reprlab.read_corpus({"train": train, "test": rows}, label="label", validation_size=0)
        for rows in (test, fresh)
    )
    found, expected = (reprlab.evaluate(reprlab.fit("tfidf", c), c, **SKIP)["test"] for c in (leaky, clean))
    assert len(leaky.test) == 200 and found["accuracy"] > expected["accuracy"] + 0.1
    for metric in ("accuracy", "f1_macro", "ir_precision"):
        assert found[f"novel_{metric}"] == pytest.approx(expected[metric])
    assert not any(name.startswith("novel_") for name in expected)


def test_cross_validation_is_a_plain_loop_over_training_and_validation():
    corpus = reprlab.read_corpus(table(300, 0), label="label")
    model, both = reprlab.fit("lsa", corpus, hidden=20), corpus.train.followed_by(corpus.validation)
    vectors, labels, right = model.encode(both.texts), np.ravel(both.labels()), []
    for seen, asked in choosing_folds(corpus.train, corpus.validation, "label"):
        rows = vectors - vectors[seen].mean(axis=0)
        rows /= np.sqrt(np.square(rows[seen]).sum(axis=1).mean())
        right += list(
            LogisticRegression(C=10).fit(rows[seen], labels[seen]).predict(rows[asked]) == labels[asked]
        )
    found = reprlab.evaluate(model, corpus, probe_strengths=[10], **SKIP)["validation"]
    assert len(right) == len(both) and found["cv_accuracy"] == pytest.approx(np.mean(right), abs=0.01)


def test_a_lucky_validation_split_does_not_choose_and_nor_does_test():
    train, others = table(250, 0), table(400, 1)
    whole = reprlab.read_corpus({"train": train, "test": others}, label="label", validation_size=0)
    models = {"good": reprlab.fit("tfidf", whole), "poor": reprlab.fit("lsa", whole, hidden=2)}
    good, poor = (
        np.ravel(reprlab.fit("probe", whole, init_from=model).predict_proba(others["text"]).idxmax(axis=1))
        == others["label"]
        for model in models.values()
    )
    lucky = others[poor & ~good]
    corpus = reprlab.read_corpus(
        {"train": train, "validation": lucky[:12], "test": lucky[12:]}, label="label"
    )
    board = reprlab.compare(models, corpus, rank_by="accuracy", **SKIP)
    assert list(board.index) == ["good", "poor"] and board["validation"].is_monotonic_increasing


def test_a_run_that_has_memorised_its_training_rows_is_not_cross_validated_on_them():
    corpus = reprlab.read_corpus(table(300, 0), label="label")
    teacher = reprlab.fit("tfidf", corpus)
    for name in ("student", "classifier"):
        found = reprlab.evaluate(fit_small(name, corpus, init_from=teacher), corpus, **SKIP)["validation"]
        assert "accuracy" in found and "cv_accuracy" not in found
    large = reprlab.read_corpus(table(600, 0), label="label", test_size=0, validation_size=300)
    assert not choosing_folds(large.train, large.validation, "label")


def test_a_text_that_stands_hundreds_of_times_does_not_decide_cross_validation():
    rows = [(text, label) for _, text, label in themed_rows(300)] + [("Did not answer", "blank")] * 300
    corpus = reprlab.read_corpus(pd.DataFrame(rows, columns=["text", "label"]), label="label")
    assert reprlab.evaluate(reprlab.fit("tfidf", corpus), corpus)["validation"]["cv_accuracy"] > 0.85
