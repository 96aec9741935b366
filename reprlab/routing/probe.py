"""Models that carry a router, and the plainest of them, `probe`: any run's vectors with a router on top."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.sparse import issparse

from reprlab.data.corpus import Split, TrainingData
from reprlab.errors import InputError, suggest
from reprlab.metrics.promise import CONFIDENCE
from reprlab.models.base import Context, Model
from reprlab.models.capabilities import JoinsViews, Portable, Span
from reprlab.models.derived.base import OnParent
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.nn.portable import OnnxGraph
from reprlab.options import Options
from reprlab.routing.fitting import fit_to_every_label, fit_to_training
from reprlab.routing.promising import Promise
from reprlab.routing.router import Decisions, Router
from reprlab.routing.storage import ROUTER_FILE, load_router, save_router, stored_router
from reprlab.routing.tasks import label_tasks

if TYPE_CHECKING:
    import pandas as pd


class RoutingModel(Model):
    """A model whose `router` turns its vectors into labels."""

    supervised = True
    router: Router

    def decisions(
        self,
        inputs: Any,
        precision: float | None = None,
        confidence: float = CONFIDENCE,
        promises: Sequence[Promise | None] = (),
    ) -> list[Decisions]:
        """Return the router's decisions on `inputs`. The other arguments are those of `Router.decide`."""
        vectors = self.encode_inputs(inputs)
        has_known_word = np.ones(vectors.shape[0], bool)
        if self.schema.kind == "text":
            has_known_word[:] = list(map(self.knows_a_word_of, self.schema.texts(inputs)))
        return self.router.decide(vectors, has_known_word, precision, confidence, promises)

    def predict(
        self, texts: Any, precision: float | None = None, confidence: float = CONFIDENCE
    ) -> dict[str, list[list[str]]]:
        """Give each text its labels.

        Args:
            texts: As for `encode`.
            precision: The share of the labels that must be right. Texts that are too unsure for it get none.
                If together they are plainly unlike the rows that tested it, none gets a label, and that is
                logged.
            confidence: The chance that this promise holds.

        Returns:
            For each label column, a list of labels for each text. It is empty for a text that is like nothing
            in training, or like the examples of "none of these".
        """
        decisions = self.decisions(texts, precision, confidence)
        for found in decisions:
            if found.promise and found.promise.problem:
                logging.getLogger("reprlab").warning(
                    "No text gets a %s. %s", found.task.column, found.promise.problem
                )
        return {found.task.column: found.labels for found in decisions}

    def predict_proba(self, texts: Any, label: str | None = None) -> "pd.DataFrame":
        import pandas as pd

        classes = {task.column: task.classes for task in self.router.tasks}
        if (column := label or next(iter(classes))) not in classes:
            raise InputError(f"label: the model predicts no column {column!r}. {suggest(column, classes)}")
        return pd.DataFrame(
            self.router.probabilities(self.encode_inputs(texts))[column], columns=classes[column]
        )

    def predictions(self, items: Any) -> dict[str, list[list[str]]]:
        return self.router.guesses(self.document_vectors(items))

    def _save_files(self, folder: Path) -> None:
        self.metadata["tasks"] = list(map(asdict, self.router.tasks))
        super()._save_files(folder)
        save_router(self.router, folder / ROUTER_FILE)

    def _load_files(self, folder: Path) -> None:
        super()._load_files(folder)
        if (folder / ROUTER_FILE).exists():
            self.router = load_router(folder / ROUTER_FILE)
            return
        # Before format 3, the router lay among the model's own facts and arrays.
        self.router, self.arrays = stored_router(self.metadata, self.arrays | self._last_layers()), {}

    def _last_layers(self) -> dict[str, np.ndarray]:
        """Return the classifiers' arrays, as `stored_router` names them, if they are part of a network."""
        return {}


def require_router(model: Model) -> RoutingModel:
    """Return the `model` itself if it carries a router, and raise InputError if not."""
    if not isinstance(model, RoutingModel):
        raise InputError(f"The model {model.name} does not give probabilities of labels.")
    return model


class ProbeOptions(Options):
    # The values of scikit-learn's C to choose from on validation.
    strengths: Annotated[list[PositiveFloat], Field(min_length=1)] = [1.0, 10.0, 100.0, 1000.0]


@register("probe")
class Probe(OnParent, RoutingModel, JoinsViews):
    """Logistic regression on its parent's frozen vectors, with calibrated confidences."""

    options: ProbeOptions
    traits = Traits(learns_every_label=True, tier=2)

    @classmethod
    def on(cls, parent: Model, router: Router) -> "Probe":
        """Return the probe whose `router` was fitted on the vectors of `parent`."""
        probe = cls("probe", ProbeOptions(), parent.schema)
        probe.parts["parent"], probe.router = parent, router
        probe.metadata = {key: parent.metadata[key] for key in ("requirements",) if key in parent.metadata}
        return probe

    def fit(self, data: TrainingData, context: Context) -> None:
        self.adopt(context)
        splits: Sequence[Split] = [data.train, data.validation, *filter(None, [context.spare_labels])]
        vectors, tasks = list(map(self.view_split, splits)), label_tasks(data.train, self.name)
        strengths = self.options.strengths
        scored = fit_to_training(self.parent, tasks, (data.train, data.validation), vectors[:2], strengths)[0]
        self.router = fit_to_every_label(
            self.parent, scored, splits, vectors, strengths, by_time=context.is_split_by_time
        )

    @property
    def memorises(self) -> bool:
        return self.parent.memorises  # its vectors are its parent's

    @property
    def spans(self) -> list[Span]:
        return self.parent.spans if isinstance(self.parent, JoinsViews) else []

    def document_vectors(self, items: Any) -> Any:
        return items

    def add_to_graph(self, graph: OnnxGraph) -> str:
        vectors = self.parent.require(Portable).add_to_graph(graph)
        for column in self.router.columns:
            task, temperature, weight = column.task, column.temperature, column.classifier.weight
            dense: Any = weight.toarray() if issparse(weight) else weight  # type: ignore[union-attr]
            logits = graph.linear(vectors, dense / temperature, column.classifier.bias / temperature)
            probabilities = graph.apply("Sigmoid" if task.several else "Softmax", logits)
            graph.predictions[task.column] = (probabilities, task.classes, task.several)
        return vectors
