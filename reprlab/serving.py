"""The loader that an MLflow pyfunc model names. It needs nothing of MLflow's."""

from typing import Any

import numpy as np

from reprlab.data.schema import as_texts
from reprlab.loading import load
from reprlab.models.base import Model
from reprlab.models.capabilities import Probabilities


class Served:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """Answer for each text in a list, an array or a table of one column.

        Args:
            model_input: The texts.
            params: For a model that predicts, `precision` leaves unsure labels empty; 0 labels every text.

        Returns:
            A table of `label`, `confidence` and `runner_up` if the model predicts, and otherwise its vectors.
        """
        if isinstance(model_input, dict) and len(model_input) == 1:
            (model_input,) = model_input.values()
        if getattr(model_input, "shape", None) == (1, 1) and np.ndim(
            cell := np.asarray(model_input, object)[0, 0]
        ):
            model_input = cell  # MLflow's signature makes one cell of a dict's list
        inputs = model_input.reshape(1) if getattr(model_input, "ndim", 1) == 0 else model_input
        if not isinstance(self.model, Probabilities):
            return self.model.encode(inputs)
        from reprlab.routing.predict import route

        listed = as_texts(inputs) if self.model.schema.kind == "text" else np.asarray(inputs)
        return route(self.model, listed, (params or {}).get("precision") or None)

    def get_raw_model(self) -> Model:
        return self.model


def _load_pyfunc(path: str) -> Served:
    # Whoever loads an MLflow model already runs the code that it carries.
    return Served(load(path, trust_code=True))
