"""DocNADE over sets of words, and its mixture over orders, against enumeration."""

from collections import Counter
from itertools import permutations, product

import numpy as np
import pytest
import torch

import reprlab
from reprlab.data.build import corpus_from_texts
from reprlab.data.packed import Packed
from reprlab.files import read_json, write_json
from reprlab.nn import softmax
from tests.models.support import fit_small, gradient, randomized

TEXTS = ["aa bb cc dd", "cc", "bb aa dd", "aa dd"]
DOCUMENTS = [[0, 1, 3, 2], [2], [1, 0, 3], [0, 3]]


def tiny(name="docnade", counts="sets", **options):
    corpus = corpus_from_texts(TEXTS * 3, counts=counts, validation_size=0, test_size=0)
    return randomized(fit_small(name, corpus, hidden=3, epochs=1, **options))


def plain(model, words):
    total = 0
    for i, word in enumerate(words):
        chances = (model.b[0] + model.U @ (model.c[0] + model.W[list(words[:i])].sum(0)).tanh()).exp()
        total += (chances[word] / sum(chances[w] for w in range(4) if w not in words[:i])).log()
    return total


@pytest.fixture(autouse=True)
def several_chunks(monkeypatch):
    monkeypatch.setattr(softmax, "_chunk_rows", lambda words: 32)


@pytest.mark.parametrize("name", ["docnade", "ideepdne"])
@pytest.mark.parametrize("orders", [1, 5])
def test_all_probability_lies_on_documents_that_repeat_no_word(name, orders):
    nats = tiny(name, orders=orders).exact_log_likelihood(Packed.from_lists(permutations(range(4), 3)))
    np.testing.assert_allclose(np.exp(nats).sum(axis=0), 1)


def test_the_likelihood_equals_a_plain_loop():
    model = tiny()
    with torch.no_grad():
        expected = [plain(model, words) for words in DOCUMENTS] * 9
    np.testing.assert_allclose(model.exact_log_likelihood(Packed.from_lists(DOCUMENTS * 9))[:, 0], expected)


@pytest.mark.parametrize(
    ("objective", "cuts"), [("order_agnostic", 1), ("order_agnostic", 3), ("next_word", 1)]
)
def test_the_losses_are_unbiased(objective, cuts):
    model = tiny(objective=objective, cuts=cuts)
    orders = [[plain(model, order) for order in permutations(words)] for words in DOCUMENTS]
    exact = -sum(sum(nats) / len(nats) for nats in orders) / 10
    estimate = model.loss(Packed.from_lists(DOCUMENTS * 8000), np.random.default_rng(0))
    torch.testing.assert_close(estimate, exact, atol=0, rtol=0.01)
    expected = gradient(exact, model)
    assert (gradient(estimate, model) - expected).norm() < 0.03 * expected.norm()


def test_a_mixture_of_many_orders_nears_the_mean_over_all_whatever_the_batch():
    model, words = tiny(orders=400), [1, 0, 3]
    with torch.no_grad():
        chances = np.exp([plain(model, order) for order in permutations(words)])
    alone = model.exact_log_likelihood(Packed.from_lists([words]))[0, 0]
    assert abs(np.exp(alone) - chances.mean()) < 3 * chances.std() / 20
    assert model.exact_log_likelihood(Packed.from_lists(DOCUMENTS))[2, 0] == pytest.approx(alone)


@pytest.mark.parametrize(("counts", "orders"), [("sets", 1), ("sets", 4), ("raw", 4)])
def test_samples_follow_the_likelihood(counts, orders):
    model, documents = tiny(counts=counts, orders=orders), list(product(range(4), repeat=3))
    expected = 20_000 * np.exp(model.exact_log_likelihood(Packed.from_lists(documents))[:, 0])
    seen = Counter(map(tuple, model.draw(20_000, 3, 0)))
    assert (np.abs([seen[words] for words in documents] - expected) <= 4.5 * np.sqrt(expected)).all()


def test_a_sample_ends_when_every_word_is_used():
    assert sorted(tiny().sample(1, length=9)[0].split()) == ["aa", "bb", "cc", "dd"]


@pytest.mark.parametrize("options", [{"exclude_seen": False}, {"output": "tree"}, {"counts": "log"}])
def test_otherwise_a_word_may_come_again(options):
    nats = tiny(**options).exact_log_likelihood(Packed.from_lists(product(range(4), repeat=2)))
    assert np.isfinite(nats).all() and np.exp(nats).sum() == pytest.approx(1)


def test_a_model_that_was_saved_before_the_option_keeps_its_likelihood(tmp_path):
    model = tiny(exclude_seen=False).float()
    model.save(tmp_path / "model")
    header = read_json(tmp_path / "model/model.json")
    del header["options"]["exclude_seen"], header["options"]["orders"]
    write_json(tmp_path / "model/model.json", header)
    np.testing.assert_array_equal(
        reprlab.load(tmp_path / "model").log_likelihood(TEXTS), model.log_likelihood(TEXTS)
    )
