"""The restricted Boltzmann machine with Gaussian visible units (Hinton and Salakhutdinov 2006)."""

import numpy as np
from pydantic import PositiveFloat

from reprlab.data.schema import Items
from reprlab.models.boltzmann.stack import BoltzmannOptions, BoltzmannStack, OneLayerOptions
from reprlab.models.registry import register
from reprlab.nn.energy import EnergyLayer, GaussianLayer


class NoiseOptions(BoltzmannOptions):
    """The options of a stack that may have Gaussian visible units."""

    # For Gaussian units: their standard deviation given the hidden units, as a share of the data's.
    noise: PositiveFloat = 0.7


class StandardisingStack(BoltzmannStack):
    """A stack whose bottom layer may be Gaussian."""

    options: NoiseOptions

    def initialise(self, depth: int, train: Items) -> None:
        super().initialise(depth, train)
        layer = self.stack[depth]
        if isinstance(layer, GaussianLayer) and isinstance(train, np.ndarray):
            variance = train.var(0, np.float64)
            if self.schema.kind == "unit":
                # Grey levels share a unit, and a pixel that is nearly always off must not be magnified.
                variance[:] = variance.mean()
            layer.mean.copy_(self.tensor(train.mean(0, np.float64)))
            layer.scale.copy_(self.tensor(self.options.noise * np.sqrt(np.where(variance, variance, 1))))


class GaussianRbmOptions(OneLayerOptions, NoiseOptions):
    """The options of `gaussian_rbm`."""


@register("gaussian_rbm")
class GaussianRbm(StandardisingStack):
    """A restricted Boltzmann machine over real values, which it standardises itself."""

    options: GaussianRbmOptions
    accepts = ("real", "unit")

    def bottom_type(self) -> type[EnergyLayer]:
        return GaussianLayer
