"""The model `probe`: any run's vectors with the classifier on top. Evaluation and `predict` use this one."""

from collections.abc import Mapping
from itertools import chain
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.sparse import csr_array, issparse, vstack

from reprlab.data.corpus import Split, TrainingData
from reprlab.data.folds import choosing_folds
from reprlab.metrics.labels import indicator
from reprlab.models.base import Context
from reprlab.models.capabilities import Portable
from reprlab.models.derived.base import OnParent
from reprlab.models.predicting import LabelTask, Predicting, label_tasks
from reprlab.models.registry import register
from reprlab.nn.portable import Graph
from reprlab.options import Options
from reprlab.routing.classifier import Classifier, Examples, fit_classifier, fit_folds

SPARSE_PARTS = ("data", "indices", "indptr")


class ProbeOptions(Options):
    # The values of scikit-learn's C to choose from on validation.
    strengths: Annotated[list[PositiveFloat], Field(min_length=1)] = [1.0, 10.0, 100.0, 1000.0]


@register("probe")
class ProbeModel(OnParent, Predicting):
    """Logistic regression on its parent's frozen vectors, with confidences calibrated on validation."""

    options: ProbeOptions

    def fit(self, data: TrainingData, context: Context) -> None:
        self.adopt(context)
        vectors = [self.view_split(split) for split in (data.train, data.validation)]
        self.learn(label_tasks(data.train, self.name), data.train, data.validation, vectors)

    def learn(
        self, tasks: list[LabelTask], train: Split, validation: Split, vectors: list[Any]
    ) -> dict[str, list[list[str]]]:
        """Fit a classifier for each of `tasks`, on the `vectors` of the two splits.

        Returns:
            For each column whose validation rows were too few to choose on, the labels that were predicted
            for the rows of its `choosing_folds`, one fold after another.
        """
        self.metadata |= {"tasks": tasks, "strengths": [], "converged": []}
        both = vstack(vectors, "csr") if issparse(vectors[0]) else np.vstack(vectors)
        out_of_fold = {}
        for place, task in enumerate(tasks):
            labels = train.labels(task["column"]) + validation.labels(task["column"])
            classes = task["classes"] + sorted(set(chain(*labels)) - set(task["classes"]))
            everything, strengths = (both, indicator(labels, classes)), self.options.strengths
            if not self.memorises and (folds := choosing_folds(train, validation, task["column"])):
                seen, asked = (
                    [_pick(everything, rows) for rows in side] for side in zip(*folds, strict=True)
                )
                fitted, strength = fit_folds(seen, strengths, asked)
                guesses = vstack([predict(rows) for predict, (rows, _) in zip(fitted, asked, strict=True)])
                out_of_fold[task["column"]] = [[classes[c] for c in row] for row in guesses.tolil().rows]
                strengths = [strength]
            labelled = np.flatnonzero(list(map(bool, labels)))
            taught, held_out = np.split(labelled, [np.searchsorted(labelled, len(train))])
            choice = _pick(everything, held_out) if len(held_out) else None
            self._keep(place, *fit_classifier(_pick(everything, taught), strengths, choice))
        self.calibrate(validation, items=vectors[1])
        return out_of_fold

    def _keep(self, place: int, classifier: Classifier, strength: float) -> None:
        known = slice(len(self.label_tasks[place]["classes"]))
        weight = classifier.weight[:, known]
        if issparse(weight):
            self.arrays |= {f"weight{place}.{part}": getattr(weight, part) for part in SPARSE_PARTS}
        else:
            self.arrays[f"weight{place}"] = np.ascontiguousarray(weight)
        # A class that every row has gets an infinite bias, which no file should hold.
        self.arrays[f"bias{place}"] = classifier.bias[known].clip(-1e4, 1e4)
        self.metadata["strengths"].append(strength)
        self.metadata["converged"].append(bool(classifier.converged))

    @property
    def classifiers(self) -> list[Classifier]:
        """The classifier of each label column."""
        return [
            Classifier(_weight(self.arrays, place), self.arrays[f"bias{place}"], task["several"])
            for place, task in enumerate(self.label_tasks)
        ]

    @property
    def memorises(self) -> bool:
        return self.parent.memorises  # its vectors are its parent's

    def class_logits(self, items: Any) -> list[np.ndarray]:
        return [classifier.logits(items) for classifier in self.classifiers]

    def document_vectors(self, items: Any) -> Any:
        return items

    def add_to_graph(self, graph: Graph) -> str:
        vectors = self.parent.require(Portable).add_to_graph(graph)
        for task, own in zip(self.label_tasks, self.classifiers, strict=True):
            weight = own.weight if isinstance(own.weight, np.ndarray) else own.weight.toarray()
            logits = graph.linear(vectors, weight / task["temperature"], own.bias / task["temperature"])
            chances = graph.apply("Sigmoid" if task["several"] else "Softmax", logits)
            graph.predictions[task["column"]] = (chances, task["classes"], task["several"])
        return vectors


def _pick(examples: Examples, rows: np.ndarray) -> Examples:
    return examples[0][rows], examples[1][rows]


def _weight(arrays: Mapping[str, np.ndarray], place: int) -> np.ndarray | csr_array:
    if f"weight{place}" in arrays:
        return arrays[f"weight{place}"]
    data, indices, starts = (arrays[f"weight{place}.{part}"] for part in SPARSE_PARTS)
    return csr_array((data, indices, starts), (len(starts) - 1, len(arrays[f"bias{place}"])))
