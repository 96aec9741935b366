"""Greedy training of restricted Boltzmann machines, one on top of another. One machine is a stack of one.

As a model of the data, the stack is a deep belief network (Hinton, Osindero and Teh 2006): the top layer is
undirected, and each layer below it draws its visible units given its hidden ones.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.data.schema import Items
from reprlab.models.base import Context
from reprlab.models.capabilities import Effort, Estimate
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.nn import ais
from reprlab.nn.contrastive import contrastive_divergence
from reprlab.nn.encoder import SCALINGS, Encoder, Scaling
from reprlab.nn.energy import BernoulliLayer, EnergyLayer, GaussianLayer, SoftmaxLayer, flip
from reprlab.nn.statistics import base_rate_logits, log_unigram
from reprlab.options import Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import Precision, choose_precision, reproducible
from reprlab.training.trainer import Phase

DRAWING_STEPS = 200
# For its first hundreds of steps a layer's units all follow the text's length, and its loss hardly falls. A
# layer on top of that sees nothing to learn. So neither a small corpus nor early stopping may end it there.
FEWEST_STEPS = 3000
# The training examples that give an upper layer its base rates.
BASE_RATE_EXAMPLES = 2000
# With a smaller batch or layer, copying the weights to bfloat16 costs more than it saves.
ROUNDED_ROWS, ROUNDED_WEIGHTS = 16, 1 << 16


class BoltzmannOptions(TrainingOptions):
    """The options that every stack of Boltzmann machines has."""

    default_steps = FEWEST_STEPS

    hidden: Widths = [200]
    # The k of CD-k.
    gibbs_steps: PositiveInt = 1
    # Chains run on from step to step, instead of starting at the data. Better for likelihoods and samples.
    persistent: bool = False
    # Of a binary layer's products in training. `auto` is bfloat16 where that is faster. Scoring is float32.
    precision: Precision = "auto"


class OneLayerOptions(BoltzmannOptions):
    """The options of a single machine, whose `hidden` is one width."""

    hidden: Annotated[Widths, Field(max_length=1)] = [200]


class BoltzmannStack(NeuralModel):
    """The base of models that are restricted Boltzmann machines, trained from the bottom layer up."""

    options: BoltzmannOptions

    def bottom_type(self) -> type[EnergyLayer]:
        """Return the class of the bottom layer, which by default suits the kind of data."""
        return {"text": SoftmaxLayer, "real": GaussianLayer}.get(self.schema.kind, BernoulliLayer)

    @property
    def scaling(self) -> Scaling:
        """Return how the input is scaled. Binary units over text see only which words are present."""
        return "binary" if self.schema.kind == "text" and self.bottom_type() is BernoulliLayer else "none"

    @property
    def chain_count(self) -> int:
        """Return the number of persistent chains that each layer keeps."""
        return self.options.batch_size if self.options.persistent else 0

    @property
    def directed(self) -> int:
        """Return how many directed layers lie below the undirected machine."""
        return len(self.stack) - 1

    def build(self) -> None:
        hidden, chains = self.options.hidden, self.chain_count
        self.stack: list[EnergyLayer] = [self.bottom_type()(self.schema.width, hidden[0], chains)]
        self.stack += [BernoulliLayer(below, above, chains) for below, above in pairwise(hidden)]
        self.layers = nn.ModuleList(self.stack)
        self._partitions: dict[tuple[Effort, int], tuple[np.ndarray, np.ndarray]] = {}

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        for depth, layer in enumerate(self.stack):
            self.initialise(depth, train)
            loss, validation_loss = partial(self._loss, depth), partial(self._reconstruction, depth)
            yield Phase(
                f"layer{depth + 1}",
                layer.parameters(),
                loss,
                train,
                validation,
                self.options,
                validation_loss,
                grace_steps=FEWEST_STEPS,
            )

    def initialise(self, depth: int, train: Items) -> None:
        """Start the layer at `depth` at the base rates of what it sees of the examples `train`."""
        layer, width = self.stack[depth], self.schema.width
        if depth:
            spaced = train[:: math.ceil(len(train) / BASE_RATE_EXAMPLES)]
            seen = self.in_batches(partial(self.activations, depth=depth), spaced)
            layer.start_at(self.tensor(base_rate_logits(seen, seen.shape[1])))
        elif isinstance(train, Packed) and isinstance(layer, SoftmaxLayer):
            layer.start_at(self.tensor(log_unigram(train, width)))
        elif isinstance(layer, BernoulliLayer):
            layer.start_at(self.tensor(base_rate_logits(train, width)))

    @torch.no_grad()
    def activations(self, batch: Items, depth: int = 0) -> Tensor:
        """Return what the layer at `depth` sees of `batch`. At depth 0 that is the scaled data."""
        values = self.stack[0].from_data(SCALINGS[self.scaling](self.dense(batch)))
        for layer in self.stack[:depth]:
            values = layer(values)
        return values

    def _loss(self, depth: int, batch: Items, rng: np.random.Generator) -> Tensor:
        seen, options = self.activations(batch, depth), self.options
        layer, dtype = self.stack[depth], self._product_type(depth, len(seen))
        return contrastive_divergence(layer, seen, options.gibbs_steps, options.persistent, dtype)

    def _product_type(self, depth: int, rows: int) -> torch.dtype | None:
        """Return bfloat16 if the layer's products are to be rounded, and otherwise None.

        Only binary units round their products, since drawing them adds far more noise than that.
        """
        layer, asked = self.stack[depth], self.options.precision
        if asked == "auto" and (rows < ROUNDED_ROWS or layer.weight.numel() < ROUNDED_WEIGHTS):
            return None
        can_round = isinstance(layer, BernoulliLayer) and layer.weight.dtype == torch.float32
        return torch.bfloat16 if can_round and choose_precision(asked, self.device) == "bfloat16" else None

    def _reconstruction(self, depth: int, batch: Items, rng: np.random.Generator) -> Tensor:
        # The CD loss hovers around zero however good the model is, so it cannot choose an epoch.
        layer, seen = self.stack[depth], self.activations(batch, depth)
        return layer.reconstruction_loss(seen, layer(seen)).mean()

    def embed(self, batch: Items) -> Tensor:
        return self.activations(batch, len(self.stack))

    def topic_weights(self) -> np.ndarray:
        return to_numpy(self.stack[0].weight)

    def word_vectors(self) -> np.ndarray:
        return self.topic_weights().T

    def encoder(self) -> Encoder:
        return Encoder.copying([layer.as_dense() for layer in self.stack], "sigmoid", self.scaling)

    def reconstruct(self, items: Items) -> np.ndarray:
        def rebuild(batch: Items) -> Tensor:
            bottom, hidden = self.stack[0], self.embed(batch)
            for layer in self.stack[:0:-1]:
                hidden = layer.downward(hidden).sigmoid()
            lengths = bottom.lengths(self.activations(batch))
            return bottom.to_data(bottom.expected(bottom.downward(hidden), lengths))

        return self.in_batches(rebuild, items)

    @torch.no_grad()
    def draw(self, count: int, length: int, seed: int) -> Items:
        bottom = self.stack[0]
        with reproducible(seed) as rng:
            hidden = ais.annealed_hidden(self.stack[self.directed :], DRAWING_STEPS, count, length)
            for layer in self.stack[self.directed : 0 : -1]:
                hidden = flip(layer.visible_input(hidden).sigmoid())
            grey = self.schema.kind == "unit"
            emit = bottom.expected if grey else bottom.sample
            visible = emit(bottom.visible_input(hidden), hidden.new_full((count,), length))
            values = to_numpy(bottom.to_data(visible))
        if self.schema.kind != "text":
            return values.clip(0, 1) if grey else values
        words = np.arange(self.schema.width)
        return Packed.from_lists(words.repeat(row).tolist() for row in values.astype(int)).shuffled(rng)

    def estimated_log_likelihood(self, items: Items, effort: Effort) -> Estimate:
        def score(batch: Items) -> Tensor:
            visible = self.activations(batch)
            # Over grey levels the Bernoulli formula is not a density, and would not sum to 1.
            is_binary = isinstance(self.stack[0], BernoulliLayer)
            return self.unnormalised(visible.round() if is_binary else visible, effort)

        with reproducible(effort.seed):
            nats = self.in_batches(score, items)
        lengths, longest = np.ones(len(items), int), 1
        if isinstance(items, Packed) and isinstance(self.stack[self.directed], SoftmaxLayer):
            lengths = items.lengths
            # Rounded up, so that the next split is likely to need no second run.
            longest = max(ais.REACH, 1 << int(lengths.max(initial=0)).bit_length())
        log_z, errors = self._log_partition(effort, longest)
        per_word = isinstance(self.stack[0], SoftmaxLayer)
        return Estimate(
            nats - log_z[lengths], errors[lengths], "ais" if len(self.stack) == 1 else "ais_bound", per_word
        )

    def _log_partition(self, effort: Effort, longest: int) -> tuple[np.ndarray, np.ndarray]:
        if (effort, longest) not in self._partitions:
            with reproducible(effort.seed):
                self._partitions[effort, longest] = ais.log_partition(
                    self.stack[self.directed :], effort.ais_steps, effort.ais_chains, longest
                )
        return self._partitions[effort, longest]

    def unnormalised(self, visible: Tensor, effort: Effort) -> Tensor:
        """Return `log p(v) + log Z` for each row of `visible`.

        With directed layers it is an importance-weighted lower bound, from `effort.samples` draws.
        """
        *directed, top = self.stack
        if not directed:
            return -top.free_energy(visible)
        from_data, log_weights = directed[0].hidden_input(visible), []
        for _ in range(effort.samples):
            below, total = visible, visible.new_zeros(len(visible))
            for depth, layer in enumerate(directed):
                inputs = layer.hidden_input(below) if depth else from_data
                hidden = flip(inputs.sigmoid())
                log_proposal = (hidden * inputs - F.softplus(inputs)).sum(1)
                total += layer.log_conditional(below, layer.visible_input(hidden)) - log_proposal
                below = hidden
            log_weights.append(total - top.free_energy(below))
        return torch.stack(log_weights).logsumexp(0) - math.log(effort.samples)
