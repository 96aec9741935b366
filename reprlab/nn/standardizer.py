"""Real-valued features in standard units, so that one learning rate suits data on any scale."""

import numpy as np
import torch
from torch import Tensor, nn


class Standardizer(nn.Module):
    """Shifts and scales `width` features to mean 0 and deviation 1. It changes nothing until it is fitted."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def fit(self, rows: np.ndarray, *, pooled: bool = False) -> None:
        """Take means and deviations from `rows`. If `pooled`, features share them, as convolutions need."""
        axis = None if pooled else 0
        deviation = rows.std(axis, np.float64)
        self.mean.copy_(torch.tensor(rows.mean(axis, np.float64)))
        self.deviation.copy_(torch.tensor(np.where(deviation > 0, deviation, 1)))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.deviation

    def undo(self, values: Tensor) -> Tensor:
        """Return the standardised `values` in the data's own units."""
        return values * self.deviation + self.mean

    @torch.no_grad()
    def fold_into(self, layer: nn.Linear) -> None:
        """Change `layer`, which reads standard units, so that it gives the same outputs from raw ones."""
        layer.weight.div_(self.deviation)
        layer.bias.sub_(layer.weight @ self.mean)

    @torch.no_grad()
    def fold_out_of(self, layer: nn.Linear) -> None:
        """Change `layer`, which reads raw units, so that it gives the same outputs from standard ones."""
        layer.bias.add_(layer.weight @ self.mean)
        layer.weight.mul_(self.deviation)
