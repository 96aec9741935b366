"""Greedy training of restricted Boltzmann machines, one on top of another. One machine is a stack of one."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.data.schema import Items
from reprlab.models.base import Context
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.nn.encoder import SCALINGS, Encoder, Scaling
from reprlab.nn.energy import BernoulliLayer, EnergyLayer, SoftmaxLayer
from reprlab.nn.statistics import base_rate_logits, log_unigram
from reprlab.options import Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase


class BoltzmannOptions(TrainingOptions):
    hidden: Widths = [200]
    # The k of CD-k.
    gibbs_steps: PositiveInt = 1


class BoltzmannStack(NeuralModel):
    options: BoltzmannOptions

    @abstractmethod
    def bottom_type(self) -> type[EnergyLayer]: ...

    @property
    def scaling(self) -> Scaling:
        """Binary units over text see which words are present."""
        return "binary" if self.schema.kind == "text" and self.bottom_type() is BernoulliLayer else "none"

    def build(self) -> None:
        hidden = self.options.hidden
        self.stack: list[EnergyLayer] = [self.bottom_type()(self.schema.width, hidden[0])]
        self.stack += [BernoulliLayer(below, above) for below, above in pairwise(hidden)]
        self.layers = nn.ModuleList(self.stack)

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        with torch.no_grad():
            if isinstance(train, Packed) and self.bottom_type() is SoftmaxLayer:
                self.stack[0].visible_bias.copy_(self.tensor(log_unigram(train, self.schema.width)))
            else:
                self.stack[0].visible_bias.copy_(self.tensor(base_rate_logits(train, self.schema.width)))
        for depth, layer in enumerate(self.stack):
            loss, watched = partial(self._loss, depth), partial(self._reconstruction, depth)
            yield Phase(
                f"layer{depth + 1}", layer.parameters(), loss, train, validation, self.options, watched
            )

    @torch.no_grad()
    def activations(self, batch: Items, depth: int) -> Tensor:
        """What the layer at `depth` sees."""
        values = SCALINGS[self.scaling](self.dense(batch))
        for layer in self.stack[:depth]:
            values = layer(values)
        return values

    def _loss(self, depth: int, batch: Items, rng: np.random.Generator) -> Tensor:
        return self.stack[depth].contrastive_divergence(
            self.activations(batch, depth), self.options.gibbs_steps
        )

    def _reconstruction(self, depth: int, batch: Items, rng: np.random.Generator) -> Tensor:
        # The CD loss hovers around zero however good the model is, so it cannot choose an epoch.
        return self.stack[depth].reconstruction_loss(self.activations(batch, depth)).mean()

    def embed(self, batch: Items) -> Tensor:
        return self.activations(batch, len(self.stack))

    def topic_weights(self) -> np.ndarray:
        return to_numpy(self.stack[0].weight)

    def word_vectors(self) -> np.ndarray:
        return self.topic_weights().T

    def encoder(self) -> Encoder:
        return Encoder.copying([layer.as_dense() for layer in self.stack], "sigmoid", self.scaling)
