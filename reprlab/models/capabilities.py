"""What a model can do beyond document vectors. Evaluation, commands and contract tests dispatch on these.

`items` are as the model sees them (`Model.view`). Each docstring completes "the model must ...".
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

if TYPE_CHECKING:
    import numpy as np

    from reprlab.data.schema import Items
    from reprlab.nn.encoder import Encoder
    from reprlab.nn.recurrent import Reader


@runtime_checkable
class WordVectors(Protocol):
    """have word vectors"""

    def word_vectors(self) -> np.ndarray:
        """One row per vocabulary word."""


@runtime_checkable
class Topics(Protocol):
    """have topics"""

    def topic_weights(self) -> np.ndarray:
        """One row per topic, one column per vocabulary word or feature."""


@runtime_checkable
class ExactLikelihood(Protocol):
    """have an exact likelihood"""

    def exact_log_likelihood(self, items: Items) -> np.ndarray:
        """Nats, words in the order given: a row per example and a column per reading direction."""


@dataclass(frozen=True)
class Effort:
    """How hard an estimator works. The protocol sets it, so it is the same for every model."""

    seed: int = 0
    ais_steps: int = 1000
    ais_chains: int = 32
    # Draws of the latent variables for each example.
    samples: int = 20


@dataclass(frozen=True)
class Estimate:
    # Nats per example. For word counts, of one ordering of the words, so that perplexities compare.
    nats: np.ndarray
    # Per example, the standard error that comes from sampling and that averaging examples does not shrink.
    errors: np.ndarray
    kind: Literal["ais", "bound", "ais_bound"]
    # False for a model of which words are present, which has no probability per word.
    per_word: bool = True


@runtime_checkable
class EstimatedLikelihood(Protocol):
    """have an estimated likelihood"""

    def estimated_log_likelihood(self, items: Items, effort: Effort) -> Estimate: ...


@runtime_checkable
class Sampling(Protocol):
    """draw samples"""

    def draw(self, count: int, length: int, seed: int) -> Items:
        """`length` is in words, for a model of text that does not choose its own."""


@runtime_checkable
class Reconstruction(Protocol):
    """rebuild its input"""

    def reconstruct(self, items: Items) -> np.ndarray:
        """The expected input after a pass through the code: a row per example, in the input's width."""


@runtime_checkable
class Prediction(Protocol):
    """predict labels"""

    def predictions(self, items: Items) -> dict[str, list[list[str]]]:
        """For each label column, each example's labels."""


@runtime_checkable
class Similarity(Protocol):
    """score pairs of texts"""

    def pair_scores(self, items: Any) -> np.ndarray:
        """For each pair of neighbouring documents, a score on the scale of the training scores."""


@runtime_checkable
class Dating(Protocol):
    """date documents"""

    def dates(self, items: Any) -> np.ndarray:
        """For each document, the start of a time slice."""


@runtime_checkable
class Trends(Protocol):
    """have topic trends"""

    def topic_trends(self) -> tuple[np.ndarray, np.ndarray]:
        """The slices' starts, and each topic's strength: a row per topic and a column per slice."""


@runtime_checkable
class FineTunable(Protocol):
    """have an encoder to fine-tune"""

    def encoder(self) -> Encoder:
        """A feed-forward copy of the trained weights."""


@runtime_checkable
class Reading(Protocol):
    """read text with an LSTM"""

    def text_reader(self) -> Reader: ...


@runtime_checkable
class CountsPairs(Protocol):
    """learn from co-occurrence counts"""

    @staticmethod
    def cooccurrence_window(options: Any) -> int: ...


ALL: dict[str, type] = {
    "word vectors": WordVectors,
    "topics": Topics,
    "exact likelihood": ExactLikelihood,
    "estimated likelihood": EstimatedLikelihood,
    "sampling": Sampling,
    "prediction": Prediction,
    "pair scores": Similarity,
    "dates": Dating,
    "topic trends": Trends,
    "fine-tunable": FineTunable,
}
