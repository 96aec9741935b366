"""The model `tuned_encoder`: a sentence encoder, fine-tuned on the labels and on its parent's guesses.

Where labels are few, the parent's router labels the other rows, and the encoder learns from the more
confident of those, with some of their words hidden (Xie et al. 2020).
"""

from abc import ABC
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from reprlab.data.corpus import Split, TrainingData
from reprlab.errors import InputError
from reprlab.metrics.labels import indicator
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Context, Model, Parent
from reprlab.models.baselines.sentence_encoder import SentenceEncoder
from reprlab.models.derived.base import OnParent, vectors_of
from reprlab.models.derived.fusion import OfViews
from reprlab.models.registry import register
from reprlab.options import Fraction
from reprlab.routing import few_labels
from reprlab.routing.label_tuning import tune_on_labels
from reprlab.routing.tasks import label_tasks
from reprlab.routing.training_rows import TrainingRows
from reprlab.training.options import TrainingOptions

# A labelled row counts this often beside the guesses.
REPEATS = 3
# This share of each class's guesses, the least confident, is left out.
LOW_CONFIDENCE_SHARE = 0.25
LOGIT_SCALE, MOST_TOKENS = 20, 128


class TuningOptions(TrainingOptions):
    """The options of `tuned_encoder`."""

    epochs: PositiveInt = 1
    min_steps: NonNegativeInt = 60
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 1e-4
    clip_norm: PositiveFloat | None = 1.0
    # The most unlabelled rows of one class that it learns from.
    guesses: PositiveInt = 35
    # The share of a text's words that is hidden at each step.
    word_dropout: Fraction = 0.1


class HoldsEncoder(ABC):  # noqa: B024
    """Is a sentence encoder, or may have one among its parts."""

    @classmethod
    def __subclasshook__(cls, model: type) -> bool:
        return issubclass(model, SentenceEncoder | OfViews | OnParent)


@register("tuned_encoder")
class TunedEncoder(OnParent):
    """Gives the vectors of its parent's first sentence encoder, after fine-tuning. It carries the weights."""

    options: TuningOptions
    supervised = True

    @classmethod
    def parents(cls, options: Any) -> Mapping[str, Parent]:
        return {"init_from": Parent(HoldsEncoder, required=True)}

    def fit(self, data: TrainingData, context: Context) -> None:
        teacher = context.init_from
        assert teacher is not None
        encoder = next((part for part in teacher.family() if isinstance(part, SentenceEncoder)), None)
        if encoder is None:
            raise InputError(f"init_from: {teacher.name} holds no sentence_encoder to fine-tune.")
        texts, labels = self._examples(teacher, data.train, np.random.default_rng(context.seed))
        self.parts["parent"] = encoder.with_weights(self._tuned(encoder, texts, labels, context))

    def _examples(
        self, teacher: Model, train: Split, rng: np.random.Generator
    ) -> tuple[list[str], np.ndarray]:
        """Return texts, and for each its share of each class."""
        task, texts = label_tasks(train, self.name)[0], train.texts
        training = TrainingRows(teacher, task, train, vectors_of(teacher, train, self.schema), len(train))
        classes, labels = task.classes, train.labels(task.column)
        examples = [(texts[row], labels[row]) for row in training.labelled]
        if training.are_few:
            examples += [
                (text, [classes[n]]) for text, n in few_labels.name_examples(classes, training.described)
            ]
        if (
            training.pool
            and not task.several
            and (known := few_labels.together(training.at(training.labelled), training.names))[1].nnz > 1
        ):
            balancing = (
                few_labels.CLASS_BALANCING
                if len(training.labelled)
                else few_labels.CLASS_BALANCING_WITHOUT_LABELS
            )
            guessed, confidence = training.pool.guesses(known[0], known[1].indices, balancing)
            examples, rows = examples * REPEATS, training.unlabelled[training.pool.kept]
            for place in np.unique(guessed):
                in_class = guessed == place
                threshold = np.quantile(confidence[in_class], LOW_CONFIDENCE_SHARE)
                confident = rng.permutation(rows[in_class & (confidence >= threshold)])
                examples += [(texts[row], [classes[place]]) for row in confident[: self.options.guesses]]
        if not examples:
            raise InputError(f"{self.name} needs labelled rows, or classes whose names are words.")
        targets = indicator([names for _, names in examples], classes).toarray()
        return [text for text, _ in examples], targets / targets.sum(axis=1, keepdims=True)

    def _tuned(self, encoder: SentenceEncoder, texts: list[str], labels: np.ndarray, context: Context) -> Any:
        """Return a torch copy of `encoder`, fine-tuned on `texts` and their `labels`."""
        import torch
        from torch.nn import functional as F

        vectors = encoder.encode_known(texts)
        centre = vectors.mean(axis=0)
        class_means = np.asarray(unit_rows(labels.T @ unit_rows(vectors - centre)))

        def loss(batch: torch.Tensor, head: Any, rows: np.ndarray) -> torch.Tensor:
            logits = LOGIT_SCALE * batch @ F.normalize(head[0]).T
            return F.cross_entropy(logits, torch.as_tensor(labels[rows]).to(logits))

        trained, _, self.history = tune_on_labels(
            encoder, texts, [class_means], loss, self.options, context,
            name=self.name, centre=centre, max_tokens=MOST_TOKENS, word_dropout=self.options.word_dropout,
        )  # fmt: skip
        return trained

    def document_vectors(self, items: Any) -> np.ndarray:
        return items
