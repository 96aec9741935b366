"""Sparse coding (Olshausen and Field 1996), with codes found by FISTA (Beck and Teboulle 2009)."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.data.schema import Items
from reprlab.models.base import Context
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.nn.standardizer import Standardizer
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase

# The length of the random part of a first atom, beside an example of length 1.
START_NOISE = 0.3


class SparseCodingOptions(TrainingOptions):
    """The options of `sparse_coding`."""

    # The number of atoms, which is the width of the code. It may exceed that of the input.
    hidden: PositiveInt = 100
    # The weight of the code's L1 norm, for inputs of length about 1. More gives fewer atoms per example.
    penalty: PositiveFloat = 0.05
    # Atoms can only be added, and never subtracted, so that each reads as a topic or a part.
    non_negative: bool = True
    # Iterations of FISTA for each code, in training and in encoding.
    steps: PositiveInt = 50

    # Passes over the training set.
    epochs: PositiveInt = 10
    # For atoms whose cells start with a mean square of 1, whatever the width of the input.
    learning_rate: PositiveFloat = 0.1


@torch.no_grad()
def fista(inputs: Tensor, atoms: Tensor, penalty: float, steps: int, *, non_negative: bool) -> Tensor:
    """Minimise `|input - code @ atoms|^2 + penalty * |code|_1` for each input.

    Args:
        inputs: A row per example.
        atoms: A row per atom.
        penalty: The weight of the L1 norm.
        steps: The number of iterations. A tolerance would make a code depend on the others in its batch.
        non_negative: Whether to keep the codes at or above zero.

    Returns:
        A row per example and a column per atom.
    """
    gram = atoms @ atoms.T
    if not gram.isfinite().all():  # training has diverged, which the trainer reports from the loss
        return inputs @ atoms.T
    # The longest step that is sure to converge.
    rate = 1 / float(torch.linalg.eigvalsh(gram)[-1])
    transition = torch.eye(len(atoms)).to(gram) - rate * gram
    drive, threshold = rate * (inputs @ atoms.T), rate * penalty / 2
    code = lookahead = torch.zeros_like(drive)
    momentum = 1.0
    for _ in range(steps):
        moved, previous = torch.addmm(drive, lookahead, transition), code
        code = moved.sub_(threshold).relu_() if non_negative else F.softshrink(moved, threshold)
        next_momentum = (1 + math.sqrt(1 + 4 * momentum**2)) / 2
        lookahead, momentum = previous.lerp(code, 1 + (momentum - 1) / next_momentum), next_momentum
    return code


@register("sparse_coding")
class SparseCoding(NeuralModel):
    """Explains each example as a sum of a few atoms. An example's vector is the weights in that sum."""

    options: SparseCodingOptions
    accepts = ("text", "binary", "unit", "real")
    traits = Traits(topics_from="components")
    idf: Tensor

    def build(self) -> None:
        width = self.schema.width
        self.directions = nn.Parameter(torch.randn(self.options.hidden, width))
        self.standardizer = None if self.schema.kind == "text" else Standardizer(width)
        if self.standardizer is None:
            self.register_buffer("idf", torch.ones(width))

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        self._fit_units(train)
        self._start_atoms(train)
        yield Phase("dictionary", self.parameters(), self.loss, train, validation, self.options)

    def _fit_units(self, train: Items) -> None:
        """Choose units in which `train` has a mean squared length of 1, so one penalty suits any data."""
        if isinstance(train, Packed):
            documents = train.capped("sets").word_counts(self.schema.width)
            self.idf.copy_(self.tensor(1 + np.log((1 + len(train)) / (1 + documents))))
            return
        assert self.standardizer is not None
        self.standardizer.fit(train)
        if self.schema.kind == "real":
            self.standardizer.deviation.mul_(math.sqrt(self.schema.width))
        else:
            # Bits and shades share one scale, or a pixel that is rarely on would outweigh the rest.
            self.standardizer.deviation.fill_(math.sqrt(train.var(0, np.float64).sum()) or 1.0)

    @torch.no_grad()
    def _start_atoms(self, train: Items) -> None:
        """Start the atoms near examples of `train`. No code would use a random one, so it would not learn."""
        rows = np.resize(torch.randperm(len(train)).numpy(), self.options.hidden)
        examples = F.normalize(self.scaled(train[rows]))
        self.directions.copy_(
            F.normalize(examples + START_NOISE * self.atoms()) * math.sqrt(self.schema.width)
        )

    def atoms(self) -> Tensor:
        """Return the atoms as rows of length 1. Longer ones would evade the penalty with smaller codes."""
        return F.normalize(self.directions)

    def scaled(self, batch: Items) -> Tensor:
        """Return `batch` as the atoms explain it: TF-IDF of log counts for text, and centred numbers."""
        values = self.dense(batch)
        if self.standardizer is None:
            return F.normalize(values.log1p() * self.idf)
        return self.standardizer(values)

    def code(self, inputs: Tensor, atoms: Tensor) -> Tensor:
        """Return the code of each row of the scaled `inputs` under `atoms`, without a gradient."""
        options = self.options
        return fista(inputs, atoms, options.penalty, options.steps, non_negative=options.non_negative)

    def loss(self, batch: Items, rng: np.random.Generator) -> Tensor:
        """Return the mean objective of `batch` at its best codes.

        Those are a minimum, so holding them fixed still gives the atoms their whole gradient.
        """
        inputs, atoms = self.scaled(batch), self.atoms()
        code = self.code(inputs, atoms)
        return ((inputs - code @ atoms).square().sum() + self.options.penalty * code.abs().sum()) / len(code)

    def embed(self, batch: Items) -> Tensor:
        return self.code(self.scaled(batch), self.atoms())

    def topic_weights(self) -> np.ndarray:
        """Return the atoms, which are topics for text and filters for images."""
        return to_numpy(self.atoms())
