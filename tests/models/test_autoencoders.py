import numpy as np
import pytest
import torch
from scipy.linalg import subspace_angles
from scipy.special import expit, log_softmax

import reprlab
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
    model = reprlab.fit("ae", matrix_corpus("real", data + 1), **options)
    principal = np.linalg.svd(data - data.mean(0))[2][:2]
    assert subspace_angles(model.topic_weights().T, principal.T).max() < 0.02


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("name", ["ae", "denoising_ae"])
@pytest.mark.parametrize(("kind", "score"), [("text", multinomial), ("unit", bernoulli), ("real", squared)])
def test_the_loss_rebuilds_the_clean_input(kind, score, name, tied):
    corpus = corpus_of_kind(kind)
    model, batch = randomized(fit_small(name, corpus, tied=tied), 0.3), corpus.test.items
    clean = model.dense(batch).numpy()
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
