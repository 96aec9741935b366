"""AIS, the bounds and the samplers, against sums over every hidden state."""

from itertools import product

import numpy as np
import pytest
import torch
from scipy.special import expit, logsumexp
from scipy.stats import norm

from reprlab.data.packed import Packed
from reprlab.models.capabilities import Effort
from reprlab.nn import ais
from reprlab.nn.contrastive import contrastive_divergence
from reprlab.nn.deep_energy import advance_chains, energy, mean_field
from reprlab.nn.energy import BernoulliLayer, SoftmaxLayer
from tests.models.support import fit_small, gradient, matrix_corpus, randomized, text_corpus

CAREFUL = Effort(ais_steps=300, ais_chains=200, samples=500)


def bits(count):
    return np.array(list(product([0.0, 1.0], repeat=count)))


def weights(layer):
    return (part.detach().numpy() for part in (layer.weight, layer.visible_bias, layer.hidden_bias))


def tiny(name, kind="binary", width=4, **options):
    data = np.random.default_rng(0).random((32, width))
    return randomized(
        fit_small(name, matrix_corpus(kind, data.round() if kind == "binary" else data), **options)
    )


def test_ais_finds_the_normaliser_of_a_15_unit_rbm():
    layer = randomized(BernoulliLayer(40, 15))
    (W, b, c), hidden = weights(layer), bits(15)
    exact = logsumexp(hidden @ c + np.logaddexp(0, hidden @ W + b).sum(1))
    torch.manual_seed(0)
    estimate, error = (values[1] for values in ais.log_partition([layer], 1000, 100))
    assert abs(estimate - exact) < min(0.1, 4 * error)


def test_ais_finds_the_normaliser_of_an_rsm_at_every_length():
    layer = randomized(SoftmaxLayer(20, 8), 0.3)
    (W, b, c), hidden, lengths = weights(layer), bits(8), np.arange(1, 31)
    exact = logsumexp(np.outer(lengths, hidden @ c + logsumexp(hidden @ W + b, axis=1)), axis=1)
    torch.manual_seed(0)
    np.testing.assert_allclose(ais.log_partition([layer], 1000, 200, 30)[0][1:], exact, atol=0.1)


def test_the_error_bar_matches_the_spread_between_runs():
    layer = randomized(BernoulliLayer(10, 5))
    torch.manual_seed(0)
    estimates, errors = np.array([ais.log_partition([layer], 20, 32) for _ in range(60)])[:, :, 1].T
    assert 0.7 < errors.mean() / estimates.std() < 1.4


def test_an_rsm_gives_each_ordering_its_probability():
    model = randomized(fit_small("rsm", text_corpus(["a b c", "b c"]), hidden=3))
    for length in (1, 3):
        documents = Packed.from_lists(product(range(3), repeat=length))
        assert np.exp(model.estimated_log_likelihood(documents, CAREFUL).nats).sum() == pytest.approx(
            1, abs=0.05
        )


def belief_net_probabilities(model):
    (W, b, _), (top_W, top_b, top_c) = map(weights, model.stack)
    middle, visible = bits(len(W)), bits(len(b))
    log_prior = middle @ top_b + np.logaddexp(0, middle @ top_W.T + top_c).sum(1)
    logits = middle @ W + b
    return np.exp(
        logsumexp(visible @ logits.T - np.logaddexp(0, logits).sum(1) + log_prior, 1) - logsumexp(log_prior)
    )


def deep_joint(model):
    """Every state of a deep machine, as a list of layers, and its log-probability."""
    widths = [model.schema.width, *model.options.hidden]
    units = np.split(bits(sum(widths)), np.cumsum(widths)[:-1], axis=1)
    scores = sum(
        below @ b + above @ c + (below @ W.T * above).sum(1)
        for (W, b, c), below, above in zip(map(weights, model.stack), units, units[1:], strict=False)
    )
    return units, scores - logsumexp(scores), logsumexp(scores)


def deep_probabilities(model):
    return np.exp(deep_joint(model)[1]).reshape(2**model.schema.width, -1).sum(1)


STACKS = [
    ("dbn", [3, 2], belief_net_probabilities),
    ("dbm", [3, 2], deep_probabilities),
    ("dbm", [3, 2, 2], deep_probabilities),
]


@pytest.mark.parametrize(("name", "hidden", "probabilities"), STACKS)
def test_a_stacks_bound_lies_just_below_its_likelihood(name, hidden, probabilities):
    model = tiny(name, hidden=hidden)
    estimate = model.estimated_log_likelihood(bits(4), CAREFUL)
    gaps = np.log(probabilities(model)) - estimate.nats
    assert estimate.kind == "ais_bound" and abs(gaps.mean()) < 0.15 and gaps.min() > -0.15
    loose = model.estimated_log_likelihood(bits(4).repeat(200, axis=0), Effort(0, 300, 200, samples=1))
    assert loose.nats.mean() < np.log(probabilities(model)).mean()


@pytest.mark.parametrize(("name", "hidden", "probabilities"), STACKS)
def test_samples_follow_the_enumerated_distribution(name, hidden, probabilities):
    model = tiny(name, hidden=hidden)
    states = (model.sample(6000) @ 2 ** np.arange(4)[::-1]).astype(int)
    np.testing.assert_allclose(np.bincount(states, minlength=16) / 6000, probabilities(model), atol=0.02)


def test_a_deep_machines_chains_give_the_exact_model_term():
    model = tiny("dbm", hidden=[3, 2, 2])
    units, log_p, log_z = deep_joint(model)
    exact = energy(model.stack, [torch.tensor(part) for part in units]) @ torch.tensor(np.exp(log_p))
    for layer in model.stack:
        layer.chains = layer.chains.new_zeros(20_000, layer.chains.shape[1])
    torch.manual_seed(0)
    sampled = energy(model.stack, advance_chains(model.stack, torch.ones(20_000).double(), 20)).mean()
    torch.testing.assert_close(gradient(sampled, model), gradient(exact, model), atol=0.02, rtol=0)
    assert ais.log_partition(model.stack, 300, 200)[0][1] == pytest.approx(log_z, abs=0.05)


def test_at_the_mean_field_a_middle_layer_hears_both_neighbours():
    model = tiny("dbm", hidden=[3, 2])
    visible, middle, top = (part.numpy() for part in mean_field(model.stack, torch.tensor(bits(4)), 50))
    (W, _, c), (top_W, top_b, top_c) = map(weights, model.stack)
    np.testing.assert_allclose(middle, expit(visible @ W.T + c + top @ top_W + top_b))
    np.testing.assert_allclose(top, expit(middle @ top_W.T + top_c))


def test_a_gaussian_rbm_is_a_mixture_of_gaussians():
    model = tiny("gaussian_rbm", "real", width=2, hidden=3)
    layer, points = model.stack[0], np.random.default_rng(1).random((5, 2))
    (W, b, c), mean, scale = weights(layer), layer.mean.numpy(), layer.scale.numpy()
    centres = bits(3) @ W + b
    shares = bits(3) @ c + np.square(centres).sum(1) / 2
    densities = norm.logpdf(points[:, None], mean + scale * centres, scale).sum(2)
    exact = logsumexp(densities + shares, 1) - logsumexp(shares)
    np.testing.assert_allclose(model.estimated_log_likelihood(points, CAREFUL).nats, exact, atol=0.05)

    data, hidden = layer.from_data(torch.tensor(points)), torch.tensor(bits(3))
    log_z = (hidden @ layer.hidden_bias + layer.visible_input(hidden).square().sum(1) / 2).logsumexp(0)
    torch.manual_seed(0)
    sampled = gradient(contrastive_divergence(layer, data.repeat(8000, 1), 30), layer)
    torch.testing.assert_close(
        sampled, gradient(layer.free_energy(data).mean() + log_z, layer), atol=0.04, rtol=0
    )
