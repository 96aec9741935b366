from math import log

import numpy as np
import pytest
import torch
from scipy.linalg import subspace_angles
from scipy.special import expit, log_softmax

import reprlab
from reprlab.nn.encoder import ACTIVATIONS
from reprlab.nn.reconstruction import corrupt
from tests.models.support import corpus_of_kind, fit_small, matrix_corpus, randomized, themed_corpus


def layers_of(model):
    """Each layer's encoder weight and bias, and decoder weight and bias."""
    state = model.state()
    for depth in range(len(model.options.hidden)):
        at = {key.split(".")[-1]: array for key, array in state.items() if key.startswith(f"layers.{depth}.")}
        yield at["weight"], at["bias"], at.get("decoder_weight", at["weight"]), at["decoder_bias"]


def multinomial(logits, counts):
    return (-(counts * log_softmax(logits, axis=1)).sum(1) / counts.sum(1)).mean()


def bernoulli(logits, target):
    return -(target * np.log(expit(logits)) + (1 - target) * np.log(expit(-logits))).sum(1).mean()


def squared(outputs, target):
    return np.square(outputs - target).sum(1).mean()


def test_a_linear_autoencoder_spans_the_principal_subspace():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(200, 6)) * [3, 2, 0.5, 0.4, 0.3, 0.2] @ np.linalg.qr(rng.normal(size=(6, 6)))[0]
    options = {"hidden": 2, "activation": "linear", "epochs": 200, "batch_size": 200, "learning_rate": 0.05}
    model = reprlab.fit("ae", matrix_corpus("real", data + 1), scaling="none", **options)
    principal = np.linalg.svd(data - data.mean(0))[2][:2]
    assert subspace_angles(model.topic_weights().T, principal.T).max() < 0.02


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("name", ["ae", "denoising_ae"])
@pytest.mark.parametrize(("kind", "score"), [("text", multinomial), ("unit", bernoulli), ("real", squared)])
def test_the_loss_rebuilds_the_clean_input(kind, score, name, tied):
    corpus = corpus_of_kind(kind)
    model, batch = randomized(fit_small(name, corpus, tied=tied), 0.3), corpus.test.items
    clean = model.dense(batch).numpy()
    if kind == "real":
        clean = (clean - corpus.train.items.mean(0)) / corpus.train.items.std(0)
    inputs = np.log1p(clean) if kind == "text" else clean
    if name == "denoising_ae":
        torch.manual_seed(0)
        inputs = inputs * (torch.rand(inputs.shape, dtype=torch.float64).numpy() >= 0.5)
    ((W, b, V, c),) = layers_of(model)
    assert (V is W) == tied
    torch.manual_seed(0)
    expected = score(np.tanh(inputs @ W.T + b) @ V + c, clean)
    assert model.loss(0, 1, batch, None).item() == pytest.approx(expected)


def test_noise_has_the_stated_level():
    torch.manual_seed(0)
    ones = torch.ones(200, 200)
    masked, blurred = corrupt(ones, "masking", 0.3), corrupt(ones, "gaussian", 0.3)
    assert masked.unique().tolist() == [0, 1] and masked.mean().item() == pytest.approx(0.7, abs=0.01)
    assert [blurred.mean().item(), blurred.std().item()] == pytest.approx([1, 0.3], abs=0.01)


def test_masking_every_input_is_refused():
    with pytest.raises(reprlab.InputError, match="noise_level"):
        fit_small("denoising_ae", themed_corpus(), noise_level=1)
    fit_small("denoising_ae", themed_corpus(), noise="gaussian", noise_level=1)


@pytest.mark.parametrize(("activation", "g"), [("tanh", np.tanh), ("sigmoid", expit)])
def test_a_stack_equals_the_plain_formulae(activation, g):
    corpus = themed_corpus()
    model = fit_small("stacked_ae", corpus, hidden=[6, 4], noise_level=0, activation=activation, tied=False)
    (W1, b1, V1, c1), (W2, b2, V2, c2) = layers_of(randomized(model, 0.3))
    batch = corpus.test.items
    counts = model.dense(batch).numpy()
    first = g(np.log1p(counts) @ W1.T + b1)
    second = g(first @ W2.T + b2)
    back = second @ V2 + c2
    greedy = bernoulli(back, first) if activation == "sigmoid" else squared(g(back), first)
    assert model.loss(1, 2, batch, None).item() == pytest.approx(greedy)
    assert model.loss(0, 2, batch, None).item() == pytest.approx(multinomial(g(back) @ V1 + c1, counts))
    np.testing.assert_allclose(model.encode(corpus.test.texts), second, atol=1e-6)


def test_only_unrolling_moves_a_finished_layer():
    corpus = themed_corpus()
    alone = fit_small("denoising_ae", corpus)
    greedy, unrolled = (fit_small("stacked_ae", corpus, unrolled_epochs=epochs) for epochs in (0, 1))
    assert np.array_equal(greedy.topic_weights(), alone.topic_weights())
    assert not np.array_equal(unrolled.topic_weights(), alone.topic_weights())
    assert [row["phase"] for row in unrolled.history] == ["layer1"] * 2 + ["layer2"] * 2 + ["unrolled"]


def penalty_of(model, batch, first=0, last=1):
    """The loss, less the loss of a plain stack with the same weights."""
    options = model.options.model_copy(update={"layer": "plain", "sparsity": None, "contraction": None})
    plain = type(model)("ae", options, model.schema)
    plain.build()
    plain.double().load_state_dict(model.state_dict())
    return (model.loss(first, last, batch, None) - plain.loss(first, last, batch, None)).item()


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_contractive_penalty_is_the_norm_of_autograds_jacobian(activation):
    corpus = corpus_of_kind("unit")
    model = randomized(fit_small("contractive_ae", corpus, activation=activation, contraction=0.3), 0.3)
    batch = corpus.test.items[:4]
    jacobians = [torch.autograd.functional.jacobian(model.stack[0], row) for row in model.dense(batch)]
    norms = [jacobian.square().sum().item() for jacobian in jacobians]
    assert penalty_of(model, batch) == pytest.approx(0.3 * np.mean(norms))


@pytest.mark.parametrize("kind", ["unit", "text"])
def test_the_l1_penalty_equals_a_plain_loop(kind):
    corpus = corpus_of_kind(kind)
    model, batch = (
        randomized(fit_small("sparse_ae", corpus, sparsity=0.3, activation="tanh"), 0.3),
        corpus.test.items,
    )
    total = sum(abs(unit) for code in model.document_vectors(batch) for unit in code)
    per = len(batch.tokens) if kind == "text" else len(batch)
    assert penalty_of(model, batch) == pytest.approx(0.3 * total / per)


def test_the_kl_penalty_equals_a_plain_loop():
    corpus = corpus_of_kind("unit")
    options = {"sparsity": 2, "sparsity_penalty": "kl", "sparsity_target": 0.1}
    model = randomized(fit_small("sparse_ae", corpus, activation="sigmoid", **options), 0.3)
    rates = [sum(unit) / len(unit) for unit in model.document_vectors(corpus.test.items).T]
    expected = sum(0.1 * log(0.1 / rate) + 0.9 * log(0.9 / (1 - rate)) for rate in rates)
    assert penalty_of(model, corpus.test.items) == pytest.approx(2 * expected)
    with pytest.raises(reprlab.InputError, match="sigmoid"):
        fit_small("sparse_ae", corpus, **options)


def test_an_overcomplete_code_reaches_its_target_activity():
    corpus = corpus_of_kind("binary")
    options = {"sparsity": 3, "sparsity_penalty": "kl", "epochs": 40, "learning_rate": 0.03}
    model = fit_small("sparse_ae", corpus, hidden=100, activation="sigmoid", **options)
    assert model.encode(corpus.train.items).mean() == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize("layer", ["plain", "denoising", "sparse", "contractive"])
def test_a_stack_starts_with_the_autoencoder_of_its_kind(layer):
    corpus = themed_corpus()
    stack = fit_small("stacked_ae", corpus, layer=layer, unrolled_epochs=0)
    names = {"plain": "ae"} | {kind: f"{kind}_ae" for kind in ("denoising", "sparse", "contractive")}
    for kind, name in names.items():
        same = np.array_equal(
            stack.topic_weights(), fit_small(name, corpus, activation="tanh").topic_weights()
        )
        assert same == (kind == layer)


def test_every_layer_of_a_stack_is_penalised():
    corpus = corpus_of_kind("unit")
    model, batch = randomized(fit_small("stacked_ae", corpus, layer="sparse"), 0.3), corpus.test.items
    upper = penalty_of(model, batch, 1, 2)
    assert upper == pytest.approx(0.1 * np.abs(model.document_vectors(batch)).sum(1).mean())
    assert penalty_of(model, batch, 0, 2) == pytest.approx(penalty_of(model, batch) + upper)


@pytest.mark.parametrize("name", ["denoising_ae", "stacked_ae", "vae", "conv_ae"])
def test_the_units_of_real_data_change_nothing(name):
    rows = corpus_of_kind("real").train.items.copy()
    rows[:, 5] = 1
    # A convolution treats all pixels alike, so they must share their units.
    factor = 1000 if name == "conv_ae" else np.logspace(-3, 3, 64, dtype=np.float32)
    moved = (rows + 7) * factor
    first, second = (fit_small(name, matrix_corpus("real", data, shape=[8, 8])) for data in (rows, moved))
    np.testing.assert_allclose(second.encode(moved), first.encode(rows), atol=1e-3)
    back, expected = second.reconstruct(moved) / factor - 7, first.reconstruct(rows)
    np.testing.assert_allclose(np.delete(back, 5, 1), np.delete(expected, 5, 1), atol=1e-3)


@pytest.mark.parametrize("name", ["ae", "vae", "conv_ae"])
@pytest.mark.parametrize("kind", ["binary", "real"])
def test_two_patterns_are_rebuilt(name, kind):
    rng = np.random.default_rng(0)
    rows = rng.integers(2, size=(2, 35)).astype(np.float32)[[0, 1] * 16]
    factor = 500 if kind == "real" else 1
    corpus = matrix_corpus(kind, rows * factor, shape=[5, 7])
    model = fit_small(name, corpus, hidden=32, epochs=100, learning_rate=0.02)
    assert np.abs(model.reconstruct(corpus.train.items) / factor - rows).mean() < 0.05


@pytest.mark.parametrize("name", ["ae", "vae", "conv_ae"])
def test_a_rebuilt_document_keeps_its_length(name):
    corpus = themed_corpus()
    rebuilt = fit_small(name, corpus).reconstruct(corpus.test.items)
    np.testing.assert_allclose(rebuilt.sum(1), corpus.test.items.lengths, rtol=1e-5)
