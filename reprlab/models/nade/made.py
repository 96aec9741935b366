"""MADE, the masked autoencoder for distribution estimation (Germain, Gregor, Murray and Larochelle 2015)."""

import math
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import TrainingData
from reprlab.models.base import Context
from reprlab.models.nade.density import DensityModel, DensityOptions, draw_bernoulli, log_bernoulli
from reprlab.models.neural import to_numpy
from reprlab.models.registry import register
from reprlab.nn.encoder import ACTIVATIONS, Activation, drop
from reprlab.nn.statistics import base_rate_logits
from reprlab.options import Fraction, Widths


class MadeOptions(DensityOptions):
    """The options of `made`."""

    hidden: Widths = [500]
    activation: Activation = "relu"
    # Each step trains one mask, and the model is the even mixture of all.
    masks: PositiveInt = 1
    # `random` gives each mask its own order of the features.
    order: Literal["given", "random"] = "given"
    # Connect each output straight to the inputs before it, too.
    direct: bool = True
    dropout: Fraction = 0.0

    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.005
    weight_decay: NonNegativeFloat = 0.1


@register("made")
class Made(DensityModel):
    """An autoencoder whose weights are masked so that each output sees only the bits before it."""

    options: MadeOptions
    # A row per mask: each feature's place in the order, then the last place that each hidden unit sees.
    degrees: Tensor

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
        return {"mixture": f"{self.options.masks} masks"} if self.options.masks > 1 else {}

    def build(self) -> None:
        features, hidden = self.schema.width, self.options.hidden
        shapes = [(outputs, inputs) for inputs, outputs in pairwise([features, *hidden])]
        self.W = nn.ParameterList(nn.init.xavier_uniform_(torch.empty(shape)) for shape in shapes)
        self.c = nn.ParameterList(torch.zeros(width) for width in hidden)
        self.V = nn.Parameter(torch.zeros(features, hidden[-1]))
        self.b = nn.Parameter(torch.zeros(features))
        self.A = nn.Parameter(torch.zeros(features, features)) if self.options.direct else None
        self.register_buffer(
            "degrees", torch.stack([self._draw_degrees() for _ in range(self.options.masks)])
        )

    def _draw_degrees(self) -> Tensor:
        features = self.schema.width
        places = torch.randperm(features) if self.options.order == "random" else torch.arange(features)
        # Spread evenly, so that chance leaves no stretch of the order without units.
        units = [torch.randperm(width) * (features - 1) // width for width in self.options.hidden]
        return torch.cat([places, *units])

    def initialize(self, train: np.ndarray) -> None:
        self.b.copy_(self.tensor(base_rate_logits(train, self.schema.width)))

    def layer_degrees(self, mask: int) -> tuple[Tensor, ...]:
        """Return the degrees under mask number `mask`: the features', then each hidden layer's."""
        return self.degrees[mask].to(self.b.dtype).split([self.schema.width, *self.options.hidden])

    def hidden(self, examples: Tensor, mask: int) -> Tensor:
        """Return the last hidden layer for `examples`, under mask number `mask`."""
        state, activation = examples, ACTIVATIONS[self.options.activation]
        for W, c, (below, above) in zip(self.W, self.c, pairwise(self.layer_degrees(mask)), strict=True):
            state = activation(F.linear(state, W * later(above + 1, below), c))
            state = drop(state, self.options.dropout * self.training)
        return state

    def logits(self, examples: Tensor, mask: int) -> Tensor:
        """Return the logit of each bit of `examples` given those before it, under mask number `mask`."""
        places, *_, top = self.layer_degrees(mask)
        logits = F.linear(self.hidden(examples, mask), self.V * later(places, top), self.b)
        return logits if self.A is None else logits + F.linear(examples, self.A * later(places, places))

    def conditionals(self, examples: Tensor, mask: int = 0) -> Tensor:
        return log_bernoulli(self.logits(examples, mask), examples)

    def loss(self, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        return -self.conditionals(self.dense(batch), int(rng.integers(self.options.masks))).sum(1).mean()

    def log_density(self, batch: np.ndarray) -> Tensor:
        examples, masks = self.dense(batch), self.options.masks
        by_mask = torch.stack([self.conditionals(examples, mask).sum(1) for mask in range(masks)])
        return by_mask.logsumexp(0) - math.log(masks)

    def generate(self, count: int) -> Tensor:
        examples = self.blank(count, self.schema.width)
        chosen = torch.randint(self.options.masks, (count,), device=self.device)
        for mask in chosen.unique().tolist():
            part = examples[chosen == mask]
            for i in self.layer_degrees(mask)[0].argsort().tolist():
                part[:, i] = draw_bernoulli(self.logits(part, mask)[:, i])
            examples[chosen == mask] = part
        return examples

    def embed(self, batch: np.ndarray) -> Tensor:
        examples = self.dense(batch)
        return torch.stack([self.hidden(examples, mask) for mask in range(self.options.masks)]).mean(0)

    def topic_weights(self) -> np.ndarray:
        """Return the first layer's weights, as the masks let them through on average."""
        layers = map(self.layer_degrees, range(self.options.masks))
        passed = sum(later(first + 1, places) for places, first, *_ in layers)
        return to_numpy(self.W[0] * passed / self.options.masks)


def later(rows: Tensor, columns: Tensor) -> Tensor:
    """Return 1 where a degree in `rows` exceeds one in `columns`, else 0. Booleans are slower on a CPU."""
    return (rows[:, None] - columns).clamp_(0, 1)
