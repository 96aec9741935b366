"""What a model can do. Tasks, commands and contract tests ask for these, and never for a model's class.

A model has a capability if it has its method. `items` are examples as the model reads them, which is what
`Model.view_split` and `Model.view_inputs` return.
"""

from __future__ import annotations

from abc import ABC
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np

    from reprlab.data.schema import Items
    from reprlab.nn.encoder import Encoder
    from reprlab.nn.portable import OnnxGraph
    from reprlab.nn.recurrent import Reader


class Vectors(ABC):  # noqa: B024
    """Has a vector for each document of its corpus, as all but imported topics and BM25 do."""

    @classmethod
    def __subclasshook__(cls, model: type) -> bool:
        return getattr(model, "encodes", "nothing") != "nothing"


class EncodesNewText(ABC):  # noqa: B024
    """Gives a vector to any text, also to one from outside its corpus."""

    @classmethod
    def __subclasshook__(cls, model: type) -> bool:
        return getattr(model, "encodes", "nothing") == "anything" and "text" in getattr(model, "accepts", ())


@runtime_checkable
class WordVectors(Protocol):
    """Gives each word a vector, and so can be a `prior` and find a word's neighbours."""

    def word_vectors(self) -> np.ndarray:
        """Return one row per vocabulary word."""


@runtime_checkable
class Topics(Protocol):
    """Has topics, which can be read and scored for coherence."""

    def topic_weights(self) -> np.ndarray:
        """Return one row per topic, one column per vocabulary word or feature."""


class TopicReadout(Protocol):
    """What a model needs of the topics that were read off it. `reprlab.topics.readout` has the class."""

    def words(self, count: int) -> list[list[str]]:
        """Return each topic's first words."""

    def save(self, folder: Path) -> None:
        """Write the topics into a saved model's folder."""


@runtime_checkable
class TopicSpace(Protocol):
    """Has topics that lie among other vectors than those that it gives."""

    def topic_vectors(self, items: Any) -> np.ndarray:
        """Return the vectors among which its topics are directions."""


@runtime_checkable
class SearchVectors(Protocol):
    """Encodes a query and a passage each in its own way."""

    def passage_vectors(self, texts: list[str]) -> np.ndarray:
        """Return a vector for each passage that is to be searched."""

    def query_vectors(self, texts: list[str]) -> np.ndarray:
        """Return a vector for each query, to be compared with those."""


@runtime_checkable
class NamedFeatures(Protocol):
    """Can say what the columns of its vectors stand for."""

    def feature_names(self) -> list[str] | None:
        """Return a name for each column, or None if they have none under its options."""


@dataclass(frozen=True)
class Span:
    """The columns that one view has in a model's vectors."""

    name: str
    start: int
    width: int
    is_sparse: bool
    # If they are logits already: their label column, and the class of each.
    column: str = ""
    classes: Sequence[str] = ()

    def of(self, vectors: Any) -> Any:
        """Return the view's part of `vectors`, as dense or sparse as it was made."""
        if self.width == vectors.shape[1]:
            return vectors
        part = vectors[:, self.start : self.start + self.width]
        return part.toarray() if hasattr(part, "toarray") and not self.is_sparse else part


class JoinsViews:
    """Gives the vectors of several views side by side. A router fits each, and weighs them."""

    @property
    def spans(self) -> list[Span]:
        """Return where each view lies in its vectors."""
        raise NotImplementedError


@runtime_checkable
class ChoosesOptions(Protocol):
    """Chooses some of its options while it trains."""

    def chosen_options(self) -> dict[str, Any]:
        """Return the values that it gave to options which were left open."""


@runtime_checkable
class Freezable(Protocol):
    """Has a lighter form that only gives its vectors, for another model to carry."""

    def as_view(self) -> Any:
        """Return that lighter form, which is a model too."""


@runtime_checkable
class ExactLikelihood(Protocol):
    """Computes the probability of an example exactly."""

    def exact_log_likelihood(self, items: Items) -> np.ndarray:
        """Return nats for the words in the order given: a row per example, a column per reading direction."""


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
    """Estimated log-likelihoods, with their errors and the kind of estimator."""

    # Nats per example. For word counts, of one ordering of the words, so that perplexities compare.
    nats: np.ndarray
    # Per example, the standard error that comes from sampling and that averaging examples does not shrink.
    errors: np.ndarray
    kind: Literal["ais", "bound", "ais_bound"]
    # False for a model of which words are present, which has no probability per word.
    per_word: bool = True


@runtime_checkable
class EstimatedLikelihood(Protocol):
    """Estimates or bounds the probability of an example by sampling."""

    def estimated_log_likelihood(self, items: Items, effort: Effort) -> Estimate:
        """Return an estimate of each example's log-likelihood, made with this `effort`."""


@runtime_checkable
class Sampling(Protocol):
    """Draws new examples."""

    def draw(self, count: int, length: int, seed: int) -> Items:
        """Return `count` examples. `length` is in words, for a model of text that does not choose its own."""


@runtime_checkable
class Reconstruction(Protocol):
    """Rebuilds an example from its code."""

    def reconstruct(self, items: Items) -> np.ndarray:
        """Return the expected input after a pass through the code: a row per example, of its width."""


@runtime_checkable
class Prediction(Protocol):
    """Predicts labels itself, and so needs no probe to be scored."""

    def predictions(self, items: Items) -> dict[str, list[list[str]]]:
        """Return, for each label column, each example's labels."""


@runtime_checkable
class Portable(Protocol):
    """Can be exported to ONNX."""

    def add_to_graph(self, graph: OnnxGraph) -> str:
        """Add the operators that turn word counts into its vectors, and return the name of those."""


@runtime_checkable
class Similarity(Protocol):
    """Scores how alike two texts are."""

    def pair_scores(self, items: Any) -> np.ndarray:
        """Return a score for each pair of neighbouring documents, on the scale of the training scores."""


@runtime_checkable
class QueryScores(Protocol):
    """Ranks documents for a query by a rule of its own, and not by the cosine of their vectors."""

    def query_scores(self, queries: list[str], documents: list[str]) -> Iterator[np.ndarray]:
        """Yield, for each query in turn, a score for every document. Higher is better."""


class Searches(ABC):  # noqa: B024
    """Finds documents for a query, by its vectors or by a rule of its own."""

    @classmethod
    def __subclasshook__(cls, model: type) -> bool:
        return issubclass(model, EncodesNewText | QueryScores) or hasattr(model, "search_recipe")


@runtime_checkable
class Dating(Protocol):
    """Predicts when a document was written."""

    def dates(self, items: Any) -> np.ndarray:
        """Return, for each document, the start of its predicted time slice."""


@runtime_checkable
class Trends(Protocol):
    """Follows the strength of its topics over time."""

    def topic_trends(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the slices' starts, and each topic's strength: a row per topic and a column per slice."""


@runtime_checkable
class FineTunable(Protocol):
    """Hands its weights to `classifier`, to be trained further on labels."""

    def encoder(self) -> Encoder:
        """Return a feed-forward copy of the trained weights."""


@runtime_checkable
class Reading(Protocol):
    """Reads running text with an LSTM, which another model can start from."""

    def text_reader(self) -> Reader:
        """Return its word vectors and LSTM."""


@runtime_checkable
class CountsPairs(Protocol):
    """Learns from a co-occurrence matrix, which a stage of its own counts."""

    @staticmethod
    def cooccurrence_window(options: Any) -> int:
        """Return the window, in words, within which pairs are counted under these `options`."""


ALL: dict[str, type] = {
    "word vectors": WordVectors,
    "topics": Topics,
    "exact likelihood": ExactLikelihood,
    "estimated likelihood": EstimatedLikelihood,
    "sampling": Sampling,
    "prediction": Prediction,
    "ONNX": Portable,
    "pair scores": Similarity,
    "query scores": QueryScores,
    "dates": Dating,
    "topic trends": Trends,
    "fine-tunable": FineTunable,
}
# Each completes an error message that begins "The model does not".
_ABILITIES: dict[type, str] = {
    Vectors: "have document vectors",
    EncodesNewText: "encode new text",
    WordVectors: "have word vectors",
    Topics: "have topics",
    ExactLikelihood: "have an exact likelihood",
    EstimatedLikelihood: "have an estimated likelihood",
    Sampling: "draw samples",
    Reconstruction: "rebuild its input",
    Prediction: "predict labels",
    Portable: "export, since only torch runs it",
    Similarity: "score pairs of texts",
    QueryScores: "score documents for a query",
    Searches: "search new text",
    Dating: "date documents",
    Trends: "have topic trends",
    FineTunable: "have an encoder to fine-tune",
    Reading: "read text with an LSTM",
    CountsPairs: "learn from co-occurrence counts",
}


def ability(capability: type) -> str:
    """Return what a model with this capability does, as words that follow "does not"."""
    return _ABILITIES.get(capability, f"work as a {capability.__name__}")
