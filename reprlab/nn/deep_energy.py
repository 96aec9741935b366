"""One undirected machine, whose energy is the sum of its layers' (Salakhutdinov and Hinton 2009).

`units` lists the visible units, then each hidden layer's. Those at even places are independent given those
at odd places, and the other way round.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from reprlab.nn.contrastive import chain_lengths
from reprlab.nn.energy import EnergyLayer, flip, with_gain

Layers = Sequence[EnergyLayer]


def energy(layers: Layers, units: list[Tensor]) -> Tensor:
    """Return the energy under `layers` of each example of `units`."""
    return torch.stack([layer.energy(*units[i : i + 2]) for i, layer in enumerate(layers)]).sum(0)


def total_input(layers: Layers, units: list[Tensor], place: int, below: Tensor | None = None) -> Tensor:
    """Return the input under `layers` to the hidden `units` at `place`, from both neighbours.

    Give `below`, the input from the lower neighbour, if it is already known.
    """
    below = layers[place - 1].hidden_input(units[place - 1]) if below is None else below
    return below + layers[place].visible_input(units[place + 1]) if place < len(layers) else below


@torch.no_grad()
def mean_field(layers: Layers, visible: Tensor, steps: int) -> list[Tensor]:
    """Return the units of the factorial posterior under `layers`, given `visible`.

    A feed-forward pass gives the start, and `steps` rounds of coordinate ascent follow.
    """
    from_data = layers[0].hidden_input(visible)
    units = [visible, with_gain(from_data, layers[0].up).sigmoid()]
    for layer in layers[1:]:
        units.append(layer(units[-1]))
    for _ in range(steps):
        for place in range(1, len(units)):
            units[place] = total_input(layers, units, place, from_data if place == 1 else None).sigmoid()
    return units


def mean_field_bound(layers: Layers, units: list[Tensor]) -> Tensor:
    """Return the lower bound on `log p(v) + log Z` under `layers` that the posterior `units` gives."""
    hidden = torch.cat(units[1:], 1)
    entropy = (torch.special.entr(hidden) + torch.special.entr(1 - hidden)).sum(1)
    return entropy - energy(layers, units)


@torch.no_grad()
def advance_chains(layers: Layers, lengths: Tensor, steps: int) -> list[Tensor]:
    """Take `steps` Gibbs steps on the persistent chains of `layers`, and return their units.

    `lengths` has each chain's document length. Odd places come back as probabilities, which vary less.
    """
    units = [lengths, *(layer.chains[: len(lengths)] for layer in layers)]
    probabilities = {}
    for _ in range(steps):
        units[0] = layers[0].sample(layers[0].visible_input(units[1]), lengths)
        for place in (*range(2, len(units), 2), *range(1, len(units), 2)):
            probabilities[place] = total_input(layers, units, place).sigmoid_()
            units[place].copy_(flip(probabilities[place]))
    return [probabilities[place] if place % 2 else values.clone() for place, values in enumerate(units)]


def joint_loss(layers: Layers, data: Tensor, mean_field_steps: int, gibbs_steps: int) -> Tensor:
    """Return the energy under `layers` of the posterior of `data`, less that of the persistent chains.

    The posterior takes `mean_field_steps` and the chains `gibbs_steps`. Once the chains have mixed,
    descending this loss ascends the mean-field bound.
    """
    fantasy = advance_chains(layers, chain_lengths(layers[0].lengths(data)), gibbs_steps)
    return (energy(layers, mean_field(layers, data, mean_field_steps)) - energy(layers, fantasy)).mean()
