"""Any run's vectors with the linear head that the leaderboard scores them by, saved together."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.sparse import csr_array

from reprlab.data.corpus import TrainingData
from reprlab.metrics.probe import fit_probe
from reprlab.models.base import Context
from reprlab.models.capabilities import Portable
from reprlab.models.derived.base import OnParent
from reprlab.models.predicting import Predicting, label_tasks, targets_of
from reprlab.models.registry import register
from reprlab.nn.portable import Graph
from reprlab.options import Options


class ProbeOptions(Options):
    # The values of scikit-learn's C to choose from on validation.
    strengths: Annotated[list[PositiveFloat], Field(min_length=1)] = [1.0, 10.0, 100.0, 1000.0]


@register("probe")
class ProbeModel(OnParent, Predicting):
    """Logistic regression on its parent's frozen vectors, with confidences that are calibrated on
    validation.
    """

    options: ProbeOptions

    def fit(self, data: TrainingData, context: Context) -> None:
        self.adopt(context)
        self.metadata["tasks"] = label_tasks(data.train, self.name)
        splits = [(split, self.view_split(split)) for split in (data.train, data.validation)]
        for place, task in enumerate(self.label_tasks):
            targets = [(vectors, targets_of(split, task)) for split, vectors in splits]
            train, held_out = (
                (v[np.flatnonzero(t.any(1))], csr_array(t[t.any(1)], dtype=np.float32)) for v, t in targets
            )
            probe, strength = fit_probe(*train, self.options.strengths, held_out if held_out[1].nnz else None)
            weight = probe.weight if isinstance(probe.weight, np.ndarray) else probe.weight.toarray()
            # A class that every row has gets an infinite bias, which no file should hold.
            self.arrays |= {f"weight{place}": weight, f"bias{place}": probe.bias.clip(-1e4, 1e4)}
            self.metadata.setdefault("strengths", []).append(strength)
        self.calibrate(data.validation)

    def class_logits(self, items: Any) -> list[np.ndarray]:
        return [
            items @ self.arrays[f"weight{n}"] + self.arrays[f"bias{n}"] for n in range(len(self.label_tasks))
        ]

    def document_vectors(self, items: Any) -> Any:
        return items

    def add_to_graph(self, graph: Graph) -> str:
        vectors = self.parent.require(Portable).add_to_graph(graph)
        for place, task in enumerate(self.label_tasks):
            weight, bias = (
                self.arrays[f"{name}{place}"] / task["temperature"] for name in ("weight", "bias")
            )
            chances = graph.apply(
                "Sigmoid" if task["several"] else "Softmax", graph.linear(vectors, weight, bias)
            )
            graph.predictions[task["column"]] = (chances, task["classes"], task["several"])
        return vectors
