"""A pre-trained sentence model (Reimers and Gurevych 2019), as its own users run it."""

import logging
import shutil
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import PositiveInt

from reprlab import cache
from reprlab.data.corpus import Split, TrainingData
from reprlab.data.passages import passages
from reprlab.data.sources import File
from reprlab.data.words import unicode_words
from reprlab.errors import InputError
from reprlab.files import hash_json, hash_path
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.nn import hub
from reprlab.nn.onnx_encoder import OnnxEncoder, declared_pooling
from reprlab.nn.text_encoder import Pooling, TextEncoder
from reprlab.nn.transformer_graph import GRAPH_VERSION
from reprlab.options import Options
from reprlab.training.options import Device

if TYPE_CHECKING:
    from reprlab.nn.torch_encoder import TorchEncoder

# Of English text, about nine words in ten are whole in the English encoder's vocabulary.
ENGLISH_SHARE = 0.7
MOST_MARKERS = 8
# The libraries that decide a runtime's vectors.
LIBRARIES = {
    "torch": ("torch", "transformers", "sentence-transformers"),
    **dict.fromkeys(("onnx", "onnx_int8"), ("onnx", "onnxruntime", "tokenizers")),
}


class SentenceOptions(Options):
    """The options of `sentence_encoder`."""

    # A name on the hub, or a folder. `auto` is MiniLM, or a multilingual one for a corpus not in English.
    encoder: hub.EncoderName = "auto"
    # A branch, tag or commit. The saved model records the commit.
    revision: str | None = None
    # `auto` is the model's own pooling and dense layers. The others pool the bare transformer.
    pooling: Pooling = "auto"
    # Put before every text. null is the model's own, which in a search may differ for queries and documents.
    prompt: str | None = None
    # In a search, these take the place of `prompt` for a query and for a document.
    query_prompt: str | None = None
    document_prompt: str | None = None
    # How many tokens are read at once; null is the model's own limit.
    max_tokens: PositiveInt | None = None
    # `chunk` reads a longer text in windows, and takes their mean. `cut` reads only its start.
    long_texts: Literal["cut", "chunk"] = "chunk"
    # The most windows of one text that are read. A longer text's are spread from its start to its end.
    max_windows: PositiveInt | None = 32
    # `auto` is onnx_int8, or torch for a GPU, for bfloat16, and for a network that is no BERT or ModernBERT.
    runtime: Literal["auto", "onnx_int8", "onnx", "torch"] = "auto"
    # Under torch. `auto` is bfloat16 where the processor has it, and vectors then differ between machines.
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    device: Device = "auto"


def choose_encoder(texts: Sequence[str], english: str = hub.DEFAULT_ENCODER) -> str:
    """Return the `english` encoder if most words of `texts` are English, and otherwise a multilingual one."""
    folder = hub.locate(hub.DEFAULT_ENCODER, None, ["vocab.txt"])[0]
    known = set((folder / "vocab.txt").read_text(encoding="utf-8").split())
    sample = texts[:: max(1, len(texts) // 1000)]
    # Not `isalpha`, which fails on the vowel signs of Tamil and Bengali.
    words = [
        word for text in sample for word in unicode_words(text[:2000]) if not any(map(str.isdigit, word))
    ]
    count = sum(word.isascii() and word in known for word in words)
    return english if count >= ENGLISH_SHARE * len(words) else hub.MULTILINGUAL_ENCODER


@register("sentence_encoder")
class SentenceEncoder(Model):
    """Reads the raw text, and learns nothing from the corpus.

    A saved one names its encoder, commit and runtime. It carries an encoder that came from a folder.
    """

    options: SentenceOptions
    traits = Traits(baseline="the plain sentence encoder", tier=1)
    reads = "text"

    @property
    def source(self) -> str | File:
        """Return the encoder's name on the hub, or its folder."""
        if "encoder" in self.folders:
            return File(path=str(self.folders["encoder"]))
        return self.metadata.get("encoder", self.options.encoder)

    @property
    def runtime(self) -> str:
        """Return what runs the network: `torch`, `onnx` or `onnx_int8`."""
        return self.metadata.get("runtime", "torch")

    @cached_property
    def folder(self) -> Path:
        """Return the folder of the encoder's files, which are fetched if need be."""
        return hub.locate(self.source, self.metadata.get("revision") or self.options.revision)[0]

    @cached_property
    def network(self) -> TextEncoder:
        """Return the encoder on its runtime. Loading is slow, so it waits until a text is encoded."""
        if self.runtime == "torch":
            return self.on_torch(precision=self.options.precision)
        is_public = not isinstance(self.source, File)
        return OnnxEncoder(self.folder, self.files_hash, self.runtime == "onnx_int8", is_public)

    @cached_property
    def files_hash(self) -> str:
        """Return a hash that identifies the encoder's weights. Their vectors are cached under it."""
        is_local = isinstance(self.source, File)
        return hash_path(self.folder) if is_local else hash_json([self.source, self.metadata.get("revision")])

    @cached_property
    def weights_hash(self) -> str:
        return hash_json([self.files_hash, self.options.model_dump(mode="json"), self.metadata])

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the network. scikit-learn copies a pipeline to its workers, which load it again."""
        return {key: value for key, value in vars(self).items() if key != "network"}

    def fit(self, data: TrainingData, context: Context) -> None:
        if self.options.encoder == "auto":
            self.metadata["encoder"] = choose_encoder(data.train.texts)
        self.folder, revision = hub.locate(self.source, self.options.revision)
        self.metadata |= self._prompts()
        if revision is None:
            self.folders["encoder"] = self.folder.resolve()
        self.metadata |= {
            "revision": revision,
            "runtime": (runtime := self._chosen_runtime()),
            "passages": self.options.long_texts == "chunk",
            "width": hub.declared(self.folder, "config_sentence_transformers.json").get("truncate_dim"),
            "requirements": ["huggingface-hub", *LIBRARIES[runtime]],
        }
        self.encode_known([""])  # a broken network fails here; the corpus waits for whatever needs it
        self.metadata["cut_share"] = share = float(self._read(data.train.texts, self._flag_cuts)[1].mean())
        if share:
            remedy = "set long_texts: chunk" if self.options.long_texts == "cut" else "raise max_windows"
            logging.getLogger("reprlab").warning(
                f"{self.source} reads only part of {share:.1%} of the training texts. "
                f"To read them whole, {remedy}."
            )

    def _prompts(self) -> dict[str, str]:
        """Return the prompts of any text, a query and a document. The options outrank the model's own."""
        prompts = hub.prompts(self.source, self.folder)
        if self.options.prompt is not None:
            prompts = dict.fromkeys(prompts, self.options.prompt)
        return prompts | self.options.model_dump(include=set(prompts), exclude_none=True)

    @property
    def fits_onnx(self) -> bool:
        """Return whether ONNX Runtime gives this model's vectors."""
        return declared_pooling(self.folder, prompted=any(self._prompts().values())) is not None

    def _chosen_runtime(self) -> str:
        options, fits_onnx = self.options, self.fits_onnx
        if options.runtime != "auto":
            if options.runtime != "torch" and not fits_onnx:
                raise InputError(
                    f"runtime: only torch runs {self.source}, which is no plain BERT or ModernBERT."
                )
            return options.runtime
        on_gpu = options.device.startswith("cuda")
        if options.device == "auto" and shutil.which("nvidia-smi"):  # only then is torch worth loading
            import torch

            on_gpu = torch.cuda.is_available()
        return "onnx_int8" if fits_onnx and not on_gpu and options.precision == "float32" else "torch"

    @classmethod
    def upgraded_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        return {"long_texts": "cut", "max_windows": None, "runtime": "torch"} | options

    def piece_tokenizer(self) -> Any:
        """Return the encoder's `tokenizers.Tokenizer`, if possible without loading the network."""
        from tokenizers import Tokenizer

        file = self.folder / "tokenizer.json"
        return (
            Tokenizer.from_file(str(file)) if file.exists() else self.on_torch().tokenizer.backend_tokenizer
        )

    def on_torch(self, device: str | None = None, precision: str = "float32") -> "TorchEncoder":
        """Return a new copy of the network, which can be trained. By default it is on this model's device."""
        from reprlab.nn.torch_encoder import TorchEncoder

        return TorchEncoder(self.folder, device or self.options.device, precision)

    def with_weights(self, encoder: "TorchEncoder") -> "SentenceEncoder":
        """Return a model like this one that carries the weights of `encoder`, a trained copy, in float16."""
        tuned = SentenceEncoder(self.name, self.options, self.schema)
        tuned.metadata, tuned.folders["encoder"] = dict(self.metadata), Path(mkdtemp(prefix="reprlab-"))
        weakref.finalize(tuned, shutil.rmtree, tuned.folders["encoder"], ignore_errors=True)
        encoder.network.half().save(str(tuned.folders["encoder"]), create_model_card=False)
        encoder.network.float()
        return tuned

    def encode_split(self, split: Split) -> np.ndarray:
        return self.encode_known(split.texts)

    def encode_known(self, texts: list[str]) -> np.ndarray:
        return self._read(texts, self._encode_cached)[0]

    def document_vectors(self, items: list[str]) -> np.ndarray:
        return self._read(items, self._encode_uncached)[0]

    def passage_vectors(self, texts: list[str]) -> np.ndarray:
        return self._read(texts, self._encode_cached, "document_prompt")[0]

    def query_vectors(self, texts: list[str]) -> np.ndarray:
        encode = self._encode_cached if len(texts) > 1 else self._encode_uncached
        return self._read(texts, encode, "query_prompt")[0]

    def _read(
        self, texts: list[str], encode: Callable[[list[str], str], np.ndarray], side: str = "prompt"
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each text's vector, and whether part of it was left out.

        It is read in the passages that a search reads too, so that the two share their cached vectors.
        """
        if not texts:
            return self._read([""], encode)[0][:0], np.zeros(0, bool)
        whole = [passages(text) if self.metadata.get("passages") else [text] for text in texts]
        pieces = [_spread(parts, self.options.max_windows) for parts in whole]
        rows = encode(list(chain(*pieces)), self.metadata.get(side, self.metadata.get("prompt", "")))
        counts = np.array(list(map(len, pieces)))
        is_cut = np.add.reduceat(rows[:, -1], counts.cumsum() - counts).astype(bool)
        vectors = _mean_directions(rows[:, :-1], counts)
        if width := self.metadata.get("width"):
            vectors = vectors[:, :width] / np.linalg.norm(vectors[:, :width], axis=1, keepdims=True)
        return np.ascontiguousarray(vectors), is_cut | (counts < list(map(len, whole)))

    def _encode_cached(self, texts: list[str], prompt: str) -> np.ndarray:
        """Like `_encode_uncached`, but look up in the cache the texts that were encoded before."""
        keys = {"pooling", "max_tokens", "long_texts", "max_windows", "precision", "device"}
        libraries = [self.runtime, GRAPH_VERSION, *map(version, LIBRARIES[self.runtime])]
        identity = [self.files_hash, prompt, self.options.model_dump(include=keys), libraries]
        return cache.vectors(identity, texts, partial(self._encode_uncached, prompt=prompt), self.files_hash)

    def windows(
        self, encoder: TextEncoder, texts: list[str], most: int | None, prompt: str
    ) -> tuple[list[list[str]], Any]:
        """Return the pieces of each text that are read, at `most` that many, and whether any are left out."""
        limit = encoder.limit(self.options.max_tokens)
        # Most texts need no counting, since a token takes at least one ASCII character.
        prompted = (prompt + text for text in texts)
        is_long = np.array(
            [len(full) + MOST_MARKERS > limit or not full.isascii() for full in prompted], bool
        )
        doubtful = np.flatnonzero(is_long)
        is_long[doubtful] = encoder.lengths([prompt + texts[row] for row in doubtful]) > limit
        pieces = [[text] for text in texts]
        if self.options.long_texts == "cut" or not is_long.any():
            return pieces, is_long
        room, is_cut = limit - int(encoder.lengths([prompt])[0]), np.zeros(len(texts), bool)
        for row in np.flatnonzero(is_long):
            pieces[row] = _spread(chunks := encoder.chunks(texts[row], room), most)
            is_cut[row] = len(pieces[row]) < len(chunks)
        return pieces, is_cut

    def _flag_cuts(self, texts: list[str], prompt: str) -> np.ndarray:
        """Return the last column of `_encode_uncached` after a dummy vector, without encoding anything."""
        options, is_cut = self.options, np.zeros(len(texts), bool)
        # Counting tokens takes a while, and a window holds at least half its limit in bytes.
        safe_bytes = 0.0
        if options.long_texts == "chunk":
            safe_bytes = (options.max_windows or np.inf) * self.network.limit(options.max_tokens) / 2
        rows = np.flatnonzero([len(text.encode()) > safe_bytes for text in texts])
        long_texts = [texts[row] for row in rows]
        is_cut[rows] = self.windows(self.network, long_texts, options.max_windows, prompt)[1]
        return np.column_stack([np.ones(len(texts), np.float32), is_cut])

    def _encode_uncached(self, texts: list[str], prompt: str) -> np.ndarray:
        """Return each text's vector, with a last column that is 1 if the text was not read whole."""
        options = self.options
        pieces, is_cut = self.windows(self.network, texts, options.max_windows, prompt)
        vectors = self.network.encode(list(chain(*pieces)), options.pooling, options.max_tokens, prompt)
        return np.column_stack([_mean_directions(vectors, np.array(list(map(len, pieces)))), is_cut])


def _spread(pieces: list[str], most: int | None) -> list[str]:
    """Return at `most` that many of `pieces`, from the first to the last."""
    if not most or len(pieces) <= most:
        return pieces
    return [pieces[place] for place in np.linspace(0, len(pieces) - 1, most).round().astype(int)]


def _mean_directions(vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the direction of each run of `counts` unit rows."""
    if len(vectors) > len(counts):
        vectors = np.add.reduceat(vectors, counts.cumsum() - counts)
        vectors[counts > 1] /= np.linalg.norm(vectors[counts > 1], axis=1, keepdims=True)
    return vectors
