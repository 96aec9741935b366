"""Fine-tuning: a pre-trained encoder and a head per label column, or the same network from scratch."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import Split, TrainingData
from reprlab.data.schema import Items
from reprlab.errors import InputError
from reprlab.models.base import Context, Parent
from reprlab.models.capabilities import FineTunable
from reprlab.models.neural import NeuralModel
from reprlab.models.registry import register
from reprlab.nn.encoder import Activation, Encoder, Scaling
from reprlab.options import Fraction, Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase


class ClassifierOptions(TrainingOptions):
    # The control's network. With init_from, the encoder is that model's and these three are unused.
    hidden: Widths = [200, 100]
    activation: Activation = "sigmoid"
    scaling: Scaling = "none"
    frozen: bool = False
    # The share of each class's training examples whose labels are used.
    label_fraction: Annotated[float, Field(gt=0, le=1)] = 1.0
    dropout: Fraction = 0.2


@dataclass(frozen=True)
class Labelled:
    items: Items
    # Per label column, a 0/1 matrix of examples by classes.
    targets: list[np.ndarray]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.items[rows], [target[rows] for target in self.targets])


@register("classifier")
class Classifier(NeuralModel):
    """An encoder trained on labels, from `init_from` or from random weights."""

    options: ClassifierOptions
    accepts = ("text", "binary", "unit", "real")
    supervised = True

    @classmethod
    def parents(cls, options: ClassifierOptions) -> Mapping[str, Parent]:
        return {"init_from": Parent(FineTunable)}

    def survey(self, data: TrainingData, context: Context) -> dict[str, Any]:
        tasks = []
        for column in data.train.label_columns:
            labels = data.train.labels(column)
            if classes := sorted(set(chain.from_iterable(labels))):
                tasks.append(
                    {"column": column, "classes": classes, "several": any(len(row) > 1 for row in labels)}
                )
        if not tasks:
            raise InputError("classifier needs labelled training rows. Set the corpus's `label`.")
        if context.init_from is not None:
            return {"tasks": tasks, "encoder": context.init_from.require(FineTunable).encoder().blueprint}
        widths = [self.schema.width, *self.options.hidden]
        blueprint = {"widths": widths, "activation": self.options.activation, "scaling": self.options.scaling}
        return {"tasks": tasks, "encoder": blueprint}

    def build(self) -> None:
        self.body = Encoder(**self.facts["encoder"])
        width = self.facts["encoder"]["widths"][-1]
        self.heads = nn.ModuleList(nn.Linear(width, len(task["classes"])) for task in self.facts["tasks"])

    def usable(self, items: Items) -> Items:
        return items  # rows must stay in step with their labels

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        if context.init_from is not None:
            self.body.load_state_dict(context.init_from.require(FineTunable).encoder().state_dict())
        examples = self._labelled(train, data.train)
        examples = examples[choose_rows(examples.targets[0], self.options.label_fraction, context.seed)]
        self.facts["labelled_examples"] = len(examples)
        parameters = (self.heads if self.options.frozen else self).parameters()
        held_out = self._labelled(validation, data.validation)
        yield Phase("finetune", parameters, self.loss, examples, held_out, self.options, self.error)

    def _labelled(self, items: Items, split: Split) -> Labelled:
        targets = []
        for task in self.facts["tasks"]:
            places = {label: place for place, label in enumerate(task["classes"])}
            target = np.zeros((len(split), len(places)), bool)
            for row, labels in enumerate(split.labels(task["column"])):
                target[row, [places[label] for label in labels if label in places]] = True
            targets.append(target)
        return Labelled(items, targets)[np.flatnonzero(np.any([target.any(1) for target in targets], axis=0))]

    def _logits(self, batch: Items) -> list[Tensor]:
        with torch.set_grad_enabled(torch.is_grad_enabled() and not self.options.frozen):
            code = self.body(self.dense(batch), self.options.dropout)
        return [head(code) for head in self.heads]

    def loss(self, batch: Labelled, rng: np.random.Generator) -> Tensor:
        """The sum over label columns. An example without a label in one adds nothing to it."""
        losses = []
        for task, logits, array in zip(
            self.facts["tasks"], self._logits(batch.items), batch.targets, strict=True
        ):
            target = self.tensor(array, logits.dtype)
            if task["several"]:
                each = F.binary_cross_entropy_with_logits(logits, target, reduction="none").sum(1)
                losses.append((each * target.any(1)).mean())
            else:
                losses.append(F.cross_entropy(logits, target))
        return torch.stack(losses).sum()

    def error(self, batch: Labelled, rng: np.random.Generator) -> Tensor:
        """The error rate, which still falls after the cross-entropy has turned. The latter breaks ties."""
        chosen = zip(self._choose(batch.items), map(self.tensor, batch.targets), strict=True)
        wrong = [((guess != target).any(1) & target.any(1)).float().mean() for guess, target in chosen]
        return torch.stack(wrong).mean() + 1e-4 * self.loss(batch, rng)

    def _choose(self, batch: Items) -> list[Tensor]:
        """The best class always, and for a column with several labels also any that is likelier than not."""
        return [
            F.one_hot(logits.argmax(1), logits.shape[1]).bool() | ((logits > 0) & task["several"])
            for task, logits in zip(self.facts["tasks"], self._logits(batch), strict=True)
        ]

    def predictions(self, items: Items) -> dict[str, list[list[str]]]:
        chosen = self.in_batches(lambda batch: torch.cat(self._choose(batch), 1), items)
        ends = np.cumsum([len(task["classes"]) for task in self.facts["tasks"]])
        return {
            task["column"]: [[task["classes"][place] for place in np.flatnonzero(row)] for row in matrix]
            for task, matrix in zip(self.facts["tasks"], np.split(chosen, ends[:-1], axis=1), strict=True)
        }

    def embed(self, batch: Items) -> Tensor:
        return self.body(self.dense(batch))


def choose_rows(target: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """That share of each class, and at least one. A run and its control get the same rows from one seed."""
    by_class = defaultdict(list)
    classes = np.where(target.any(1), target.argmax(1), -1)
    for row in np.random.default_rng(seed).permutation(len(target)):
        by_class[classes[row]].append(row)
    return np.sort([row for rows in by_class.values() for row in rows[: max(1, round(fraction * len(rows)))]])
