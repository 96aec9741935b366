"""No training step of an energy layer or of the word tree makes the host wait for the device.

A tensor on the `meta` device has a shape and no values, so whatever would read one back raises an error.
"""

from itertools import product

import numpy as np
import pytest
import torch
from scipy import stats
from torch.overrides import TorchFunctionMode

from reprlab.nn import energy, tree
from reprlab.nn.contrastive import contrastive_divergence
from reprlab.nn.deep_energy import joint_loss
from reprlab.nn.softmax import Targets
from reprlab.training.runtime import CPU, on_device, reproducible
from tests.models.test_tree import grown

META = torch.device("meta")
every_layer = pytest.mark.parametrize(
    "kind", [energy.BernoulliLayer, energy.GaussianLayer, energy.SoftmaxLayer]
)


class Watched(TorchFunctionMode):
    """Also refuses to build a tensor on the device from the host's values, which waits for queued work."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.binomial:  # it has no meta kernel, and draws each cell by itself
            return torch.empty_like(args[0])
        result = function(*args, **(kwargs or {}))
        if function in (torch.tensor, torch.as_tensor, torch.Tensor.new_tensor) and result.is_meta:
            raise RuntimeError("a blocking copy")
        return result


@pytest.mark.parametrize(
    "wait",
    [
        lambda x: x.sum().item(),
        lambda x: bool(x.any()),
        lambda x: x[x > 0],
        lambda x: x.nonzero(),
        lambda x: x.repeat_interleave(x.long()),
        lambda x: x.cpu(),
        lambda x: x.new_tensor([1.0]),
        lambda x: torch.tensor([1.0], device=x.device),
    ],
)
def test_a_wait_is_noticed(wait):
    values = torch.ones(3, device=META)
    with Watched(), pytest.raises(RuntimeError):
        wait(values)


@every_layer
@pytest.mark.parametrize("persistent", [False, True])
def test_contrastive_divergence_reads_nothing_back(kind, persistent):
    layer = kind(7, 3, chains=4).to(META)
    with Watched():
        data = layer.from_data(torch.ones(4, 7, device=META))
        contrastive_divergence(layer, data, 2, persistent).backward()
    assert layer.weight.grad.shape == (3, 7)


@every_layer
def test_a_deep_machine_reads_nothing_back(kind):
    layers = [kind(7, 3, chains=4).to(META), energy.BernoulliLayer(3, 2, chains=4).to(META)]
    with Watched():
        joint_loss(layers, torch.ones(4, 7, device=META), 2, 2).backward()
    assert layers[0].weight.grad.shape == (3, 7)


def test_the_trees_loss_reads_nothing_back(monkeypatch):
    monkeypatch.setattr(tree, "on_device", lambda array, to, dtype=None: on_device(array, CPU, dtype).to(to))
    head = grown([45, 13, 12, 16, 9, 5])[0].to(META)
    inputs = [torch.ones(shape, device=META, requires_grad=True) for shape in [(3, 2), (5, 2), (5,)]]
    with Watched():
        head.loss(*inputs, Targets(np.array([0, 0, 2]), np.array([5, 0, 3]), np.ones(3))).backward()
    assert all(tensor.grad.shape == tensor.shape for tensor in inputs)


def test_the_hosts_paths_follow_a_tree_that_is_loaded():
    head, other = grown([45, 13, 12, 16, 9, 5])[0], grown([5, 9, 16, 12, 13, 45])[0]
    head.load_state_dict(other.state_dict())
    assert head.paths(torch.arange(6))[0].bincount().tolist() == [4, 4, 3, 3, 3, 1]


@pytest.mark.parametrize("shares", [[1.0], [0.3, 0.7], [0.1, 0.4, 0.2, 0.05, 0.25], [0, 0, 0.6, 0, 0.4]])
def test_the_counts_that_a_gpu_draws_are_multinomial(shares):
    lengths, repeats = [0, 1, 3], 20_000
    with reproducible(0):
        drawn = energy.split_counts(
            torch.tensor(shares).expand(3 * repeats, -1), torch.tensor(lengths).repeat_interleave(repeats)
        )
    for length, rows in zip(lengths, drawn.view(3, repeats, -1).numpy(), strict=True):
        bags = np.array([bag for bag in product(range(4), repeat=len(shares)) if sum(bag) == length])
        seen, chances = (rows[:, None] == bags).all(2).sum(0), stats.multinomial.pmf(bags, length, shares)
        assert seen.sum() == repeats
        assert stats.binom.cdf(seen, repeats, chances).min() > 1e-5
        assert stats.binom.sf(seen - 1, repeats, chances).min() > 1e-5
