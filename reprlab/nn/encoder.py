"""A feed-forward encoder: what pre-training hands to fine-tuning."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Literal, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.nn import sparse


# Named functions, because scikit-learn copies a fitted pipeline to its workers, and cannot copy a lambda.
def _unchanged(values: Tensor) -> Tensor:
    return values


def _presence(values: Tensor) -> Tensor:
    return (values > 0).to(values.dtype)


Activation = Literal["sigmoid", "tanh", "relu", "linear"]
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "linear": _unchanged,
}

Scaling = Literal["none", "binary", "log", "unit_length"]
SCALINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": _unchanged,
    "binary": _presence,
    "log": torch.log1p,
    "unit_length": F.normalize,
}


class Encoder(nn.Module):
    """A stack of dense layers that each end in `activation`, over an input that `scaling` transforms.

    `widths` lists the width of the input, and then that of each layer. An input of n words is also divided
    by n to the power `length_power`, as in DocNADE.
    """

    def __init__(
        self, widths: Sequence[int], activation: Activation, scaling: Scaling, length_power: float = 0.0
    ) -> None:
        super().__init__()
        self.blueprint: dict[str, Any] = {
            "widths": list(widths),
            "activation": activation,
            "scaling": scaling,
            "length_power": length_power,
        }
        self.activation, self.scale = ACTIVATIONS[activation], SCALINGS[scaling]
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths))
        for layer in self.layers:
            assert isinstance(layer, nn.Linear)
            layer.weight = sparse.by_input(nn.init.xavier_uniform_(layer.weight))
            nn.init.zeros_(layer.bias)

    @classmethod
    def copying(
        cls,
        layers: Sequence[tuple[Tensor, Tensor]],
        activation: Activation,
        scaling: Scaling,
        length_power: float = 0.0,
    ) -> "Encoder":
        """Return an encoder that copies `layers`, each a weight (outputs by inputs) and a bias.

        `activation`, `scaling` and `length_power` are as for the class.
        """
        widths = [layers[0][0].shape[1], *(len(bias) for _, bias in layers)]
        encoder = cls(widths, activation, scaling, length_power)
        for layer, (weight, bias) in zip(encoder.layers, layers, strict=True):
            layer.load_state_dict({"weight": weight, "bias": bias})
        return encoder

    @property
    def bottom(self) -> nn.Linear:
        """Return the layer that reads the input."""
        return cast(nn.Linear, self.layers[0])

    def forward(self, inputs: Tensor, dropout: float = 0.0, input_dropout: float = 0.0) -> Tensor:
        values = self.scale(inputs)
        if power := self.blueprint.get("length_power"):
            values = values * inputs.sum(-1, keepdim=True).clamp(min=1) ** -power
        values = drop(values, input_dropout * self.training)
        for layer in self.layers:
            assert isinstance(layer, nn.Linear)
            values = self.activation(sparse.linear(values, layer.weight, layer.bias))
            values = drop(values, dropout * self.training)
        return values


def drop(values: Tensor, share: float) -> Tensor:
    """Return `values` with a random `share` zeroed and the rest scaled up, as inverted dropout does.

    Comparing uniform draws is several times faster on a CPU than torch's own dropout.
    """
    return values * torch.rand_like(values).ge_(share).mul_(1 / (1 - share)) if share else values
