"""Fixed orders of a document's words, for a mixture over orders (Uria, Murray and Larochelle 2014).

An order moves places and never looks at the words. So reading in it is a distribution over the documents of
each length, and so is the mean over several orders.
"""

import numpy as np

from reprlab.data.packed import Packed


def _places(words: Packed, order: int) -> np.ndarray:
    if order == 0:
        return np.arange(len(words.tokens))
    ranks = np.random.default_rng(order).integers(1 << 32, size=words.lengths.max(initial=0))
    return np.argsort((words.owners << 32) | ranks[words.positions], kind="stable")


def reordered(words: Packed, order: int) -> Packed:
    """Return each document of `words` in the order with that number. Order 0 is the one given."""
    return Packed(words.tokens[_places(words, order)], words.offsets)


def in_mixed_orders(drawn: Packed, orders: int, rng: np.random.Generator) -> Packed:
    """Return samples of the mixture, taking each document as `drawn` in a random one of the `orders`."""
    tokens, chosen = drawn.tokens.copy(), rng.integers(orders, size=len(drawn))[drawn.owners]
    for order in range(1, orders):
        tokens[_places(drawn, order)[chosen == order]] = drawn.tokens[chosen == order]
    return Packed(tokens, drawn.offsets)
