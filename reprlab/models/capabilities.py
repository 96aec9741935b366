"""What a model can do beyond document vectors. Evaluation, commands and contract tests dispatch on these.

`items` are as the model sees them (`Model.view`). Each docstring completes "the model must ...".
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    import numpy as np

    from reprlab.data.schema import Items
    from reprlab.nn.encoder import Encoder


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


@runtime_checkable
class Prediction(Protocol):
    """predict labels"""

    def predictions(self, items: Items) -> dict[str, list[list[str]]]:
        """For each label column, each example's labels."""


@runtime_checkable
class FineTunable(Protocol):
    """have an encoder to fine-tune"""

    def encoder(self) -> Encoder:
        """A feed-forward copy of the trained weights."""


@runtime_checkable
class CountsPairs(Protocol):
    """learn from co-occurrence counts"""

    @staticmethod
    def cooccurrence_window(options: Any) -> int: ...


ALL: dict[str, type] = {
    "word vectors": WordVectors,
    "topics": Topics,
    "exact likelihood": ExactLikelihood,
    "prediction": Prediction,
    "fine-tunable": FineTunable,
}
