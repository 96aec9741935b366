"""The deep Boltzmann machine (Salakhutdinov and Hinton 2009)."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor

from reprlab.data.corpus import TrainingData
from reprlab.data.schema import Items
from reprlab.models.base import Context
from reprlab.models.boltzmann.stack import BoltzmannOptions, BoltzmannStack
from reprlab.models.capabilities import Effort
from reprlab.models.registry import register
from reprlab.nn.deep_energy import joint_loss, mean_field, mean_field_bound
from reprlab.nn.energy import flip
from reprlab.options import Widths
from reprlab.training.trainer import Phase


class DbmOptions(BoltzmannOptions):
    """The options of `dbm`."""

    hidden: Annotated[Widths, Field(min_length=2)] = [200, 100]
    # Of the whole machine. `epochs`, `learning_rate` and `persistent` are those of each layer's pre-training.
    joint_epochs: PositiveInt = 10
    joint_learning_rate: PositiveFloat = 0.0005
    mean_field_steps: PositiveInt = 5


@register("dbm")
class Dbm(BoltzmannStack):
    """An undirected stack of Boltzmann machines, in which a middle layer gets input from both neighbours."""

    options: DbmOptions
    accepts = ("text", "binary", "unit")

    @property
    def chain_count(self) -> int:
        return self.options.batch_size

    @property
    def directed(self) -> int:
        return 0

    def build(self) -> None:
        super().build()
        for below, above in zip(self.stack, self.stack[1:], strict=False):
            below.up = above.down = 2.0

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        yield from super().phases(train, validation, data, context)
        starts = self._posterior(train[np.linspace(0, len(train) - 1, self.chain_count, dtype=int)])
        for layer, hidden in zip(self.stack, starts[1:], strict=True):
            layer.chains.copy_(flip(hidden))
        options = self.options.model_copy(
            update={"epochs": self.options.joint_epochs, "learning_rate": self.options.joint_learning_rate}
        )
        loss, validation_loss = self._joint_loss, self._reconstruction_loss
        yield Phase("joint", self.parameters(), loss, train, validation, options, validation_loss)

    def _posterior(self, batch: Items) -> list[Tensor]:
        return mean_field(self.stack, self.activations(batch), self.options.mean_field_steps)

    def _joint_loss(self, batch: Items, rng: np.random.Generator) -> Tensor:
        options = self.options
        return joint_loss(self.stack, self.activations(batch), options.mean_field_steps, options.gibbs_steps)

    def _reconstruction_loss(self, batch: Items, rng: np.random.Generator) -> Tensor:
        return self.stack[0].reconstruction_loss(*self._posterior(batch)[:2]).mean()

    def embed(self, batch: Items) -> Tensor:
        return self._posterior(batch)[-1]

    def unnormalised(self, visible: Tensor, effort: Effort) -> Tensor:
        """Return the mean-field lower bound on `log p(v) + log Z` for each row of `visible`."""
        return mean_field_bound(self.stack, mean_field(self.stack, visible, self.options.mean_field_steps))
