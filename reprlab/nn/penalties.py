"""Penalties on a code: sparse (Ng 2011) and contractive (Rifai et al. 2011). Each is per example."""

from collections.abc import Callable

import torch
from torch import Tensor

from reprlab.nn.encoder import Activation

# Each activation's derivative, in terms of its output.
SLOPES: dict[Activation, Callable[[Tensor], Tensor]] = {
    "sigmoid": lambda code: code * (1 - code),
    "tanh": lambda code: 1 - code.square(),
    "relu": lambda code: (code > 0).to(code.dtype),
    "linear": torch.ones_like,
}


def l1_penalty(code: Tensor) -> Tensor:
    """Return the mean L1 norm of the rows of `code`."""
    return code.abs().sum(1).mean()


def kl_penalty(code: Tensor, target: float) -> Tensor:
    """Return the sum over the units of `code` of KL(Bernoulli(`target`) || Bernoulli(its batch mean))."""
    rate = code.mean(0).clamp(1e-6, 1 - 1e-6)
    return (target * (target / rate).log() + (1 - target) * ((1 - target) / (1 - rate)).log()).sum()


def contractive_penalty(code: Tensor, weight: Tensor, activation: Activation) -> Tensor:
    """Return the mean squared Frobenius norm of the Jacobian of the layer that gave `code`.

    Row j of the Jacobian is the slope of `activation` at unit j times `weight[j]`, so it is never formed.
    """
    return SLOPES[activation](code).square().mean(0) @ weight.square().sum(1)
