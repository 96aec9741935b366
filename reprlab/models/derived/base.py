"""What derived models share: another model's vectors, brought to one dense, centred form."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import issparse

from reprlab.data.corpus import Split
from reprlab.data.schema import Schema
from reprlab.metrics.reduction import principal_axes
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Context, Model, Parent
from reprlab.models.capabilities import EncodesNewText
from reprlab.models.traits import Traits

SPARSE_WIDTH = 768


def fit_standard_form(vectors: Any, seed: int, width: int = SPARSE_WIDTH) -> dict[str, np.ndarray]:
    """Return the arrays that `standard_form` needs. Sparse `vectors` are cut to `width` principal axes."""
    arrays, rows = {}, unit_rows(vectors)
    if issparse(rows):
        arrays["columns"], axes = principal_axes(rows, width, seed)
        arrays["axes"] = axes.astype(np.float16)  # it halves the saved model
        return arrays | {"centre": rows.mean(axis=0)[arrays["columns"]] @ arrays["axes"].astype(np.float32)}
    return arrays | {"centre": rows.mean(axis=0)}


def standard_form(vectors: Any, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return `vectors` dense, centred and at unit length, by the `arrays` from `fit_standard_form`."""
    rows: Any = unit_rows(vectors)
    if "axes" in arrays:
        rows = rows[:, arrays["columns"]]
        used = np.flatnonzero(np.bincount(rows.indices))
        rows = rows[:, used] @ arrays["axes"][used].astype(np.float32)
    return np.asarray(unit_rows(rows - arrays["centre"]))


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the `arrays` whose names begin with `prefix` and a dot, without those."""
    return {key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(f"{prefix}.")}


def vectors_of(model: Model, split: Split, schema: Schema) -> Any:
    """Return the vectors of `model` for a `split` whose `schema` may not be the model's own."""
    return model.encode_split(split) if model.schema == schema else model.encode_known(split.texts)


class OnParent(Model):
    """A model that reads its parent's vectors, and carries that parent when it is saved."""

    traits = Traits(tier=2)

    @classmethod
    def parents(cls, options: Any) -> Mapping[str, Parent]:
        return {"init_from": Parent(EncodesNewText, required=True)}

    @property
    def parent(self) -> Model:
        """Return the model that `init_from` named."""
        return self.parts["parent"]

    def adopt(self, context: Context) -> None:
        """Take the model in `context.init_from` as the parent. Call this first in `fit`."""
        assert context.init_from is not None
        self.parts["parent"] = context.init_from

    def view_split(self, split: Split) -> Any:
        return vectors_of(self.parent, split, self.schema)

    def view_inputs(self, inputs: Any) -> Any:
        return self.parent.encode_inputs(inputs)

    def knows_a_word_of(self, text: str) -> bool:
        return self.parent.knows_a_word_of(text)
