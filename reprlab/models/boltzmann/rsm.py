"""The Replicated Softmax (Salakhutdinov and Hinton 2009)."""

from reprlab.models.boltzmann.stack import BoltzmannStack, OneLayerOptions
from reprlab.models.registry import register


@register("rsm")
class Rsm(BoltzmannStack):
    """A restricted Boltzmann machine over word counts."""

    options: OneLayerOptions
