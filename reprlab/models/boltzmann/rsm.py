"""The Replicated Softmax (Salakhutdinov and Hinton 2009)."""

from typing import Annotated

from pydantic import Field

from reprlab.models.boltzmann.stack import BoltzmannOptions, BoltzmannStack
from reprlab.models.registry import register
from reprlab.nn.energy import EnergyLayer, SoftmaxLayer
from reprlab.options import Widths


class RsmOptions(BoltzmannOptions):
    hidden: Annotated[Widths, Field(max_length=1)] = [200]


@register("rsm")
class Rsm(BoltzmannStack):
    """A restricted Boltzmann machine over word counts."""

    options: RsmOptions

    def bottom_type(self) -> type[EnergyLayer]:
        return SoftmaxLayer
