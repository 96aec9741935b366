"""Sparse coding, the Helmholtz machine and the adversarial network, each against an independent oracle."""

from itertools import product

import numpy as np
import pytest
import torch
from scipy.special import expit
from sklearn.linear_model import Lasso

import reprlab
from reprlab.models.capabilities import Effort
from tests.models.support import fit_small, gradient, matrix_corpus, randomized, themed_corpus


@pytest.mark.parametrize("non_negative", [False, True])
def test_codes_are_scikit_learns_lasso(non_negative):
    rows = np.random.default_rng(0).normal(3, np.arange(1, 13), (60, 12)).astype(np.float32)
    options = {"hidden": 20, "penalty": 0.2, "steps": 300, "non_negative": non_negative}
    model = fit_small("sparse_coding", matrix_corpus("real", rows), **options)
    atoms, inputs = model.topic_weights(), (rows - rows.mean(0)) / rows.std(0) / np.sqrt(12)
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, rtol=1e-5)
    # scikit-learn divides the squared error by twice the number of features.
    lasso = Lasso(0.2 / 24, fit_intercept=False, positive=non_negative, tol=1e-10, max_iter=100_000)
    expected = lasso.fit(atoms.T.astype(float), inputs.T.astype(float)).coef_
    assert 0.1 < (expected != 0).mean() < 0.5 and (expected < 0).any() != non_negative
    np.testing.assert_allclose(model.encode(rows), expected, atol=1e-3)


def test_sparse_coding_recovers_more_planted_atoms_than_there_are_features():
    rng = np.random.default_rng(0)
    planted = rng.standard_normal((20, 16))
    codes = rng.standard_normal((1500, 20)) * (rng.random((1500, 20)).argsort(1) < 3)
    rows = codes @ planted
    seen = planted / rows.std(0)
    seen /= np.linalg.norm(seen, axis=1, keepdims=True)
    options = {"hidden": 24, "penalty": 0.2, "non_negative": False, "steps": 20, "epochs": 15}
    model = reprlab.fit("sparse_coding", matrix_corpus("real", rows), **options)
    assert np.abs(seen @ model.topic_weights().T).max(1).min() > 0.97


def states(width):
    return np.array(list(product([0.0, 1.0], repeat=width)))


def enumerated(model):
    """Return the probability of every visible state, by summing out each layer of causes in turn."""

    def table(logits):
        on, bits = logits.sigmoid()[..., None, :], torch.tensor(states(logits.shape[-1]))
        return (bits * on + (1 - bits) * (1 - on)).prod(-1)

    probabilities = table(model.top)
    for layer in reversed(model.down):
        above = torch.tensor(states(layer.in_features))
        probabilities = probabilities @ table(above @ layer.weight.T + layer.bias)
    return probabilities


def tiny_machine(**options):
    return randomized(fit_small("helmholtz", matrix_corpus("binary", states(4)), hidden=[3, 2], **options))


def test_the_importance_sampled_likelihood_rises_to_the_enumerated_one():
    model = tiny_machine()
    exact = enumerated(model).log().detach().numpy()
    many = model.estimated_log_likelihood(states(4), Effort(samples=50_000)).nats
    np.testing.assert_allclose(many, exact, atol=0.05)
    one = model.estimated_log_likelihood(states(4).repeat(100, 0), Effort(samples=1)).nats
    assert one.mean() < exact.mean() - 0.3


def test_dreams_have_the_enumerated_frequencies():
    model = tiny_machine()
    numbers = (model.sample(50_000) @ [8, 4, 2, 1]).astype(int)
    np.testing.assert_allclose(np.bincount(numbers) / 50_000, enumerated(model).detach(), atol=0.007)


def test_with_many_draws_waking_follows_the_gradient_of_the_enumerated_likelihood():
    model = tiny_machine()
    model.options = model.options.model_copy(update={"samples": 20_000})
    with torch.random.fork_rng():
        torch.manual_seed(0)
        loss = model.loss(0.0, states(4), np.random.default_rng(0))
    exact = -enumerated(model).log().mean()
    assert loss.item() == pytest.approx(exact.item(), abs=0.02)
    np.testing.assert_allclose(gradient(loss, model.down), gradient(exact, model.down), atol=0.01)


@pytest.mark.parametrize(("recognition", "samples"), [("sleep", 1), ("wake", 5), ("both", 5)])
def test_wake_sleep_learns_planted_causes_and_to_infer_them(recognition, samples):
    rng = np.random.default_rng(0)
    causes = rng.integers(2, size=(600, 2))
    rows = (rng.random((600, 8)) < expit(6 * causes.repeat(4, 1) - 3)).astype(np.float32)
    on = expit(6 * states(2).repeat(4, 1) - 3)
    truth = np.log(np.where(rows[:, None], on, 1 - on).prod(2).mean(1)).mean()
    options = {"hidden": 2, "epochs": 20, "learning_rate": 0.1, "recognition": recognition}
    model = reprlab.fit("helmholtz", matrix_corpus("binary", rows), samples=samples, **options)
    # One draw is close to the truth only if the recognition net is close to the posterior as well.
    assert model.estimated_log_likelihood(rows, Effort(samples=1)).nats.mean() > truth - 0.1


def test_waking_on_one_draw_is_refused():
    with pytest.raises(reprlab.InputError, match="recognition: sleep"):
        fit_small("helmholtz", themed_corpus(), samples=1)


def test_a_repeated_word_is_only_present():
    once, often = fit_small("helmholtz", themed_corpus()).encode(["apple zebra", "apple apple zebra"])
    np.testing.assert_allclose(once, often, rtol=1e-6)


def test_a_gan_finds_every_planted_mode_in_its_share_and_encodes_it():
    rng = np.random.default_rng(0)
    centres, shares = np.array([[14.0, 0], [6, 0], [10, 4], [10, -4]]), [0.4, 0.3, 0.2, 0.1]
    modes = rng.choice(4, 1280, p=shares)
    rows = (centres[modes] + 0.4 * rng.standard_normal((1280, 2))).astype(np.float32)
    options = {"hidden": [32, 32], "latent": 2, "epochs": 100, "batch_size": 128, "learning_rate": 0.002}
    model = reprlab.fit("gan", matrix_corpus("real", rows), discriminator_pace=20, **options)
    distances = np.linalg.norm(model.sample(4000)[:, None] - centres, axis=2)
    # So short a run leaves samples between the modes, but far fewer than one Gaussian over them all would.
    blurred = rng.multivariate_normal(rows.mean(0), np.cov(rows.T), 4000)
    chance = (np.linalg.norm(blurred[:, None] - centres, axis=2).min(1) < 1.3).mean()
    assert (distances.min(1) < 1.3).mean() > 2 * chance
    np.testing.assert_allclose(np.bincount(distances.argmin(1)) / 4000, shares, atol=0.06)
    # Nothing but the discriminator ties the encoder to the generator.
    rebuilt = np.linalg.norm(model.reconstruct(rows)[:, None] - centres, axis=2).argmin(1)
    assert (rebuilt == modes).mean() > 0.95
