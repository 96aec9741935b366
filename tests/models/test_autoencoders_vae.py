from itertools import product

import numpy as np
import pytest
import torch
from scipy.special import expit, log_softmax, logsumexp
from scipy.stats import norm

from reprlab.data.packed import Packed
from reprlab.models.capabilities import Effort
from tests.models.support import fit_small, matrix_corpus, randomized, text_corpus

KINDS = ["text", "binary", "real"]
GRID = np.linspace(-10, 10, 4001)
STEP = GRID[1] - GRID[0]


def tiny(kind):
    """A model with one latent variable, and three examples."""
    if kind == "text":
        corpus = text_corpus(["a b a", "c", "b c c a c"])
    else:
        rows = np.array([[0, 1, 1], [1, 0, 1], [1, 1, 0]], np.float32)
        corpus = matrix_corpus(kind, rows if kind == "binary" else rows * [0.1, 5, 300] + 20)
    model = randomized(fit_small("vae", corpus, latent=1, activation="tanh"), 0.5)
    with torch.no_grad():
        model.head.bias[1] = 0.5  # a proposal as wide as the prior keeps the weights' variance finite
        model.head.weight[1] *= 0.2
    return model, corpus.train.items


def log_joint(model, items):
    """log p(x, z) from the saved arrays: a row per example and a column per point of the grid."""
    state, values = model.state(), GRID[:, None]
    if model.schema.kind != "text":
        values = np.tanh(values @ state["decoder.layers.0.weight"].T + state["decoder.layers.0.bias"])
    outputs = values @ state["output.weight"].T + state["output.bias"]
    if model.schema.kind == "text":
        given = [log_softmax(outputs, axis=1)[:, words].sum(1) for words in items]
    elif model.schema.kind == "binary":
        given = [np.log(np.where(row, expit(outputs), expit(-outputs))).sum(1) for row in items]
    else:
        mean, unit = state["standardizer.mean"], state["standardizer.deviation"]
        deviation = unit * np.exp(6 * np.tanh(state["output_log_deviation"] / 6))
        given = [norm.logpdf(row, mean + unit * outputs, deviation).sum(1) for row in items]
    return np.array(given) + norm.logpdf(GRID)


def estimates(model, items, samples, repeats):
    rows = np.repeat(np.arange(len(items)), repeats)
    return model.estimated_log_likelihood(items[rows], Effort(samples=samples)).nats.reshape(-1, repeats)


@pytest.mark.parametrize("kind", KINDS)
def test_the_bound_rises_from_the_elbo_to_the_likelihood_of_quadrature(kind):
    model, items = tiny(kind)
    joint = log_joint(model, items)
    mean, log_deviation = (part.detach().numpy() for part in model.posterior(model.dense(items)))
    log_q = norm.logpdf(GRID, mean, np.exp(log_deviation))
    elbo, exact = (np.exp(log_q) * (joint - log_q)).sum(1) * STEP, logsumexp(joint, 1) + np.log(STEP)
    one, few, many = (
        estimates(model, items, *effort).mean(1) for effort in [(1, 20000), (4, 5000), (300, 99)]
    )
    np.testing.assert_allclose(one, elbo, atol=0.08)
    np.testing.assert_allclose(many, exact, atol=0.02)
    assert (one < few).all() and (few < many).all()
    torch.manual_seed(0)
    per_word = items.lengths if kind == "text" else 1
    loss = model.loss(1.0, items[np.tile(np.arange(3), 10000)], None)
    assert loss.item() == pytest.approx(-(elbo / per_word).mean(), abs=0.03)


@pytest.mark.parametrize("kind", ["text", "binary"])
def test_samples_have_the_models_probabilities(kind):
    model, _ = tiny(kind)
    outcomes = list(product(range(3), repeat=2) if kind == "text" else product(range(2), repeat=3))
    exact = np.exp(log_joint(model, np.array(outcomes))).sum(1) * STEP
    drawn = np.array(list(model.draw(20000, 2, seed=0)))
    np.testing.assert_allclose([(drawn == outcome).all(1).mean() for outcome in outcomes], exact, atol=0.01)


def test_real_samples_are_in_the_units_of_the_data():
    rows = np.random.default_rng(0).normal([5, -3000], [0.01, 200], (64, 2))
    drawn = fit_small("vae", matrix_corpus("real", rows), epochs=40, learning_rate=0.02).sample(2000)
    standard = (drawn - rows.mean(0)) / rows.std(0)
    np.testing.assert_allclose([standard.mean(0), standard.std(0)], [[0, 0], [1, 1]], atol=0.2)


def test_the_kl_weight_changes_training_and_not_what_validation_reports():
    corpus = text_corpus(["a b a", "c", "b c c a c"], ["a c"])
    still = [fit_small("vae", corpus, kl_weight=weight, learning_rate=1e-12).history[0] for weight in (0, 1)]
    assert still[0]["train_loss"] < still[1]["train_loss"]
    assert still[0]["validation_loss"] == pytest.approx(still[1]["validation_loss"])


def test_a_very_long_document_has_a_finite_bound_that_leaves_the_random_state_alone():
    model = randomized(fit_small("vae", text_corpus(["a b a", "c"])), 3).float()
    document = Packed.from_lengths(np.arange(3_000_000) % 3, [3_000_000])
    callers = torch.get_rng_state()
    estimate = model.estimated_log_likelihood(document, Effort())
    assert np.isfinite(estimate.nats).all() and np.isfinite(model.document_vectors(document)).all()
    assert estimate.kind == "bound" and not estimate.errors.any()
    assert torch.equal(callers, torch.get_rng_state())
