"""What every model is: options, a schema, arrays, and a vector for each document."""

from __future__ import annotations

import hashlib
import inspect
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from safetensors.numpy import load_file, save

from reprlab import cache, user_code
from reprlab.data.packed import Packed
from reprlab.data.schema import Extra, Items, Kind, Schema
from reprlab.errors import InputError
from reprlab.files import hash_json, read_json, replacing_folder, write_json, write_text
from reprlab.models.capabilities import (
    ExactLikelihood,
    Prediction,
    Sampling,
    Similarity,
    TopicReadout,
    Topics,
    ability,
)
from reprlab.models.traits import Traits
from reprlab.options import Options

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

    from reprlab.data.corpus import Corpus, Split, TrainingData

FORMAT_VERSION = 3
# Fewer rows are encoded sooner than they are looked up.
SHARED_ROWS = 400
SAVED_NAMES = (
    "model.json", "vocabulary.json", "history.json", "weights.safetensors", "topics.json",
    "topics.safetensors", "router.safetensors", "files", "folders", "parts", "code",
)  # fmt: skip
# A downloaded encoder may hold its weights several times, and as pickles.
NOT_CARRIED = (".*", "*.bin", "*.pt", "*.pkl", "*.h5", "*.ot", "*.msgpack", "onnx", "openvino")


@dataclass(frozen=True)
class Parent:
    """What a model asks of the run that its `prior` or `init_from` names."""

    capability: type
    required: bool = False


@dataclass(frozen=True)
class Context:
    """Everything about a training run that is not an option or data."""

    seed: int = 0
    prior: Model | None = None
    init_from: Model | None = None
    cooccurrence: csr_array | None = None
    # The drawn test rows, only for a model that `learns_every_label`.
    spare_labels: Split | None = None
    is_split_by_time: bool = False
    checkpoints: Path | None = None
    on_epoch: Callable[[dict[str, Any]], None] = field(default=lambda row: None)
    # Is given a network once it is built, so that `on_epoch` can score it as it trains.
    on_start: Callable[[Model], None] = field(default=lambda model: None)


class Model(ABC):
    """A way of turning documents into vectors. `reprlab.fit` trains one, and `reprlab.load` opens one.

    A subclass declares its `options`, and implements `fit` and `document_vectors`.

    Args:
        name: The name that it is registered under, or `file.py:Class`.
        options: Its checked options.
        schema: The vocabulary and tokeniser of its corpus.
    """

    # Subclasses annotate `options` with their own class, which is how it is found.
    options: Options
    accepts: ClassVar[tuple[Kind, ...]] = ("text",)
    # `words` is the corpus's word ids (or its numbers), and `text` is each document's raw text.
    reads: ClassVar[Literal["words", "text"]] = "words"
    # Only a supervised model is shown labels.
    supervised: ClassVar[bool] = False
    traits: ClassVar[Traits] = Traits()
    # What it has document vectors for.
    encodes: ClassVar[Literal["anything", "its corpus", "nothing"]] = "anything"
    # What the corpus must have beside text and labels.
    needs: ClassVar[tuple[Extra, ...]] = ()

    def __init__(self, name: str, options: Options, schema: Schema) -> None:
        super().__init__()
        self.name, self.options, self.schema = name, options, schema
        # JSON that is learned with the arrays, such as class names or the width of a prior.
        self.metadata: dict[str, Any] = {}
        self.arrays: dict[str, np.ndarray] = {}
        self.history: list[dict[str, Any]] = []
        # Text files that are saved with it, by their names, such as a tokeniser.
        self.attachments: dict[str, str] = {}
        # The trained models that it needs in order to encode, which are saved inside it.
        self.parts: dict[str, Model] = {}
        # Its topics, once `reprlab.topics` has read them off it. A model imports nothing of that package.
        self.readout: TopicReadout | None = None
        # Folders of safetensors and JSON that another library reads, by their names. They are copied in.
        self.folders: dict[str, Path] = {}

    def __repr__(self) -> str:
        return f"<reprlab model {self.name}: {self.options}>"

    @classmethod
    def options_type(cls) -> type[Options]:
        """Return the class of its options."""
        owner = next(base for base in cls.__mro__ if "options" in inspect.get_annotations(base))
        annotation = inspect.get_annotations(owner)["options"]
        return getattr(inspect.getmodule(owner), annotation) if isinstance(annotation, str) else annotation

    @classmethod
    def upgraded_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Return saved `options`, with the value that then held for each option that has come since."""
        return options

    @classmethod
    def parents(cls, options: Any) -> Mapping[str, Parent]:
        """Return which of `prior` and `init_from` it takes under these `options`."""
        return {}

    @classmethod
    def inner_models(cls, options: Any) -> list[tuple[str, Options]]:
        """Return the name and options of each model that it trains itself. Their code is part of its plan."""
        return []

    @property
    def saw_labels(self) -> bool:
        """Return whether it, or a model that it builds on, was trained on labels."""
        return self.supervised or self.metadata.get("saw_labels", False)

    @property
    def memorises(self) -> bool:
        """Return whether its training rows get better vectors than new text, so that folds flatter it."""
        return self.saw_labels or any(part.memorises for part in self.parts.values())

    def family(self) -> Iterator[Model]:
        """Yield the model itself, and then its parts at any depth."""
        yield self
        for part in self.parts.values():
            yield from part.family()

    @classmethod
    def check_shape(cls, options: Any, shape: list[int]) -> None:
        """Raise InputError if it cannot take examples of this shape, which is empty for text."""
        return

    @property
    def ordered(self) -> bool:
        """Return whether it reads the running text. Otherwise it reads a bag, under the corpus's `counts`."""
        return False

    @abstractmethod
    def fit(self, data: TrainingData, context: Context) -> None:
        """Learn from `data`, which has no test split. `context` holds the seed and any parents."""

    @abstractmethod
    def document_vectors(self, items: Any) -> np.ndarray | csr_array:
        """Return a row for each of `items`, which `view_split` or `view_inputs` made."""

    def state(self) -> dict[str, np.ndarray]:
        """Return the arrays to save, by name."""
        return self.arrays

    def restore(self, state: dict[str, np.ndarray]) -> None:
        """Take back the arrays that `state` returned. `metadata` is already in place."""
        self.arrays = state

    def view(self, items: Items) -> Any:
        """Return stored examples as this model reads them."""
        return items.capped(self.schema.counts) if isinstance(items, Packed) and not self.ordered else items

    def view_split(self, split: Split) -> Any:
        """Return a split's documents as this model reads them. Training and every task go through this."""
        return split.texts if self.reads == "text" else self.view(split.items)

    def view_inputs(self, inputs: Any) -> Any:
        """Return new texts, or rows of numbers, as this model reads them."""
        inputs = self.schema.read(inputs) if self.schema.kind == "text" else inputs
        return inputs if self.reads == "text" else self.view(self.schema.prepare(inputs))

    def encode_split(self, split: Split) -> np.ndarray | csr_array:
        """Return a vector for each of a split's documents. A model of words may give a sparse matrix."""
        names = (name for part in self.family() for name in (part.name, part.schema.tokenizer))
        # A user's own code may change, and no hash here would tell.
        runs_user_code = any(map(user_code.is_reference, names))
        if not self.traits.shares_vectors or len(split) < SHARED_ROWS or runs_user_code:
            return self.document_vectors(self.view_split(split))
        return cache.matrix(
            [self.weights_hash, split.texts], lambda: self.document_vectors(self.view_split(split))
        )

    @cached_property
    def weights_hash(self) -> str:
        """Return a hash of all that decides its vectors. What it has encoded is cached under this."""
        arrays = {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in self.state().items()}
        parts = {name: part.weights_hash for name, part in self.parts.items()}
        settings = [self.name, self.options.model_dump(mode="json"), asdict(self.schema), self.metadata]
        return hash_json([settings, self.attachments, arrays, parts])

    def encode_known(self, texts: list[str]) -> np.ndarray | csr_array:
        """Like `encode_inputs`, for texts of a corpus: a sentence encoder looks up those that it has seen."""
        from reprlab.data.corpus import Split

        return self.encode_split(Split(self.schema.prepare(texts), {"id": [""] * len(texts), "text": texts}))

    @property
    def vocabulary(self) -> list[str]:
        """Return the words of its corpus, in the order of their ids."""
        return list(self.schema.vocabulary)

    def encode(self, texts: Any) -> np.ndarray:
        """Turn texts into vectors.

        Args:
            texts: A string, a list or Series of them, or a table with the columns that training read. A model
                of numbers takes rows.

        Returns:
            A float32 matrix with a row for each text, also for one with no known word.
        """
        vectors = self.encode_inputs(texts)
        return np.asarray(vectors if isinstance(vectors, np.ndarray) else vectors.toarray(), np.float32)

    def encode_inputs(self, inputs: Any) -> np.ndarray | csr_array:
        """Like `encode`, but a model of words may give a sparse matrix."""
        return self.document_vectors(self.view_inputs(inputs))

    def knows_a_word_of(self, text: str) -> bool:
        """Return whether anything in `text` can move its vector."""
        if self.reads == "text":
            return bool(text.strip())
        text = self.schema.cleaned(text)
        return any(word in self.schema.word_ids for word in self.schema.tokenize(text))

    def log_likelihood(self, texts: Any) -> np.ndarray:
        """Return the log-probability of each of `texts` in nats, for its known words in the order given."""
        model: ExactLikelihood = self.require(ExactLikelihood)
        return model.exact_log_likelihood(self.view_inputs(texts)).mean(axis=1)

    def predict(self, texts: Any) -> dict[str, list[list[str]]]:
        """Return, for each label column, a list of labels for each of `texts`."""
        model: Prediction = self.require(Prediction)
        return model.predictions(self.view_inputs(texts))

    def predict_proba(self, texts: Any, label: str | None = None) -> pd.DataFrame:
        """Give each class a probability, calibrated on validation.

        Args:
            texts: As for `encode`.
            label: The label column; by default, the first.

        Returns:
            A row per text and a column per class.
        """
        raise InputError(f"The model {self.name} does not give probabilities of labels.")

    def similarity(self, first: Any, second: Any) -> np.ndarray:
        """Return a score for each text of `first` with its partner in `second`, on the training scale."""
        model: Similarity = self.require(Similarity)
        first, second = self.schema.texts(first), self.schema.texts(second)
        if len(first) != len(second):
            raise InputError(f"{len(first)} texts cannot be paired with {len(second)}.")
        return model.pair_scores(
            self.view_inputs([text for pair in zip(first, second, strict=True) for text in pair])
        )

    def sample(self, n: int = 10, *, length: int = 20, seed: int = 0) -> list[str] | np.ndarray:
        """Return `n` texts of `length` words, or `n` examples in the shape of the data, drawn from `seed`."""
        model: Sampling = self.require(Sampling)
        if n < 1 or length < 1:
            raise InputError("Ask for at least one sample, of at least one word.")
        drawn = model.draw(n, length, seed)
        if isinstance(drawn, Packed):
            return [" ".join(self.schema.vocabulary[word] for word in words) for words in drawn]
        return np.asarray(drawn, np.float32).reshape(n, *self.schema.shape)

    def topics(self, n: int = 10, *, raw: bool = False) -> list[list[str]]:
        """Return each topic's first `n` words.

        With `raw`, return each unit's `n` heaviest weights instead.
        """
        model: Topics = self.require(Topics)
        if self.schema.kind != "text" or n < 1:
            raise InputError("Topics need a model of text, and at least one word each.")
        if self.readout and not raw:
            return self.readout.words(n)
        heaviest = np.argsort(-model.topic_weights(), axis=1, kind="stable")[:, :n]
        return [[self.schema.vocabulary[word] for word in topic] for topic in heaviest]

    def topic_table(
        self, n: int = 10, *, count: int | None = None, corpus: Corpus | None = None
    ) -> pd.DataFrame:
        """Describe the topics.

        Args:
            n: Words for each topic.
            count: The number of topics, if not the model's own.
            corpus: The corpus that it was trained on. A saved model quotes no document, so one that was
                loaded needs this to show its typical ones.

        Returns:
            A row per topic: `topic`, `name`, `size`, `share`, `words` and typical `documents`.
        """
        return require_readout(self).at(count).table(n, corpus)

    def assign(self, texts: Any, *, count: int | None = None) -> pd.DataFrame:
        """Give each text its topic.

        Args:
            texts: As for `encode`.
            count: The number of topics, if not the model's own.

        Returns:
            A row per text: its main `topic`, with its `name` and its `strength`, which is a cosine; and all
            the `themes` that it touches. Topic -1 means that none fits, or that the text is set aside.
        """
        return require_readout(self).at(count).assign(self, self.schema.texts(texts))

    def require(self, capability: type) -> Any:
        """Return the model itself if it has this capability, and raise InputError if not."""
        if not isinstance(self, capability):
            raise InputError(f"The model {self.name} does not {ability(capability)}.")
        return self

    def save(self, path: str | Path) -> None:
        """Write the model to the folder `path`, as safetensors and JSON; see docs/formats.md."""
        with replacing_folder(Path(path), SAVED_NAMES) as folder:
            self._save_files(folder)

    def _save_files(self, folder: Path) -> None:
        """Write the model's files into an empty `folder`."""
        schema = asdict(self.schema)
        write_json(folder / "vocabulary.json", schema.pop("vocabulary"))
        write_json(folder / "history.json", self.history)
        schema["tokenizer"] = user_code.bundle(self.schema.tokenizer, folder)
        name = user_code.bundle(self.name, folder)
        header = {"model": name, "options": self.options.model_dump(mode="json"), "schema": schema}
        write_json(
            folder / "model.json", {"format_version": FORMAT_VERSION, **header, "facts": self.metadata}
        )
        arrays = {name: np.asarray(array, order="C") for name, array in self.state().items()}
        (folder / "weights.safetensors").write_bytes(save(arrays))
        for name, text in self.attachments.items():
            write_text(folder / "files" / name, text)
        for name, source in self.folders.items():
            shutil.copytree(source, folder / "folders" / name, ignore=shutil.ignore_patterns(*NOT_CARRIED))
        if self.readout:
            self.readout.save(folder)
        for name, part in self.parts.items():
            part.save(folder / "parts" / name)

    def _load_files(self, folder: Path) -> None:
        """Take back what `_save_files` wrote to `folder`. `metadata` and `parts` are already in place."""
        self.history = read_json(folder / "history.json")
        self.attachments = {
            file.name: file.read_text(encoding="utf-8") for file in folder.glob("files/[!.]*")
        }
        self.folders = {inner.name: inner.resolve() for inner in folder.glob("folders/[!.]*")}
        self.restore(load_file(folder / "weights.safetensors"))


def require_readout(model: Model) -> Any:
    """Return the topics that were read off a `model`, or raise InputError if it has none."""
    if model.require(Topics).readout is None:
        raise InputError(
            f"This {model.name} has only its topics' words. Names and sizes need a model that this "
            "release has trained on at least 100 texts, or clustered_topics on top of it."
        )
    return model.readout
