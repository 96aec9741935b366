"""An exported network, which runs on ONNX Runtime in the place of torch."""

from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from reprlab.data.packed import Packed
from reprlab.errors import InputError
from reprlab.models.base import Model

# A saved model that has this file opens as a GraphModel.
GRAPH_FILE = "graph.onnx"
BATCH_TEXTS = 64


class GraphModel(Model):
    """Gives the vectors that the network gave, from the graph in `file`."""

    file: Path

    @property
    def ordered(self) -> bool:
        return self.metadata["ordered"]

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        return onnxruntime.InferenceSession(self.file, providers=["CPUExecutionProvider"])

    def fit(self, data: Any, context: Any) -> NoReturn:
        raise InputError("An exported model cannot be trained.")

    def document_vectors(self, items: Packed) -> np.ndarray:
        bags, vectors = (items if len(items) else Packed.from_lists([[]])).to_sparse(self.schema.width), []
        for start in range(0, bags.shape[0], BATCH_TEXTS):
            batch = bags[start : start + BATCH_TEXTS]
            sizes = np.diff(batch.indptr)
            is_filled = np.arange(max(1, sizes.max())) < sizes[:, None]
            ids, counts = np.zeros(is_filled.shape, np.int64), np.zeros(is_filled.shape, np.float32)
            ids[is_filled], counts[is_filled] = batch.indices, batch.data
            vectors.append(self._session.run(["vectors"], {"ids": ids, "counts": counts})[0])
        return np.concatenate(vectors)[: len(items)]
