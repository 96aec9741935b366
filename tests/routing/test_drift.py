"""The test of drift: its alarms, and how seldom they are false."""

from dataclasses import replace

import pytest

import reprlab
from reprlab.routing.drift import DriftCheck
from reprlab.routing.predict import route
from tests.models.support import text_corpus, themed
from tests.samples import noisy_rows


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
    assert found.drifted and found.unfamiliar_p < 0.001 and "hammer" in found.more_frequent_words
    familiarity = found.rows["familiarity"]
    assert familiarity[81:].median() < familiarity[:81].quantile(0.1) and len(found.rows) == 106
    assert check(texts(300, 32, ["fruit"])).mix_p < 0.01
    with pytest.raises(reprlab.InputError, match="at least 20"):
        check(["apple"])


def test_drift_names_a_cause_only_if_it_raises_the_alarm():
    corpus = text_corpus(themed(600, 0), themed(300, 1))
    found = DriftCheck(reprlab.fit("ngrams", corpus), corpus)([text for text, _ in themed(60, 2)])
    borderline = replace(found, mix_p=0.04, unfamiliar_p=0.5, p=0.08, drifted=False)
    assert not borderline.causes() and replace(found, mix_p=1e-4).causes() == ["Its mix of themes differs."]


def test_drift_calls_unfamiliar_the_rows_that_the_router_refuses_as_that():
    corpus = text_corpus([row for row in themed(600, 0) if row[1] != ["tools"]], themed(90, 1)[::3])
    probe = reprlab.fit("probe", corpus, init_from=reprlab.fit("ngrams", corpus))
    texts = [text for text, _ in themed(90, 2)]
    found, refused = DriftCheck(probe, corpus, probe.router)(texts), route(probe, texts)["reason"]
    is_readable = refused != "no known word"
    assert (found.rows["unfamiliar"] == (refused == "unfamiliar"))[is_readable].all()
    assert 0.1 < found.unfamiliar_share < 0.5
