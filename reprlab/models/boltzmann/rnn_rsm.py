"""The recurrent Replicated Softmax (Gupta, Rajaram, Schütze and Andrassy 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from pydantic import PositiveInt
from scipy.special import logsumexp, softmax
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.errors import InputError
from reprlab.models.base import Context
from reprlab.models.capabilities import Effort, Estimate
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.nn import ais
from reprlab.nn.energy import SoftmaxLayer, flip
from reprlab.nn.statistics import log_unigram
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import reproducible
from reprlab.training.trainer import Phase

MAX_SLICES = 500
# Of the estimate of each slice's normaliser, when dating.
DATING = Effort(ais_steps=300)


class RnnRsmOptions(TrainingOptions):
    """The options of `rnn_rsm`."""

    # Topics.
    hidden: PositiveInt = 30
    # The width of the state that passes from slice to slice.
    state_width: PositiveInt = 32
    gibbs_steps: PositiveInt = 5


@dataclass(frozen=True)
class Dated:
    """Documents, each with the number of its time slice."""

    documents: Packed
    slices: np.ndarray

    def __len__(self) -> int:
        return len(self.slices)

    def __getitem__(self, rows: np.ndarray) -> "Dated":
        return Dated(self.documents[rows], self.slices[rows])


@register("rnn_rsm")
class RnnRsm(NeuralModel):
    """An RSM per time slice. They share weights, and a state over the earlier slices sets the biases."""

    options: RnnRsmOptions
    traits = Traits()  # its trends are of its units, so those are its topics
    needs = ("time",)
    # A row per slice: what the state reads of its text; its share of the documents; its topics' means.
    profiles: Tensor
    shares: Tensor
    strengths: Tensor

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
        times = sorted(set(data.train.extra("time")))
        if len(times) > MAX_SLICES:
            raise InputError(
                f"{len(times):,} time slices are past the limit of {MAX_SLICES}. Raise time_step."
            )
        return {"times": times}

    def build(self) -> None:
        words, hidden, state = self.schema.width, self.options.hidden, self.options.state_width
        self.layer, self.recurrence = SoftmaxLayer(words, hidden), nn.RNN(words, state)
        self.start = nn.Parameter(torch.randn(state))
        self.to_biases = nn.Parameter(torch.zeros(state, words + hidden))
        for name, shape in (("profiles", [words]), ("shares", []), ("strengths", [hidden])):
            self.register_buffer(name, torch.zeros(len(self.metadata["times"]), *shape))
        self._partitions: dict[tuple[Effort, int], np.ndarray] = {}

    def usable(self, items: Any) -> Any:
        return items  # rows must stay in step with their times

    def phases(
        self, train: Packed, validation: Packed, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        dated = self._dated(train, data.train.extra("time"))
        members = [train[np.flatnonzero(dated.slices == place)] for place in range(len(self.shares))]
        # Roots of frequencies vary alike for rare and common words.
        roots = np.exp(np.array([log_unigram(documents, self.schema.width) for documents in members]) / 2)
        self.profiles.copy_(F.normalize(self.tensor(roots - roots.mean(axis=0))))
        self.shares.copy_(self.tensor(np.bincount(dated.slices) / len(dated)))
        self.layer.start_at(self.tensor(log_unigram(train, self.schema.width)))
        held_out = self._dated(validation, data.validation.extra("time"))
        yield Phase(
            self.name, self.parameters(), self.loss, dated, held_out, self.options, self._reconstruction_loss
        )
        for place, (machine, documents) in enumerate(zip(self.machines(), members, strict=True)):
            activations = self.in_batches(lambda batch, m=machine: m(self.dense(batch)), documents)  # type: ignore[misc]
            self.strengths[place] = self.tensor(activations.mean(axis=0))

    def _dated(self, documents: Packed, times: list[float]) -> Dated:
        """Pair `documents` with their slices. A time with no training text joins the last slice before it."""
        return Dated(
            documents, (np.searchsorted(self.metadata["times"], times, side="right") - 1).clip(min=0)
        )

    def biases(self) -> tuple[Tensor, Tensor]:
        """Return the visible and hidden biases, a row per slice. Each depends only on earlier slices."""
        first = self.start.tanh()[None]
        states = torch.cat([first, self.recurrence(self.profiles, first)[0][:-1]])
        # Scaled, so that a step moves a slice's biases no further than it moves the shared ones.
        shifts = states @ self.to_biases / self.options.state_width**0.5
        visible, hidden = shifts.split([self.schema.width, self.options.hidden], 1)
        return self.layer.visible_bias + visible, self.layer.hidden_bias + hidden / self.options.hidden

    @torch.no_grad()
    def machines(self) -> Iterator[SoftmaxLayer]:
        """Yield each time slice's own RSM."""
        for visible, hidden in zip(*self.biases(), strict=True):
            with torch.random.fork_rng([]):
                machine = SoftmaxLayer(self.schema.width, self.options.hidden).to(visible)
            slice_biases = {"base": visible, "visible_bias": visible, "hidden_bias": hidden}
            machine.load_state_dict(self.layer.state_dict() | slice_biases)
            yield machine

    def _inputs(self, batch: Dated) -> tuple[Tensor, Tensor, Tensor]:
        """Return the counts, and each document's visible bias and length-scaled hidden bias."""
        counts, slices = self.dense(batch.documents), self.tensor(batch.slices)
        visible, hidden = (F.embedding(slices, bias) for bias in self.biases())
        return counts, visible, counts.sum(1, keepdim=True) * hidden

    def loss(self, batch: Dated, rng: np.random.Generator) -> Tensor:
        """Return the contrastive divergence of `batch`. Its gradient flows via the biases back in time."""
        (counts, visible, hidden), weight = self._inputs(batch), self.layer.weight
        with torch.no_grad():
            fantasy, lengths = counts, counts.sum(1)
            for _ in range(self.options.gibbs_steps):
                units = flip(torch.addmm(hidden, fantasy, weight.T).sigmoid())
                fantasy = self.layer.sample(torch.addmm(visible, units, weight), lengths)
        data, model = (
            (v * visible).sum() + F.softplus(hidden + v @ weight.T).sum() for v in (counts, fantasy)
        )
        return (model - data) / len(batch)

    def _reconstruction_loss(self, batch: Dated, rng: np.random.Generator) -> Tensor:
        (counts, visible, hidden), weight = self._inputs(batch), self.layer.weight
        logits = visible + (hidden + counts @ weight.T).sigmoid() @ weight
        return -(self.layer.log_conditional(counts, logits) / counts.sum(1).clamp(min=1)).mean()

    def log_joint(self, items: Packed, effort: Effort) -> tuple[np.ndarray, np.ndarray]:
        """Return log p(words, slice), estimated with `effort`, and its error, as `items` by slices."""
        longest = max(128, 1 << int(items.lengths.max(initial=0)).bit_length())
        machines = list(self.machines())
        if (effort, longest) not in self._partitions:
            estimates = []
            for machine in machines:
                with reproducible(effort.seed):  # the same draws for each, so that their errors partly cancel
                    estimates.append(
                        ais.log_partition([machine], effort.ais_steps, effort.ais_chains, longest)
                    )
            self._partitions[effort, longest] = np.array(estimates).transpose(1, 2, 0)

        def scores(batch: Packed) -> Tensor:
            counts = self.dense(batch)
            return torch.stack([-machine.free_energy(counts) for machine in machines], 1) + self.shares.log()

        log_z, errors = self._partitions[effort, longest][:, items.lengths]
        return self.in_batches(scores, items) - log_z, errors

    def estimated_log_likelihood(self, items: Packed, effort: Effort) -> Estimate:
        """Estimate the likelihood of `items` with their time slice unknown, as it is to other models."""
        joint, errors = self.log_joint(items, effort)
        return Estimate(logsumexp(joint, axis=1), (softmax(joint, axis=1) * errors).sum(axis=1), "ais")

    def dates(self, items: Packed) -> np.ndarray:
        """Date each of `items` by its posterior's median, which has the least expected absolute error."""
        posterior = softmax(self.log_joint(items, DATING)[0], axis=1)
        return np.array(self.metadata["times"])[(posterior.cumsum(axis=1) >= 0.5).argmax(axis=1)]

    def embed(self, batch: Packed) -> Tensor:
        """Return the vectors of `batch`. New text has no time, so it gets the slices' mean bias."""
        counts = self.dense(batch)
        mean_bias = self.shares @ self.biases()[1]
        return (counts.sum(1, keepdim=True) * mean_bias + counts @ self.layer.weight.T).sigmoid()

    def topic_trends(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.metadata["times"]), to_numpy(self.strengths.T)

    def topic_weights(self) -> np.ndarray:
        return to_numpy(self.layer.weight)
