"""The order-agnostic objective: all the words after a cut, from those before it (Zheng et al. 2016)."""

import numpy as np

from reprlab.data.packed import Packed
from reprlab.nn.softmax import Targets


def cut(shuffled: Packed, cuts: int, weight: float, rng: np.random.Generator) -> tuple[Packed, Targets]:
    """Cut documents at random, and return the words before each cut, and all words after it as targets.

    In a random order, every word after the cut is equally likely to come next, and every cut is equally
    likely. So weighting the targets by D / (D - cut), where D is the document's length, estimates the whole
    document's loss without bias.

    Args:
        shuffled: The documents, each with its words in a random order.
        cuts: How many times each document is cut.
        weight: The factor on each document's loss.
        rng: The generator that places the cuts.
    """
    words = shuffled if cuts == 1 else shuffled[np.repeat(np.arange(len(shuffled)), cuts)]
    lengths, owners = words.lengths, words.owners
    # A document's cuts fall in separate strata, which lowers the variance.
    places = ((np.arange(len(words)) % cuts + rng.random(len(words))) / cuts * lengths).astype(np.int64)
    places = np.minimum(places, lengths - 1)
    before = words.positions < places[owners]
    rows = owners[~before]
    weights = lengths / (lengths - places) * (weight / cuts)
    return words.keep(before), Targets(rows, words.tokens[~before], weights[rows])
