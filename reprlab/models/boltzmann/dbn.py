"""The deep belief network (Hinton, Osindero and Teh 2006)."""

from reprlab.models.boltzmann.gaussian_rbm import StandardisingStack
from reprlab.models.registry import register


@register("dbn", hidden=[200, 100])
class Dbn(StandardisingStack):
    """A greedy stack of restricted Boltzmann machines, whose bottom layer suits the data."""

    accepts = ("text", "binary", "unit", "real")
