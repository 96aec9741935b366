"""A network over a bag of words as plain arrays, so that a model which reads its vectors needs no torch."""

from typing import Any, NoReturn

import numpy as np
from scipy.special import expit

from reprlab.data.packed import Packed
from reprlab.errors import InputError
from reprlab.models.base import Model

# The fact by which a saved one is known. It holds the activation, the length power and whether order is read.
FROZEN = "frozen"
_ACTIVATIONS: dict[str, Any] = {
    "sigmoid": expit,
    "tanh": np.tanh,
    "relu": lambda rows: rows.clip(0),
    "linear": np.asarray,
}


class FrozenNetwork(Model):
    """Sums a `table`'s rows, and passes that through its layers once for each of its first `biases`."""

    @property
    def ordered(self) -> bool:
        return self.metadata[FROZEN]["ordered"]

    def fit(self, data: Any, context: Any) -> NoReturn:
        raise InputError("A frozen model cannot be trained.")

    def document_vectors(self, items: Packed) -> np.ndarray:
        blueprint, arrays = self.metadata[FROZEN], self.arrays
        activate = _ACTIVATIONS[blueprint["activation"]]
        sums = items.to_sparse(self.schema.width) @ arrays["table"]
        sums *= items.lengths.clip(1)[:, None].astype(np.float32) ** -np.float32(blueprint["length_power"])
        states = activate(sums + arrays["biases"][:, None])
        for depth in range(blueprint["layers"]):
            states = activate(states @ arrays[f"weight{depth}"] + arrays[f"bias{depth}"])
        return states.sum(axis=0)
