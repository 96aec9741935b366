"""The adversarial network (Goodfellow et al. 2014) with an encoder: BiGAN (Donahue et al. 2017).

The discriminator learns faster (Heusel et al. 2017), and its slope is penalised (Mescheder et al. 2018).
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import TrainingData
from reprlab.data.schema import Items
from reprlab.models.base import Context
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.models.registry import register
from reprlab.nn.standardizer import Standardizer
from reprlab.nn.statistics import base_rate_logits
from reprlab.options import Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import reproducible
from reprlab.training.trainer import Phase

LEAK = 0.2


class GanOptions(TrainingOptions):
    """The options of `gan`."""

    # The layers of the encoder and of the discriminator. The generator mirrors them.
    hidden: Widths = [128, 128]
    # The width of the Gaussian code.
    latent: PositiveInt = 32
    # The discriminator learns this many times as fast. If it lags, the generator circles the data.
    discriminator_pace: PositiveFloat = 10.0
    # The weight of the discriminator's squared slope. It damps the game's oscillations.
    gradient_penalty: NonNegativeFloat = 1.0
    # The weight of the squared error of an example rebuilt from its code. With 0 the model is plain BiGAN.
    reconstruction: NonNegativeFloat = 0.0

    # Real examples in each step, beside as many generated ones.
    batch_size: PositiveInt = 64
    # For the generator and the encoder.
    learning_rate: PositiveFloat = 0.002
    # Stop after this many validations without a better reconstruction. That error need not fall steadily.
    patience: PositiveInt | Literal["auto"] | None = None


class Perceptron(nn.Module):
    """Dense layers through `widths`, with a leaky rectifier after each but the last.

    The weights in use are `pace` times those stored. Adam's steps have the same size on any scale, so this
    multiplies the learning rate of one net among several that share an optimiser.
    """

    def __init__(self, widths: list[int], pace: float = 1.0) -> None:
        super().__init__()
        self.pace = pace
        shapes = [(outputs, inputs) for inputs, outputs in pairwise(widths)]
        self.weights = nn.ParameterList(nn.init.xavier_uniform_(torch.empty(s)) / pace for s in shapes)
        self.biases = nn.ParameterList(torch.zeros(width) for width in widths[1:])

    def forward(self, values: Tensor, *, frozen: bool = False) -> Tensor:
        """Return the outputs for the rows of `values`. If `frozen`, no gradient reaches the weights."""
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            inputs = F.leaky_relu(values, LEAK) if depth else values
            if frozen:
                weight, bias = weight.detach(), bias.detach()
            values = torch.addmm(bias, inputs, weight.T, alpha=self.pace, beta=self.pace)
        return values


@register("gan")
class Gan(NeuralModel):
    """A generator and an encoder, which learn to make their pairs of example and code look alike.

    An example's vector is its code.
    """

    options: GanOptions
    accepts = ("binary", "unit", "real")

    def build(self) -> None:
        width, hidden, latent = self.schema.width, self.options.hidden, self.options.latent
        self.standardizer = Standardizer(width)
        self.generator = Perceptron([latent, *reversed(hidden), width])
        self.inference = Perceptron([width, *hidden, latent])
        self.discriminator = Perceptron([width + latent, *hidden, 1], self.options.discriminator_pace)

    def phases(
        self, train: np.ndarray, validation: np.ndarray, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        self.standardizer.fit(train)
        if self.schema.kind != "real":
            # Bits and shades are only centred, or a pixel that is rarely on would outweigh the rest.
            self.standardizer.deviation.fill_(1)
            logits = self.tensor(base_rate_logits(train, self.schema.width))
            self.generator.biases[-1].detach().copy_(logits)
        loss, validation_loss = self.loss, self._reconstruction_error
        yield Phase("adversarial", self.parameters(), loss, train, validation, self.options, validation_loss)

    def generate(self, code: Tensor) -> Tensor:
        """Return the example that each row of `code` stands for, in the data's own units."""
        outputs = self.generator(code)
        return self.standardizer.undo(outputs) if self.schema.kind == "real" else outputs.sigmoid()

    def random_codes(self, count: int) -> Tensor:
        """Return `count` draws from the prior."""
        return torch.randn(count, self.options.latent).to(self.standardizer.mean)

    def loss(self, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Return the sum of both sides' losses on `batch`. Each side gets the gradient of its own alone."""
        options, examples = self.options, self.standardizer(self.dense(batch))
        codes, drawn = self.inference(examples), self.random_codes(len(batch))
        real = torch.cat([examples, codes], 1)
        fake = torch.cat([self.standardizer(self.generate(drawn)), drawn], 1)
        loss = self.discriminator_loss(real.detach(), fake.detach()) + self.deception_loss(real, fake)
        if options.reconstruction:
            rebuilt = self.standardizer(self.generate(codes))
            loss = loss + options.reconstruction * (rebuilt - examples).square().sum(1).mean()
        return loss

    def discriminator_loss(self, real: Tensor, fake: Tensor) -> Tensor:
        """Return the cross-entropy of telling the pairs `real` from `fake`, plus the penalty on the slope."""
        pairs = torch.cat([real, fake]).requires_grad_()
        logits = self.discriminator(pairs)
        loss = F.softplus(-logits[: len(real)]).mean() + F.softplus(logits[len(real) :]).mean()
        if self.options.gradient_penalty:
            (slope,) = torch.autograd.grad(logits.sum(), pairs, create_graph=True)
            loss = loss + self.options.gradient_penalty * slope.square().sum(1).mean()
        return loss

    def deception_loss(self, real: Tensor, fake: Tensor) -> Tensor:
        """Return the cross-entropy of a fixed discriminator when `real` and `fake` swap their labels.

        Unlike the negative of the discriminator's loss, it keeps its gradient when the discriminator wins.
        """
        logits = self.discriminator(torch.cat([real, fake]), frozen=True)
        return F.softplus(logits[: len(real)]).mean() + F.softplus(-logits[len(real) :]).mean()

    def _reconstruction_error(self, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Return the mean squared error of rebuilding `batch`. The game's losses do not measure progress."""
        difference = (self._rebuilt(batch) - self.dense(batch)) / self.standardizer.deviation
        return difference.square().sum(1).mean()

    def _rebuilt(self, batch: Items) -> Tensor:
        return self.generate(self.embed(batch))

    def reconstruct(self, items: Items) -> np.ndarray:
        return self.in_batches(self._rebuilt, items)

    @torch.no_grad()
    def draw(self, count: int, length: int, seed: int) -> Items:
        with reproducible(seed):
            examples = self.generate(self.random_codes(count))
            return to_numpy(examples.bernoulli() if self.schema.kind == "binary" else examples)

    def embed(self, batch: Items) -> Tensor:
        return self.inference(self.standardizer(self.dense(batch)))
