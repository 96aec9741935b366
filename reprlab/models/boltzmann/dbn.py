"""The deep belief network (Hinton, Osindero and Teh 2006)."""

from reprlab.models.boltzmann.stack import BoltzmannStack
from reprlab.models.registry import register
from reprlab.nn.energy import BernoulliLayer, EnergyLayer, SoftmaxLayer


@register("dbn", hidden=[200, 100])
class Dbn(BoltzmannStack):
    """A greedy stack of restricted Boltzmann machines, with a Replicated Softmax at the bottom for text."""

    accepts = ("text", "binary", "unit")

    def bottom_type(self) -> type[EnergyLayer]:
        return SoftmaxLayer if self.schema.kind == "text" else BernoulliLayer
