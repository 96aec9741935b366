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
    return code.abs().sum(1).mean()


def kl_penalty(code: Tensor, target: float) -> Tensor:
    """The sum over units of KL(Bernoulli(target) || Bernoulli(the unit's mean over the batch))."""
    rate = code.mean(0).clamp(1e-6, 1 - 1e-6)
    return (target * (target / rate).log() + (1 - target) * ((1 - target) / (1 - rate)).log()).sum()


def contractive_penalty(code: Tensor, weight: Tensor, activation: Activation) -> Tensor:
    """The squared Frobenius norm of the Jacobian, whose row j is slope[j] * weight[j]. It is never formed."""
    return SLOPES[activation](code).square().mean(0) @ weight.square().sum(1)
