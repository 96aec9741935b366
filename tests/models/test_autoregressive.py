"""NADE, RNADE, MADE and PixelCNN against enumeration, quadrature and plain loops."""

from itertools import product

import numpy as np
import pytest
import torch
from scipy import stats
from torch.distributions import Categorical, MixtureSameFamily, Normal

import reprlab
from tests.models.support import fit_small, gradient, matrix_corpus, randomized

DISCRETE = [
    ("nade", {}),
    ("nade", {"activation": "relu"}),
    ("made", {"direct": False}),
    ("made", {"hidden": [6, 5], "direct": True}),
    ("made", {"hidden": [6, 5], "masks": 3, "order": "random"}),
    ("pixelcnn", {"layers": 2}),
    ("pixelcnn", {"layers": 1, "levels": 3}),
]
every_discrete = pytest.mark.parametrize(("name", "options"), DISCRETE)


def tiny(name, shape=(2, 2), **options):
    kind = "real" if name == "rnade" else "unit" if "levels" in options else "binary"
    uniform = np.random.default_rng(0).random((20, np.prod(shape)))
    values = {
        "binary": uniform.round(),
        "unit": uniform,
        "real": 3 + uniform * np.arange(1, 1 + uniform[0].size),
    }
    return randomized(
        fit_small(name, matrix_corpus(kind, values[kind], shape=list(shape)), epochs=1, **options)
    )


def every_example(model, options):
    return np.array(list(product(np.linspace(0, 1, options.get("levels", 2)), repeat=model.schema.width)))


def moved_by(conditionals, example):
    """Row i says which conditionals move when feature i does."""
    changed = torch.where(torch.eye(len(example), dtype=torch.bool), 1 - example, example)
    return (conditionals(changed) - conditionals(example[None])).abs() > 1e-10


def assert_samples_follow(model, examples, probabilities, count):
    drawn = model.sample(count).reshape(count, -1)
    seen = np.isclose(drawn[:, None], examples).all(2).sum(0)
    assert seen.sum() == count
    assert stats.binom.cdf(seen, count, probabilities).min() > 1e-5
    assert stats.binom.sf(seen - 1, count, probabilities).min() > 1e-5


@every_discrete
def test_probabilities_sum_to_one(name, options):
    model = tiny(name, (2, 3), **options)
    assert np.exp(model.log_likelihood(every_example(model, options))).sum() == pytest.approx(1)


@every_discrete
def test_samples_follow_the_enumerated_distribution(name, options):
    model = tiny(name, **options)
    examples = every_example(model, options)
    assert_samples_follow(model, examples, np.exp(model.log_likelihood(examples)), 10_000)


@pytest.mark.parametrize("shape", [(6, 1), (1, 6), (2, 4)])
def test_pixelcnn_samples_images_larger_than_its_sight(shape):
    model = tiny("pixelcnn", shape, reach=1, layers=1)
    examples = every_example(model, {})
    assert_samples_follow(model, examples, np.exp(model.log_likelihood(examples)), 5000)


@pytest.mark.parametrize("name", ["nade", "rnade"])
def test_a_feature_moves_every_later_conditional_and_no_earlier_one(name):
    model = tiny(name, (5,), activation="sigmoid")
    moved = moved_by(model.conditionals, torch.tensor([1.0, 0, 0, 1, 1], dtype=torch.float64))
    assert torch.equal(moved, torch.ones(5, 5, dtype=torch.bool).triu())


@pytest.mark.parametrize(("hidden", "direct"), [([8], False), ([8, 5], False), ([1], True)])
def test_each_mask_of_made_follows_its_own_order(hidden, direct):
    model = tiny("made", (5,), hidden=hidden, direct=direct, masks=3, order="random", activation="tanh")
    orders = model.degrees[:, :5]
    assert len(orders.unique(dim=0)) == 3
    for mask, places in enumerate(orders):
        moved = moved_by(lambda x, mask=mask: model.logits(x, mask), torch.ones(5, dtype=torch.float64))
        assert torch.equal(moved, places[:, None] < places)


@pytest.mark.parametrize("reach", [1, 4])
def test_a_pixel_moves_no_earlier_conditional_nor_its_own(reach):
    model = tiny("pixelcnn", (4, 5), reach=reach, layers=2, hidden=16)
    image = torch.tensor(np.random.default_rng(0).integers(2, size=20), dtype=torch.float64)
    moved = moved_by(lambda x: model.logits(model.shades(x))[:, 0].flatten(1), image)
    assert not moved.tril().any()
    assert torch.equal(moved, torch.ones_like(moved).triu(1)) == (reach == 4)


def plain_conditional(model, example, i):
    """From the paper's formulas, with the hidden layer computed afresh."""
    activation = getattr(torch, model.options.activation)
    if model.name == "nade":
        on = (model.b[i] + model.V[i] @ activation(model.c + example[:i] @ model.W[:i])).sigmoid()
        return (on if example[i] else 1 - on).log()
    state = activation(model.c + ((example - model.mean) / model.deviation)[:i] @ model.W[:i])
    logits, means, scales = (model.b.view(len(example), -1)[i] + model.V[i] @ state).view(3, -1)
    scales = scales.exp().log1p() + model.options.min_scale
    components = Normal(model.mean[i] + model.deviation[i] * means, model.deviation[i] * scales)
    return MixtureSameFamily(Categorical(logits=logits), components).log_prob(example[i])


@pytest.mark.parametrize("name", ["nade", "rnade"])
@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
def test_the_sweep_equals_a_plain_loop_in_value_and_gradient(name, activation):
    model = tiny(name, (5,), activation=activation)
    batch = model.sample(7)
    plain = -sum(plain_conditional(model, x, i) for x in model.dense(batch) for i in range(5)) / 7
    fast = model.nll(batch, None)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(gradient(fast, model), gradient(plain, model))


def test_the_rnade_density_integrates_to_one_and_its_samples_follow_it():
    model = tiny("rnade", (2,), activation="sigmoid", components=2, min_scale=0.3)
    edges = np.linspace(-8, 16, 401)
    middles, step = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    with torch.no_grad():
        density = model.log_density(np.array(list(product(middles, repeat=2)))).exp().numpy()
    assert density.sum() * step**2 == pytest.approx(1, abs=1e-5)
    expected = (density * step**2).reshape(400, 400).cumsum(0).cumsum(1)
    seen = np.histogram2d(*model.sample(40_000).T, [edges, edges])[0].cumsum(0).cumsum(1) / 40_000
    assert np.abs(seen - expected).max() < 0.012


def test_rnade_takes_any_units_and_a_constant_feature():
    values = np.random.default_rng(0).normal(size=(40, 3)) * [1, 1, 0]
    scaled = values * [1000, 0.01, 1] + [5, 0, 0.1]
    first, second = (fit_small("rnade", matrix_corpus("real", x)).log_likelihood(x) for x in (values, scaled))
    np.testing.assert_allclose(second, first - np.log(10), atol=1e-3)


@pytest.mark.parametrize("name", ["nade", "made", "pixelcnn"])
def test_training_finds_that_one_bit_copies_another(name):
    bits = np.random.default_rng(0).integers(2, size=(256, 2))
    examples = np.hstack([bits, bits])
    options = {"hidden": 16, "epochs": 15, "learning_rate": 0.05, "weight_decay": 0}
    model = fit_small(name, matrix_corpus("binary", examples, shape=[2, 2]), **options)
    assert -model.log_likelihood(examples).mean() == pytest.approx(2 * np.log(2), abs=0.1)


@pytest.mark.parametrize("name", ["nade", "rnade", "made", "pixelcnn"])
def test_one_feature_is_enough(name):
    model = tiny(name, (1, 1))
    assert np.isfinite(model.log_likelihood(model.sample(2))).all()


def test_pixelcnn_refuses_flat_rows():
    with pytest.raises(reprlab.InputError, match="height, width"):
        tiny("pixelcnn", (4,))
