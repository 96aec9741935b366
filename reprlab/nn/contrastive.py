"""Contrastive divergence (Hinton 2002), and its persistent form (Tieleman 2008)."""

from typing import Any

import torch
from torch import Tensor

from reprlab.nn import sparse
from reprlab.nn.energy import EnergyLayer, flip


def contrastive_divergence(
    layer: EnergyLayer, data: Tensor, steps: int, persistent: bool = False, dtype: torch.dtype | None = None
) -> Tensor:
    """Return the mean free energy under `layer` of `data`, less that of chains `steps` Gibbs steps on.

    The chains start at the data or, if `persistent`, where they last stopped.
    `dtype` is that of the products.
    """
    with layer.rounding(dtype):
        visible, inputs = _both_phases(layer, data, steps, persistent)
        return FreeEnergyGap.apply(
            layer, visible, inputs, layer.weight, layer.visible_bias, layer.hidden_bias
        )


@torch.no_grad()
def _both_phases(layer: EnergyLayer, data: Tensor, steps: int, persistent: bool) -> tuple[Tensor, Tensor]:
    """Return `data` with the chains' visible units below it, and the hidden input from both."""
    lengths, data_inputs = layer.lengths(data), layer.upward(data)
    if persistent:
        hidden, lengths = layer.chains[: len(data)], chain_lengths(lengths)
    else:
        hidden = flip(data_inputs.sigmoid())
    for remaining in reversed(range(steps)):
        fantasy = layer.sample(layer.downward(hidden), lengths)
        inputs = layer.upward(fantasy)
        if remaining or persistent:
            hidden = flip(inputs.sigmoid())
    if persistent:
        layer.chains[: len(data)] = hidden
    return torch.cat([data, fantasy]), torch.cat([data_inputs, inputs])


def chain_lengths(lengths: Tensor) -> Tensor:
    """Return a batch's `lengths` for the chains, sorted so that each chain keeps nearly the same length."""
    return lengths.sort().values


class FreeEnergyGap(torch.autograd.Function):
    """Computes the mean free energy of the first half of the rows less that of the second half.

    It reuses the hidden inputs that sampling found. Autograd would compute those again, and the weight's
    gradient in two products instead of one.
    """

    @staticmethod
    def forward(ctx: Any, layer: EnergyLayer, visible: Tensor, inputs: Tensor, *parameters: Tensor) -> Tensor:
        half, ctx.dtype = len(visible) // 2, None if layer.rounded is None else layer.rounded.dtype
        shares = visible.new_full((2 * half,), 1 / half)
        shares[half:] = -1 / half
        ctx.save_for_backward(visible, inputs, shares, layer.lengths(visible))
        return shares @ layer.free_energy(visible, inputs)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        visible, inputs, shares, lengths = ctx.saved_tensors
        shares = shares * -outer[0]
        hidden = inputs.sigmoid().mul_(shares[:, None])
        d_weight = sparse.outer_sum(hidden, visible, ctx.dtype)
        return None, None, None, d_weight, shares @ visible, lengths @ hidden
