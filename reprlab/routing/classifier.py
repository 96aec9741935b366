"""Fine-tuning: a pre-trained encoder and a head per label column, or the same network from scratch.

Hinton and Salakhutdinov 2006; the comparison with a control is that of Erhan et al. 2010.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import Split, TrainingData
from reprlab.data.schema import Items
from reprlab.errors import InputError
from reprlab.metrics.calibration import chosen_classes
from reprlab.metrics.familiarity import MOST_ROWS, Familiarity
from reprlab.models.base import Context, Parent
from reprlab.models.baselines.sentence_encoder import SentenceEncoder
from reprlab.models.capabilities import FineTunable, Vectors
from reprlab.models.derived.base import fit_standard_form, standard_form, under, vectors_of
from reprlab.models.derived.fusion import Fusion, FusionOptions
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.models.registry import register
from reprlab.nn.encoder import Activation, Encoder, Scaling
from reprlab.nn.encoder_tuning import fine_tune
from reprlab.nn.portable import OnnxGraph
from reprlab.nn.standardizer import Standardizer
from reprlab.options import Fraction, Widths
from reprlab.routing.calibrating import calibrated, with_evidence, with_refusals
from reprlab.routing.linear import LinearClassifier
from reprlab.routing.probe import Probe, RoutingModel
from reprlab.routing.router import ColumnRouter, Router
from reprlab.routing.tasks import LabelTask, label_tasks
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase

Share = Annotated[float, Field(gt=0, le=1)]
MIN_STEPS = 1000
# A head on unit vectors needs large weights, which it would take long to reach.
VECTOR_GAIN = 10.0
ENCODER_BATCH, ENCODER_STEPS = 32, 60
# Of a long text, while the encoder learns. Each window costs as much memory as one more text.
ENCODER_WINDOWS = 3


class ClassifierOptions(TrainingOptions):
    """The options of `classifier`."""

    default_steps = MIN_STEPS

    # The control's network. With init_from, the encoder is that model's and these three are unused.
    hidden: Widths = [200, 100]
    activation: Activation = "sigmoid"
    scaling: Scaling = "none"
    # Train only the heads.
    frozen: bool = False
    # For a sentence encoder's own weights, which are trained after the heads.
    encoder_epochs: PositiveInt = 3
    encoder_learning_rate: PositiveFloat = 5e-5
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
    """Examples with their targets in each label column."""

    items: Items
    # Per label column, a 0/1 matrix of examples by classes.
    targets: list[np.ndarray]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.items[rows], [target[rows] for target in self.targets])

    def subsampled(self, fraction: float, seed: int) -> "Labelled":
        """Return a `fraction` of each class's examples, as `choose_rows` picks them."""
        return self[choose_rows(self.targets, fraction, seed)]


@register("classifier")
class Classifier(NeuralModel, RoutingModel):
    """Learns to predict labels: from `init_from`'s weights or vectors, or from random weights."""

    options: ClassifierOptions
    accepts = ("text", "binary", "unit", "real")

    @classmethod
    def parents(cls, options: ClassifierOptions) -> Mapping[str, Parent]:
        return {"init_from": Parent(Vectors)}

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
        tasks, parent = list(map(asdict, label_tasks(data.train, self.name))), context.init_from
        if isinstance(parent, FineTunable):
            return {"tasks": tasks, "encoder": parent.encoder().blueprint}
        if parent is not None:  # it has no weights to go on from, so the heads read its vectors
            self.parts["parent"] = parent
            self.form = fit_standard_form(vectors_of(parent, data.train, self.schema), context.seed)
        widths = [len(self.form["centre"])] if parent else [self.schema.width, *self.options.hidden]
        scaling = "none" if parent else self.options.scaling
        return {
            "tasks": tasks,
            "encoder": {"widths": widths, "activation": self.options.activation, "scaling": scaling},
        }

    def fit(self, data: TrainingData, context: Context) -> None:
        super().fit(data, context)
        if isinstance(parent := self.parts.get("parent"), SentenceEncoder) and not self.options.frozen:
            self._tune_encoder(parent, data, context)
        calibration = self._examples(np.arange(len(data.validation)), data, "validation", context)
        self.router = self._fit_router(data, np.asarray(calibration.items))

    @property
    def tasks(self) -> list[LabelTask]:
        """Return the label columns, of which each has an output layer."""
        return [
            LabelTask(task["column"], task["classes"], task["several"]) for task in self.metadata["tasks"]
        ]

    def _column_routers(self) -> list[ColumnRouter]:
        """Return the output layers as they stand, with no calibration."""
        layers = self._last_layers()
        return [
            ColumnRouter(task, LinearClassifier(layers[f"weight{n}"], layers[f"bias{n}"], task.several))
            for n, task in enumerate(self.tasks)
        ]

    def _fit_router(self, data: TrainingData, rows: np.ndarray) -> Router:
        """Return the output layers as a router, which these `rows` of validation calibrate."""
        if not len(rows):
            return Router(self._column_routers())
        # Its training rows lie closer together than new text would, so validation sets the refusals too.
        train_vectors = self.document_vectors(self.view_split(data.train.sample(MOST_ROWS, 0)))
        familiarity, columns = Familiarity.fit(train_vectors)[0], []
        vectors = self.document_vectors(self.view_split(data.validation))[rows]
        for column in self._column_routers():
            logits = column.classifier.logits(vectors)
            nearness = familiarity.of(vectors)
            column = with_refusals(calibrated(column, data.validation, rows, logits), logits, nearness)
            columns.append(with_evidence(column, data.validation, rows, logits, nearness))
        return Router(columns, [familiarity])

    def _last_layers(self) -> dict[str, np.ndarray]:
        layers: Any = list(enumerate(self.heads))
        weights = {
            f"weight{place}": np.ascontiguousarray(to_numpy(layer.weight.T)) for place, layer in layers
        }
        return weights | {f"bias{place}": to_numpy(layer.bias) for place, layer in layers}

    def predictions(self, items: Items) -> dict[str, list[list[str]]]:
        # A sweep scores it as it trains, before it has a router.
        router = getattr(self, "router", None) or Router(self._column_routers())
        return router.guesses(self.document_vectors(items))

    def _tune_encoder(self, parent: SentenceEncoder, data: TrainingData, context: Context) -> None:
        """Train the parent's encoder together with the heads, which already fit its vectors."""
        encoder, prompt = parent.on_torch(str(self.device)), parent.metadata.get("prompt", "")

        def windows(batch: Labelled, rng: np.random.Generator) -> list[list[str]]:
            return parent.windows(encoder, np.asarray(batch.items).tolist(), ENCODER_WINDOWS, prompt)[0]

        def head_loss(vectors: Tensor, batch: Labelled) -> Tensor:
            code = VECTOR_GAIN * vectors
            return self._cross_entropy([head(code) for head in self.heads], batch)

        texts = ((name, np.array(getattr(data, name).texts, object)) for name in ("train", "validation"))
        examples, held_out = (self._examples(items, data, name, context) for name, items in texts)
        options = TrainingOptions(
            epochs=self.options.encoder_epochs, min_steps=min(ENCODER_STEPS, self.options.min_steps),
            batch_size=ENCODER_BATCH, learning_rate=self.options.encoder_learning_rate, clip_norm=1.0,
        )  # fmt: skip
        context = replace(context, checkpoints=context.checkpoints and context.checkpoints / "encoder")
        self.history += fine_tune(
            encoder, self.heads, (examples, held_out), options, context,
            name="encoder", windows=windows, head_loss=head_loss, centre=self.form["centre"],
            prompt=prompt, pooling=parent.options.pooling, max_tokens=parent.options.max_tokens,
        )  # fmt: skip
        self.parts["parent"] = parent.with_weights(encoder)

    def view_split(self, split: Split) -> Any:
        parent = self.parts.get("parent")
        return self._code(vectors_of(parent, split, self.schema)) if parent else super().view_split(split)

    def view_inputs(self, inputs: Any) -> Any:
        parent = self.parts.get("parent")
        return self._code(parent.encode_inputs(inputs)) if parent else super().view_inputs(inputs)

    def _code(self, vectors: Any) -> np.ndarray:
        return VECTOR_GAIN * standard_form(vectors, self.form)

    def _example(self) -> Items:
        return np.zeros((1, len(self.form["centre"])), np.float32) if self.parts else super()._example()

    def knows_a_word_of(self, text: str) -> bool:
        return self.parts["parent"].knows_a_word_of(text) if self.parts else super().knows_a_word_of(text)

    def state(self) -> dict[str, np.ndarray]:
        form = self.form if self.parts else {}
        return super().state() | {f"form.{key}": array for key, array in form.items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.form = under("form", state)
        self.arrays = {key: array for key, array in state.items() if key.startswith("familiar.")}  # format 2
        super().restore({key: a for key, a in state.items() if not key.startswith(("form.", "familiar."))})

    def build(self) -> None:
        self.body = Encoder(**self.metadata["encoder"])
        raw = self.schema.kind == "real" and not self.parts and self.metadata["encoder"]["scaling"] == "none"
        self.standardizer = Standardizer(self.schema.width) if raw else None
        width = self.metadata["encoder"]["widths"][-1]
        self.heads = nn.ModuleList(nn.Linear(width, len(task.classes)) for task in self.tasks)

    def usable(self, items: Items) -> Items:
        return items  # rows must stay in step with their labels

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        if self.standardizer is not None:
            self.standardizer.fit(np.asarray(train))
        if isinstance(context.init_from, FineTunable):
            self.body.load_state_dict(context.init_from.encoder().state_dict())
            if self.standardizer is not None:
                self.standardizer.fold_out_of(self.body.bottom)
        examples = self._examples(train, data, "train", context)
        held_out = self._examples(validation, data, "validation", context)
        self.metadata |= {"labelled_examples": len(examples), "labelled_validation_examples": len(held_out)}
        parameters = (self.heads if self.options.frozen else self).parameters()
        yield Phase(
            "finetune",
            parameters,
            self.loss,
            examples,
            held_out,
            self.options,
            self.error,
            grace_steps=MIN_STEPS // 2,
        )

    def _examples(self, items: Any, data: TrainingData, split: str, context: Context) -> Labelled:
        """Return the labelled `items` of a `split`, thinned to its label fraction.

        Stopping on every validation label would use more labels than a small fraction claims.
        """
        targets, options = [task.targets(getattr(data, split)) for task in self.tasks], self.options
        share = (split == "validation" and options.validation_label_fraction) or options.label_fraction
        rows = np.flatnonzero(np.any([target.any(1) for target in targets], axis=0))
        return Labelled(items, targets)[rows].subsampled(share, context.seed)

    def _logits(self, batch: Items) -> list[Tensor]:
        with torch.set_grad_enabled(torch.is_grad_enabled() and not self.options.frozen):
            code = self.embed(batch)
        return [head(code) for head in self.heads]

    def loss(self, batch: Labelled, rng: np.random.Generator) -> Tensor:
        """Return the cross-entropy summed over label columns. A missing label adds nothing to it."""
        return self._cross_entropy(self._logits(batch.items), batch)

    def _cross_entropy(self, column_logits: list[Tensor], batch: Labelled) -> Tensor:
        losses, smoothing = [], self.options.label_smoothing
        for task, logits, array in zip(self.tasks, column_logits, batch.targets, strict=True):
            target = self.tensor(array, logits.dtype)
            if task.several:
                smooth = target * (1 - smoothing) + smoothing / 2
                row_losses = F.binary_cross_entropy_with_logits(logits, smooth, reduction="none").sum(1)
            else:
                row_losses = F.cross_entropy(logits, target, reduction="none", label_smoothing=smoothing)
            losses.append((row_losses * target.any(1)).mean())
        return torch.stack(losses).sum()

    def error(self, batch: Labelled, rng: np.random.Generator) -> Tensor:
        """Return the error rate, with the cross-entropy to break ties.

        The error rate still falls after the cross-entropy has turned.
        """
        wrong = []
        for task, logits, target in zip(self.tasks, self._logits(batch.items), batch.targets, strict=True):
            chosen = chosen_classes(logits.detach().float().cpu().numpy(), task.several)
            wrong.append(((chosen != target).any(1) & target.any(1)).mean())
        return float(np.mean(wrong)) + 1e-4 * self.loss(batch, rng)

    def add_to_graph(self, graph: OnnxGraph) -> str:
        if self.parts:
            raise InputError("A classifier on another run's vectors is no single graph.")
        return graph.feed_forward(self.body)

    def as_probe(self) -> Probe:
        """Return a probe that decides alike, and needs no torch for its output layers."""
        if not self.parts:
            return Probe.on(self, self.router)
        body = Fusion("fusion", FusionOptions(views=[], weights=[1]), self.schema)
        body.parts["00"] = self.parts["parent"]
        form = self.form | {"scale": np.array([VECTOR_GAIN], np.float32)}
        body.arrays = {f"00.{key}": array for key, array in form.items()}
        return Probe.on(body, self.router)

    def embed(self, batch: Items) -> Tensor:
        values = self.dense(batch)
        if self.standardizer is not None:
            values = self.standardizer(values)
        return self.body(values, self.options.dropout, self.options.input_dropout)


def choose_rows(targets: list[np.ndarray], fraction: float, seed: int) -> np.ndarray:
    """Return the rows of a `fraction` of each class of the first column.

    Every class of every column gets at least one row. A run and its control get the same rows from one seed,
    and a larger share includes a smaller one.
    """
    order = np.random.default_rng(seed).permutation(len(targets[0]))
    first = targets[0][order]
    classes = np.where(first.any(1), first.argmax(1), -1)
    groups = [order[classes == label] for label in np.unique(classes)]
    chosen = [rows[: max(1, round(fraction * len(rows)))] for rows in groups]
    chosen += [order[members][:1] for target in targets for members in target[order].T]
    return np.unique(np.concatenate(chosen))
