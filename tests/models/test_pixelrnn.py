"""PixelRNN against enumeration and a plain loop."""

from itertools import product

import numpy as np
import pytest
import torch

import reprlab
from tests.models.support import fit_small, gradient, matrix_corpus
from tests.models.test_autoregressive import assert_samples_follow, every_example, moved_by, tiny


def random_image(pixels):
    return torch.tensor(np.random.default_rng(0).integers(2, size=pixels), dtype=torch.float64)


def moved_logits(model):
    """Row i says which pixels' logits move when pixel i does."""
    return moved_by(
        lambda x: model.logits(model.shades(x))[:, 0].flatten(1), random_image(model.schema.width)
    )


@pytest.mark.parametrize(
    ("shape", "options"),
    [((3, 3), {}), ((2, 3), {"layers": 1, "levels": 3}), ((1, 4), {}), ((4, 1), {}), ((1, 1), {})],
)
def test_probabilities_sum_to_one(shape, options):
    model = tiny("pixelrnn", shape, **options)
    assert np.exp(model.log_likelihood(every_example(model, options))).sum() == pytest.approx(1)


@pytest.mark.parametrize("reach", [1, 4])
def test_no_pixel_sees_itself_or_a_later_one(reach):
    moved = moved_logits(tiny("pixelrnn", (4, 5), reach=reach, hidden=16))
    assert not moved.tril().any()
    assert torch.equal(moved, torch.ones_like(moved).triu(1)) == (reach == 4)


def test_the_states_carry_the_top_row_to_the_bottom():
    assert moved_logits(tiny("pixelrnn", (6, 2), reach=1, layers=1, hidden=16))[:2, -2:].all()


def plain_log_likelihood(model, image):
    """From the equations of an LSTM, a pixel at a time."""
    places, zero = list(product(*map(range, image.shape))), torch.zeros(model.options.hidden).double()
    reach, maps = model.options.reach, {}
    for r, c in places:
        near = [(i, j) for i, j in places if (i, j) < (r, c) and r - i <= reach and abs(c - j) <= reach]
        maps[r, c] = model.first.bias + sum(
            model.first.weight[:, 0, reach + i - r, reach + j - c] * (2 * image[i, j] - 1) for i, j in near
        )
    for block in model.blocks:
        hidden, cells = {}, {}
        for r, c in places:
            inputs = torch.cat([maps.get((r, j), zero) for j in (c - 1, c)])
            above = torch.cat([hidden.get((r - 1, j), zero) for j in (c - 1, c, c + 1)])
            i, f, o, g = (block.from_input(inputs) + block.from_above(above)).chunk(4)
            cells[r, c] = f.sigmoid() * cells.get((r - 1, c), zero) + i.sigmoid() * (g / 2).tanh()
            hidden[r, c] = o.sigmoid() * cells[r, c].tanh()
        maps = {place: maps[place] + block.output(hidden[place]) for place in places}
    table = model.U.flatten(1)
    return sum((model.b + table @ maps[place].relu()).log_softmax(0)[int(image[place])] for place in places)


def test_the_likelihood_equals_a_plain_loop_in_value_and_gradient():
    model, image = tiny("pixelrnn", (4, 5), reach=2), random_image(20)
    fast, plain = model.conditionals(image[None]).sum(), plain_log_likelihood(model, image.view(4, 5))
    assert fast.item() == pytest.approx(plain.item())
    np.testing.assert_allclose(gradient(fast, model), gradient(plain, model), atol=1e-10)


@pytest.mark.parametrize(("shape", "options"), [((4, 2), {}), ((1, 5), {}), ((2, 2), {"levels": 3})])
def test_samples_follow_the_enumerated_distribution(shape, options):
    model = tiny("pixelrnn", shape, reach=1, **options)
    examples = every_example(model, options)
    assert_samples_follow(model, examples, np.exp(model.log_likelihood(examples)), 5000)


def test_training_finds_a_copy_beyond_the_first_layers_reach():
    bits = np.random.default_rng(0).integers(2, size=(128, 3))
    examples = np.hstack([bits, bits[:, :1]])
    options = {"hidden": 16, "layers": 1, "reach": 1, "epochs": 40, "learning_rate": 0.05}
    model = fit_small("pixelrnn", matrix_corpus("binary", examples, shape=[4, 1]), **options)
    assert -model.log_likelihood(examples).mean() == pytest.approx(3 * np.log(2), abs=0.1)


def test_flat_rows_are_refused():
    with pytest.raises(reprlab.InputError, match=r"pixelrnn needs images.*height, width"):
        tiny("pixelrnn", (4,))
