"""The restricted Boltzmann machine, trained by contrastive divergence (Hinton 2002)."""

from reprlab.models.boltzmann.stack import BoltzmannStack, OneLayerOptions
from reprlab.models.registry import register
from reprlab.nn.energy import BernoulliLayer, EnergyLayer


@register("rbm")
class Rbm(BoltzmannStack):
    """A Boltzmann machine of binary visible and hidden units. On text it models which words are present."""

    options: OneLayerOptions
    accepts = ("text", "binary", "unit")

    def bottom_type(self) -> type[EnergyLayer]:
        return BernoulliLayer
