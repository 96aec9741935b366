"""Probes, calibration, classifiers on any parent, and few labels."""

import shutil
from functools import cache

import numpy as np
import pytest
from scipy.special import softmax

import reprlab
from reprlab.metrics import calibration, promise
from reprlab.routing.predict import route
from tests.models import outside
from tests.models.support import text_corpus, themed, themed_corpus


@cache
def blurred(rows=3000, seed=0):
    """Five classes that share most of their words, so that a classifier is often wrong."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(5, size=rows)
    words = np.where(
        rng.random((rows, 6)) < 0.35,
        6 * classes[:, None] + rng.integers(6, size=(rows, 6)),
        rng.integers(30, size=(rows, 6)),
    )
    table = [(" ".join(f"w{w}" for w in row), [f"c{c}"]) for row, c in zip(words, classes, strict=True)]
    return text_corpus(table[: rows // 5], table[rows // 5 : 3 * rows // 5], table[3 * rows // 5 :])


def test_the_temperature_undoes_a_planted_overconfidence():
    rng = np.random.default_rng(0)
    logits = 2 * rng.standard_normal((4000, 6))
    gold = rng.multinomial(1, softmax(logits, axis=1)).astype(bool)
    assert calibration.fit_temperature(3 * logits, gold, False) == pytest.approx(3, rel=0.06)
    several = rng.random(logits.shape) < 1 / (1 + np.exp(-logits))
    assert calibration.fit_temperature(logits / 2, several, True) == pytest.approx(0.5, rel=0.06)


def test_the_calibration_error_and_the_tally_by_hand():
    confidence, right = np.array([0.9, 0.9, 0.7, 0.5]), np.array([1, 1, 0, 1.0])
    assert calibration.calibration_error(confidence, right) == pytest.approx((0.2 + 0.7 + 0.5) / 4)
    np.testing.assert_allclose(
        promise.tally(confidence, right), [[0.9, 2, 0, 0.2], [0.7, 3, 1, 0.5], [0.5, 4, 1, 1]]
    )


@pytest.mark.parametrize("name", ["probe", "classifier"])
def test_confidences_are_calibrated(name):
    corpus = blurred()
    model = reprlab.fit(name, corpus, init_from=reprlab.fit("tfidf", corpus))
    gold, scores = np.array(corpus.test.labels())[:, 0], reprlab.evaluate(model, corpus)["test"]
    routed, chances = route(model, corpus.test.texts, 0.85), model.predict_proba(corpus.test.texts)
    answered = (routed["label"] != "").to_numpy()
    assert 0.1 < answered.mean() < 0.9
    assert scores["calibration_gap"] < 0.06
    assert scores["accuracy"] == pytest.approx(np.mean(chances.idxmax(axis=1) == gold), abs=0.04)
    assert (routed["runner_up"] != routed["label"]).all() and np.allclose(chances.sum(axis=1), 1, atol=1e-5)


def test_an_asked_precision_holds_on_new_text_in_nine_draws_of_ten():
    new, reached = blurred(12_000).test, []
    for seed in range(1, 11):
        corpus = blurred(1500, seed)
        routed = route(reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus)), new.texts, 0.8)
        reached.append((routed["label"] == np.ravel(new.labels()))[routed["label"] != ""].mean())
    assert np.mean(np.array(reached) >= 0.8) >= 0.9 and np.mean(reached) < 0.85


def test_a_probe_earns_the_leaderboards_accuracy_and_takes_several_labels_and_columns():
    corpus = blurred()
    words = reprlab.fit("lsa", corpus, hidden=9)
    scores = [
        reprlab.evaluate(m, corpus)["test"] for m in (words, reprlab.fit("probe", corpus, init_from=words))
    ]
    assert all(
        scores[0][key] == pytest.approx(scores[1][key], abs=1e-3) for key in ("accuracy", "coverage_at_95")
    )
    rows = [(text, labels + ["big"] * ("big" in text), labels) for text, labels in themed(300, 0)]
    corpus = text_corpus(rows[:200], rows[200:], columns=("tags", "theme"))
    routed = route(
        reprlab.fit("probe", corpus, init_from=reprlab.fit("tfidf", corpus)), ["big big apple pear", "qqq"]
    )
    assert list(routed["label"]) == ["big | fruit", ""] and list(routed["label_theme"]) == ["fruit", ""]


def test_a_classifier_with_few_labels_trains_by_steps_and_chance_is_reported(caplog):
    rows = [(f"w{n % 40} w{n % 40}x shared", [str(n % 40)]) for n in range(160)]
    corpus = text_corpus(rows[:80], rows[80:120], rows[120:])
    assert reprlab.evaluate(reprlab.fit("classifier", corpus), corpus)["test"]["accuracy"] > 0.9
    assert "at chance" not in caplog.text
    reprlab.evaluate(reprlab.fit("classifier", corpus, epochs=1), corpus)
    assert "at chance" in caplog.text


def test_a_sentence_encoder_is_fine_tuned_unless_frozen_and_then_travels_with_its_weights(tmp_path):
    corpus, folder = themed_corpus(), shutil.copytree(outside.encoder_folder(), tmp_path / "encoder")
    parent = reprlab.fit("sentence_encoder", corpus, encoder=folder)
    before, options = parent.encode(corpus.test.texts), {"init_from": parent, "epochs": 10}
    frozen = reprlab.fit("classifier", corpus, frozen=True, **options)
    tuned = reprlab.fit("classifier", corpus, encoder_epochs=15, encoder_learning_rate=0.01, **options)
    np.testing.assert_array_equal(frozen.parts["parent"].encode(corpus.test.texts), before)
    np.testing.assert_array_equal(parent.encode(corpus.test.texts), before)
    accuracy = [reprlab.evaluate(model, corpus)["test"]["accuracy"] for model in (frozen, tuned)]
    assert accuracy[1] > max(0.9, accuracy[0])
    tuned.save(tmp_path / "model")
    shutil.rmtree(folder)
    np.testing.assert_allclose(
        reprlab.load(tmp_path / "model").predict_proba(["apple"]), tuned.predict_proba(["apple"]), atol=1e-5
    )


def test_accuracy_rises_with_the_labels():
    scores = reprlab.evaluate(reprlab.fit("tfidf", blurred()), blurred())["test"]
    assert scores["few_labels_1"] < scores["few_labels_5"] < scores["few_labels_20"] < scores["accuracy"]
    assert scores["few_labels_1_error"] > 0


def test_a_good_router_on_one_large_class_is_not_said_to_be_at_chance(caplog):
    rows = [(text, ["rare"] if n % 50 == 0 else ["usual"]) for n, (text, _) in enumerate(themed(1500, 0))]
    rows = [(f"{text} urgent" if labels == ["rare"] else text, labels) for text, labels in rows]
    rows[1010] = (f"{rows[1010][0]} urgent", ["usual"])
    rows[1020] = (f"{rows[1020][0]} urgent", ["usual"])
    corpus = text_corpus(rows[:1000], rows[1000:1200], rows[1200:])
    assert reprlab.evaluate(reprlab.fit("tfidf", corpus), corpus)["test"]["f1_macro"] > 0.9
    assert "at chance" not in caplog.text
