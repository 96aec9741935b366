"""Audit, drift, suggestions and the search index, each against what was planted."""

from dataclasses import replace

import pytest

import reprlab
from reprlab.routing.audit import audit
from reprlab.routing.drift import DriftCheck
from reprlab.routing.suggest import suggest
from tests.models.support import text_corpus, themed
from tests.samples import noisy_rows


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


def test_copies_raise_no_alarm_of_drift():
    def thrice(count, seed):
        return [form for text, _ in noisy_rows(count, seed) for form in (text, f"Fwd: {text}", text.upper())]

    corpus = reprlab.read_corpus(thrice(900, 0))
    check = DriftCheck(reprlab.fit("tfidf", corpus), corpus)
    assert sum(check(thrice(40, seed)).drifted for seed in range(1, 21)) <= 1


def test_drift_alarms_on_a_new_theme_and_seldom_otherwise():
    def texts(count, seed, themes=("fruit", "animals")):
        return [text for text, (label,) in themed(count, seed) if label in themes]

    corpus = text_corpus(texts(600, 0), texts(300, 1))
    check = DriftCheck(reprlab.fit("ngrams", corpus), corpus)
    assert sum(check(texts(120, seed)).drifted for seed in range(2, 22)) <= 2
    found = check(["", *texts(120, 30), *texts(75, 31, ["tools"])])
    assert found.drifted and found.unfamiliar_share > 0.2 and "hammer" in found.more_frequent_words
    assert found.rows["unfamiliar"][81:].mean() > 0.8 and len(found.rows) == 106
    assert check(texts(300, 32, ["fruit"])).mix_p < 0.01
    with pytest.raises(reprlab.InputError, match="at least 20"):
        check(["apple"])


def test_suggestions_are_of_the_class_that_has_no_label_yet():
    rows = [(text, [] if labels == ["tools"] else labels) for text, labels in themed(150, 0)]
    corpus, pool = text_corpus(rows), [*themed(150, 1), ("", [])]
    words = reprlab.fit("tfidf", corpus)
    picks = suggest(reprlab.fit("probe", corpus, init_from=words), [text for text, _ in pool], 8)
    assert [pool[place][1] for place in picks.index] == [["tools"]] * 8
    assert len({pool[place][1][0] for place in suggest(words, [text for text, _ in pool], 3).index}) == 3


def test_drift_names_a_cause_only_if_it_raises_the_alarm():
    corpus = text_corpus(themed(600, 0), themed(300, 1))
    found = DriftCheck(reprlab.fit("ngrams", corpus), corpus)([text for text, _ in themed(60, 2)])
    borderline = replace(found, mix_p=0.04, unfamiliar_p=0.5, p=0.08, drifted=False)
    assert not borderline.causes() and replace(found, mix_p=1e-4).causes() == ["Its mix of themes differs."]
