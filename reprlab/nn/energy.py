"""Restricted Boltzmann machines as layers: binary hidden units over visible units of some kind.

Each kind is an exponential family (Welling, Rosen-Zvi and Hinton 2005). With `x = b + W'h`,
`log p(v | h) = log_measure(v) + v'x - lengths(v) * log_normaliser(x)`.
"""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.nn import sparse


def flip(probabilities: Tensor) -> Tensor:
    """Bernoulli draws. Faster on a CPU than `torch.bernoulli`."""
    return torch.rand_like(probabilities).lt_(probabilities)


def gained(values: Tensor, gain: float) -> Tensor:
    return values if gain == 1 else gain * values


class EnergyLayer(nn.Module, ABC):
    # The visible input of independent units that fit the data. Annealing starts there.
    base: Tensor
    # The hidden states of persistent chains.
    chains: Tensor
    # A deep machine's layer doubles its input where, taken alone, it lacks a neighbour.
    up = down = 1.0

    def __init__(self, visible: int, hidden: int, chains: int = 0) -> None:
        super().__init__()
        self.weight = sparse.by_input(0.01 * torch.randn(hidden, visible))
        self.visible_bias = nn.Parameter(torch.zeros(visible))
        self.hidden_bias = nn.Parameter(torch.zeros(hidden))
        self.register_buffer("base", torch.zeros(visible))
        self.register_buffer("chains", torch.zeros(chains, hidden))

    @abstractmethod
    def log_normaliser(self, inputs: Tensor) -> Tensor: ...

    @abstractmethod
    def expected(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """The mean of the visible units under these inputs."""

    @abstractmethod
    def sample(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """A draw of the visible units under these inputs, which it may overwrite."""

    def log_measure(self, visible: Tensor) -> Tensor | float:
        return 0.0

    def lengths(self, visible: Tensor) -> Tensor:
        """How many times each example repeats the visible units."""
        return visible.new_ones(len(visible))

    def from_data(self, values: Tensor) -> Tensor:
        return values

    def to_data(self, visible: Tensor) -> Tensor:
        return visible

    @torch.no_grad()
    def start_at(self, base: Tensor) -> None:
        self.base.copy_(base)
        self.visible_bias.copy_(base / self.down)

    def as_dense(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of the sigmoid layer that gives p(h | v) from the data."""
        return self.up * self.weight, self.up * self.hidden_bias

    def hidden_input(self, visible: Tensor) -> Tensor:
        return sparse.linear(visible, self.weight, self.hidden_bias)

    def visible_input(self, hidden: Tensor) -> Tensor:
        return torch.addmm(self.visible_bias, hidden, self.weight)

    def upward(self, visible: Tensor) -> Tensor:
        """The hidden input of this layer taken alone."""
        return gained(self.hidden_input(visible), self.up)

    def downward(self, hidden: Tensor) -> Tensor:
        """The visible input of this layer taken alone."""
        return gained(self.visible_input(hidden), self.down)

    def forward(self, visible: Tensor) -> Tensor:
        return self.upward(visible).sigmoid()

    def energy(self, visible: Tensor, hidden: Tensor) -> Tensor:
        coupled = (hidden * self.hidden_input(visible)).sum(1)
        return -(visible @ self.visible_bias + coupled + self.log_measure(visible))

    def free_energy(self, visible: Tensor, upward: Tensor | None = None) -> Tensor:
        summed_out = F.softplus(self.upward(visible) if upward is None else upward).sum(1) / self.up
        return -(visible @ self.visible_bias + summed_out + self.log_measure(visible))

    def log_conditional(self, visible: Tensor, inputs: Tensor) -> Tensor:
        normaliser = self.lengths(visible) * self.log_normaliser(inputs)
        return (visible * inputs).sum(1) - normaliser + self.log_measure(visible)

    def reconstruction_loss(self, visible: Tensor, hidden: Tensor) -> Tensor:
        """Each example's cross-entropy given these hidden units; for counts, per word."""
        return -self.log_conditional(visible, self.downward(hidden)) / self.lengths(visible).clamp(min=1)


class BernoulliLayer(EnergyLayer):
    def log_normaliser(self, inputs: Tensor) -> Tensor:
        return F.softplus(inputs).sum(1)

    def expected(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return inputs.sigmoid()

    def sample(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return flip(inputs.sigmoid_())


class GaussianLayer(EnergyLayer):
    """Units of variance 1 over `(data - mean) / scale`. Densities are in the data's own units."""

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
    """Word counts: one softmax unit, replicated once per word, so the hidden bias grows with the length."""

    def log_normaliser(self, inputs: Tensor) -> Tensor:
        return inputs.logsumexp(1)

    def expected(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        return lengths[:, None] * inputs.softmax(1)

    def sample(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """Each row's own number of draws, with no padding: all rows' cumulative sums lie end to end."""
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
