"""The model `hybrid`: BM25 and a sentence encoder, joined for search, and if asked a view of the corpus."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, product
from typing import Annotated, Any, Literal, NoReturn, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from reprlab.data.corpus import Split, TrainingData
from reprlab.data.passages import passages
from reprlab.data.schema import Schema
from reprlab.data.vocabulary import Tokenised
from reprlab.errors import InputError
from reprlab.metrics.relevance import ranking_quality
from reprlab.models.base import Context, Model
from reprlab.models.baselines.bm25 import Bm25Options, Language
from reprlab.models.baselines.sentence_encoder import SentenceOptions, choose_encoder
from reprlab.models.derived.views import View, models_inside, trained_view
from reprlab.models.derived.weighing import bagged_choice
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.nn.hub import SEARCH_ENCODER, EncoderName
from reprlab.options import Options
from reprlab.search.judgements import answers_of, as_written
from reprlab.search.passage_index import SearchRecipe
from reprlab.search.ranking import Ranker

# The weights of the words, the encoder and the corpus's view, and the smoothing, where no query chooses them.
FIXED_RULE = (1.0, 3.0, 0.5, 1.0)
CANDIDATES = np.array([FIXED_RULE, *product([1], [1, 2, 3, 6], [0, 0.5, 1.5], [0, 1])], float)
FEWEST_QUERIES, MOST_QUERIES = 20, 1000
VIEW_TERMS, VIEW_PASSAGES = 20_000, 50_000


class HybridOptions(Options):
    """The parts of `hybrid`, and how their scores are joined."""

    # A name on the hub, a folder, or `none`. `auto` is a granite encoder that suits the corpus's language.
    # It may also be the options of sentence_encoder, such as {encoder: NAME, max_tokens: 128}.
    encoder: Annotated[EncoderName | SentenceOptions, Field(union_mode="left_to_right")] = "auto"
    # A model that learns from the stems of the corpus's passages, as a name or an entry.
    view: View | None = None
    # As for bm25.
    language: Language = "auto"
    # Of the words, the encoder and the view. null is 1, 3 and 0.5, or what the validation queries choose.
    weights: Annotated[list[NonNegativeFloat], Field(min_length=3, max_length=3)] | None = None
    # How much a hit gains from the scores of its nearest rivals. It is chosen along with null weights.
    smoothing: NonNegativeFloat = FIXED_RULE[-1]
    # `scores` adds the parts' standardised scores, and `ranks` is reciprocal rank fusion.
    join: Literal["scores", "ranks"] = "scores"

    @model_validator(mode="after")
    def _has_parts(self) -> Self:
        if isinstance(self.view, Model):
            raise ValueError("view is a model's name or entry, since it is trained on the stems")
        if not np.dot(self.weights or FIXED_RULE[:-1], [True, self.encoder != "none", bool(self.view)]):
            raise ValueError("weights: one of the parts that it has needs a weight above 0")
        return self


@dataclass(frozen=True)
class _OnStems:
    """A `model` whose words are the terms that `words` gives."""

    model: Model
    words: Any

    def passage_vectors(self, texts: list[str]) -> np.ndarray:
        return self.model.encode([" ".join(self.words.terms(text)) for text in texts])

    query_vectors = passage_vectors


@register("hybrid")
class Hybrid(Model):
    """Finds documents by their words and by their meaning."""

    options: HybridOptions
    reads = "text"
    encodes = "nothing"
    traits = Traits(selects_on_labels=True, tier=2)

    @classmethod
    def inner_models(cls, options: HybridOptions) -> list[tuple[str, Options]]:
        encoder = options.encoder
        return [
            ("bm25", Bm25Options()),
            ("sentence_encoder", encoder if isinstance(encoder, SentenceOptions) else SentenceOptions()),
            *models_inside([options.view]),
        ]

    def fit(self, data: TrainingData, context: Context) -> None:
        options, texts = self.options, data.train.texts
        entries: dict[str, Any] = {"words": {"model": "bm25", "language": options.language}}
        if options.encoder != "none":
            given = options.encoder
            encoder = dict(given) if isinstance(given, SentenceOptions) else {"encoder": given}
            if encoder["encoder"] == "auto":
                encoder["encoder"] = choose_encoder(texts, SEARCH_ENCODER)
            entries["encoder"] = {"model": "sentence_encoder", **encoder}
        self.parts = {
            key: trained_view(entry, key, self.schema, data, context) for key, entry in entries.items()
        }
        if options.view:
            self._fit_view(data, context)
        rule = np.array([*(options.weights or FIXED_RULE[:-1]), options.smoothing])
        self.metadata["rule"] = rule.tolist()
        if options.weights is None and len(self.parts) > 1 and "query" in data.validation.extras:
            self._choose_rule(data, context)

    def _fit_view(self, data: TrainingData, context: Context) -> None:
        words: Any = self.parts["words"]
        train, validation = (
            [[words.terms(piece) for piece in passages(text)] for text in dict.fromkeys(split.texts)]
            for split in (
                data.train.sample(VIEW_PASSAGES, context.seed),
                data.validation.sample(1000, context.seed),
            )
        )
        # The view is saved, so it never meets a term that only one row holds.
        holders = Counter(term for document in train for term in set(chain(*document)))
        passage_texts = [
            [" ".join(term for term in piece if holders[term] > 1) for piece in chain(*documents)]
            for documents in (train, validation)
        ]
        tokenised = Tokenised.from_texts(passage_texts[0], str.split)
        if vocabulary := tokenised.choose_vocabulary(frozenset(), VIEW_TERMS, 1, 1.0):
            schema = Schema("text", vocabulary, "whitespace")
            splits = (Split(schema.prepare(texts), {"id": texts, "text": texts}) for texts in passage_texts)
            self.parts["view"] = trained_view(
                self.options.view, "view", schema, TrainingData(*splits), context
            )

    def _choose_rule(self, data: TrainingData, context: Context) -> None:
        documents = list(dict.fromkeys(data.train.written + data.validation.written))
        answers, rng = answers_of(as_written(data.validation), documents), np.random.default_rng(context.seed)
        if len(answers) < FEWEST_QUERIES:
            return
        queries = rng.permutation(np.array(list(answers), object))[:MOST_QUERIES].tolist()
        # Rules that differ only in the weight of a part that it lacks are one rule.
        rules = CANDIDATES * np.isin(range(4), [*self._used, 3])
        rules = rules[np.sort(np.unique(rules, axis=0, return_index=True)[1])]
        ranker, scores = Ranker(self, documents), []
        for query, pool in zip(queries, ranker.pools(queries, 10), strict=True):
            orders = (pool.ranked(rule[self._used], rule[-1])[0][:10] for rule in rules)
            rankings = (ranker.index.owners[order].tolist() for order in orders)
            scores.append([ranking_quality(places, answers[query].grades)[0] for places in rankings])
        rule, selection = bagged_choice(rules, {"relevance": np.array(scores).T}, rng)
        self.metadata["rule"] = rule.round(3).tolist()
        self.metadata["selection"] = selection

    def chosen_options(self) -> dict[str, Any]:
        *weights, smoothing = self.metadata["rule"]
        return {} if self.options.weights else {"weights": weights, "smoothing": smoothing}

    @property
    def _used(self) -> list[int]:
        """Return the places in a rule of the parts that it has."""
        return [place for place, name in enumerate(("words", "encoder", "view")) if name in self.parts]

    def search_recipe(self) -> SearchRecipe:
        """Return the parts, their weights and the smoothing with which the model ranks passages."""
        words, rule = self.parts["words"], np.array(self.metadata["rule"])
        views: list[Any] = [self.parts["encoder"]] if "encoder" in self.parts else []
        views += [_OnStems(self.parts["view"], words)] if "view" in self.parts else []
        return SearchRecipe(words, views, rule[self._used], rule[-1], self.options.join == "ranks")

    def document_vectors(self, items: Any) -> NoReturn:
        raise InputError("hybrid ranks documents for a query, and has no document vectors.")
