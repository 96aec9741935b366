"""Fine-tuning: a pre-trained encoder and a head per label column, or the same network from scratch.

Hinton and Salakhutdinov 2006; the comparison with a control is that of Erhan et al. 2010.
"""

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
from reprlab.nn.standardizer import Standardizer
from reprlab.options import Fraction, Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase

Share = Annotated[float, Field(gt=0, le=1)]


class ClassifierOptions(TrainingOptions):
    # The control's network. With init_from, the encoder is that model's and these three are unused.
    hidden: Widths = [200, 100]
    activation: Activation = "sigmoid"
    scaling: Scaling = "none"
    # Train only the heads.
    frozen: bool = False
    # The share of each class's training examples whose labels are used.
    label_fraction: Share = 1.0
    # The same for the validation examples that early stopping sees; null is `label_fraction`.
    validation_label_fraction: Share | None = None
    # After each layer.
    dropout: Fraction = 0.2
    # Before the first layer.
    input_dropout: Fraction = 0.0
    # The share of each target that is spread evenly over the classes.
    label_smoothing: Fraction = 0.0


@dataclass(frozen=True)
class Labelled:
    items: Items
    # Per label column, a 0/1 matrix of examples by classes.
    targets: list[np.ndarray]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.items[rows], [target[rows] for target in self.targets])

    def thinned(self, fraction: float, seed: int) -> "Labelled":
        return self[choose_rows(self.targets, fraction, seed)]


@register("classifier")
class Classifier(NeuralModel):
    """An encoder trained on labels, from `init_from` or from random weights."""

    options: ClassifierOptions
    accepts = ("text", "binary", "unit", "real")
    supervised = True

    @classmethod
    def parents(cls, options: ClassifierOptions) -> Mapping[str, Parent]:
        return {"init_from": Parent(FineTunable)}

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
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
        self.body = Encoder(**self.metadata["encoder"])
        raw = self.schema.kind == "real" and self.metadata["encoder"]["scaling"] == "none"
        self.standardizer = Standardizer(self.schema.width) if raw else None
        width = self.metadata["encoder"]["widths"][-1]
        self.heads = nn.ModuleList(nn.Linear(width, len(task["classes"])) for task in self.metadata["tasks"])

    def usable(self, items: Items) -> Items:
        return items  # rows must stay in step with their labels

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        if self.standardizer is not None:
            self.standardizer.fit(np.asarray(train))
        if context.init_from is not None:
            self.body.load_state_dict(context.init_from.require(FineTunable).encoder().state_dict())
            if self.standardizer is not None:
                self.standardizer.fold_out_of(self.body.bottom)
        options = self.options
        examples = self._labelled(train, data.train).thinned(options.label_fraction, context.seed)
        # Stopping on every validation label would use more labels than a small fraction claims.
        share = options.validation_label_fraction or options.label_fraction
        held_out = self._labelled(validation, data.validation).thinned(share, context.seed)
        self.metadata |= {"labelled_examples": len(examples), "labelled_validation_examples": len(held_out)}
        parameters = (self.heads if options.frozen else self).parameters()
        yield Phase("finetune", parameters, self.loss, examples, held_out, options, self.error)

    def _labelled(self, items: Items, split: Split) -> Labelled:
        targets = []
        for task in self.metadata["tasks"]:
            places = {label: place for place, label in enumerate(task["classes"])}
            target = np.zeros((len(split), len(places)), bool)
            for row, labels in enumerate(split.labels(task["column"])):
                target[row, [places[label] for label in labels if label in places]] = True
            targets.append(target)
        return Labelled(items, targets)[np.flatnonzero(np.any([target.any(1) for target in targets], axis=0))]

    def _logits(self, batch: Items) -> list[Tensor]:
        with torch.set_grad_enabled(torch.is_grad_enabled() and not self.options.frozen):
            code = self.embed(batch)
        return [head(code) for head in self.heads]

    def loss(self, batch: Labelled, rng: np.random.Generator) -> Tensor:
        """The sum over label columns. An example without a label in one adds nothing to it."""
        losses, smoothing = [], self.options.label_smoothing
        for task, logits, array in zip(
            self.metadata["tasks"], self._logits(batch.items), batch.targets, strict=True
        ):
            target = self.tensor(array, logits.dtype)
            if task["several"]:
                smooth = target * (1 - smoothing) + smoothing / 2
                each = F.binary_cross_entropy_with_logits(logits, smooth, reduction="none").sum(1)
            else:
                each = F.cross_entropy(logits, target, reduction="none", label_smoothing=smoothing)
            losses.append((each * target.any(1)).mean())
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
            for task, logits in zip(self.metadata["tasks"], self._logits(batch), strict=True)
        ]

    def predictions(self, items: Items) -> dict[str, list[list[str]]]:
        chosen = self.in_batches(lambda batch: torch.cat(self._choose(batch), 1), items)
        ends = np.cumsum([len(task["classes"]) for task in self.metadata["tasks"]])
        return {
            task["column"]: [[task["classes"][place] for place in np.flatnonzero(row)] for row in matrix]
            for task, matrix in zip(self.metadata["tasks"], np.split(chosen, ends[:-1], axis=1), strict=True)
        }

    def embed(self, batch: Items) -> Tensor:
        values = self.dense(batch)
        if self.standardizer is not None:
            values = self.standardizer(values)
        return self.body(values, self.options.dropout, self.options.input_dropout)


def choose_rows(targets: list[np.ndarray], fraction: float, seed: int) -> np.ndarray:
    """That share of each class of the first column, and at least one row of every class of every column.

    A run and its control get the same rows from one seed, and a larger share includes a smaller one.
    """
    order = np.random.default_rng(seed).permutation(len(targets[0]))
    first = targets[0][order]
    classes = np.where(first.any(1), first.argmax(1), -1)
    groups = [order[classes == label] for label in np.unique(classes)]
    chosen = [rows[: max(1, round(fraction * len(rows)))] for rows in groups]
    chosen += [order[members][:1] for target in targets for members in target[order].T]
    return np.unique(np.concatenate(chosen))
