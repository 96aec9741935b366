"""The recursive network (Socher et al. 2011, 2013), with its cell or the Tree-LSTM's (Tai et al. 2015)."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import Split, TrainingData
from reprlab.data.packed import Packed
from reprlab.data.schema import as_texts
from reprlab.data.trees import NO_LABEL, Tree, flat_tree, parse
from reprlab.errors import InputError
from reprlab.models.base import Context, Parent
from reprlab.models.capabilities import WordVectors
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.models.priors import aligned_vectors
from reprlab.models.registry import register
from reprlab.nn.bags import bag_sums
from reprlab.nn.composition import binarised, compose
from reprlab.nn.encoder import drop
from reprlab.nn.recurrent import start_words, word_table
from reprlab.options import Fraction
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase

TREES_AT_ONCE = 128


class RecursiveOptions(TrainingOptions):
    """The options of `recursive`."""

    hidden: PositiveInt = 64
    # With a prior, the prior's.
    word_width: PositiveInt = 50
    # `tanh` is parent = tanh(W [left; right] + b).
    cell: Literal["lstm", "tanh"] = "lstm"
    dropout: Fraction = 0.3

    epochs: PositiveInt = 6
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.005
    weight_decay: NonNegativeFloat = 0.1


@register("recursive")
class Recursive(NeuralModel):
    """Composes vectors up a parse tree, and predicts each node's label. A text's vector is its root's."""

    options: RecursiveOptions
    supervised = True
    needs = ("tree",)

    @classmethod
    def parents(cls, options: RecursiveOptions) -> Mapping[str, Parent]:
        return {"prior": Parent(WordVectors)}

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
        classes = sorted(
            {label for text in data.train.extra("tree") for label in parse(text).labels} - {NO_LABEL}
        )
        if not classes:
            raise InputError("recursive learns from the labels of nodes, and the training trees have none.")
        prior_width = context.prior and aligned_vectors(context.prior, self.vocabulary).shape[1]
        column = next(iter(data.train.label_columns), "label")
        return {"classes": classes, "column": column, "word_width": prior_width or self.options.word_width}

    def build(self) -> None:
        hidden, width, gated = self.options.hidden, self.metadata["word_width"], self.options.cell == "lstm"
        self.words = word_table(self.schema.width, width)
        self.leaf = nn.Linear(width, hidden * (2 if gated else 1))
        self.join = nn.Linear(2 * hidden, hidden * (5 if gated else 1))
        self.head = nn.Linear(hidden, len(self.metadata["classes"]))

    def view_split(self, split: Split) -> np.ndarray:
        return self.view_inputs(split.extra("tree") if "tree" in split.extras else split.texts)

    def view_inputs(self, inputs: Any) -> np.ndarray:
        """Return a binary tree for each of `inputs`: parsed if it is in brackets, and otherwise balanced."""
        ids = self.schema.word_ids
        classes = {label: place for place, label in enumerate(self.metadata["classes"])}

        @cache
        def word_ids(leaf: str) -> list[int]:
            return [ids[word] for word in self.schema.tokenize(leaf) if word in ids]

        def tree(number: int, text: str) -> Tree:
            bracketed = text.strip()[:1] + text.strip()[-1:] == "()"
            return parse(text, f"Text {number}") if bracketed else flat_tree(self.schema.tokenize(text))

        trees = (binarised(tree(*numbered), word_ids, classes) for numbered in enumerate(as_texts(inputs), 1))
        return np.fromiter(trees, object)

    def usable(self, items: Any) -> Any:
        return items[np.flatnonzero([len(tree.labels) for tree in items])]

    def phases(self, train: Any, validation: Any, data: TrainingData, context: Context) -> Iterator[Phase]:
        if context.prior is not None:
            start_words(self.words, aligned_vectors(context.prior, self.vocabulary, standardize=True))
        yield Phase(self.name, self.parameters(), self.loss, train, validation, self.options)

    def leaf_state(self, vectors: Tensor) -> Tensor:
        """Return the leaves' states from their `vectors`. A Tree-LSTM's is output and memory side by side."""
        if self.options.cell == "tanh":
            return self.leaf(vectors).tanh()
        memory, gate = self.leaf(vectors).chunk(2, 1)
        return torch.cat([gate.sigmoid() * memory.tanh(), memory], 1)

    def cell(self, left: Tensor, right: Tensor) -> Tensor:
        """Return the states of parents, from those of their `left` and `right` children."""
        hidden = self.options.hidden
        inputs = self.join(torch.cat([left[:, :hidden], right[:, :hidden]], 1))
        if self.options.cell == "tanh":
            return inputs.tanh()
        gates, update = inputs.split([4 * hidden, hidden], 1)
        input_gate, forget_left, forget_right, output_gate = gates.sigmoid().chunk(4, 1)
        memory = (
            input_gate * update.tanh() + forget_left * left[:, hidden:] + forget_right * right[:, hidden:]
        )
        return torch.cat([output_gate * memory.tanh(), memory], 1)

    def nodes(self, trees: Any) -> tuple[Tensor, np.ndarray]:
        """Return every node's vector for `trees`, and the rows where each tree starts and the last ends."""
        vectors = bag_sums(self.words, Packed.from_lists(leaf for tree in trees for leaf in tree.leaves))
        leaves = self.leaf_state(drop(vectors, self.options.dropout * self.training))
        return compose(trees, leaves, self.cell)[:, : self.options.hidden], np.cumsum([0, *map(len, trees)])

    def loss(self, batch: Any, rng: np.random.Generator) -> Tensor:
        """Return the mean cross-entropy over the labelled nodes of the trees in `batch`."""
        vectors, starts = self.nodes(batch)
        labels = np.concatenate(
            [tree.labels + np.array([s, 0]) for tree, s in zip(batch, starts, strict=False)]
        )
        nodes, classes = self.tensor(labels).T
        chosen = drop(vectors.index_select(0, nodes), self.options.dropout * self.training)
        return F.cross_entropy(self.head(chosen), classes)

    def embed(self, batch: Any) -> Tensor:
        vectors, starts = self.nodes(batch)
        return vectors[self.tensor(starts[1:] - 1)]

    def document_vectors(self, items: Any) -> np.ndarray:
        return self.in_batches(self.embed, items, TREES_AT_ONCE)

    def predictions(self, items: Any) -> dict[str, list[list[str]]]:
        best = self.in_batches(lambda batch: self.head(self.embed(batch)).argmax(1), items, TREES_AT_ONCE)
        return {self.metadata["column"]: [[self.metadata["classes"][place]] for place in best]}

    def word_vectors(self) -> np.ndarray:
        return to_numpy(self.words)

    def _example(self) -> Any:
        return self.view_inputs([""])
