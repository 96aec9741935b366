"""Any model distilled into a bag of word pieces and a small network, which needs no transformer to run."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import PositiveInt

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.metrics.reduction import principal_axes
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Context, Model, Parent
from reprlab.models.capabilities import EncodesNewText
from reprlab.models.derived.base import fit_standard_form, standard_form, vectors_of
from reprlab.models.derived.head import HeadOptions, apply_head, head_arrays, new_head, run_head
from reprlab.models.derived.pieces import split_into_pieces, starting_pieces
from reprlab.models.registry import register
from reprlab.nn.portable import OnnxGraph
from reprlab.options import Fraction

# A piece that makes up this share of the corpus starts at half weight (Arora, Liang and Ma 2017).
COMMON_SHARE = 1e-3
# The cells of a unit vector are so small that the network would learn slowly from them.
INPUT_GAIN = 4


class StudentOptions(HeadOptions):
    """The options of `student`."""

    # The teacher's leading principal directions that it learns to give.
    outputs: PositiveInt = 256
    # Of a word piece's vector.
    piece_width: PositiveInt = 384
    # The share of a text's pieces that is hidden at each step.
    piece_dropout: Fraction = 0.05


@register("student")
class Student(Model):
    """Averages the vectors of a text's word pieces, and maps the mean to its teacher's vector."""

    options: StudentOptions
    reads = "text"

    @classmethod
    def parents(cls, options: Any) -> Mapping[str, Parent]:
        return {"init_from": Parent(EncodesNewText, required=True)}

    @property
    def memorises(self) -> bool:
        return True  # for its training rows it gives its teacher's vectors

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_str(self.attachments["tokenizer.json"])

    @cached_property
    def _table(self) -> np.ndarray:
        return self.arrays["table"].astype(np.float32, copy=False)

    def pieces(self, texts: list[str]) -> Packed:
        """Return each text as rows of the table of pieces. Pieces that it has no vector for are left out."""
        pieces = split_into_pieces(self._tokenizer, texts)
        rows = self.arrays["rows"][pieces.tokens]
        return Packed(rows, pieces.offsets).keep(rows >= 0)

    def fit(self, data: TrainingData, context: Context) -> None:
        teacher, options = context.init_from, self.options
        assert teacher is not None
        texts = [*data.train.texts, *data.validation.texts]
        start = starting_pieces(teacher, data.train, options.piece_width, context.seed)
        self.attachments["tokenizer.json"], self.arrays["rows"], table = start
        self.metadata["requirements"] = ["tokenizers"]
        documents, count = self.pieces(texts), len(data.train)
        uses = documents[:count].word_counts(len(table))
        table *= (COMMON_SHARE / (COMMON_SHARE + uses / max(1, uses.sum())))[:, None]
        vectors = vectors_of(teacher, data.train, self.schema)
        form = fit_standard_form(vectors, context.seed)
        validation_vectors = vectors_of(teacher, data.validation, self.schema)
        targets = np.vstack([standard_form(vectors, form), standard_form(validation_vectors, form)])
        targets = targets @ principal_axes(targets[:count], options.outputs, context.seed)[1]
        self._distil(table, documents, targets, count, context)

    def _distil(
        self, table: np.ndarray, documents: Packed, targets: np.ndarray, count: int, context: Context
    ) -> None:
        """Train the head and a correction to `table` to give `targets`. The first `count` rows train."""
        import torch
        from torch.nn import functional as F

        from reprlab.nn.bags import bag_sums
        from reprlab.training.runtime import choose_device, on_device, reproducible
        from reprlab.training.trainer import Phase, train

        options, device = self.options, choose_device(self.options.device)
        # Only the pieces of this corpus can learn, so the optimiser is spared the rest.
        used, places = np.unique(documents.tokens, return_inverse=True)
        documents = Packed(places, documents.offsets)
        with reproducible(context.seed, device):
            head = new_head(table.shape[1], options.hidden, targets.shape[1]).to(device)
            start = on_device(table[used], device)
            head.correction = torch.nn.Parameter(torch.zeros_like(start))

            def loss(batch: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
                bags = documents[batch]
                bags = bags.keep(rng.random(len(bags.tokens)) >= options.piece_dropout * head.training)
                pooled = F.normalize(bag_sums(start, bags) + bag_sums(head.correction, bags))
                predicted = run_head(head, INPUT_GAIN * pooled)
                return 1 - F.cosine_similarity(predicted, on_device(targets[batch], device)).mean()

            splits = np.arange(count), np.arange(count, len(documents))
            phase = Phase(self.name, head.parameters(), loss, *splits, options)
            self.history = train(head, [phase], context)
        table[used] += head.correction.detach().cpu().numpy()
        self.arrays |= head_arrays(head) | {"table": table.astype(np.float16)}  # nearly all of the model
        self.arrays["head.hidden"] *= INPUT_GAIN

    def add_to_graph(self, graph: OnnxGraph) -> str:
        arrays, graph.pieces = self.arrays, (self.attachments["tokenizer.json"], self.arrays["rows"])
        pooled = graph.unit_length(graph.bag(self._table))
        hidden = graph.activate(
            graph.linear(pooled, arrays["head.hidden"], arrays["head.hidden_bias"]), "gelu"
        )
        return graph.unit_length(graph.linear(hidden, arrays["head.output"], arrays["head.output_bias"]))

    def knows_a_word_of(self, text: str) -> bool:
        return bool(len(self.pieces([text]).tokens))

    def document_vectors(self, items: list[str]) -> np.ndarray:
        pooled = unit_rows(self.pieces(items).to_sparse(len(self._table)) @ self._table)
        return np.asarray(unit_rows(apply_head(np.asarray(pooled), self.arrays)))
