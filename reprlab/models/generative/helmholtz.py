"""The Helmholtz machine (Dayan, Hinton, Neal and Zemel 1995).

It learns by wake-sleep (Hinton, Dayan, Frey and Neal 1995), reweighted as in Bornschein and Bengio 2015.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.data.schema import Items
from reprlab.models.base import Context
from reprlab.models.capabilities import Effort, Estimate
from reprlab.models.neural import BATCH_CELLS, NeuralModel, to_numpy
from reprlab.models.registry import register
from reprlab.nn.statistics import base_rate_logits
from reprlab.options import Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import reproducible
from reprlab.training.trainer import Phase


class HelmholtzOptions(TrainingOptions):
    """The options of `helmholtz`."""

    # The layers of binary causes, from the one next to the data upwards.
    hidden: Widths = [100]
    # Draws of the causes for each example in training. 1, with `recognition: sleep`, is plain wake-sleep.
    samples: PositiveInt = 5
    # What the recognition net learns from: the weighted draws for real examples, the model's dreams, or both.
    recognition: Literal["wake", "sleep", "both"] = "both"
    # A Laplace prior on the generative matrices, in nats over the whole training set.
    l1: NonNegativeFloat = 0.0

    # Examples in each step, each with all its draws.
    batch_size: PositiveInt = 32
    # For both nets.
    learning_rate: PositiveFloat = 0.01

    @model_validator(mode="after")
    def _wake_has_a_choice(self) -> Self:
        if self.samples == 1 and self.recognition != "sleep":
            raise ValueError("samples: 1 needs recognition: sleep, because waking learns by comparing draws")
        return self


def log_probability(logits: Tensor, bits: Tensor) -> Tensor:
    """Return the log-probability of `bits` under `logits`, summed over the last axis."""
    return (bits * logits - F.softplus(logits)).sum(-1)


def draw_bits(logits: Tensor) -> Tensor:
    """Return a random bit for each of `logits`, without a gradient."""
    return torch.rand_like(logits).lt_(logits.detach().sigmoid())


@register("helmholtz")
class Helmholtz(NeuralModel):
    """A sigmoid belief net, and a second net that infers its causes. On text it models word presence.

    An example's vector is the probability that the recognition net gives each cause of the first layer.
    """

    options: HelmholtzOptions
    accepts = ("binary", "unit", "text")

    def build(self) -> None:
        pairs = list(pairwise([self.schema.width, *self.options.hidden]))
        self.up = nn.ModuleList(nn.Linear(below, above) for below, above in pairs)
        self.down = nn.ModuleList(nn.Linear(above, below) for below, above in pairs)
        self.top = nn.Parameter(torch.zeros(self.options.hidden[-1]))
        # The recognition net reads centred inputs, or all its weights would move with the bias.
        self.register_buffer("mean", torch.zeros(self.schema.width))

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        with torch.no_grad():
            logits = self.tensor(base_rate_logits(train, self.schema.width))
            self.get_parameter("down.0.bias").copy_(logits)
            self.get_buffer("mean").copy_(logits.sigmoid())
        loss = partial(self.loss, self.options.l1 / len(train))
        yield Phase(
            "wake_sleep", self.parameters(), loss, train, validation, self.options, self._validation_loss
        )

    def visible(self, batch: Items) -> Tensor:
        """Return `batch` as a matrix from 0 to 1, in which a word is 1 however often it occurs."""
        return self.dense(batch).clamp(max=1)

    def _upward(self, level: int, below: Tensor) -> Tensor:
        """Return the recognition net's logits for the layer above `below`, which is layer `level`."""
        return self.up[level](below if level else below - self.get_buffer("mean"))

    def recognize(self, visible: Tensor, samples: int) -> tuple[list[Tensor], Tensor]:
        """Draw `samples` sets of causes for each row of `visible`.

        Returns:
            The layers from `visible` upwards, and log q(causes | visible) as draws by examples.
        """
        layers, terms = [visible], []
        for level in range(len(self.up)):
            logits = self._upward(level, layers[-1])
            layers.append(draw_bits(logits.expand(samples, len(visible), -1)))
            terms.append(log_probability(logits, layers[-1]))
        return layers, torch.stack(terms).sum(0)

    def log_joint(self, layers: list[Tensor]) -> Tensor:
        """Return the generative net's log-probability of `layers`, which run from the data upwards."""
        total = log_probability(self.top, layers[-1])
        for down, (below, above) in zip(self.down, pairwise(layers), strict=True):
            total = total + log_probability(down(above), below)
        return total

    def log_recognition(self, layers: list[Tensor]) -> Tensor:
        """Return the recognition net's log-probability of the causes in `layers`, given the first layer."""
        steps = enumerate(pairwise(layers))
        terms = [log_probability(self._upward(level, below), above) for level, (below, above) in steps]
        return torch.stack(terms).sum(0)

    @torch.no_grad()
    def dream(self, count: int) -> list[Tensor]:
        """Return the layers, from the data upwards, of `count` draws from the generative net."""
        layers = [draw_bits(self.top.expand(count, -1))]
        for down in reversed(self.down):
            layers.insert(0, draw_bits(down(layers[0])))
        return layers

    def loss(self, l1: float, batch: Items, rng: np.random.Generator) -> Tensor:
        """Return the estimated negative log-likelihood of `batch`, with the gradient of wake-sleep.

        That gradient also has that of `l1` times the generative matrices' L1 norm.
        """
        options, visible = self.options, self.visible(batch)
        layers, log_q = self.recognize(visible, options.samples)
        log_p = self.log_joint(layers)
        log_weights = (log_p - log_q).detach()
        weights = log_weights.softmax(0)
        recognition_terms = []
        if options.recognition != "sleep":
            recognition_terms.append((weights * log_q).sum(0).mean())
        if options.recognition != "wake":
            recognition_terms.append(self.log_recognition(self.dream(len(visible))).mean())
        objective = (weights * log_p).sum(0).mean() + torch.stack(recognition_terms).mean()
        if l1:
            objective = objective - l1 * sum(layer.get_parameter("weight").abs().sum() for layer in self.down)
        # The objective's own value means little, so the history shows the likelihood in its place.
        return math.log(options.samples) - log_weights.logsumexp(0).mean() - (objective - objective.detach())

    def _validation_loss(self, batch: Items, rng: np.random.Generator) -> Tensor:
        """Return the mean negative log-likelihood of `batch`, as evaluation estimates it by default."""
        return -self._importance_sampled(Effort.samples, batch).mean()

    def estimated_log_likelihood(self, items: Items, effort: Effort) -> Estimate:
        with reproducible(effort.seed):
            nats = self.in_batches(partial(self._importance_sampled, effort.samples), items)
        return Estimate(nats, np.zeros_like(nats), "bound", per_word=False)

    def _importance_sampled(self, samples: int, batch: Items) -> Tensor:
        """Return log mean p(x, h) / q(h | x) over `samples` draws, for each example of `batch`."""
        visible = self.visible(batch)
        # A few draws at a time keep the memory constant, and within the processor's cache.
        group = max(1, BATCH_CELLS // 8 // (len(visible) * (self.schema.width + sum(self.options.hidden))))
        total = torch.full((len(visible),), -math.inf, dtype=torch.float64, device=self.device)
        for done in range(0, samples, group):
            layers, log_q = self.recognize(visible, min(group, samples - done))
            total = total.logaddexp((self.log_joint(layers) - log_q).double().logsumexp(0))
        return total - math.log(samples)

    @torch.no_grad()
    def draw(self, count: int, length: int, seed: int) -> Items:
        with reproducible(seed):
            bits, causes, *_ = self.dream(count)
        if self.schema.kind == "text":
            return Packed.from_lists([np.flatnonzero(row).tolist() for row in to_numpy(bits)])
        # Grey levels are the probabilities themselves.
        return to_numpy(bits if self.schema.kind == "binary" else self.down[0](causes).sigmoid())

    def embed(self, batch: Items) -> Tensor:
        return self._upward(0, self.visible(batch)).sigmoid()

    def topic_weights(self) -> np.ndarray:
        """Return how each cause of the first layer moves the logit of each word or feature."""
        return to_numpy(self.get_parameter("down.0.weight").T)
