"""The base of autoregressive models of fixed-size examples: p(x) is the product of p(x_i | x before i)."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import torch
from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn import functional as F

from reprlab.data.corpus import TrainingData
from reprlab.data.schema import Kind
from reprlab.models.base import Context
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import reproducible
from reprlab.training.trainer import Phase


class DensityOptions(TrainingOptions):
    # Nats of loss per unit of absolute weight, over the whole training set: a Laplace prior on matrices.
    l1: NonNegativeFloat = 0.0


class DensityModel(NeuralModel):
    options: DensityOptions
    accepts: ClassVar[tuple[Kind, ...]] = ("binary",)

    @abstractmethod
    def initialize(self, train: np.ndarray) -> None:
        """Take starting values from the training examples."""

    @abstractmethod
    def conditionals(self, examples: Tensor) -> Tensor:
        """Each feature's log-probability, given those before it."""

    @abstractmethod
    def generate(self, count: int) -> Tensor:
        """Flat examples, drawn a feature at a time."""

    def phases(
        self, train: np.ndarray, validation: np.ndarray, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        with torch.no_grad():
            self.initialize(train)
        strength, matrices = self.options.l1 / len(train), [p for p in self.parameters() if p.ndim > 1]

        def penalized(batch: np.ndarray, rng: np.random.Generator) -> Tensor:
            return self.loss(batch, rng) + strength * sum(matrix.abs().sum() for matrix in matrices)

        loss = penalized if strength else self.loss
        yield Phase(self.name, self.parameters(), loss, train, validation, self.options, self.nll)

    def log_density(self, batch: np.ndarray) -> Tensor:
        return self.conditionals(self.dense(batch)).sum(1)

    def nll(self, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        return -self.log_density(batch).mean()

    def loss(self, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        return self.nll(batch, rng)

    def exact_log_likelihood(self, items: np.ndarray) -> np.ndarray:
        return self.in_batches(self.log_density, items, self.options.batch_size)[:, None].astype(np.float64)

    def draw(self, count: int, length: int, seed: int) -> np.ndarray:
        with reproducible(seed), torch.no_grad():
            return to_numpy(self.generate(count))

    def blank(self, *shape: int) -> Tensor:
        return next(self.parameters()).new_zeros(shape)


def log_bernoulli(logits: Tensor, bits: Tensor) -> Tensor:
    return F.logsigmoid(logits * (2 * bits - 1))


def draw_bernoulli(logits: Tensor) -> Tensor:
    return torch.bernoulli(logits.sigmoid())
