"""What every autoencoder does with its data: scale the input, score the output, and map it back."""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor

from reprlab.data.packed import Packed
from reprlab.data.schema import Items
from reprlab.models.neural import NeuralModel
from reprlab.nn.encoder import SCALINGS, Scaling
from reprlab.nn.reconstruction import NATURAL_LOSS, LossName, reconstruction_loss
from reprlab.nn.standardizer import Standardizer
from reprlab.nn.statistics import base_rate_logits, log_unigram


class BaseAutoencoder(NeuralModel):
    """The base of autoencoders. It chooses the scaling and the loss that suit the kind of data."""

    accepts = ("text", "binary", "unit", "real")

    @abstractmethod
    def outputs(self, batch: Items) -> Tensor:
        """Return the decoder's outputs from the clean code of `batch`, before any output function."""

    @property
    def loss_name(self) -> LossName:
        """Return the name of the reconstruction loss."""
        return NATURAL_LOSS[self.schema.kind]

    @property
    def scaling(self) -> Scaling:
        """Return how the input is scaled, unless it is standardised."""
        return "log" if self.schema.kind == "text" else "none"

    @property
    def standardized(self) -> bool:
        """Return whether the input is put in standard units."""
        return self.schema.kind == "real"

    def build(self) -> None:
        self.standardizer = Standardizer(self.schema.width) if self.standardized else None

    @torch.no_grad()
    def start_from(self, train: Items, output_bias: Tensor, *, pooled: bool = False) -> None:
        """Fit the input's units to `train`, `pooled` if asked, and set `output_bias` to its base rates."""
        if self.standardizer is not None:
            self.standardizer.fit(np.asarray(train), pooled=pooled)
        if self.loss_name == "bernoulli" and self.schema.kind != "real":
            output_bias.copy_(self.tensor(base_rate_logits(train, self.schema.width)))
        elif self.loss_name == "multinomial" and isinstance(train, Packed):
            output_bias.copy_(self.tensor(log_unigram(train, self.schema.width)))

    def scaled(self, values: Tensor) -> Tensor:
        """Return the counts or features `values` as the first layer sees them."""
        return SCALINGS[self.scaling](values) if self.standardizer is None else self.standardizer(values)

    def mismatch(self, outputs: Tensor, values: Tensor) -> Tensor:
        """Return the mean reconstruction loss of the decoder's `outputs` against the unscaled `values`."""
        target = self.scaled(values) if self.loss_name == "squared" else values
        return reconstruction_loss(self.loss_name, outputs, target).mean()

    def reconstruct(self, items: Items) -> np.ndarray:
        return self.in_batches(self._expected, items)

    def _expected(self, batch: Items) -> Tensor:
        outputs = self.outputs(batch)
        if self.loss_name == "multinomial":
            return outputs.softmax(1) * self.dense(batch).sum(1, keepdim=True)
        if self.loss_name == "bernoulli":
            return outputs.sigmoid()
        return outputs if self.standardizer is None else self.standardizer.undo(outputs)
