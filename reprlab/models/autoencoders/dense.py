"""Dense autoencoders: plain, denoising (Vincent et al. 2008), sparse (Ng 2011), contractive (Rifai et al.
2011), and stacks of any of them (Vincent et al. 2010)."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator
from torch import Tensor, nn

from reprlab.data.corpus import TrainingData
from reprlab.data.schema import Items
from reprlab.models.autoencoders.base import BaseAutoencoder
from reprlab.models.base import Context
from reprlab.models.neural import to_numpy
from reprlab.models.registry import register
from reprlab.nn import sparse
from reprlab.nn.encoder import ACTIVATIONS, Activation, Encoder, Scaling
from reprlab.nn.penalties import contractive_penalty, kl_penalty, l1_penalty
from reprlab.nn.portable import OnnxGraph
from reprlab.nn.reconstruction import LossName, Noise, corrupt, reconstruction_loss
from reprlab.options import Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase

# The strength that each kind of layer has unless it is given.
DEFAULT_STRENGTHS = {
    ("denoising", "noise_level"): 0.5,
    ("sparse", "sparsity"): 0.1,
    ("contractive", "contraction"): 0.1,
}


class AutoencoderOptions(TrainingOptions):
    """The options of the dense autoencoders."""

    # Several widths make a stack. `epochs` is then per layer. A code may be wider than its input.
    hidden: Widths = [200]
    # What every layer is. To mix kinds, give `noise_level`, `sparsity` or `contraction` as well.
    layer: Literal["plain", "denoising", "sparse", "contractive"] = "plain"
    activation: Activation = "tanh"
    # The decoder's weights are the encoder's, transposed.
    tied: bool = True
    # `auto` is multinomial for text, Bernoulli for values from 0 to 1, and squared otherwise.
    loss: LossName | Literal["auto"] = "auto"
    # `auto` is log(1 + count) for text, standard units for real values, and none otherwise.
    scaling: Scaling | Literal["auto"] = "auto"
    noise: Noise = "masking"
    # The share that is masked, or the standard deviation; null is 0.5 in denoising layers, else 0.
    noise_level: NonNegativeFloat | None = None
    # The weight of the sparsity penalty; null is 0.1 in sparse layers, else 0.
    sparsity: NonNegativeFloat | None = None
    # `kl` needs sigmoid units, and pulls each one's mean to `sparsity_target`.
    sparsity_penalty: Literal["l1", "kl"] = "l1"
    sparsity_target: Annotated[float, Field(gt=0, lt=1)] = 0.05
    # The weight of the Jacobian's squared norm; null is 0.1 in contractive layers, else 0.
    contraction: NonNegativeFloat | None = None
    # For the unrolled stack; null is `epochs`.
    unrolled_epochs: NonNegativeInt | None = None

    def strength(self, option: Literal["noise_level", "sparsity", "contraction"]) -> float:
        """Return the value of `option`, or if it is null, the usual one for this kind of layer."""
        given = getattr(self, option)
        return DEFAULT_STRENGTHS.get((self.layer, option), 0.0) if given is None else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.noise == "masking" and self.strength("noise_level") >= 1:
            raise ValueError("noise_level is the share of inputs that are masked, so it must be below 1")
        if self.sparsity_penalty == "kl" and self.activation != "sigmoid":
            raise ValueError("sparsity_penalty: kl reads units as probabilities, so set activation: sigmoid")
        return self


class AutoencoderLayer(nn.Module):
    """One layer from `inputs` to `hidden` units, with its decoder and the penalties in `options`."""

    def __init__(self, inputs: int, hidden: int, options: AutoencoderOptions) -> None:
        super().__init__()
        self.options, self.activation = options, ACTIVATIONS[options.activation]
        self.weight = sparse.by_input(nn.init.xavier_uniform_(torch.empty(hidden, inputs)))
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.decoder_weight = None if options.tied else nn.Parameter(self.weight.detach().clone())
        self.decoder_bias = nn.Parameter(torch.zeros(inputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.activation(sparse.linear(inputs, self.weight, self.bias))

    def decode(self, code: Tensor) -> Tensor:
        """Return the input rebuilt from `code`, before any output function."""
        weight = self.weight if self.decoder_weight is None else self.decoder_weight
        return torch.addmm(self.decoder_bias, code, weight)

    def penalty(self, code: Tensor) -> Tensor:
        """Return the weighted sum of the sparsity and contraction penalties on `code`."""
        options, total = self.options, code.new_zeros(())
        if sparsity := options.strength("sparsity"):
            is_kl = options.sparsity_penalty == "kl"
            total += sparsity * (kl_penalty(code, options.sparsity_target) if is_kl else l1_penalty(code))
        if contraction := options.strength("contraction"):
            total += contraction * contractive_penalty(code, self.weight, options.activation)
        return total


@register("ae")
@register("denoising_ae", layer="denoising")
@register("sparse_ae", layer="sparse", activation="relu")
@register("contractive_ae", layer="contractive")
@register("stacked_ae", layer="denoising", hidden=[200, 100], epochs=15)
class Autoencoder(BaseAutoencoder):
    """Rebuilds its input from a code. A stack is trained layer by layer, then unrolled and trained whole."""

    options: AutoencoderOptions

    @property
    def loss_name(self) -> LossName:
        return super().loss_name if self.options.loss == "auto" else self.options.loss

    @property
    def scaling(self) -> Scaling:
        return super().scaling if self.options.scaling == "auto" else self.options.scaling

    @property
    def standardized(self) -> bool:
        return super().standardized and self.options.scaling == "auto"

    def build(self) -> None:
        super().build()
        widths = pairwise([self.schema.width, *self.options.hidden])
        self.stack = [AutoencoderLayer(inputs, hidden, self.options) for inputs, hidden in widths]
        self.layers = nn.ModuleList(self.stack)

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        self.start_from(train, self.stack[0].decoder_bias)
        for depth, layer in enumerate(self.stack):
            loss = partial(self.loss, depth, depth + 1)
            yield Phase(f"layer{depth + 1}", layer.parameters(), loss, train, validation, self.options)
        if len(self.stack) > 1 and self.options.unrolled_epochs != 0:
            epochs = self.options.unrolled_epochs or self.options.epochs
            options = self.options.model_copy(update={"epochs": epochs})
            loss = partial(self.loss, 0, len(self.stack))
            yield Phase("unrolled", self.parameters(), loss, train, validation, options)

    def loss(self, first: int, last: int, batch: Items, rng: np.random.Generator) -> Tensor:
        """Return the loss of `batch` up through `stack[first:last]` and down. Layers below are frozen."""
        values, layers = self.dense(batch), self.stack[first:last]
        with torch.no_grad():
            clean = self._up(self.scaled(values), self.stack[:first])
        code = corrupt(clean, self.options.noise, self.options.strength("noise_level"))
        penalty = code.new_zeros(())
        for layer in layers:
            code = layer(code)
            penalty += layer.penalty(code)
        outputs = self._down(code, layers)
        if first == 0:
            # The multinomial loss is per word. So is its penalty, and one weight suits every kind of data.
            words = values.sum(1).mean().clamp(min=1) if self.loss_name == "multinomial" else 1
            return self.mismatch(outputs, values) + penalty / words
        if self.options.activation == "sigmoid":
            return reconstruction_loss("bernoulli", outputs, clean).mean() + penalty
        return reconstruction_loss("squared", layers[0].activation(outputs), clean).mean() + penalty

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
        return self._up(self.scaled(self.dense(batch)), self.stack)

    def outputs(self, batch: Items) -> Tensor:
        return self._down(self.embed(batch), self.stack)

    def add_to_graph(self, graph: OnnxGraph) -> str:
        return graph.feed_forward(self.encoder())

    def topic_weights(self) -> np.ndarray:
        return to_numpy(self.stack[0].weight)

    def word_vectors(self) -> np.ndarray:
        return self.topic_weights().T

    def encoder(self) -> Encoder:
        layers: list[tuple[Tensor, Tensor]] = [(layer.weight, layer.bias) for layer in self.stack]
        encoder = Encoder.copying(layers, self.options.activation, self.scaling).to(self.device)
        if self.standardizer is not None:
            self.standardizer.fold_into(encoder.bottom)
        return encoder
