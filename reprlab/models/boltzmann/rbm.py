"""The restricted Boltzmann machine, trained by contrastive divergence (Hinton 2002)."""

from typing import Annotated

from pydantic import Field

from reprlab.models.boltzmann.stack import BoltzmannOptions, BoltzmannStack
from reprlab.models.registry import register
from reprlab.nn.energy import BernoulliLayer, EnergyLayer
from reprlab.options import Widths


class RbmOptions(BoltzmannOptions):
    hidden: Annotated[Widths, Field(max_length=1)] = [200]


@register("rbm")
class Rbm(BoltzmannStack):
    """Binary visible and hidden units; on text, which words are present."""

    options: RbmOptions
    accepts = ("text", "binary", "unit")

    def bottom_type(self) -> type[EnergyLayer]:
        return BernoulliLayer
