"""Annealed importance sampling (Neal 2001) for Boltzmann machines (Salakhutdinov and Murray 2008).

The chains hold the odd hidden layers; the visible units and the even layers are summed out. The bottom layer
then adds `D * g(h)` to the log-probability, where `D` is a document's length and
`g(h) = c'h + log_normaliser(b + W'h)`. So length is an inverse temperature: one run that lengthens its
documents passes every `Z(D)` on its way. A fraction of a word is a word with tempered weights, and a machine
that is not over counts is the case `D = 1`.
"""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from reprlab.nn.deep_energy import Layers, total_input
from reprlab.nn.energy import SoftmaxLayer, flip

# Documents grow geometrically, and reach this length in the number of steps asked for.
REACH = 1024


class Annealing:
    """Runs `chains` annealed chains over the machine `layers`.

    Their mean weight estimates Z at their present document `length` and `coupling` of the upper layers.
    """

    def __init__(self, layers: Layers, chains: int) -> None:
        self.layers, self.bottom = layers, layers[0]
        self.length = self.coupling = 0.0
        self.ones = self.bottom.base.new_ones(chains)
        hidden = [flip(self.ones.outer(torch.full_like(layer.hidden_bias, 0.5))) for layer in layers]
        self.units = [self.ones, *hidden]
        self.log_weights = self.ones.double() * math.log(2) * sum(units.shape[1] for units in hidden)
        self._update_inputs()

    def move(self, length: float, coupling: float) -> None:
        """Reweigh the chains for a new `length` and `coupling`, then take a Gibbs step under those."""
        self.log_weights += self._bottom_term(length) - self._bottom_term(self.length)
        if len(self.layers) > 1 and coupling != self.coupling:
            self.log_weights += self._upper_term(coupling) - self._upper_term(self.coupling)
        self.length, self.coupling = length, coupling
        for place, inputs in self.even_inputs.items():
            self.units[place] = flip((coupling * inputs).sigmoid_())
        for place in range(1, len(self.units), 2):
            below = torch.zeros_like(self.units[1]) if place == 1 else None
            inputs = coupling * total_input(self.layers, self.units, place, below)
            self.units[place] = flip((inputs + self._from_visible() if place == 1 else inputs).sigmoid_())
        self._update_inputs()

    def log_weights_at(self, lengths: range) -> Tensor:
        """Return the chains' log weights after a move to each of `lengths`, a row each, without moving."""
        whole = torch.tensor(lengths, dtype=torch.float64, device=self.ones.device)
        return self.log_weights - self._bottom_term(self.length) + whole.outer(self._per_word())

    def _update_inputs(self) -> None:
        """Compute the inputs that the odd layers' present units give to the other layers."""
        self.inputs = self.bottom.visible_input(self.units[1])
        self.bias_term = (self.units[1] @ self.bottom.hidden_bias).double()
        self.normaliser: Tensor | None = None
        places = range(2, len(self.units), 2)
        self.even_inputs = {place: total_input(self.layers, self.units, place) for place in places}

    def _per_word(self) -> Tensor:
        if self.normaliser is None:
            self.normaliser = self.bottom.log_normaliser(self.inputs).double()
        return self.bias_term + self.normaliser

    def _split(self, length: float) -> tuple[int, float, Tensor]:
        """Return the number of whole words in `length`, and the last word's share and inputs."""
        whole = math.ceil(length) - 1
        return whole, length - whole, self.bottom.base.lerp(self.inputs, length - whole)

    def _bottom_term(self, length: float) -> Tensor | float:
        if not length:
            return 0.0
        whole, share, tempered = self._split(length)
        last = share * self.bias_term + self.bottom.log_normaliser(tempered)
        return last + whole * self._per_word() if whole else last

    def _upper_term(self, coupling: float) -> Tensor:
        term = torch.zeros_like(self.log_weights)
        for inputs in self.even_inputs.values():
            term += F.softplus(coupling * inputs).sum(1)
        for place in range(1, len(self.units), 2):
            if place > 1:
                term += coupling * (self.units[place] @ self.layers[place - 1].hidden_bias)
            if place < len(self.layers):
                term += coupling * (self.units[place] @ self.layers[place].visible_bias)
        return term

    def _from_visible(self) -> Tensor | float:
        """Draw the visible units, and return the first hidden layer's input from them."""
        if not self.length:
            return 0.0
        whole, share, tempered = self._split(self.length)
        visible = self.bottom.sample(tempered, self.ones).mul_(share)
        if whole:
            visible += self.bottom.sample(self.inputs, whole * self.ones)
        return F.linear(visible, self.bottom.weight, self.length * self.bottom.hidden_bias)


def path(layers: Layers, steps: int, length: int) -> list[tuple[float, float]]:
    """Return the (length, coupling) points that anneal `layers` to documents of `length` words.

    `steps` sets how close the points lie. A shorter document's path is the start of a longer one's, except
    for its last point.
    """
    ramp = [step / steps for step in range(1, steps + 1)]
    if not isinstance(layers[0], SoftmaxLayer):
        return [(share, share) for share in ramp]
    growth = math.log1p(REACH) / steps
    lengths = [math.expm1(growth * step) for step in range(1, math.ceil(math.log1p(length) / growth))]
    coupling = [(0.0, share) for share in ramp if len(layers) > 1]
    return coupling + [(words, 1.0) for words in (*lengths, length)]


@torch.no_grad()
def log_partition(layers: Layers, steps: int, chains: int, longest: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Return log Z of `layers` and its standard error, both indexed by document length up to `longest`.

    `chains` chains anneal along the `path` for `steps`. Units that are not counts have only the length 1.
    """
    annealing = Annealing(layers, max(chains, 2))
    log_weights = annealing.log_weights.repeat(longest + 1, 1)
    for length, coupling in path(layers, steps, longest):
        passed = range(math.floor(annealing.length) + 1, math.floor(length) + 1)
        if passed:
            log_weights[passed.start : passed.stop] = annealing.log_weights_at(passed)
        annealing.move(length, coupling)
        if not length or not isinstance(layers[0], SoftmaxLayer):
            log_weights[int(length > 0)] = annealing.log_weights
    return log_mean(log_weights.cpu())


def log_mean(log_weights: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Return the log of the mean weight in each row of `log_weights`, and its jackknife error.

    The error grows when one chain dominates.
    """
    chains = log_weights.shape[1]
    before, after = (
        F.pad(part.logcumsumexp(1), (1, -1), value=-math.inf) for part in (log_weights, log_weights.flip(1))
    )
    without_each = before.logaddexp(after.flip(1))
    errors = without_each.std(1, correction=0) * math.sqrt(chains - 1)
    return (log_weights.logsumexp(1) - math.log(chains)).numpy(), errors.numpy()


@torch.no_grad()
def annealed_hidden(layers: Layers, steps: int, chains: int, length: int) -> Tensor:
    """Return `chains` draws of the first hidden layer of `layers`, for documents of `length` words.

    Half of the `steps` anneal, and half are taken under the model itself.
    """
    annealing = Annealing(layers, chains)
    points = path(layers, steps // 2, length)
    for point in points + points[-1:] * (steps // 2):
        annealing.move(*point)
    return annealing.units[1]
