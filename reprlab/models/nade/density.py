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
    """The options that every autoregressive model of fixed-size examples has."""

    # Nats of loss per unit of absolute weight, over the whole training set: a Laplace prior on matrices.
    l1: NonNegativeFloat = 0.0


class DensityModel(NeuralModel):
    """The base of such models. A subclass gives `initialize`, `conditionals` and `generate`."""

    options: DensityOptions
    accepts: ClassVar[tuple[Kind, ...]] = ("binary",)

    @abstractmethod
    def initialize(self, train: np.ndarray) -> None:
        """Set the parameters' starting values from the training examples `train`."""

    @abstractmethod
    def conditionals(self, examples: Tensor) -> Tensor:
        """Return the log-probability of each feature of `examples`, given the features before it."""

    @abstractmethod
    def generate(self, count: int) -> Tensor:
        """Return `count` flattened examples, drawn a feature at a time."""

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
        """Return the log-probability of each example of `batch`."""
        return self.conditionals(self.dense(batch)).sum(1)

    def nll(self, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Return the mean negative log-likelihood of `batch`, which validation watches."""
        return -self.log_density(batch).mean()

    def loss(self, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Return the training loss of `batch`, before any L1 penalty. By default it is `nll`."""
        return self.nll(batch, rng)

    def exact_log_likelihood(self, items: np.ndarray) -> np.ndarray:
        return self.in_batches(self.log_density, items, self.options.batch_size)[:, None].astype(np.float64)

    def draw(self, count: int, length: int, seed: int) -> np.ndarray:
        with reproducible(seed), torch.no_grad():
            return to_numpy(self.generate(count))

    def blank(self, *shape: int) -> Tensor:
        """Return zeros of this `shape`, with the parameters' type and device."""
        return next(self.parameters()).new_zeros(shape)


def log_bernoulli(logits: Tensor, bits: Tensor) -> Tensor:
    """Return the log-probability of each of `bits` under its entry of `logits`."""
    return F.logsigmoid(logits * (2 * bits - 1))


def draw_bernoulli(logits: Tensor) -> Tensor:
    """Return a random bit for each of `logits`."""
    return torch.bernoulli(logits.sigmoid())
