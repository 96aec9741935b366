import math

import numpy as np
import pytest

import reprlab
from reprlab.evaluation import assess
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.metrics.perplexity import perplexity
from tests.models.support import corpus_of_kind, fit_small, same_weights, text_corpus, themed, themed_corpus


def assessed(corpus, name="tfidf", **protocol):
    return assess(fit_small(name, corpus), corpus, EvaluationSettings(**protocol))


def test_a_uniform_model_over_100_words_has_perplexity_100():
    words = [f"w{number}" for number in range(100)]
    result = assessed(text_corpus([" ".join(words)], ["w1"], ["w3 w3 w7", "", "unknown w9"]), "unigram")
    assert result.metrics == {split: {"perplexity": pytest.approx(100)} for split in ("validation", "test")}
    assert result.details["likelihood_kind"] == "exact/bag/raw"
    np.testing.assert_array_equal(result.per_example["test"]["words"], [3, np.nan, 1])


def test_perplexity_weighs_documents_alike_and_averages_the_directions():
    lengths = np.array([1, 9])
    nats = -np.log([[2, 10], [8, 10]]) * lengths[:, None]
    assert perplexity(nats, lengths) == pytest.approx((4 + 10) / 2)


def test_an_ordered_model_is_scored_on_the_running_text():
    corpus = themed_corpus(counts="sets")
    model = fit_small("docnade", corpus, objective="next_word", word_order="given")
    result = assess(model, corpus, EvaluationSettings(skip=["coherence"]))
    per_word = model.log_likelihood(corpus.test.texts) / [len(text.split()) for text in corpus.test.texts]
    assert result.metrics["test"]["perplexity"] == pytest.approx(math.exp(-per_word.mean()))
    assert result.details["likelihood_kind"] == "exact/ordered/raw" and "npmi" not in result.metrics["test"]


@pytest.mark.parametrize(
    ("name", "kind", "option"), [("docnade", "text", "orders"), ("made", "binary", "masks")]
)
def test_a_mixture_is_named_as_one(name, kind, option):
    corpus = corpus_of_kind(kind)
    details = [
        assess(fit_small(name, corpus, **{option: count}), corpus, EvaluationSettings()).details
        for count in (1, 3)
    ]
    assert [found.get("likelihood_mixture") for found in details] == [None, f"3 {option}"]


def test_rows_with_several_labels_or_none():
    rows = [("x y", ["a", "b"]), ("z", ["b"]), ("x z", [])]
    result = assessed(text_corpus(rows * 3, rows, rows))
    assert {
        result.metrics["test"][name] for name in ("ir_precision", "accuracy", "f1_macro", "nmi", "purity")
    } == {1}
    assert result.per_example["test"]["predicted"] == [["a", "b"], ["b"], None]
    np.testing.assert_array_equal(result.per_example["test"]["ir_precision"], [1, 1, np.nan])


@pytest.mark.parametrize("name", ["tfidf", "classifier"])
def test_a_class_of_one_is_learned_and_a_class_only_in_test_counts_as_wrong(name):
    train = [("x", ["b"])] * 3 + [("y", ["lone"])]
    corpus = text_corpus(train, train, [("x", ["b"]), ("y", ["lone"]), ("y", ["a_new"])])
    options = {"epochs": 40, "learning_rate": 0.1, "hidden": 16} if name == "classifier" else {}
    figures = reprlab.evaluate(fit_small(name, corpus, **options), corpus, skip=["clustering"])["test"]
    expected = {"ir_precision": 2 / 3, "accuracy": 2 / 3, "f1_macro": (1 + 2 / 3) / 3}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


TWO = [("x", ["a"]), ("y", ["b"])]


@pytest.mark.parametrize(
    ("splits", "reason"),
    [
        ((["x", "y"], ["x"], ["y"]), "the corpus has no labels"),
        ((TWO[:1], TWO, TWO), "fewer than two classes"),
        ((TWO, TWO, [("x", [])]), "no row has a label"),
        ((TWO, TWO, []), "the split is empty"),
    ],
)
def test_what_cannot_be_computed_is_left_out_with_the_reason(splits, reason, caplog):
    corpus = text_corpus(*splits)
    assert reprlab.evaluate(fit_small("tfidf", corpus), corpus)["test"] == {}
    assert reason in caplog.text


def test_a_label_column_that_the_model_lacks_is_left_out_with_the_reason():
    model = fit_small("classifier", text_corpus(TWO))
    result = assess(model, text_corpus(TWO, TWO, TWO, columns=("other",)), EvaluationSettings())
    assert "accuracy" not in result.metrics["test"]
    assert "does not predict" in result.skipped["classification on other"]


def test_a_predicted_class_that_the_corpus_lacks_is_still_a_mistake():
    train = [("x", ["a", "c"]), ("y", ["b"])]
    model = fit_small("classifier", text_corpus(train), epochs=40, learning_rate=0.1, hidden=16)
    result = assess(model, text_corpus(TWO, TWO, TWO), EvaluationSettings())
    assert result.per_example["test"]["predicted"] == [["a", "c"], ["b"]]
    assert result.metrics["test"]["accuracy"] == 0.5


def test_topic_words_missing_from_the_reference_lower_the_coverage():
    corpus = text_corpus(["a b", "b c", "a"], ["a"], ["a d"], vocabulary="abcd")
    figures = assessed(corpus, "lsa").metrics["test"]
    assert figures["topic_word_coverage"] == 0.75
    assert all(math.isfinite(figures[key]) for key in ("npmi", "c_v", "npmi_random", "c_v_random"))


def test_learned_topics_beat_random_words():
    corpus = themed_corpus()
    figures = reprlab.evaluate(reprlab.fit("lsa", corpus, hidden=3), corpus, top_words=4)["test"]
    assert figures["npmi"] > figures["npmi_random"] + 0.2


def test_large_splits_are_sampled_alike_for_every_model():
    first, second = (
        assessed(themed_corpus(), name, max_held_out=7, max_train=40) for name in ("tfidf", "unigram")
    )
    assert [len(split) for split in first.splits.values()] == [40, 7, 7]
    assert first.splits["test"].ids == second.splits["test"].ids


@pytest.mark.parametrize("name", ["lsa", "skipgram", "idocnade", "classifier"])
def test_the_test_split_reaches_no_weight_and_no_validation_figure(name):
    scrambled = [(f"novel {text[::-1]} apple", ["aaa", "tools"]) for text, _ in themed(11, 5)]
    corpora = themed_corpus(), text_corpus(themed(90, 0), themed(30, 1), scrambled)
    models = [fit_small(name, corpus) for corpus in corpora]
    first, second = (reprlab.evaluate(*pair, top_words=3) for pair in zip(models, corpora, strict=True))
    assert same_weights(*models)
    assert first["validation"] == second["validation"] and first["test"] != second["test"]


def test_a_corpus_with_another_vocabulary_is_refused():
    with pytest.raises(reprlab.InputError, match="another vocabulary"):
        reprlab.evaluate(fit_small("tfidf", text_corpus(TWO)), text_corpus(TWO, vocabulary="yx"))
