from itertools import cycle

import numpy as np
import pytest
from scipy.special import log_expit, log_softmax

import reprlab
from reprlab.models.classifier import Labelled, choose_rows
from tests.models.support import fit_small, randomized, text_corpus, themed, themed_corpus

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
    rows = choose_rows(target, 0.2, seed=0)
    assert target[rows].sum(0).tolist() == [8, 2, 1]
    assert set(rows) < set(choose_rows(target, 0.5, seed=0))
    assert set(rows) != set(choose_rows(target, 0.2, seed=1))
    assert fit_small("classifier", themed_corpus(), label_fraction=0.1).facts["labelled_examples"] == 9


def test_each_label_column_is_learned():
    corpus = two_columns()
    model = fit_small("classifier", corpus, **QUICK)
    figures = reprlab.evaluate(model, corpus)["test"]
    assert figures["accuracy"] > 0.95 and figures["accuracy_mentions"] > 0.95
    assert model.predict(["apple hot wet pear plum"]) == {"theme": [["fruit"]], "mentions": [["hot", "wet"]]}


def test_the_loss_sums_the_columns_and_skips_missing_labels():
    corpus = two_columns()
    model = randomized(fit_small("classifier", corpus, dropout=0))
    themes = np.array([[1, 0, 0], [0, 0, 0], [0, 0, 1]], bool)
    mentions = np.array([[1, 1], [0, 1], [0, 0]], bool)
    code, state = model.encode(corpus.test.texts[:3]), model.state()
    first, second = (code @ state[f"heads.{i}.weight"].T + state[f"heads.{i}.bias"] for i in range(2))
    nats = log_softmax(first, axis=1)[themes].sum() + log_expit(np.where(mentions, second, -second))[:2].sum()
    loss = model.loss(Labelled(corpus.test.items[:3], [themes, mentions]), None)
    assert loss.item() == pytest.approx(-nats / 3, rel=1e-5)
