"""The loader that an MLflow pyfunc model names. It needs nothing of MLflow's."""

import os
import sys
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from typing import Any

import numpy as np

from reprlab.errors import InputError, suggest
from reprlab.loading import load
from reprlab.metrics.promise import CONFIDENCE
from reprlab.models.base import Model
from reprlab.models.capabilities import Searches, Vectors
from reprlab.routing.probe import RoutingModel

PARAMETERS = ("precision", "confidence", "hits", "where")
WARM_UP_TEXT = "An example of a text."


class Served:
    """A model as MLflow calls it."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def index(self) -> Any:
        """Return the index of the documents that REPRLAB_DOCUMENTS names.

        A model holds no documents. Whoever serves it names them, and a request cannot name a file.
        """
        from reprlab.search.index import Index

        if not (documents := os.environ.get("REPRLAB_DOCUMENTS")):
            raise InputError(
                "To search, set REPRLAB_DOCUMENTS to the file of documents before the model is served."
            )
        return Index(self.model, documents)

    def warm_up(self) -> None:
        """Answer once, so that the encoders and any index are loaded before the first request comes."""
        if self.model.schema.kind != "text":
            return
        if isinstance(self.model, Vectors):
            self.predict([WARM_UP_TEXT])
        if os.environ.get("REPRLAB_DOCUMENTS") and isinstance(self.model, Searches):
            self.predict([WARM_UP_TEXT], {"hits": 1})

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """Answer for each text in a list, an array or a table of one column.

        Args:
            model_input: The texts.
            params: For a model that predicts, `precision` and `confidence` as for its `predict`; 0 is none.
                With `hits` above 0 the texts are queries, and `where` is a list of COLUMN=VALUE.

        Returns:
            The hits; or the predictions, if the model makes any; or else its vectors.
        """
        try:
            return self._answer(model_input, params or {})
        except InputError as error:
            raise _as_bad_request(error) from None

    def _answer(self, model_input: Any, params: dict[str, Any]) -> Any:
        _refuse_unknown(params, PARAMETERS)
        if isinstance(model_input, dict) and len(model_input) == 1:
            (model_input,) = model_input.values()
        is_one_cell = getattr(model_input, "shape", None) == (1, 1)
        if is_one_cell and np.ndim(cell := np.asarray(model_input, object)[0, 0]):
            model_input = cell  # MLflow's signature makes one cell of a dict's list
        inputs = model_input.reshape(1) if getattr(model_input, "ndim", 1) == 0 else model_input
        if params.get("hits") or not isinstance(self.model, Vectors):
            from reprlab.search.index import parse_conditions

            return self.index.search(
                inputs, params.get("hits") or 10, parse_conditions(params.get("where", []))
            )
        if not isinstance(self.model, RoutingModel):
            return self.model.encode(inputs)
        from reprlab.routing.predict import route

        return route(
            self.model, inputs, params.get("precision") or None, params.get("confidence", CONFIDENCE)
        )

    def get_raw_model(self) -> Model:
        """Return the reprlab model, as MLflow's method of this name expects."""
        return self.model


def _refuse_unknown(params: Iterable[str], known: Collection[str]) -> None:
    for name in params:
        if name not in known:
            raise InputError(f"params: this model takes no {name!r:.40}. {suggest(name, known)}")


def _as_bad_request(error: InputError) -> Exception:
    """Return an `error` in MLflow's own class too, since its server hides the message of any other."""
    if not (exceptions := sys.modules.get("mlflow.exceptions")):
        return error
    kind: Any = type("InputError", (exceptions.MlflowException, InputError), {})
    return kind.invalid_parameter_value(str(error))


@cache
def _check_params_before_mlflow(pyfunc: Any) -> None:
    """Make MLflow refuse an unknown parameter for our models.

    It would drop that before the model is called, so `precison` would route with no threshold. It has no
    setting or hook for this.
    """
    enforce = pyfunc._enforce_params_schema

    def checked(params: Any, schema: Any) -> Any:
        names = [spec.name for spec in schema.params] if schema else []
        if isinstance(params, dict) and {"hits", "where"} <= set(names) <= set(PARAMETERS):
            try:
                _refuse_unknown(params, names)
            except InputError as error:
                raise _as_bad_request(error) from None
        return enforce(params, schema)

    pyfunc._enforce_params_schema = checked


def _load_pyfunc(path: str) -> Served:
    if hasattr(pyfunc := sys.modules.get("mlflow.pyfunc"), "_enforce_params_schema"):
        _check_params_before_mlflow(pyfunc)
    # Whoever loads an MLflow model already runs the code that it carries.
    served = Served(load(path, trust_code=True))
    served.warm_up()
    return served
