"""NADE's recurrence (Larochelle and Murray 2011), in O(DH) time and one hidden layer's memory per example."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import torch
from torch import Tensor

from reprlab.nn.encoder import ACTIVATIONS

RecurrenceActivation = Literal["sigmoid", "relu"]
# The gradient before the activation, from the gradient after it and its output.
_BACKWARD: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "sigmoid": torch.ops.aten.sigmoid_backward,
    "relu": lambda gradient, output: torch.ops.aten.threshold_backward(gradient, output, 0),
}


def hidden_states(inputs: Tensor, W: Tensor, c: Tensor, activation: RecurrenceActivation) -> Iterator[Tensor]:
    """Yield `activation(c + inputs[:, :i] @ W[:i])` for each feature i.

    Column i of `inputs` is read only after state i is yielded, so a sampler can fill it in between.
    """
    sums = c.repeat(len(inputs), 1)
    for column, weights in zip(inputs.T, W, strict=True):
        yield ACTIVATIONS[activation](sums)
        sums.addcmul_(column[:, None], weights)


def conditional_outputs(
    inputs: Tensor, W: Tensor, c: Tensor, V: Tensor, activation: RecurrenceActivation
) -> Tensor:
    """Return `V[i]` times state i of `hidden_states(inputs, W, c, activation)`, for each feature i.

    The result's axes are examples, features and outputs. No gradient reaches `inputs`.
    """
    return _Recurrence.apply(inputs, W, c, V, activation).permute(2, 0, 1)


class _Recurrence(torch.autograd.Function):
    """Computes the states again for the gradient: that is faster than fetching them all from memory."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, W: Tensor, c: Tensor, V: Tensor, activation: RecurrenceActivation
    ) -> Tensor:
        ctx.save_for_backward(inputs, W, c, V)
        ctx.activation = activation
        states = hidden_states(inputs, W, c, activation)
        return torch.stack([readout @ state.T for readout, state in zip(V, states, strict=True)])

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        inputs, W, c, V = ctx.saved_tensors
        d_sums, early, d_V = W.new_zeros(len(inputs), len(c)), [], []
        states = hidden_states(inputs, W, c, ctx.activation)
        steps = zip(states, inputs.T.contiguous(), V, d_outputs.contiguous(), strict=True)
        for state, column, readout, d_output in steps:
            d_V.append(d_output @ state)
            d_sums += _BACKWARD[ctx.activation](d_output.T @ readout, state)
            early.append(column @ d_sums)
        # W[i] feeds the states after i: all of them, less those up to i.
        return None, inputs.T @ d_sums - torch.stack(early), d_sums.sum(0), torch.stack(d_V), None
