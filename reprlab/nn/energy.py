"""Restricted Boltzmann machines as layers: binary hidden units over visible units of some kind."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def flip(probabilities: Tensor) -> Tensor:
    """Bernoulli draws. Faster on a CPU than `torch.bernoulli`."""
    return torch.rand_like(probabilities).lt_(probabilities)


class EnergyLayer(nn.Module, ABC):
    def __init__(self, visible: int, hidden: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.01 * torch.randn(hidden, visible))
        self.visible_bias = nn.Parameter(torch.zeros(visible))
        self.hidden_bias = nn.Parameter(torch.zeros(hidden))

    @abstractmethod
    def sample_visible(self, hidden: Tensor, like: Tensor) -> Tensor:
        """Draw from p(v | h). `like` gives what is held fixed, such as a document's length."""

    @abstractmethod
    def reconstruction_loss(self, visible: Tensor) -> Tensor:
        """Each example's cross-entropy after one mean-field pass up and down."""

    def as_dense(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of the sigmoid layer that gives p(h | v)."""
        return self.weight, self.hidden_bias

    def hidden_input(self, visible: Tensor) -> Tensor:
        return F.linear(visible, self.weight, self.hidden_bias)

    def visible_input(self, hidden: Tensor) -> Tensor:
        return torch.addmm(self.visible_bias, hidden, self.weight)

    def forward(self, visible: Tensor) -> Tensor:
        return self.hidden_input(visible).sigmoid()

    def free_energy(self, visible: Tensor) -> Tensor:
        return -visible @ self.visible_bias - F.softplus(self.hidden_input(visible)).sum(1)

    @torch.no_grad()
    def gibbs(self, visible: Tensor, steps: int) -> Tensor:
        for _ in range(steps):
            visible = self.sample_visible(flip(self(visible)), visible)
        return visible

    def contrastive_divergence(self, visible: Tensor, steps: int) -> Tensor:
        """A free-energy difference, whose gradient is CD-k's."""
        return (self.free_energy(visible) - self.free_energy(self.gibbs(visible, steps))).mean()


class BernoulliLayer(EnergyLayer):
    def sample_visible(self, hidden: Tensor, like: Tensor) -> Tensor:
        return flip(self.visible_input(hidden).sigmoid_())

    def reconstruction_loss(self, visible: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(
            self.visible_input(self(visible)), visible, reduction="none"
        ).sum(1)


class SoftmaxLayer(EnergyLayer):
    """Word counts: one softmax unit, replicated once per word, so the hidden bias grows with the length."""

    def hidden_input(self, visible: Tensor) -> Tensor:
        return torch.addmm(visible.sum(1, keepdim=True) * self.hidden_bias, visible, self.weight.T)

    def as_dense(self) -> tuple[Tensor, Tensor]:
        return self.weight + self.hidden_bias[:, None], torch.zeros_like(self.hidden_bias)

    def sample_visible(self, hidden: Tensor, like: Tensor) -> Tensor:
        """Each row's own number of draws, with no padding: all rows' cumulative sums lie end to end."""
        lengths, words = like.sum(1).round().long(), like.shape[1]
        edges = self.visible_input(hidden).softmax(1).cumsum(1, dtype=torch.float64)
        rows = torch.arange(len(like), device=like.device)
        edges = edges.div_(edges[:, -1:].clone()).add_(rows[:, None]).view(-1)
        owners = rows.repeat_interleave(lengths)
        cells = torch.searchsorted(
            edges, owners + torch.rand(len(owners), dtype=torch.float64, device=like.device)
        )
        cells = cells.clamp(owners * words, owners * words + words - 1)
        return torch.zeros_like(like).view(-1).index_add_(0, cells, like.new_ones(len(cells))).view_as(like)

    def reconstruction_loss(self, visible: Tensor) -> Tensor:
        return -(visible * self.visible_input(self(visible)).log_softmax(1)).sum(1) / visible.sum(1).clamp(
            min=1
        )
