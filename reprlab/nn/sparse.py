"""Products with a batch that is mostly zeros, as word counts are. On a CPU only its other cells are read."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

# Finding the cells costs more than it saves in a narrower batch, or in a fuller one.
MIN_WIDTH = 512
MAX_DENSITY = 0.1
# oneDNN is slower to start, so it gets only products of this many multiplications.
HAS_ONEDNN, MIN_WORK = torch.backends.mkldnn.is_available(), 1 << 20


def by_input(weight: Tensor) -> nn.Parameter:
    """Return `weight` (outputs by inputs) as a parameter that keeps each input's weights in one piece."""
    return nn.Parameter(weight.detach().T.contiguous().T if weight.shape[1] >= MIN_WIDTH else weight.detach())


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `inputs @ weight.T + bias` for matrices, with no gradient.

    On a processor it goes through oneDNN, which uses AVX-512 wherever there is any. torch's own product is
    MKL's, which does so only on Intel's.
    """
    if (
        HAS_ONEDNN
        and inputs.is_cpu
        and inputs.dtype == torch.float32
        and inputs.numel() * len(weight) >= MIN_WORK
    ):
        return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")
    return F.linear(inputs, weight, bias)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor, rounded: Tensor | None = None) -> Tensor:
    """Return `inputs @ weight.T + bias`.

    A dense product uses `rounded`, a bfloat16 copy of `weight`, if given.
    """
    cells = _cells(inputs)
    if cells is None and rounded is not None:
        return inputs.bfloat16() @ rounded.T + bias
    if cells is None and inputs.ndim == bias.ndim + 1 == 2 and not torch.is_grad_enabled():
        return product(inputs, weight, bias)
    if cells is None:
        return torch.addmm(bias, inputs, weight.T) if inputs.ndim == 2 else F.linear(inputs, weight, bias)
    return _SparseProduct.apply(inputs, weight, cells) + bias


def outer_sum(left: Tensor, inputs: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """Return `left.T @ inputs`, without a gradient, laid out as by `by_input`.

    A dense product is in `dtype`.
    """
    if (cells := _cells(inputs)) is not None:
        return _outer_sum(left, inputs, cells)
    first, second = left.to(dtype), inputs.to(dtype)
    is_wide = inputs.shape[1] >= MIN_WIDTH
    return (product(second.T, first.T).T if is_wide else product(first.T, second.T)).to(left.dtype)


def _cells(inputs: Tensor) -> np.ndarray | None:
    """Return the flat places of the cells that are not zero, or None if a dense product is faster."""
    if not inputs.is_cpu or inputs.requires_grad or inputs.ndim != 2 or inputs.shape[1] < MIN_WIDTH:
        return None
    filled = inputs.numpy() != 0
    return np.flatnonzero(filled) if np.count_nonzero(filled) < MAX_DENSITY * filled.size else None


def _weighted_sums(
    table: Tensor, picks: np.ndarray, groups: np.ndarray, count: int, values: Tensor
) -> Tensor:
    offsets = torch.from_numpy(np.searchsorted(groups, np.arange(count)))
    return F.embedding_bag(
        torch.from_numpy(picks), table.detach().contiguous(), offsets, mode="sum", per_sample_weights=values
    )


def _outer_sum(left: Tensor, inputs: Tensor, cells: np.ndarray) -> Tensor:
    width = inputs.shape[1]
    cells = cells[np.argsort(cells % width, kind="stable")]
    return _weighted_sums(left, cells // width, cells % width, width, inputs.take(torch.from_numpy(cells))).T


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, cells: np.ndarray) -> Tensor:
        ctx.inputs, ctx.cells = inputs, cells
        rows, columns = np.divmod(cells, inputs.shape[1])
        return _weighted_sums(weight.T, columns, rows, len(inputs), inputs.take(torch.from_numpy(cells)))

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return None, _outer_sum(outer[0], ctx.inputs, ctx.cells), None
