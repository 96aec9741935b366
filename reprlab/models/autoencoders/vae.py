"""The variational autoencoder (Kingma and Welling 2014), which on text is the NVDM (Miao et al. 2016).

Its likelihood is the importance-weighted bound of Burda et al. 2016.
"""

import math
from collections.abc import Iterator
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.data.schema import Items
from reprlab.models.autoencoders.base import BaseAutoencoder
from reprlab.models.base import Context
from reprlab.models.capabilities import Effort, Estimate
from reprlab.models.neural import to_numpy
from reprlab.models.registry import register
from reprlab.nn.encoder import Activation, Encoder
from reprlab.nn.portable import OnnxGraph
from reprlab.nn.reconstruction import reconstruction_loss
from reprlab.options import Fraction, Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import reproducible
from reprlab.training.trainer import Phase

# Log-deviations stay within plus or minus this, however long a document or constant a feature is.
LOG_DEVIATION_LIMIT = 6.0


class VariationalOptions(TrainingOptions):
    """The options of `vae`."""

    # The encoder's layers. The decoder mirrors them, except on text, where it is one softmax.
    hidden: Widths = [256]
    # The width of the Gaussian code.
    latent: PositiveInt = 50
    activation: Activation = "relu"
    # After each of the encoder's layers.
    dropout: Fraction = 0.0
    # Before the first of them.
    input_dropout: Fraction = 0.0
    # The weight of the KL term in training. Validation always uses 1, which gives the ELBO.
    kl_weight: NonNegativeFloat = 1.0


def bounded(log_deviation: Tensor) -> Tensor:
    """Return `log_deviation`, squashed smoothly to within plus or minus `LOG_DEVIATION_LIMIT`."""
    return LOG_DEVIATION_LIMIT * torch.tanh(log_deviation / LOG_DEVIATION_LIMIT)


@register("vae")
class VariationalAutoencoder(BaseAutoencoder):
    """Decodes a Gaussian code, and learns to infer it. An example's vector is the code's posterior mean."""

    options: VariationalOptions

    def build(self) -> None:
        super().build()
        options, width = self.options, self.schema.width
        self.body = Encoder([width, *options.hidden], options.activation, self.scaling)
        self.head = nn.Linear(options.hidden[-1], 2 * options.latent)
        widths = [options.latent, *([] if self.schema.kind == "text" else reversed(options.hidden))]
        self.decoder = Encoder(widths, options.activation, "none")
        self.output = nn.Linear(widths[-1], width)
        if self.standardized:
            self.output_log_deviation = nn.Parameter(torch.zeros(width))

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        self.start_from(train, self.output.bias)
        loss, validation_loss = partial(self.loss, self.options.kl_weight), partial(self.loss, 1.0)
        yield Phase("elbo", self.parameters(), loss, train, validation, self.options, validation_loss)

    def posterior(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mean and log-deviation of q(z | x) for each row of `values`."""
        inputs = values if self.standardizer is None else self.standardizer(values)
        hidden = self.body(inputs, self.options.dropout, self.options.input_dropout)
        mean, log_deviation = self.head(hidden).chunk(2, 1)
        return mean, bounded(log_deviation)

    def decode(self, code: Tensor) -> Tensor:
        """Return the decoder's outputs for `code`: logits, or for real values, means in standard units."""
        return self.output(self.decoder(code))

    def log_conditional(self, values: Tensor, code: Tensor) -> Tensor:
        """Return log p(x | z) for each row of `values`, given its row of `code`.

        For text it is that of one ordering of the words. For real values it is in their own units.
        """
        outputs = self.decode(code)
        if self.schema.kind == "text":
            return (values * outputs.log_softmax(1)).sum(1)
        if self.standardizer is None:
            return -reconstruction_loss("bernoulli", outputs, values)
        log_deviation = bounded(self.output_log_deviation)
        residual = (self.standardizer(values) - outputs) / log_deviation.exp()
        log_scale = log_deviation + self.standardizer.deviation.log() + math.log(2 * math.pi) / 2
        return -(residual.square() / 2 + log_scale).sum(1)

    def loss(self, kl_weight: float, batch: Items, rng: np.random.Generator) -> Tensor:
        """Return the mean negative ELBO of `batch`, with its KL term times `kl_weight`.

        On text it is per word, which is how perplexity weighs documents.
        """
        values = self.dense(batch)
        mean, log_deviation = self.posterior(values)
        deviation = log_deviation.exp()
        kl = ((mean.square() + deviation.square() - 1) / 2 - log_deviation).sum(1)
        nats = kl_weight * kl - self.log_conditional(values, mean + deviation * torch.randn_like(mean))
        return (nats / values.sum(1) if self.schema.kind == "text" else nats).mean()

    def estimated_log_likelihood(self, items: Items, effort: Effort) -> Estimate:
        with reproducible(effort.seed):
            nats = self.in_batches(partial(self._importance_weighted, effort.samples), items)
        return Estimate(nats, np.zeros_like(nats), "bound")

    def _importance_weighted(self, samples: int, batch: Items) -> Tensor:
        """Return log mean p(x, z) / q(z | x). Drawing one z at a time keeps the memory constant."""
        values = self.dense(batch)
        mean, log_deviation = self.posterior(values)
        total = torch.full((len(values),), -math.inf, dtype=torch.float64, device=self.device)
        for _ in range(samples):
            noise = torch.randn_like(mean)
            code = mean + log_deviation.exp() * noise
            log_prior_ratio = ((noise.square() - code.square()) / 2 + log_deviation).sum(1)
            total = total.logaddexp(self.log_conditional(values, code) + log_prior_ratio)
        return total - math.log(samples)

    @torch.no_grad()
    def draw(self, count: int, length: int, seed: int) -> Items:
        with reproducible(seed):
            outputs = self.decode(torch.randn(count, self.options.latent).to(self.output.bias))
            if self.schema.kind == "text":
                words = outputs.softmax(1).multinomial(length, replacement=True)
                return Packed.from_lengths(to_numpy(words).ravel(), [length] * count)
            if self.standardizer is not None:
                noise = bounded(self.output_log_deviation).exp() * torch.randn_like(outputs)
                return to_numpy(self.standardizer.undo(outputs + noise))
            # Grey levels are the probabilities themselves.
            probabilities = outputs.sigmoid()
            return to_numpy(probabilities.bernoulli() if self.schema.kind == "binary" else probabilities)

    def embed(self, batch: Items) -> Tensor:
        return self.posterior(self.dense(batch))[0]

    def outputs(self, batch: Items) -> Tensor:
        return self.decode(self.embed(batch))

    def add_to_graph(self, graph: OnnxGraph) -> str:
        weight, bias = self.head.weight.chunk(2)[0], self.head.bias.chunk(2)[0]
        return graph.linear(graph.feed_forward(self.body), weight.T, bias)

    def topic_weights(self) -> np.ndarray:
        """Return how each latent variable moves the words' logits, or for numbers, the first layer."""
        return to_numpy(self.output.weight.T if self.schema.kind == "text" else self.body.bottom.weight)

    def word_vectors(self) -> np.ndarray:
        return self.topic_weights().T

    def encoder(self) -> Encoder:
        """Return the layers below the code. The code is linear in the last, so a head loses nothing."""
        encoder = deepcopy(self.body)
        if self.standardizer is not None:
            self.standardizer.fold_into(encoder.bottom)
        return encoder
