from itertools import cycle

import numpy as np
import pytest
import torch
from scipy.special import log_expit, log_softmax

import reprlab
from reprlab.routing.classifier import Labelled, choose_rows
from tests.models.support import (
    corpus_of_kind,
    fit_small,
    matrix_corpus,
    randomized,
    same_weights,
    text_corpus,
    themed,
    themed_corpus,
)

QUICK = {"hidden": [16], "epochs": 40, "learning_rate": 0.1, "dropout": 0, "patience": None}


def two_columns():
    """The second column has several labels on some rows, and none on others."""

    def rows(count, seed):
        pairs = zip(themed(count, seed), cycle([[], ["hot"], ["wet"], ["hot", "wet"]]))
        return [(" ".join([text, *mentions]), theme, mentions) for (text, theme), mentions in pairs]

    return text_corpus(rows(150, 0), rows(30, 1), rows(60, 2), columns=("theme", "mentions"))


@pytest.mark.parametrize("name", ["rbm", "rsm", "dbn", "stacked_ae", "docnade", "deepdnee"])
def test_a_frozen_encoder_stays_its_parents(name):
    corpus = themed_corpus()
    parent = fit_small(name, corpus, learning_rate=0.05)
    expected = parent.encode(corpus.test.texts)
    frozen = fit_small("classifier", corpus, init_from=parent, frozen=True, weight_decay=1)
    np.testing.assert_allclose(frozen.encode(corpus.test.texts), expected, atol=1e-5)
    tuned = fit_small("classifier", corpus, init_from=parent)
    assert np.abs(tuned.encode(corpus.test.texts) - expected).max() > 1e-3


def test_a_parent_with_another_vocabulary_is_refused():
    parent = fit_small("rsm", themed_corpus(vocabulary=themed_corpus().vocabulary[::-1]))
    with pytest.raises(reprlab.InputError, match="another vocabulary"):
        fit_small("classifier", themed_corpus(), init_from=parent)


def test_a_corpus_without_labels_is_refused():
    with pytest.raises(reprlab.InputError, match="label"):
        fit_small("classifier", text_corpus(["apple", "mango"]))


def test_label_fraction_takes_that_share_of_each_class():
    target = np.eye(3, dtype=bool)[[0] * 40 + [1] * 10 + [2]]
    rows = choose_rows([target], 0.2, seed=0)
    assert target[rows].sum(0).tolist() == [8, 2, 1]
    assert set(rows) < set(choose_rows([target], 0.5, seed=0))
    assert set(rows) != set(choose_rows([target], 0.2, seed=1))
    assert fit_small("classifier", themed_corpus(), label_fraction=0.1).metadata["labelled_examples"] == 9


def test_each_label_column_is_learned():
    corpus = two_columns()
    model = fit_small("classifier", corpus, **QUICK)
    figures = reprlab.evaluate(model, corpus)["test"]
    assert figures["accuracy"] > 0.95 and figures["accuracy_mentions"] > 0.95
    assert model.predict(["apple hot wet pear plum"]) == {"theme": [["fruit"]], "mentions": [["hot", "wet"]]}


@pytest.mark.parametrize("smoothing", [0, 0.2])
def test_the_loss_sums_the_columns_and_skips_missing_labels(smoothing):
    corpus = two_columns()
    model = randomized(fit_small("classifier", corpus, dropout=0, label_smoothing=smoothing))
    themes = np.array([[1, 0, 0], [0, 0, 0], [0, 0, 1]], bool)
    mentions = np.array([[1, 1], [0, 1], [0, 0]], bool)
    code, state = model.encode(corpus.test.texts[:3]), model.state()
    first, second = (code @ state[f"heads.{i}.weight"].T + state[f"heads.{i}.bias"] for i in range(2))
    theme, mention = themes * (1 - smoothing) + smoothing / 3, mentions * (1 - smoothing) + smoothing / 2
    nats = (theme * log_softmax(first, axis=1))[[0, 2]].sum()
    nats += (mention * log_expit(second) + (1 - mention) * log_expit(-second))[:2].sum()
    loss = model.loss(Labelled(corpus.test.items[:3], [themes, mentions]), None)
    assert loss.item() == pytest.approx(-nats / 3, rel=1e-5)


@pytest.mark.parametrize("kind", ["unit", "real"])
@pytest.mark.parametrize("layer", ["plain", "denoising", "sparse", "contractive"])
def test_any_stack_hands_over_its_code(layer, kind):
    rows = corpus_of_kind(kind).train.items
    corpus = matrix_corpus(kind, 300 * rows + 1000 if kind == "real" else rows)
    parent = fit_small("stacked_ae", corpus, layer=layer)
    frozen = fit_small("classifier", corpus, init_from=parent, frozen=True, input_dropout=0.5)
    np.testing.assert_allclose(
        frozen.encode(corpus.train.items), parent.encode(corpus.train.items), atol=1e-5
    )


@pytest.mark.parametrize("kind", ["text", "real"])
def test_a_vae_hands_over_the_layers_below_its_code(kind):
    corpus = corpus_of_kind(kind)
    parent, items = fit_small("vae", corpus), corpus.test.items
    below = fit_small("classifier", corpus, init_from=parent, frozen=True).document_vectors(items)
    mean = parent.head(torch.tensor(below)).detach()[:, : parent.options.latent]
    np.testing.assert_allclose(mean, parent.document_vectors(items), atol=1e-5)


def test_real_features_are_learned_whatever_their_scale():
    rows = np.random.default_rng(0).normal(size=(200, 3)) * [1e-2, 1e4, 1] + [0.5, 1e5, 0]
    corpus = matrix_corpus("real", rows)
    predicted = fit_small("classifier", corpus, **QUICK).predict(rows)["label"]
    assert (
        np.mean([guess == gold for guess, gold in zip(predicted, corpus.train.labels(), strict=True)]) > 0.95
    )


def test_early_stopping_sees_the_same_share_of_labels():
    def seen(**options):
        model = fit_small("classifier", themed_corpus(), **options)
        return model.metadata["labelled_validation_examples"], model.history[-1]["validation_loss"]

    thinned, whole = seen(label_fraction=0.2), seen(label_fraction=0.2, validation_label_fraction=1)
    assert (thinned[0], whole[0], seen(label_fraction=0.001)[0]) == (6, 30, 3)
    assert thinned[1] != whole[1]


def test_thinning_leaves_every_class_of_every_column():
    first, second = np.eye(2, dtype=bool)[[0, 1] * 50], np.eye(3, dtype=bool)[[0] * 98 + [1, 2]]
    rows = choose_rows([first, second], 0.02, seed=0)
    assert first[rows].any(0).all() and second[rows].any(0).all() and len(rows) <= 5


def test_a_corpus_without_validation_labels_trains():
    corpus = text_corpus(themed(30, 0), [("apple", [])])
    assert fit_small("classifier", corpus, label_fraction=0.5).metadata["labelled_validation_examples"] == 0


def test_input_dropout_acts_only_in_training():
    corpus = corpus_of_kind("unit")
    plain, dropped = (fit_small("classifier", corpus, dropout=0, input_dropout=share) for share in (0, 0.5))
    assert not same_weights(plain, dropped)
    dropped.load_state_dict(plain.state_dict())
    np.testing.assert_array_equal(dropped.encode(corpus.test.items), plain.encode(corpus.test.items))
