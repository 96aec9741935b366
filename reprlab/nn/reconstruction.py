"""What autoencoders share: corrupting an input, and scoring its reconstruction."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from reprlab.data.schema import Kind

LossName = Literal["squared", "bernoulli", "multinomial"]
Noise = Literal["masking", "gaussian"]

NATURAL_LOSS: dict[Kind, LossName] = {
    "text": "multinomial",
    "binary": "bernoulli",
    "unit": "bernoulli",
    "real": "squared",
}


def corrupt(values: Tensor, noise: Noise, level: float) -> Tensor:
    """Return `values` with `noise`, whose `level` is the share set to zero or the standard deviation."""
    if not level:
        return values
    if noise == "masking":
        return values * (torch.rand_like(values) >= level)
    return values + level * torch.randn_like(values)


def reconstruction_loss(name: LossName, outputs: Tensor, target: Tensor) -> Tensor:
    """Return each row's loss `name` against `target`. `outputs` are logits, except under `squared`."""
    if name == "squared":
        return (outputs - target).square().sum(1)
    if name == "bernoulli":
        return F.binary_cross_entropy_with_logits(outputs, target.clamp(0, 1), reduction="none").sum(1)
    return -(target * outputs.log_softmax(1)).sum(1) / target.sum(1).clamp(min=1e-6)
