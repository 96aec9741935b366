"""Restricted Boltzmann machines as layers: binary hidden units over visible units of some kind.

Each kind is an exponential family (Welling, Rosen-Zvi and Hinton 2005). With `x = b + W'h`,
`log p(v | h) = log_measure(v) + v'x - lengths(v) * log_normaliser(x)`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.nn import sparse


def flip(probabilities: Tensor) -> Tensor:
    """Return 0 or 1 at random for each of `probabilities`. It is faster on a CPU than `torch.bernoulli`."""
    return torch.rand_like(probabilities).lt_(probabilities)


def with_gain(values: Tensor, gain: float) -> Tensor:
    """Return `values` times `gain`, with no copy if the gain is 1."""
    return values if gain == 1 else gain * values


def split_counts(probabilities: Tensor, lengths: Tensor) -> Tensor:
    """Return the float64 counts of `lengths` words drawn from each row of `probabilities`.

    A binomial draw shares each row's words between the halves of the vocabulary, then between their halves,
    and so on. No shape depends on `lengths`, so the host never has to read them.
    """
    words = probabilities.shape[1]
    masses = [F.pad(probabilities.double(), (0, (1 << (words - 1).bit_length()) - words))]
    while masses[-1].shape[1] > 1:
        masses.append(masses[-1][:, ::2] + masses[-1][:, 1::2])
    counts = lengths.double().round()[:, None]
    for whole, halves in pairwise(reversed(masses)):
        # A part without mass has no words to share, but its 0 / 0 must not reach the sampler.
        left = torch.binomial(counts, (halves[:, ::2] / whole).nan_to_num_())
        counts = torch.stack([left, counts - left], 2).flatten(1)
    return counts[:, :words]


class EnergyLayer(nn.Module, ABC):
    """A restricted Boltzmann machine of `visible` and `hidden` units, with `chains` persistent chains.

    Tensors have a row per example. `inputs` is the visible units' input, `x` in the formula above.
    """

    # The visible input of independent units that fit the data. Annealing starts there.
    base: Tensor
    # The hidden states of persistent chains.
    chains: Tensor
    # A deep machine's layer doubles its input where, taken alone, it lacks a neighbour.
    up = down = 1.0
    # A bfloat16 copy of the weight, while `rounding` lasts.
    rounded: Tensor | None = None

    def __init__(self, visible: int, hidden: int, chains: int = 0) -> None:
        super().__init__()
        self.weight = sparse.by_input(0.01 * torch.randn(hidden, visible))
        self.visible_bias = nn.Parameter(torch.zeros(visible))
        self.hidden_bias = nn.Parameter(torch.zeros(hidden))
        self.register_buffer("base", torch.zeros(visible))
        self.register_buffer("chains", torch.zeros(chains, hidden))

    @abstractmethod
    def log_normaliser(self, inputs: Tensor) -> Tensor:
        """Return the log of the visible units' normaliser for each row of `inputs`. For counts, per word."""

    @abstractmethod
    def expected(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Return the mean of the visible units under `inputs`, for examples of these `lengths`."""

    @abstractmethod
    def sample(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Return a draw of the visible units under `inputs` and `lengths`. It may overwrite `inputs`."""

    def log_measure(self, visible: Tensor) -> Tensor | float:
        """Return the term of `log p(v | h)` that depends on `visible` alone."""
        return 0.0

    def lengths(self, visible: Tensor) -> Tensor:
        """Return how many times each row of `visible` repeats the units: its word count, or else 1."""
        return visible.new_ones(len(visible))

    def from_data(self, values: Tensor) -> Tensor:
        """Return the data `values` on the scale of the visible units."""
        return values

    def to_data(self, visible: Tensor) -> Tensor:
        """Return `visible` on the scale of the data."""
        return visible

    @torch.no_grad()
    def start_at(self, base: Tensor) -> None:
        """Start the visible bias, and later annealing, at `base`: the input that fits the base rates."""
        self.base.copy_(base)
        self.visible_bias.copy_(base / self.down)

    @contextmanager
    def rounding(self, dtype: torch.dtype | None) -> Iterator[None]:
        """Take dense products in `dtype` inside, if that is bfloat16. They have no gradient."""
        self.rounded = self.weight.detach().bfloat16() if dtype == torch.bfloat16 else None
        try:
            yield
        finally:
            self.rounded = None

    def as_dense(self) -> tuple[Tensor, Tensor]:
        """Return the weight and bias of the sigmoid layer that gives p(h | v) from the data."""
        return self.up * self.weight, self.up * self.hidden_bias

    def hidden_input(self, visible: Tensor) -> Tensor:
        """Return the hidden units' input from `visible`, bias included."""
        return sparse.linear(visible, self.weight, self.hidden_bias, self.rounded)

    def visible_input(self, hidden: Tensor) -> Tensor:
        """Return the visible units' input from `hidden`, bias included."""
        if self.rounded is not None:
            return hidden.bfloat16() @ self.rounded + self.visible_bias
        if not torch.is_grad_enabled():
            return sparse.product(hidden, self.weight.T, self.visible_bias)
        return torch.addmm(self.visible_bias, hidden, self.weight)

    def upward(self, visible: Tensor) -> Tensor:
        """Return the hidden input from `visible` when this layer is taken alone, so scaled by `up`."""
        return with_gain(self.hidden_input(visible), self.up)

    def downward(self, hidden: Tensor) -> Tensor:
        """Return the visible input from `hidden` when this layer is taken alone, so scaled by `down`."""
        return with_gain(self.visible_input(hidden), self.down)

    def forward(self, visible: Tensor) -> Tensor:
        return self.upward(visible).sigmoid()

    def energy(self, visible: Tensor, hidden: Tensor) -> Tensor:
        """Return the energy of each row of `visible` with its row of `hidden`."""
        coupled = (hidden * self.hidden_input(visible)).sum(1)
        return -(visible @ self.visible_bias + coupled + self.log_measure(visible))

    def free_energy(self, visible: Tensor, upward: Tensor | None = None) -> Tensor:
        """Return the free energy of each row of `visible`. Give its `upward` input if that is known."""
        summed_out = F.softplus(self.upward(visible) if upward is None else upward).sum(1) / self.up
        return -(visible @ self.visible_bias + summed_out + self.log_measure(visible))

    def log_conditional(self, visible: Tensor, inputs: Tensor) -> Tensor:
        """Return the log-probability of each row of `visible` under `inputs`."""
        normaliser = self.lengths(visible) * self.log_normaliser(inputs)
        return (visible * inputs).sum(1) - normaliser + self.log_measure(visible)

    def reconstruction_loss(self, visible: Tensor, hidden: Tensor) -> Tensor:
        """Return the cross-entropy of each row of `visible` given `hidden`. For counts it is per word."""
        return -self.log_conditional(visible, self.downward(hidden)) / self.lengths(visible).clamp(min=1)


class BernoulliLayer(EnergyLayer):
    """A layer whose visible units are binary."""

    def log_normaliser(self, inputs: Tensor) -> Tensor:
        return F.softplus(inputs).sum(1)

    def expected(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return inputs.sigmoid()

    def sample(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return flip(inputs.sigmoid_())


class GaussianLayer(EnergyLayer):
    """A layer with Gaussian units of variance 1 over `(data - mean) / scale`.

    Its densities are in the data's own units.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, visible: int, hidden: int, chains: int = 0) -> None:
        super().__init__(visible, hidden, chains)
        self.register_buffer("mean", torch.zeros(visible))
        self.register_buffer("scale", torch.ones(visible))

    def log_normaliser(self, inputs: Tensor) -> Tensor:
        return (inputs.square() + math.log(2 * math.pi)).sum(1) / 2

    def expected(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return inputs

    def sample(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return inputs.add_(torch.randn_like(inputs))

    def log_measure(self, visible: Tensor) -> Tensor:
        return -visible.square().sum(1) / 2 - self.scale.log().sum()

    def from_data(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.scale

    def to_data(self, visible: Tensor) -> Tensor:
        return visible * self.scale + self.mean

    def as_dense(self) -> tuple[Tensor, Tensor]:
        weight, bias = super().as_dense()
        return weight / self.scale, bias - weight @ (self.mean / self.scale)


class SoftmaxLayer(EnergyLayer):
    """A layer over word counts: a softmax unit repeated per word, so the hidden bias grows with length."""

    def log_normaliser(self, inputs: Tensor) -> Tensor:
        return inputs.logsumexp(1)

    def expected(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return lengths[:, None] * inputs.softmax(1)

    def sample(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Return the counts of `lengths` words drawn under each row of `inputs`, which it overwrites.

        On a CPU, all rows' cumulative sums lie end to end, so that nothing is padded.
        """
        if not inputs.is_cpu:  # a draw per word needs their number, and the host would wait to learn it
            return inputs.copy_(split_counts(inputs.softmax(1), lengths))
        words, device = inputs.shape[1], inputs.device
        edges = inputs.softmax(1).cumsum(1, dtype=torch.float64)
        rows = torch.arange(len(inputs), device=device)
        edges = edges.div_(edges[:, -1:].clone()).add_(rows[:, None]).view(-1)
        owners = rows.repeat_interleave(lengths.round().long())
        cells = torch.searchsorted(
            edges, owners + torch.rand(len(owners), dtype=torch.float64, device=device)
        )
        cells = cells.clamp(owners * words, owners * words + words - 1)
        return inputs.zero_().view(-1).index_add_(0, cells, inputs.new_ones(len(cells))).view_as(inputs)

    def lengths(self, visible: Tensor) -> Tensor:
        return visible.sum(1)

    def hidden_input(self, visible: Tensor) -> Tensor:
        return sparse.linear(visible, self.weight, visible.sum(1, keepdim=True) * self.hidden_bias)

    def as_dense(self) -> tuple[Tensor, Tensor]:
        weight, bias = super().as_dense()
        return weight + bias[:, None], torch.zeros_like(bias)
