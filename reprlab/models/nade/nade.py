"""NADE, the neural autoregressive distribution estimator (Larochelle and Murray 2011)."""

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from reprlab.models.nade.density import DensityModel, DensityOptions, draw_bernoulli, log_bernoulli
from reprlab.models.neural import to_numpy
from reprlab.models.registry import register
from reprlab.nn.encoder import ACTIVATIONS
from reprlab.nn.nade_recurrence import RecurrenceActivation, conditional_outputs, hidden_states
from reprlab.nn.statistics import base_rate_logits


class NadeOptions(DensityOptions):
    """The options of `nade`."""

    hidden: PositiveInt = 500
    activation: RecurrenceActivation = "sigmoid"

    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.005
    weight_decay: NonNegativeFloat = 0.1


@register("nade")
class Nade(DensityModel):
    """Predicts each bit from the bits before it, through one shared hidden layer."""

    options: NadeOptions

    def build(self) -> None:
        features, hidden = self.schema.width, self.options.hidden
        self.W = nn.Parameter(nn.init.xavier_uniform_(torch.empty(features, hidden)))
        self.c = nn.Parameter(torch.zeros(hidden))
        self.V = nn.Parameter(torch.zeros(features, hidden))
        self.b = nn.Parameter(torch.zeros(features))

    def initialize(self, train: np.ndarray) -> None:
        self.b.copy_(self.tensor(base_rate_logits(train, self.schema.width)))

    def conditionals(self, examples: Tensor) -> Tensor:
        outputs = conditional_outputs(examples, self.W, self.c, self.V[:, None], self.options.activation)
        return log_bernoulli(self.b + outputs[..., 0], examples)

    def generate(self, count: int) -> Tensor:
        examples = self.blank(count, self.schema.width)
        for i, state in enumerate(hidden_states(examples, self.W, self.c, self.options.activation)):
            examples[:, i] = draw_bernoulli(self.b[i] + state @ self.V[i])
        return examples

    def embed(self, batch: np.ndarray) -> Tensor:
        # The last feature predicts nothing, so its weights learn nothing.
        return ACTIVATIONS[self.options.activation](self.c + self.dense(batch)[:, :-1] @ self.W[:-1])

    def topic_weights(self) -> np.ndarray:
        return to_numpy(self.W.T)
