"""The model `tuned_ensemble`: an ensemble, with a fine-tuned encoder as one more view if that pays.

The encoder is fine-tuned once for each of three folds. So every training row gets logits from a fit that
lacks it, by which the view is weighed and the promise is tested. New text is read by the mean of the three
fits' weights (Wortsman et al. 2022).
"""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from reprlab.data.copies import digest
from reprlab.data.corpus import Split, TrainingData
from reprlab.data.folds import fold_numbers
from reprlab.errors import InputError
from reprlab.metrics.calibration import UNSEEN
from reprlab.metrics.retrieval import centred
from reprlab.models.base import Context, Parent
from reprlab.models.baselines.sentence_encoder import SentenceEncoder
from reprlab.models.derived.base import vectors_of
from reprlab.models.derived.ensemble import Ensemble
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.options import Options
from reprlab.routing.label_tuning import start_of, tune_on_labels
from reprlab.routing.linear import fit_classifier
from reprlab.routing.stacking import row_losses, view_strength
from reprlab.routing.tasks import label_tasks
from reprlab.routing.training_rows import TrainingRows, rows_by_view
from reprlab.training.options import TrainingOptions

FOLDS = 3
# The head starts from a weak fit to the frozen vectors, which leaves the encoder something to learn.
HEAD_STRENGTH = 3.0
# The view pays if it lowers the log loss by this share, and by more than the 1 that a useless weight may
# gain.
LEAST_GAIN = 0.01
# From this many rows on, a batch is twice as large.
MANY_ROWS = 1000


class TunedEnsembleOptions(TrainingOptions):
    """The options of `tuned_ensemble`."""

    # The most passes over the rows.
    epochs: PositiveInt = 5
    # About the most tokens that one fold's fit reads in all. It bounds the time on a large corpus.
    tokens: PositiveInt = 200_000
    # The most tokens that are read of a text, from its start.
    max_tokens: PositiveInt = 160
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 2e-4
    clip_norm: PositiveFloat | None = 1.0


@register("tuned_ensemble")
class TunedEnsemble(Ensemble):
    """Has its parent's views, and the logits of its first sentence encoder after fine-tuning."""

    options: TunedEnsembleOptions  # type: ignore[assignment]
    supervised = True
    traits = Traits(only_routes=True, sparse=True, threads=2)

    @classmethod
    def parents(cls, options: Any) -> Mapping[str, Parent]:
        return {"init_from": Parent(Ensemble, required=True)}

    @classmethod
    def upgraded_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        return options

    @classmethod
    def inner_models(cls, options: Any) -> list[tuple[str, Options]]:
        return []

    @property
    def memorises(self) -> bool:
        return any(part.memorises for part in self.parts.values())  # its own view is out of fold

    def fit(self, data: TrainingData, context: Context) -> None:
        parent: Any = context.init_from
        self.parts, self.arrays = dict(parent.parts), dict(parent.arrays)
        self.metadata["spans"] = copy.deepcopy(parent.metadata["spans"])
        encoder = next((part for part in parent.family() if isinstance(part, SentenceEncoder)), None)
        if encoder is None:
            raise InputError(f"init_from: {parent.name} holds no sentence_encoder to fine-tune.")
        train, task = data.train, label_tasks(data.train, self.name)[0]
        views = rows_by_view(parent, task, train, vectors_of(parent, train, self.schema), len(train))
        rows, labels, texts = views[0].labelled, train.labels(task.column), train.texts
        folds = fold_numbers(train.groups[rows], [labels[row] for row in rows], count=FOLDS)
        if len(np.unique(folds)) < FOLDS:  # nothing could show that it pays
            return
        encoder = self._reading_starts(encoder)
        frozen = encoder.encode_known([start_of(texts[row], self.options.max_tokens) for row in rows])
        centre, logits = frozen.mean(axis=0), np.zeros((len(rows), len(task.classes)), np.float32)
        heads, sums = [], dict[str, Any]()
        for fold in range(FOLDS):
            seen, asked = folds != fold, rows[folds == fold]
            fold_context = replace(
                context, checkpoints=context.checkpoints and context.checkpoints / f"fold{fold}"
            )
            examples = (
                [texts[row] for row in rows[seen]],
                centred(frozen[seen], centre),
                views[0].labels[rows[seen]],
            )
            network, head = self._fit_fold(encoder, examples, centre, task.several, fold + 1, fold_context)
            starts = [start_of(texts[row], self.options.max_tokens) for row in asked]
            prompt, pooling = encoder.metadata.get("prompt", ""), encoder.options.pooling
            logits[~seen] = _logits(
                network.encode(starts, pooling, self.options.max_tokens, prompt), centre, *head
            )
            if not fold and not self._pays(views, rows[seen], asked, logits[~seen]):
                return
            heads.append(head)
            sums = {
                key: sums.get(key, 0) + w.detach()
                for key, w in network.network.named_parameters()
                if w.requires_grad
            }
        network.network.load_state_dict({key: total / FOLDS for key, total in sums.items()}, strict=False)
        facts = {"is_sparse": False, "column": task.column, "classes": task.classes}
        self.add_view(encoder.with_weights(network), "fine-tuned", len(task.classes), **facts)
        hashes, firsts = np.unique(_hashes([texts[row] for row in rows]), return_index=True)
        weight, bias = (np.mean(parts, axis=0) for parts in zip(*heads, strict=True))
        self.arrays |= {"head.centre": centre, "head.weight": weight, "head.bias": bias}
        self.arrays |= {"out_of_fold.hashes": hashes, "out_of_fold.logits": logits[firsts].astype(np.float16)}

    def _reading_starts(self, encoder: SentenceEncoder) -> SentenceEncoder:
        """Return a copy of an `encoder` that reads only the start of each text."""
        options = encoder.options.model_copy(
            update={"max_tokens": self.options.max_tokens, "long_texts": "cut"}
        )
        reader = SentenceEncoder(encoder.name, options, encoder.schema)
        reader.metadata, reader.folders = encoder.metadata | {"passages": False}, dict(encoder.folders)
        return reader

    def _fit_fold(
        self,
        encoder: SentenceEncoder,
        examples: tuple[list[str], np.ndarray, Any],
        centre: np.ndarray,
        several: bool,
        number: int,
        context: Context,
    ) -> tuple[Any, list[np.ndarray]]:
        """Return the encoder and its head, fine-tuned on `examples`: texts, vectors and labels."""
        import torch
        from torch.nn import functional as F

        (texts, vectors, labels), options = examples, self.options
        start = fit_classifier((vectors, labels), [HEAD_STRENGTH])[0]
        lengths = encoder.network.lengths([start_of(text, options.max_tokens) for text in texts])
        passes = options.tokens / lengths.clip(max=options.max_tokens).sum()
        kept = np.sort(
            np.random.default_rng(context.seed).permutation(len(texts))[: int(passes * len(texts)) + 1]
        )
        batch_size, targets = options.batch_size * (1 + (len(kept) >= MANY_ROWS)), labels[kept]
        options = options.model_copy(
            update={"epochs": min(max(round(passes), 1), options.epochs), "batch_size": batch_size}
        )

        def loss(batch: torch.Tensor, head: Any, rows: np.ndarray) -> torch.Tensor:
            logits = batch @ head[0] + head[1]
            gold = torch.as_tensor(targets[rows].toarray()).to(logits)
            if several:
                return F.binary_cross_entropy_with_logits(logits, gold, reduction="sum") / len(rows)
            return F.cross_entropy(logits, gold)

        # A class that this fold lacks is as unlikely as the rarest that it has.
        known = start.bias[np.isfinite(start.bias)]
        head = [np.asarray(start.weight), start.bias.clip(known.min(initial=0) - 1, known.max(initial=0) + 1)]
        network, head, history = tune_on_labels(
            encoder, [texts[row] for row in kept], head, loss, options, context,
            name=f"fold {number}", centre=centre, max_tokens=options.max_tokens,
        )  # fmt: skip
        self.history += history
        return network, head

    def _pays(
        self, views: list[TrainingRows], seen: np.ndarray, asked: np.ndarray, logits: np.ndarray
    ) -> bool:
        """Return whether `logits` for the `asked` rows improve on the `views`, fitted to the `seen` ones."""
        frozen = [
            view.fit(seen, [view_strength(view.task)])[0].logits(view.vectors[asked]).clip(UNSEEN, -UNSEEN)
            for view in views
        ]
        gold, several = views[0].labels[asked].toarray() > 0, views[0].task.several
        before, after = (
            float(row_losses(found, gold, several).sum()) for found in (frozen, [*frozen, logits])
        )
        pays = before - after > max(LEAST_GAIN * before, 1)
        self.metadata["fine_tuning"] = {
            "pays": pays,
            "loss_before": before / len(asked),
            "loss_after": after / len(asked),
        }
        return pays

    def view_split(self, split: Split) -> list[Any]:
        if "head.weight" not in self.arrays:
            return super().view_split(split)
        *views, tuned = self.parts.values()
        texts, hashes = split.texts, self.arrays["out_of_fold.hashes"]
        places = hashes.searchsorted(asked := _hashes(texts)).clip(max=len(hashes) - 1)
        logits, new = (
            self.arrays["out_of_fold.logits"][places].astype(np.float32),
            np.flatnonzero(hashes[places] != asked),
        )
        logits[new] = self._tuned_logits(tuned.encode_known([texts[row] for row in new]))
        return [*(vectors_of(view, split, self.schema) for view in views), logits]

    def view_inputs(self, inputs: Any) -> list[Any]:
        items = super().view_inputs(inputs)
        return [*items[:-1], self._tuned_logits(items[-1])] if "head.weight" in self.arrays else items

    def _tuned_logits(self, vectors: np.ndarray) -> np.ndarray:
        return _logits(vectors, *(self.arrays[f"head.{part}"] for part in ("centre", "weight", "bias")))


def _logits(vectors: np.ndarray, centre: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return centred(vectors[:, : len(centre)], centre) @ weight + bias


def _hashes(texts: list[str]) -> np.ndarray:
    return np.array(list(map(digest, texts)), np.uint64)
