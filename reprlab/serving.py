"""The loader that an MLflow pyfunc model names. It needs nothing of MLflow's."""

from typing import Any

import numpy as np

from reprlab.loading import load
from reprlab.models.base import Model


class Served:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        """A vector for each text in a list, an array or a table of one column."""
        if isinstance(model_input, dict) and len(model_input) == 1:
            (model_input,) = model_input.values()
        return self.model.encode(
            model_input.reshape(1) if getattr(model_input, "ndim", 1) == 0 else model_input
        )

    def get_raw_model(self) -> Model:
        return self.model


def _load_pyfunc(path: str) -> Served:
    # Whoever loads an MLflow model already runs the code that it carries.
    return Served(load(path, trust_code=True))
