"""DocNADE (Larochelle and Lauly 2012), with both reading directions and a prior (Gupta et al. 2019),
and with depth and the order-agnostic objective (Zheng, Zhang and Larochelle 2016).
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.errors import InputError
from reprlab.models.base import Context, Model, Parent
from reprlab.models.capabilities import WordVectors
from reprlab.models.frozen import FROZEN, FrozenNetwork
from reprlab.models.nade.objectives import cut
from reprlab.models.nade.orders import in_mixed_orders, reordered
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.models.priors import aligned_vectors
from reprlab.models.registry import register
from reprlab.nn.bags import bag_sums, document_totals, prefix_sums
from reprlab.nn.encoder import ACTIVATIONS, Activation, Encoder, drop
from reprlab.nn.portable import OnnxGraph
from reprlab.nn.softmax import FullSoftmax, Seen, draw_words, every_word, word_log_probabilities
from reprlab.nn.statistics import log_unigram
from reprlab.nn.tree import WordTree
from reprlab.options import Fraction, Options, Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.runtime import Precision, choose_device, choose_precision, reproducible
from reprlab.training.trainer import Phase


class DocNadeOptions(TrainingOptions):
    """The options of `docnade` and its variants."""

    hidden: Widths = [200]
    # The last width is repeated until there are this many layers.
    layers: PositiveInt = 1
    activation: Activation = "tanh"
    bidirectional: bool = False
    objective: Literal["order_agnostic", "next_word"] = "order_agnostic"
    # `tree` is a binary Huffman tree over the vocabulary: much faster when that is large.
    output: Literal["softmax", "tree"] = "softmax"
    # Cuts per document and step, under order_agnostic. Each takes as long again, and steadies the gradient.
    cuts: PositiveInt = 3
    # `given` reads the running text instead of a shuffled bag.
    word_order: Literal["shuffled", "given"] = "shuffled"
    # Where `counts: sets` means that no word comes twice, give a word that has been read no second chance.
    exclude_seen: bool = True
    # The likelihood is that of an even mixture over this many orders of the words. Training is the same.
    orders: PositiveInt = 1
    dropout: Fraction = 0.1
    # The sum over n words is divided by n to this power, which keeps long documents from saturating.
    length_power: Annotated[float, Field(ge=0, le=1)] = 0.0
    # The precision of a Gaussian prior on the weights. Its pull fades as the corpus grows.
    l2: NonNegativeFloat = 1.0
    output_bias: Literal["unigram", "zero"] = "unigram"
    # Of the large products in training; `auto` is bfloat16 where the processor has it. Scoring is float32.
    precision: Precision = "auto"

    use_prior: bool = False
    prior_weight: NonNegativeFloat = 1.0
    standardize_prior: bool = True
    # Add a learned projection of the prior to the output weights too.
    prior_in_output: bool = True

    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 0.01
    weight_decay: NonNegativeFloat = 0.3

    @property
    def widths(self) -> list[int]:
        """Return the width of each layer: `hidden`, with its last repeated up to `layers`."""
        return self.hidden + self.hidden[-1:] * (self.layers - len(self.hidden))

    @model_validator(mode="after")
    def _order_needs_next_word(self) -> Self:
        if self.word_order == "given" and self.objective != "next_word":
            raise ValueError("word_order: given needs objective: next_word")
        if self.word_order == "given" and self.orders > 1:
            raise ValueError("word_order: given reads one order, so it needs orders: 1")
        return self


@register("docnade")
@register("idocnade", bidirectional=True)
@register("docnadee", use_prior=True)
@register("idocnadee", bidirectional=True, use_prior=True)
@register("deepdne", layers=2)
@register("ideepdne", layers=2, bidirectional=True)
@register("deepdnee", layers=2, use_prior=True)
@register("ideepdnee", layers=2, bidirectional=True, use_prior=True)
class DocNade(NeuralModel):
    """Predicts each word of a document from the words before it."""

    options: DocNadeOptions
    prior: Tensor

    @classmethod
    def parents(cls, options: DocNadeOptions) -> Mapping[str, Parent]:
        prior = {"prior": Parent(WordVectors, required=True)} if options.use_prior else {}
        return {**prior, "init_from": Parent(DocNade)}

    @property
    def ordered(self) -> bool:
        return self.options.word_order == "given"

    @property
    def directions(self) -> range:
        """Return the numbers of the reading directions: 0 is forward, and 1 is backward."""
        return range(2 if self.options.bidirectional else 1)

    @property
    def excludes_seen(self) -> bool:
        """Return whether it was trained to rule out the words it has read. Older saved models were not."""
        return self.metadata.get("excludes_seen", False)

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
        metadata: dict[str, Any] = {
            "precision": choose_precision(self.options.precision, choose_device(self.options.device))
        }
        are_sets = self.schema.counts == "sets" and not self.ordered
        if are_sets and self.options.exclude_seen and self.options.output == "softmax":
            metadata["excludes_seen"] = True
        if self.options.orders > 1:
            metadata["mixture"] = f"{self.options.orders} orders"
        if context.prior is None:
            return metadata
        vectors = aligned_vectors(context.prior, self.schema.vocabulary)
        return metadata | {
            "prior_width": vectors.shape[1],
            "prior_coverage": float(vectors.any(axis=1).mean()),
        }

    def build(self) -> None:
        words, widths = self.schema.width, self.options.widths
        width = self.metadata.get("prior_width", 0)
        self.head = WordTree(words, width) if self.options.output == "tree" else FullSoftmax(words)
        self.W = nn.Parameter(nn.init.xavier_uniform_(torch.empty(words, widths[0])))
        self.U = nn.Parameter(nn.init.xavier_uniform_(torch.empty(self.head.rows, widths[-1])))
        self.c = nn.ParameterList(torch.zeros(widths[0]) for _ in self.directions)
        self.b = nn.ParameterList(torch.zeros(self.head.rows) for _ in self.directions)
        self.deep = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths))
        self.into_W = self.into_U = None
        if self.options.use_prior:
            self.register_buffer("prior", torch.zeros(words, width))
            if width != widths[0]:
                self.into_W = nn.Parameter(torch.randn(width, widths[0]) / widths[0] ** 0.5)
            if self.options.prior_in_output:
                self.into_U = nn.Parameter(torch.zeros(width, widths[-1]))

    def phases(
        self, train: Packed, validation: Packed, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        with torch.no_grad():
            prior, standardize = None, self.options.standardize_prior
            if context.prior is not None:
                prior = aligned_vectors(context.prior, self.vocabulary, standardize=standardize)
                self.prior.copy_(self.tensor(prior))
            unigram_bias = self.head.start(log_unigram(train, self.schema.width), prior)
            if self.options.output_bias == "unigram":
                for bias in self.b:
                    bias.copy_(self.tensor(unigram_bias))
            if isinstance(context.init_from, DocNade):
                if context.init_from.W.shape != self.W.shape:
                    raise InputError(
                        f"init_from: that model's first layer has {context.init_from.W.shape[1]} units."
                    )
                self.W.copy_(context.init_from.W)
        yield Phase(
            self.name,
            self.parameters(),
            self.loss,
            train,
            validation,
            self.options,
            self.log_perplexity,
            self.options.l2 / len(train.tokens),
        )

    def input_table(self) -> Tensor:
        """Return each word's input vector: its row of `W`, plus any weighted prior."""
        if not self.options.use_prior:
            return self.W
        prior = self.prior if self.into_W is None else self._product(self.prior, self.into_W)
        return self.W.add(prior, alpha=self.options.prior_weight)

    def sums(self, bags: Packed) -> Tensor:
        """Return the sum of the input table's rows for each of `bags`.

        The prior is projected after summing, since a batch has fewer bags than the table has rows.
        """
        sums = bag_sums(self.W, bags)
        if not self.options.use_prior:
            return sums
        prior = bag_sums(self.prior, bags)
        return sums.add(
            prior if self.into_W is None else self._product(prior, self.into_W),
            alpha=self.options.prior_weight,
        )

    @property
    def product_type(self) -> torch.dtype:
        """Return the type of the large products, which is bfloat16 only in training."""
        wants_bfloat16 = self.training and self.metadata["precision"] == "bfloat16"
        return torch.bfloat16 if wants_bfloat16 and self.W.dtype == torch.float32 else self.W.dtype

    def _product(self, left: Tensor, right: Tensor) -> Tensor:
        return left.to(self.product_type) @ right.to(self.product_type)

    def output_table(self) -> Tensor:
        """Return the output weights: `U`, plus any projection of the prior."""
        if self.into_U is None:
            return self.U
        return self.U + self._product(self.head.row_prior(self.prior), self.into_U)

    def hidden(self, sums: Tensor, sizes: np.ndarray, direction: int) -> Tensor:
        """Return the last hidden layer from `sums`, each of which is over `sizes` words."""
        activation = ACTIVATIONS[self.options.activation]
        if self.options.length_power:
            sums = sums * self.tensor(sizes.clip(min=1)[:, None] ** -self.options.length_power, sums.dtype)
        state = activation(sums + self.c[direction])
        for layer in self.deep:
            state = activation(layer(state))
        return drop(state, self.options.dropout * self.training)

    def states(self, inputs: Tensor, words: Packed, direction: int) -> Tensor:
        """Return, for each token of `words`, the hidden state from which it is predicted."""
        return self.hidden(prefix_sums(inputs, words), words.positions, direction)

    def loss(self, batch: Packed, rng: np.random.Generator) -> Tensor:
        """Return nats per word: exact under next_word, and an unbiased estimate under order_agnostic."""
        outputs = self.output_table()
        weight = 1 / (len(batch.tokens) * len(self.directions))
        losses = []
        for direction, words in enumerate(self._readings(batch if self.ordered else batch.shuffled(rng))):
            if self.options.objective == "next_word":
                states, targets = self.states(self.input_table(), words, direction), every_word(words, weight)
                seen = Seen.before_each(words)
            else:
                before, targets = cut(words, self.options.cuts, weight, rng)
                states = self.hidden(self.sums(before), before.lengths, direction)
                seen = Seen.whole(before)
            if self.excludes_seen:
                targets = replace(targets, seen=seen)
            losses.append(self.head.loss(states, outputs, self.b[direction], targets, self.product_type))
        return torch.stack(losses).sum()

    def log_perplexity(self, batch: Packed, rng: np.random.Generator) -> Tensor:
        """Return the mean over the documents of `batch` of the negative log-probability per word."""
        nats = self._log_likelihood(batch if self.ordered else batch.shuffled(rng))
        return -(nats.mean(1) / self.tensor(batch.lengths)).mean()

    def conditionals(self, words: Packed, direction: int = 0) -> Tensor:
        """Return each token's log-probability, given those before it in `words`."""
        hidden = self.states(self.input_table(), words, direction)
        tokens = self.tensor(words.tokens, torch.long)
        scored = hidden, self.output_table(), self.b[direction], tokens
        if self.excludes_seen:
            return word_log_probabilities(*scored, Seen.before_each(words))
        return self.head.log_probabilities(*scored)

    def exact_log_likelihood(self, items: Packed) -> np.ndarray:
        def mixed(batch: Packed) -> Tensor:
            by_order = [self._log_likelihood(reordered(batch, order)) for order in range(self.options.orders)]
            return torch.stack(by_order).logsumexp(0) - np.log(len(by_order))

        return self.in_batches(mixed, items, rows=1 << 15)

    def _log_likelihood(self, batch: Packed) -> Tensor:
        nats = torch.stack([self.conditionals(words, d) for d, words in enumerate(self._readings(batch))], 1)
        return document_totals(nats, batch)

    def _readings(self, words: Packed) -> list[Packed]:
        return [words, words.reversed()] if self.options.bidirectional else [words]

    def draw(self, count: int, length: int, seed: int) -> Packed:
        """Draw documents in the forward direction. A set of words ends when the vocabulary is used up."""
        length = min(length, self.schema.width) if self.excludes_seen else length
        with reproducible(seed) as rng, torch.no_grad():
            inputs, outputs = self.input_table(), self.output_table()
            words: list[Tensor] = []
            for state in islice(self.running_states(inputs, count, words), length):
                if self.excludes_seen and words:
                    words.append(draw_words(state, outputs, self.b[0], Seen.whole(_side_by_side(words))))
                else:
                    words.append(self.head.draw(state, outputs, self.b[0]))
        return in_mixed_orders(_side_by_side(words), self.options.orders, rng)

    def running_states(self, inputs: Tensor, count: int, words: list[Tensor]) -> Iterator[Tensor]:
        """Yield the state before each word. The caller appends that word to `words` before it asks again."""
        sums = inputs.new_zeros(count, inputs.shape[1])
        while True:
            yield self.hidden(sums, np.full(count, len(words)), 0)
            sums += inputs[words[-1]]

    def document_vectors(self, items: Any) -> np.ndarray:
        return self.in_batches(self.embed, items, rows=1 << 15)

    def embed(self, batch: Packed) -> Tensor:
        sums = self.sums(batch)
        return torch.stack(
            [self.hidden(sums, batch.lengths, direction) for direction in self.directions]
        ).sum(0)

    def as_view(self) -> Model:
        if type(self).embed is not DocNade.embed:
            return self
        frozen, options = FrozenNetwork(self.name, Options(), self.schema), self.options
        blueprint = {"activation": options.activation, "length_power": options.length_power}
        blueprint |= {"ordered": self.ordered, "layers": len(self.deep)}
        frozen.metadata = self.metadata | {FROZEN: blueprint}
        frozen.arrays = {"table": self.word_vectors(), "biases": np.array(list(map(to_numpy, self.c)))}
        layer: Any
        for depth, layer in enumerate(self.deep):
            frozen.arrays |= {
                f"weight{depth}": to_numpy(layer.weight.T),
                f"bias{depth}": to_numpy(layer.bias),
            }
        return frozen

    def add_to_graph(self, graph: OnnxGraph) -> str:
        sums, activation = graph.bag(self.input_table()), self.options.activation
        if power := self.options.length_power:
            words = graph.apply("Max", graph.apply("ReduceSum", "counts", [1]), 1.0)
            sums = graph.apply("Div", sums, graph.apply("Pow", words, power))
        states = [graph.activate(graph.apply("Add", sums, bias), activation) for bias in self.c]
        layer: Any
        for layer in self.deep:
            states = [graph.activate(graph.linear(s, layer.weight.T, layer.bias), activation) for s in states]
        return graph.apply("Sum", *states)

    def word_vectors(self) -> np.ndarray:
        return to_numpy(self.input_table())

    def topic_weights(self) -> np.ndarray:
        return self.word_vectors().T

    def encoder(self) -> Encoder:
        """Return the forward direction, with the prior folded into the first layer."""
        layers: list[Any] = [
            (self.input_table().T, self.c[0]),
            *((layer.weight, layer.bias) for layer in self.deep),
        ]
        return Encoder.copying(layers, self.options.activation, "none", self.options.length_power)


def _side_by_side(words: list[Tensor]) -> Packed:
    """Return the documents whose first words are `words[0]`, whose second are `words[1]`, and so on."""
    return Packed.from_lengths(to_numpy(torch.stack(words, 1)).ravel(), [len(words)] * len(words[0]))
