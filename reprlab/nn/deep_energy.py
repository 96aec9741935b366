"""One undirected machine, whose energy is the sum of its layers' (Salakhutdinov and Hinton 2009).

`units` lists the visible units, then each hidden layer's. Those at even places are independent given those
at odd places, and the other way round.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from reprlab.nn.contrastive import chain_lengths
from reprlab.nn.energy import EnergyLayer, flip, gained

Layers = Sequence[EnergyLayer]


def energy(layers: Layers, units: list[Tensor]) -> Tensor:
    return torch.stack([layer.energy(*units[i : i + 2]) for i, layer in enumerate(layers)]).sum(0)


def total_input(layers: Layers, units: list[Tensor], place: int, below: Tensor | None = None) -> Tensor:
    """What the hidden units at `place` hear from both neighbours. Give `below` if it is known."""
    below = layers[place - 1].hidden_input(units[place - 1]) if below is None else below
    return below + layers[place].visible_input(units[place + 1]) if place < len(layers) else below


@torch.no_grad()
def mean_field(layers: Layers, visible: Tensor, steps: int) -> list[Tensor]:
    """The factorial posterior, by coordinate ascent from a feed-forward pass."""
    from_data = layers[0].hidden_input(visible)
    units = [visible, gained(from_data, layers[0].up).sigmoid()]
    for layer in layers[1:]:
        units.append(layer(units[-1]))
    for _ in range(steps):
        for place in range(1, len(units)):
            units[place] = total_input(layers, units, place, from_data if place == 1 else None).sigmoid()
    return units


def mean_field_bound(layers: Layers, units: list[Tensor]) -> Tensor:
    """A lower bound on `log p(v) + log Z`."""
    hidden = torch.cat(units[1:], 1)
    entropy = (torch.special.entr(hidden) + torch.special.entr(1 - hidden)).sum(1)
    return entropy - energy(layers, units)


@torch.no_grad()
def advance_chains(layers: Layers, lengths: Tensor, steps: int) -> list[Tensor]:
    """Gibbs steps on the persistent chains. Odd places come back as probabilities, which vary less."""
    units = [lengths, *(layer.chains[: len(lengths)] for layer in layers)]
    probabilities = {}
    for _ in range(steps):
        units[0] = layers[0].sample(layers[0].visible_input(units[1]), lengths)
        for place in (*range(2, len(units), 2), *range(1, len(units), 2)):
            probabilities[place] = total_input(layers, units, place).sigmoid_()
            units[place].copy_(flip(probabilities[place]))
    return [probabilities[place] if place % 2 else values.clone() for place, values in enumerate(units)]


def joint_loss(layers: Layers, data: Tensor, mean_field_steps: int, gibbs_steps: int) -> Tensor:
    """An energy difference whose gradient is that of the bound, once the chains have mixed."""
    fantasy = advance_chains(layers, chain_lengths(layers[0].lengths(data)), gibbs_steps)
    return (energy(layers, mean_field(layers, data, mean_field_steps)) - energy(layers, fantasy)).mean()
