"""Dense autoencoders: plain, denoising (Vincent et al. 2008) and stacked (Vincent et al. 2010)."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.data.schema import Items
from reprlab.models.base import Context
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.models.registry import register
from reprlab.nn.encoder import ACTIVATIONS, SCALINGS, Activation, Encoder, Scaling
from reprlab.nn.reconstruction import NATURAL_LOSS, LossName, Noise, corrupt, reconstruction_loss
from reprlab.nn.statistics import base_rate_logits, log_unigram
from reprlab.options import Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase


class AutoencoderOptions(TrainingOptions):
    # Several widths make a stack. `epochs` is then per layer.
    hidden: Widths = [200]
    activation: Activation = "tanh"
    tied: bool = True
    # `auto` is multinomial for text, Bernoulli for values from 0 to 1, and squared otherwise.
    loss: LossName | Literal["auto"] = "auto"
    # `auto` is log(1 + count) for text, and none otherwise.
    scaling: Scaling | Literal["auto"] = "auto"
    noise: Noise = "masking"
    noise_level: NonNegativeFloat = 0.0
    # For the unrolled stack; null is `epochs`.
    unrolled_epochs: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _masking_leaves_something(self) -> Self:
        if self.noise == "masking" and self.noise_level >= 1:
            raise ValueError("noise_level is the share of inputs that are masked, so it must be below 1")
        return self


class AutoencoderLayer(nn.Module):
    def __init__(self, inputs: int, hidden: int, options: AutoencoderOptions) -> None:
        super().__init__()
        self.activation = ACTIVATIONS[options.activation]
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(hidden, inputs)))
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.decoder_weight = None if options.tied else nn.Parameter(self.weight.detach().clone())
        self.decoder_bias = nn.Parameter(torch.zeros(inputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.activation(F.linear(inputs, self.weight, self.bias))

    def decode(self, code: Tensor) -> Tensor:
        """Before any output function."""
        return torch.addmm(
            self.decoder_bias, code, self.weight if self.decoder_weight is None else self.decoder_weight
        )


@register("ae")
@register("denoising_ae", noise_level=0.5)
@register("stacked_ae", hidden=[200, 100], noise_level=0.5, epochs=15)
class Autoencoder(NeuralModel):
    """Rebuilds its input from a code. A stack is trained layer by layer, then unrolled and trained whole."""

    options: AutoencoderOptions
    accepts = ("text", "binary", "unit", "real")

    @property
    def loss_name(self) -> LossName:
        return NATURAL_LOSS[self.schema.kind] if self.options.loss == "auto" else self.options.loss

    @property
    def scaling(self) -> Scaling:
        if self.options.scaling != "auto":
            return self.options.scaling
        return "log" if self.schema.kind == "text" else "none"

    def build(self) -> None:
        widths = pairwise([self.schema.width, *self.options.hidden])
        self.stack = [AutoencoderLayer(inputs, hidden, self.options) for inputs, hidden in widths]
        self.layers = nn.ModuleList(self.stack)

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        with torch.no_grad():
            if self.loss_name == "bernoulli" and self.schema.kind != "real":
                self.stack[0].decoder_bias.copy_(self.tensor(base_rate_logits(train, self.schema.width)))
            elif self.loss_name == "multinomial" and isinstance(train, Packed):
                self.stack[0].decoder_bias.copy_(self.tensor(log_unigram(train, self.schema.width)))
        for depth, layer in enumerate(self.stack):
            loss = partial(self.loss, depth, depth + 1)
            yield Phase(f"layer{depth + 1}", layer.parameters(), loss, train, validation, self.options)
        if len(self.stack) > 1 and self.options.unrolled_epochs != 0:
            options = self.options.model_copy(
                update={"epochs": self.options.unrolled_epochs or self.options.epochs}
            )
            yield Phase(
                "unrolled",
                self.parameters(),
                partial(self.loss, 0, len(self.stack)),
                train,
                validation,
                options,
            )

    def loss(self, first: int, last: int, batch: Items, rng: np.random.Generator) -> Tensor:
        """Up through `stack[first:last]` and down again. The layers below are frozen."""
        values = self.dense(batch)
        with torch.no_grad():
            clean = self._up(SCALINGS[self.scaling](values), self.stack[:first])
        code = self._up(corrupt(clean, self.options.noise, self.options.noise_level), self.stack[first:last])
        outputs = self._down(code, self.stack[first:last])
        if first == 0:
            return reconstruction_loss(
                self.loss_name, outputs, clean if self.loss_name == "squared" else values
            ).mean()
        if self.options.activation == "sigmoid":
            return reconstruction_loss("bernoulli", outputs, clean).mean()
        return reconstruction_loss("squared", self.stack[first].activation(outputs), clean).mean()

    @staticmethod
    def _up(values: Tensor, layers: list[AutoencoderLayer]) -> Tensor:
        for layer in layers:
            values = layer(values)
        return values

    @staticmethod
    def _down(code: Tensor, layers: list[AutoencoderLayer]) -> Tensor:
        for layer in reversed(layers[1:]):
            code = layer.activation(layer.decode(code))
        return layers[0].decode(code)

    def embed(self, batch: Items) -> Tensor:
        return self._up(SCALINGS[self.scaling](self.dense(batch)), self.stack)

    def topic_weights(self) -> np.ndarray:
        return to_numpy(self.stack[0].weight)

    def word_vectors(self) -> np.ndarray:
        return self.topic_weights().T

    def encoder(self) -> Encoder:
        layers: list[tuple[Tensor, Tensor]] = [(layer.weight, layer.bias) for layer in self.stack]
        return Encoder.copying(layers, self.options.activation, self.scaling)
