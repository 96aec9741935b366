"""Machines small enough that every state can be listed."""

from itertools import product

import numpy as np
import pytest
import torch
from scipy.special import expit

from reprlab.models.base import Context
from reprlab.nn.contrastive import contrastive_divergence
from reprlab.nn.energy import BernoulliLayer, SoftmaxLayer, flip
from reprlab.nn.statistics import base_rate_logits
from reprlab.training.runtime import reproducible
from reprlab.training.trainer import Phase, train
from tests.models.support import fit_small, gradient, randomized, themed_corpus

LENGTH = 3
HIDDEN = torch.tensor(list(product([0, 1], repeat=2)), dtype=torch.float64)


class Machine:
    """Every visible state, and its unnormalised log-probability from the energy's definition."""

    def __init__(self, kind):
        torch.manual_seed(0)
        self.layer = layer = randomized(kind(3, 2))
        if kind is BernoulliLayer:
            states, scale = list(product([0, 1], repeat=3)), 1
        else:
            # A state per sequence of words, so each bag is listed as often as it can be ordered.
            sequences = product(range(3), repeat=LENGTH)
            states, scale = [np.bincount(words, minlength=3).tolist() for words in sequences], LENGTH
        self.states = v = torch.tensor(states, dtype=torch.float64)
        self.joint = (
            (v @ layer.visible_bias)[:, None]
            + scale * HIDDEN @ layer.hidden_bias
            + v @ layer.weight.T @ HIDDEN.T
        )
        self.log_z = self.joint.logsumexp((0, 1))
        self.log_p = self.joint.logsumexp(1) - self.log_z


@torch.no_grad()
def gibbs(layer, visible, steps):
    for _ in range(steps):
        visible = layer.sample(layer.downward(flip(layer(visible))), layer.lengths(visible))
    return visible


@pytest.fixture(params=[BernoulliLayer, SoftmaxLayer])
def machine(request):
    return Machine(request.param)


def test_free_energy_sums_out_the_hidden_units(machine):
    free = machine.layer.free_energy(machine.states)
    torch.testing.assert_close(-free, machine.joint.logsumexp(1))
    torch.testing.assert_close((-free).logsumexp(0), machine.log_z)


def test_hidden_probabilities_equal_the_enumerated_posterior(machine):
    torch.testing.assert_close(machine.layer(machine.states), machine.joint.softmax(1) @ HIDDEN)


def test_gibbs_frequencies_equal_the_enumerated_distribution(machine):
    samples = gibbs(machine.layer, machine.states[:1].repeat(20_000, 1), 25)
    for state in machine.states.unique(dim=0):
        expected = machine.log_p[(machine.states == state).all(1)].exp().sum().item()
        assert (samples == state).all(1).double().mean().item() == pytest.approx(expected, abs=0.012)


def test_long_contrastive_divergence_has_the_exact_gradient(machine):
    rows, layer = [1, 2, 5, 5], machine.layer
    exact = gradient(-machine.log_p[rows].mean(), layer)
    estimate = gradient(contrastive_divergence(layer, machine.states[rows].repeat(5000, 1), 25), layer)
    assert exact.abs().max() > 0.2
    torch.testing.assert_close(estimate, exact, atol=0.03, rtol=0)


def test_persistent_chains_reach_the_exact_gradient_one_step_at_a_time(machine):
    rows, layer = [1, 2, 5, 5], machine.layer
    layer.chains, data = torch.zeros(20_000, 2, dtype=torch.float64), machine.states[rows].repeat(5000, 1)
    for _ in range(25):
        loss = contrastive_divergence(layer, data, 1, persistent=True)
    exact = gradient(-machine.log_p[rows].mean(), layer)
    torch.testing.assert_close(gradient(loss, layer), exact, atol=0.03, rtol=0)


def test_bfloat16_products_keep_the_exact_gradient():
    machine, rows = Machine(BernoulliLayer), [1, 2, 5, 5]
    exact, layer = gradient(-machine.log_p[rows].mean(), machine.layer), machine.layer.float()
    data = machine.states[rows].float().repeat(2000, 1)
    with reproducible(0):
        estimate = gradient(contrastive_divergence(layer, data, 15, dtype=torch.bfloat16), layer)
    torch.testing.assert_close(estimate.double(), exact, atol=0.04, rtol=0)
    assert layer.rounded is None


@pytest.mark.parametrize(("name", "is_rounded"), [("rbm", True), ("rsm", False)])
def test_precision_reaches_only_binary_units(name, is_rounded):
    full, half = (fit_small(name, themed_corpus(), precision=kind) for kind in ("float32", "bfloat16"))
    assert torch.equal(full.stack[0].weight, half.stack[0].weight) != is_rounded


def test_each_document_is_redrawn_at_its_own_length():
    documents = torch.tensor([[0, 0, 0], [1, 0, 0], [40, 2, 9], [0, 0, 0], [0, 3, 0]], dtype=torch.float64)
    assert gibbs(Machine(SoftmaxLayer).layer, documents, 3).sum(1).tolist() == [0, 1, 51, 0, 3]


@pytest.mark.parametrize("name", ["rbm", "rsm", "dbn"])
def test_vectors_are_the_top_layers_probabilities(name):
    corpus = themed_corpus()
    model = randomized(fit_small(name, corpus), 0.3)
    state, counts = model.state(), corpus.test.documents.to_dense(corpus.schema.width)
    values, scale = (counts > 0, 1) if name == "rbm" else (counts, counts.sum(1, keepdims=True))
    values = expit(values @ state["layers.0.weight"].T + scale * state["layers.0.hidden_bias"])
    if name == "dbn":
        values = expit(values @ state["layers.1.weight"].T + state["layers.1.hidden_bias"])
    np.testing.assert_allclose(model.encode(corpus.test.texts), values, atol=1e-6)


def test_a_dbn_trains_one_layer_at_a_time():
    """Redo the run by hand: a lone machine per layer, fed what the finished layer below gives."""
    corpus = themed_corpus()
    dbn = fit_small("dbn", corpus, hidden=[6, 4], patience=None)
    rsm = fit_small("rsm", corpus, hidden=6, patience=None)
    torch.testing.assert_close(dbn.stack[0].state_dict(), rsm.stack[0].state_dict(), atol=0, rtol=0)

    with reproducible(0):
        _, top = SoftmaxLayer(corpus.schema.width, 6), BernoulliLayer(6, 4)
        inputs = torch.tensor(rsm.encode(corpus.train.texts))
        top.start_at(torch.tensor(base_rate_logits(inputs.numpy(), 6)))

        def loss(batch, rng):
            return contrastive_divergence(top, batch, 1)

        train(top, [Phase("layer2", top.parameters(), loss, inputs, [], dbn.options)], Context())
    torch.testing.assert_close(dbn.stack[1].state_dict(), top.state_dict())
