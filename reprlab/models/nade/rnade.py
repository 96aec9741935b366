"""RNADE, the real-valued NADE (Uria, Murray and Larochelle 2013)."""

import math

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.models.nade.density import DensityModel, DensityOptions
from reprlab.models.neural import to_numpy
from reprlab.models.registry import register
from reprlab.nn.encoder import ACTIVATIONS
from reprlab.nn.nade_recurrence import RecurrenceActivation, conditional_outputs, hidden_states


class RnadeOptions(DensityOptions):
    """The options of `rnade`."""

    hidden: PositiveInt = 100
    activation: RecurrenceActivation = "relu"
    # Gaussians in each conditional.
    components: PositiveInt = 5
    # The narrowest Gaussian, in its feature's standard deviations. It bounds the density at repeated values.
    min_scale: PositiveFloat = 0.01

    weight_decay: NonNegativeFloat = 0.1


@register("rnade")
class Rnade(DensityModel):
    """Predicts a mixture of Gaussians for each feature from the features before it."""

    options: RnadeOptions
    accepts = ("real", "unit")
    mean: Tensor
    deviation: Tensor

    def build(self) -> None:
        features, hidden, components = self.schema.width, self.options.hidden, self.options.components
        self.W = nn.Parameter(nn.init.xavier_uniform_(torch.empty(features, hidden)))
        self.c = nn.Parameter(torch.zeros(hidden))
        self.V = nn.Parameter(torch.zeros(features, 3 * components, hidden))
        # Flat, because matrices are decayed. Components that started alike would stay alike.
        self.b = nn.Parameter(0.5 * torch.randn(features * 3 * components))
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("deviation", torch.ones(features))

    def initialize(self, train: np.ndarray) -> None:
        self.mean.copy_(self.tensor(train.mean(0, np.float64)))
        self.deviation.copy_(self.tensor(np.where(np.ptp(train, axis=0) > 0, train.std(0, np.float64), 1)))

    def standardized(self, examples: Tensor) -> Tensor:
        """Return `examples` in the standard units of the training data."""
        return (examples - self.mean) / self.deviation

    def mixture(self, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the components' log weights, means and scales, from the network's `outputs`."""
        logits, means, scales = outputs.chunk(3, -1)
        return logits.log_softmax(-1), means, F.softplus(scales) + self.options.min_scale

    def conditionals(self, examples: Tensor) -> Tensor:
        values = self.standardized(examples)
        outputs = conditional_outputs(values, self.W, self.c, self.V, self.options.activation)
        log_weights, means, scales = self.mixture(outputs + self.b.view(self.schema.width, -1))
        terms = log_weights - scales.log() - ((values[..., None] - means) / scales).square() / 2
        # Dividing by the deviation returns the density to the data's own units.
        return terms.logsumexp(-1) - (self.deviation * math.sqrt(math.tau)).log()

    def generate(self, count: int) -> Tensor:
        values, biases = self.blank(count, self.schema.width), self.b.view(self.schema.width, -1)
        for i, state in enumerate(hidden_states(values, self.W, self.c, self.options.activation)):
            log_weights, means, scales = self.mixture(F.linear(state, self.V[i], biases[i]))
            chosen = torch.multinomial(log_weights.exp(), 1)
            values[:, i] = torch.normal(means.gather(1, chosen), scales.gather(1, chosen))[:, 0]
        examples = self.mean + self.deviation * values
        return examples.clamp(0, 1) if self.schema.kind == "unit" else examples

    def embed(self, batch: np.ndarray) -> Tensor:
        # The last feature predicts nothing, so its weights learn nothing.
        sums = self.c + self.standardized(self.dense(batch))[:, :-1] @ self.W[:-1]
        return ACTIVATIONS[self.options.activation](sums)

    def topic_weights(self) -> np.ndarray:
        return to_numpy(self.W.T)
