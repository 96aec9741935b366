"""Any run's vectors with the linear head that the leaderboard scores them by, saved together."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.sparse import csr_array

from reprlab.data.corpus import TrainingData
from reprlab.data.folds import choosing_folds
from reprlab.metrics.probe import Probe, fit_probe, fit_probes
from reprlab.models.base import Context
from reprlab.models.capabilities import Portable
from reprlab.models.derived.base import OnParent
from reprlab.models.predicting import LabelTask, Predicting, label_tasks, targets_of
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
        for place, task in enumerate(self.label_tasks):
            probe, strength = self._fit_task(task, data)
            weight = probe.weight if isinstance(probe.weight, np.ndarray) else probe.weight.toarray()
            # A class that every row has gets an infinite bias, which no file should hold.
            self.arrays |= {f"weight{place}": weight, f"bias{place}": probe.bias.clip(-1e4, 1e4)}
            self.metadata.setdefault("strengths", []).append(strength)
        self.calibrate(data.validation)

    def _fit_task(self, task: LabelTask, data: TrainingData) -> tuple[Probe, float]:
        both = data.train.followed_by(data.validation)
        vectors, targets = self.view_split(both), csr_array(targets_of(both, task), dtype=np.float32)

        def examples(rows: np.ndarray) -> tuple[Any, csr_array]:
            return vectors[rows], targets[rows]

        strengths, labelled = self.options.strengths, np.flatnonzero(targets.sum(axis=1))
        train, held_out = np.split(labelled, [np.searchsorted(labelled, len(data.train))])
        if not self.memorises and (folds := choosing_folds(data.train, data.validation, task["column"])):
            seen, asked = (list(map(examples, side)) for side in zip(*folds, strict=True))
            strengths = [fit_probes(seen, strengths, asked)[1]]
        return fit_probe(*examples(train), strengths, examples(held_out) if len(held_out) else None)

    @property
    def memorises(self) -> bool:
        return self.parent.memorises  # its vectors are its parent's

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
