"""The promise of a precision, refusals, every label, and few labels or none."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import reprlab
from reprlab.metrics import familiarity, promise
from reprlab.metrics.labels import indicator
from reprlab.routing import few_labels, linear
from reprlab.routing.predict import route, route_file
from reprlab.routing.solvers import many_classes
from reprlab.serving import Served
from tests.models import outside
from tests.samples import THEMES, noisy_rows, themed_rows


def themes(count=300, seed=0):
    return pd.DataFrame(themed_rows(count, seed), columns=["id", "text", "label"])


def router_of(table, parent="lsa", **keys):
    corpus = reprlab.read_corpus(table, label="label", **keys)
    return reprlab.fit(
        "probe", corpus, init_from=reprlab.fit(parent, corpus, **{"hidden": 6} if parent == "lsa" else {})
    )


@pytest.mark.parametrize("overconfidence", [0, 0.05])
def test_the_promise_holds_as_often_as_it_says(overconfidence):
    """Confidences are uniform from a half to 1, so the true precision above a threshold is known."""
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        confidence = rng.uniform(0.5, 1, 800)
        found = promise.promised(
            promise.tally(confidence, rng.random(800) < confidence - overconfidence), 0.85
        )
        held += [] if found is None else [(found[0] + 1) / 2 - overconfidence >= 0.85]
    assert len(held) > 150 and 0.9 <= np.mean(held) < 1


def test_a_threshold_passes_by_the_binomial_test():
    for wrong in range(12):
        counts = np.array([[0.9, 200, wrong, wrong]])
        passes = binomtest(wrong, 200, 0.05, "less").pvalue <= 0.05
        assert (promise.promised(counts, 0.95) is not None) == passes


def test_the_shares_of_format_1_give_their_counts_back():
    np.testing.assert_array_equal(
        promise.tally_of_curve([[0.9, 3 / 7, 1], [0.4, 1, 5 / 7]])[:, 1:3], [[3, 0], [7, 2]]
    )


def test_too_few_labels_say_what_can_be_promised_and_how_many_more_it_takes():
    with pytest.raises(reprlab.InputError, match=r"30 labels .* can promise 0.(89|9)\. About \d\d more"):
        router_of(themes(30)).predict(["apple"], precision=0.95)


@pytest.mark.parametrize("parent", ["lsa", "ngrams"])
def test_an_easy_corpus_routes_its_own_text_and_refuses_the_rest(parent):
    router, texts = router_of(themes(), parent), ["apple pear plum", "", "red old cheap", "apple zebra drill"]
    for precision in (None, 0.95):
        routed = route(router, texts, precision)
        assert list(routed["reason"]) == ["", "no known word", "unfamiliar", "unfamiliar"]
        assert router.predict(texts, precision)["label"] == [["fruit"], [], [], []]
        pd.testing.assert_frame_equal(Served(router).predict(texts, {"precision": precision or 0}), routed)
    assert (route(router, themes(300, 1)["text"])["label"] != "").mean() > 0.93


def test_none_of_these_is_learned_from_examples_and_from_rows_of_zeros():
    table = themes()
    named = table.replace({"label": {"tools": "None of these"}})
    flags = table.replace({"label": {"fruit": "[1, 0]", "animals": "[0, 1]", "tools": "[0, 0]"}})
    for own in (named, flags):
        routed = route(router_of(own), ["hammer drill spade", "apple pear plum"])
        assert list(routed["reason"]) == ["none of these", ""] and list(routed["label"] == "") == [
            True,
            False,
        ]


@pytest.mark.parametrize("as_sparse", [False, True])
def test_a_rows_own_familiarity_is_what_new_rows_get(as_sparse):
    rng = np.random.default_rng(0)
    rows = (
        rng.standard_normal((30, 40))[rng.integers(30, size=2000)] + rng.standard_normal((2000, 40))
    ).astype("f")
    known, new = (csr_array(own) if as_sparse else own for own in np.split(rows, 2))
    fitted, as_if_new = familiarity.Familiarity.fit(known)
    assert as_if_new.mean() == pytest.approx(fitted.of(new).mean(), abs=0.02)


def test_the_router_learns_every_label_but_is_scored_without_the_test_rows():
    table = pd.DataFrame([(text, label) for text, (label,) in noisy_rows(300, 0)], columns=["text", "label"])
    corpus = reprlab.read_corpus(table, label="label")
    words = reprlab.fit("tfidf", corpus)
    router = reprlab.fit("probe", corpus, init_from=words)
    assert router.router.columns[0].labelled_rows == 300
    scores = [reprlab.evaluate(model, corpus)["test"]["accuracy"] for model in (router, words)]
    seen = np.mean(router.predict_proba(corpus.test.texts).idxmax(axis=1) == np.ravel(corpus.test.labels()))
    assert scores[0] == scores[1] < seen - 0.1
    given = replace(corpus, report={})  # a test split that she gave stays unseen
    assert reprlab.fit("probe", given, init_from=words).router.columns[0].labelled_rows == 300 - len(
        corpus.test
    )


def test_descriptions_alone_make_a_router_that_says_its_accuracy_is_unknown():
    corpus = reprlab.read_corpus(
        themes()[["text"]], classes={name: words[0] for name, words in THEMES.items()}
    )
    router = reprlab.fit("probe", corpus, init_from=reprlab.fit("lsa", corpus, hidden=4))
    new = themes(90, 1)
    assert np.mean(route(router, new["text"])["label"] == new["label"]) > 0.85
    assert "accuracy is unknown" in next(route_file(router, ["apple"]).columns[0].sentences())
    with pytest.raises(reprlab.InputError, match="can promise nothing"):
        router.predict(["apple"], precision=0.9)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Fruit: apples, pears\n\ntools\n"),
        ("a.csv", "Class;Description\nFruit;apples, pears\ntools;\n"),
    ],
)
def test_classes_come_from_a_file_and_spell_the_labels(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    corpus = reprlab.read_corpus(themes(), label="label", classes=tmp_path / name)
    assert (
        corpus.train.classes == {"Fruit": "apples, pears", "tools": ""} and ["Fruit"] in corpus.train.labels()
    )
    assert corpus.report["labels"]["label"]["not_among_classes"] == ["animals"]


def test_unlabelled_rows_help_though_the_classes_differ_thirtyfold():
    rng, sizes = np.random.default_rng(0), np.geomspace(30, 1, 8)
    classes = np.append(np.arange(16) % 8, rng.choice(8, 4000, p=sizes / sizes.sum()))
    rows = normalize(rng.standard_normal((8, 40))[classes] + 1.5 * rng.standard_normal((4016, 40))).astype(
        "f"
    )
    examples = rows[:16], indicator([[str(n)] for n in classes[:16]], list("01234567"))
    alone, taught = (
        np.mean(few_labels.fit_few(examples, None, pool).logits(rows[3000:]).argmax(axis=1) == classes[3000:])
        for pool in (None, few_labels.UnlabelledPool(rows[16:3000], 8))
    )
    assert taught > alone + 0.03


def test_few_wide_rows_give_scikit_learns_classifier():
    rng = np.random.default_rng(0)
    rows, gold = normalize(csr_array((rng.random((30, 400)) < 0.1).astype("f"))), np.arange(30) % 3
    ours = linear.fit_classifier((csr_array(rows), indicator([[str(n)] for n in gold], list("012"))), [20])[0]
    theirs = LogisticRegression(C=20, tol=1e-7).fit(rows, gold).decision_function(rows)
    np.testing.assert_allclose(ours.logits(rows), theirs, atol=0.03)


def test_a_shortlist_of_rivals_decides_as_all_classes_do(monkeypatch):
    rng = np.random.default_rng(0)
    gold, cells = np.arange(600) % 100, rng.random((600, 300)) < 0.01
    cells[
        np.arange(600)[:, None],
        rng.integers(300, size=(100, 6))[gold[:, None], rng.integers(6, size=(600, 3))],
    ] = 1
    rows, labels = (
        csr_array(cells.astype("f")),
        indicator([[str(n)] for n in gold], list(map(str, range(100)))),
    )
    monkeypatch.setattr(linear, "MAX_WEIGHTS", 0)
    whole = linear.fit_classifier((rows[:500], labels[:500]), [10])[0](rows[500:])
    monkeypatch.setattr(many_classes, "RIVALS", 20)
    assert (
        np.mean(
            linear.fit_classifier((rows[:500], labels[:500]), [10])[0](rows[500:]).indices == whole.indices
        )
        > 0.95
    )


def test_a_tuned_encoder_learns_from_its_parents_guesses():
    table = themes(400)
    table.loc[9:, "label"] = ""
    corpus = reprlab.read_corpus({"train": table, "test": themes(90, 1)}, label="label", validation_size=0)
    encoder = reprlab.fit("sentence_encoder", corpus, encoder=outside.encoder_folder())
    teacher = reprlab.fit("fusion", corpus, views=[encoder, {"model": "lsa", "hidden": 4}], weights=[1, 20])
    tuned = reprlab.fit(
        "tuned_encoder", corpus, init_from=teacher, learning_rate=0.02, min_steps=150, guesses=100
    )
    before, after = (reprlab.evaluate(model, corpus)["test"]["accuracy"] for model in (encoder, tuned))
    assert after > max(0.8, before + 0.1)


@pytest.mark.parametrize("parent", ["lsa", "tfidf"])
def test_a_stored_router_decides_alike_and_is_stored_again_as_the_same_bytes(parent, tmp_path):
    model, texts = router_of(themes(), parent), ["apple pear", "big red", "zebra drill", ""]
    model.save(tmp_path / "first")
    (loaded := reprlab.load(tmp_path / "first")).save(tmp_path / "second")
    pd.testing.assert_frame_equal(route(loaded, texts, 0.9), route(model, texts, 0.9))
    assert len({(tmp_path / name / "router.safetensors").read_bytes() for name in ("first", "second")}) == 1
