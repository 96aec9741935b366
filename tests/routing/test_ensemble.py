"""Views that are joined by out-of-fold weights, fine-tuning where it pays, and several labels."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import reprlab
from reprlab.metrics import calibration
from reprlab.routing import stacking
from reprlab.routing.drift import DriftCheck
from reprlab.routing.linear import LinearClassifier
from reprlab.routing.predict import route
from reprlab.routing.stacking import Stack
from reprlab.routing.suggest import suggest
from tests.models import outside
from tests.samples import themed_rows

VIEWS = {
    "topics": {"model": "lsa", "hidden": 4},
    "marks": {"model": "ngrams", "words": 1, "characters": 0, "marks": True, "first_line": True},
}


def questions(count, seed):
    """The class is the theme of the second line, and whether the first is a question."""
    table = pd.DataFrame(themed_rows(count, seed), columns=["id", "text", "label"])
    marks = np.random.default_rng(seed).choice(["?", "!"], count).astype(object)
    return table.assign(text="the" + marks + "\n" + table["text"], label=table["label"] + marks)


def test_the_weights_of_two_classes_are_scikit_learns_regression_on_the_margins(monkeypatch):
    monkeypatch.setattr(stacking, "PRIOR_DEVIATION", 1e6)
    rng = np.random.default_rng(0)
    margins = rng.normal(size=(2, 3000)).astype("f")
    gold = rng.random(3000) < expit([2, 0.5] @ margins)
    views = [np.column_stack([np.zeros_like(margin), margin]) for margin in margins]
    expected = LogisticRegression(C=1e9, fit_intercept=False).fit(margins.T, gold).coef_[0]
    np.testing.assert_allclose(
        Stack.fit(views, np.column_stack([~gold, gold]), False).weights, expected, atol=0.01
    )


def test_the_joined_classifier_gives_the_stacks_logits():
    rng = np.random.default_rng(0)
    blocks, stack = (
        [rng.normal(size=(5, width)) for width in (2, 4)],
        Stack(np.array([0.3, 1.2]), np.arange(3.0)),
    )
    views = [
        LinearClassifier(rng.normal(size=(block.shape[1], 3)), rng.normal(size=3), False) for block in blocks
    ]
    expected = stack.logits([view.logits(block) for view, block in zip(views, blocks, strict=True)])
    np.testing.assert_allclose(stack.classifier(views).logits(np.hstack(blocks)), expected, atol=1e-5)


def test_an_ensemble_beats_each_view_and_says_what_each_adds(tmp_path):
    corpus = reprlab.read_corpus(questions(400, 0), label="label")
    noise = reprlab.fit("lsa", corpus, hidden=1)
    ensemble, new = reprlab.fit("ensemble", corpus, views=VIEWS, init_from=noise), questions(100, 1)
    alone = [reprlab.evaluate(view, corpus)["test"]["accuracy"] for view in ensemble.parts.values()]
    assert reprlab.evaluate(ensemble, corpus)["test"]["accuracy"] > 0.95 > 0.7 > max(alone)
    (router := reprlab.fit("probe", corpus, init_from=ensemble)).save(tmp_path / "router")
    gains = {view.name: view.gain for view in router.router.columns[0].views}
    assert min(gains["topics"], gains["marks"]) > 0.3 > 0.03 > abs(gains["lsa"])
    routed = route(reprlab.load(tmp_path / "router"), new["text"], 0.9)
    assert routed.equals(route(router, new["text"], 0.9)) and (routed["label"] == new["label"]).mean() > 0.9


def tuned(table, views, **options):
    corpus = reprlab.read_corpus(table, label="label")
    views = {"encoder": {"model": "sentence_encoder", "encoder": str(outside.encoder_folder())}, **views}
    parent = reprlab.fit("ensemble", corpus, views=views)
    return corpus, parent, reprlab.fit("tuned_ensemble", corpus, init_from=parent, **options)


def test_fine_tuning_joins_where_it_pays_and_its_cross_validation_holds_on_new_text(tmp_path):
    table, new = (pd.DataFrame(themed_rows(400, seed), columns=["id", "text", "label"]) for seed in (0, 1))
    table.loc[::7, "label"] = np.random.default_rng(0).permutation(table["label"][::7])
    corpus, parent, model = tuned(table, {}, learning_rate=0.02, epochs=20)
    before, after = (reprlab.evaluate(m, corpus)["validation"]["cv_accuracy"] for m in (parent, model))
    # A tenth of the labels are wrong, so a higher score could only come from rows that it has seen.
    assert before + 0.03 < after < 0.93
    reprlab.fit("probe", corpus, init_from=model).save(tmp_path / "router")
    guesses = reprlab.load(tmp_path / "router").predict_proba(new["text"]).idxmax(axis=1)
    assert (guesses == new["label"]).mean() > after


def test_fine_tuning_stops_after_one_fold_where_it_does_not_pay():
    corpus, parent, model = tuned(questions(300, 0), VIEWS, epochs=1)
    assert not model.metadata["fine_tuning"]["pays"] and len(model.history) == 1
    np.testing.assert_array_equal(model.encode(corpus.test.texts), parent.encode(corpus.test.texts))


def test_cutoffs_find_rare_classes_that_are_never_likelier_than_not():
    rng = np.random.default_rng(0)
    chances = expit(1.5 * rng.normal(size=(6000, 6)) + [1, 0, -4, -5, -5, -5])
    gold = rng.random(chances.shape) < chances
    cutoffs = calibration.fit_cutoffs(chances[:3000], gold[:3000])
    plain, fitted = (calibration.decide(chances[3000:], True, given)[0] for given in (None, cutoffs))
    macro = [f1_score(gold[3000:], chosen, average="macro") for chosen in (plain, fitted)]
    assert macro[1] > macro[0] + 0.05
    assert f1_score(gold[3000:], fitted, average="micro") == pytest.approx(
        f1_score(gold[3000:], plain, average="micro"), abs=0.03
    )


def test_drift_and_suggest_compare_texts_in_the_first_view():
    corpus, _, model = tuned(questions(400, 0), VIEWS, epochs=1)
    router, texts = reprlab.fit("probe", corpus, init_from=model), list(questions(60, 1)["text"])
    found, expected = (
        DriftCheck(model, corpus, router.router)(texts),
        DriftCheck(model.parts["00"], corpus)(texts),
    )
    assert found.p == expected.p and len(suggest(router, texts, 5)) == 5
