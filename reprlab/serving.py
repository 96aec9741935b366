"""The loader that an MLflow pyfunc model names. It needs nothing of MLflow's."""

import os
from functools import cached_property
from typing import Any

import numpy as np

from reprlab.errors import InputError
from reprlab.loading import load
from reprlab.metrics.promise import CONFIDENCE
from reprlab.models.base import Model
from reprlab.models.capabilities import Probabilities, Vectors


class Served:
    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def index(self) -> Any:
        """A model holds no documents. Whoever serves it names them, and a request cannot name a file."""
        from reprlab.search.index import Index

        if not (documents := os.environ.get("REPRLAB_DOCUMENTS")):
            raise InputError(
                "To search, set REPRLAB_DOCUMENTS to the file of documents before the model is served."
            )
        return Index(self.model, documents)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """Answer for each text in a list, an array or a table of one column.

        Args:
            model_input: The texts.
            params: For a model that predicts, `precision` and `confidence` as for its `predict`; 0 is none.
                With `hits` above 0 the texts are queries, and `where` is a list of COLUMN=VALUE.

        Returns:
            The hits; or the predictions, if the model makes any; or else its vectors.
        """
        if isinstance(model_input, dict) and len(model_input) == 1:
            (model_input,) = model_input.values()
        if getattr(model_input, "shape", None) == (1, 1) and np.ndim(
            cell := np.asarray(model_input, object)[0, 0]
        ):
            model_input = cell  # MLflow's signature makes one cell of a dict's list
        inputs = model_input.reshape(1) if getattr(model_input, "ndim", 1) == 0 else model_input
        params = params or {}
        if params.get("hits") or not isinstance(self.model, Vectors):
            from reprlab.search.index import parse_conditions

            return self.index.search(
                inputs, params.get("hits") or 10, parse_conditions(params.get("where", []))
            )
        if not isinstance(self.model, Probabilities):
            return self.model.encode(inputs)
        from reprlab.routing.predict import route

        return route(
            self.model, inputs, params.get("precision") or None, params.get("confidence", CONFIDENCE)
        )

    def get_raw_model(self) -> Model:
        return self.model


def _load_pyfunc(path: str) -> Served:
    # Whoever loads an MLflow model already runs the code that it carries.
    return Served(load(path, trust_code=True))
