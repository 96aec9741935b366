"""The protocol's settings, and the results of one model as the measures fill them in."""

from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from reprlab.data.corpus import Corpus, Split
from reprlab.models.base import Model
from reprlab.models.capabilities import Effort
from reprlab.options import Options

Measure = Literal[
    "likelihood",
    "retrieval",
    "classification",
    "clustering",
    "coherence",
    "words",
    "pairs",
    "dating",
    "pictures",
]


class Protocol(Options):
    # Seeds the order of words in bags, the samples below, and the random topics.
    seed: NonNegativeInt = 0
    retrieval_fraction: Annotated[float, Field(gt=0, le=1)] = 0.02
    probe_strengths: Annotated[list[PositiveFloat], Field(min_length=1)] = [1.0, 10.0, 100.0, 1000.0]
    top_words: Annotated[int, Field(ge=2)] = 10
    # Larger splits are scored on a seeded sample, the same for every model.
    max_held_out: PositiveInt = 20_000
    max_train: PositiveInt = 100_000
    # For estimated likelihoods.
    ais_steps: PositiveInt = Effort.ais_steps
    ais_chains: Annotated[int, Field(ge=2)] = Effort.ais_chains
    latent_samples: PositiveInt = Effort.samples
    skip: list[Measure] = Field(default_factory=list)


class Assessment:
    def __init__(self, model: Model, corpus: Corpus, protocol: Protocol, splits: tuple[str, ...]) -> None:
        self.model, self.corpus, self.protocol = model, corpus, protocol
        self.metrics: dict[str, dict[str, float]] = {name: {} for name in splits}
        # Per split and score, a value for each row of `self.splits[split]`, or NaN or None where it has none.
        self.per_example: dict[str, dict[str, Any]] = {name: {} for name in splits}
        self.details: dict[str, Any] = {}
        # Arrays to draw; see `pictures`.
        self.pictures: dict[str, np.ndarray] = {}
        self.curve: list[dict[str, Any]] = []
        self.skipped = {name: "the split is empty" for name in splits if not len(corpus.splits[name])}
        self._vectors: dict[str, Any] = {}

    @cached_property
    def splits(self) -> dict[str, Split]:
        """The training split and the held-out ones to score, each within its limit."""
        limits = {"train": self.protocol.max_train} | dict.fromkeys(self.metrics, self.protocol.max_held_out)
        return {
            name: self.corpus.splits[name].sample(limit, self.protocol.seed) for name, limit in limits.items()
        }

    @property
    def held_out(self) -> dict[str, Split]:
        return {name: split for name, split in self.splits.items() if name != "train" and len(split)}

    def vectors(self, split: str) -> Any:
        if split not in self._vectors:
            self._vectors[split] = self.model.encode_split(self.splits[split])
        return self._vectors[split]

    def keep_scores(self, split: str, name: str, rows: np.ndarray, values: np.ndarray) -> None:
        column = np.full(len(self.splits[split]), np.nan)
        column[rows] = values
        self.per_example[split][name] = column
