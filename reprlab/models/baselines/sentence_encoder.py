"""A pre-trained sentence model (Reimers and Gurevych 2019), as its own users run it."""

import logging
import re
import shutil
import weakref
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from reprlab import cache
from reprlab.data.corpus import Split, TrainingData
from reprlab.data.sources import File
from reprlab.data.words import unicode_words
from reprlab.files import hash_path, read_json
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.nn.hub import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, EncoderName, HubEncoder, Pooling, locate
from reprlab.options import Options
from reprlab.training.options import Device

# Of English text, about nine words in ten are whole in the English encoder's vocabulary.
ENGLISH_SHARE = 0.7
# These ask for the prefix on their model cards, and not in their files.
_E5 = re.compile(r"\be5-(small|base|large)(-v2|-unsupervised)?$", re.IGNORECASE)


class SentenceOptions(Options):
    # A name on the hub, or a folder. `auto` is MiniLM, or a multilingual one for a corpus not in English.
    encoder: EncoderName = "auto"
    # A branch, tag or commit. The saved model records the commit.
    revision: str | None = None
    # `auto` is the model's own pooling and dense layers. The others pool the bare transformer.
    pooling: Pooling = "auto"
    # Put before every text; null is the model's default prompt, or "query: " for E5.
    prompt: str | None = None
    # How many tokens are read at once; null is the model's own limit.
    max_tokens: PositiveInt | None = None
    # `chunk` reads a longer text in windows, and takes their mean. `cut` reads only its start.
    long_texts: Literal["cut", "chunk"] = "chunk"
    # The most windows of one text that are read. A longer text's are spread from its start to its end.
    max_windows: PositiveInt | None = 32
    # `auto` is bfloat16 where the processor has it: faster, but vectors differ a little between machines.
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    device: Device = "auto"


def choose_encoder(texts: Sequence[str]) -> str:
    """Return the default encoder for a corpus: the English one if it knows most words of `texts`."""
    folder = locate(DEFAULT_ENCODER, None, ["vocab.txt"])[0]
    english = set((folder / "vocab.txt").read_text(encoding="utf-8").split())
    sample = texts[:: max(1, len(texts) // 1000)]
    words = [word for text in sample for word in unicode_words(text[:2000]) if word.isalpha()]
    known = sum(word.isascii() and word in english for word in words)
    return DEFAULT_ENCODER if known >= ENGLISH_SHARE * len(words) else MULTILINGUAL_ENCODER


@register("sentence_encoder")
class SentenceEncoder(Model):
    """Reads the raw text, and learns nothing from the corpus. A saved one names its encoder and commit."""

    options: SentenceOptions
    baseline = "the plain sentence encoder"
    reads = "text"

    @property
    def source(self) -> str | File:
        """The encoder's name on the hub, or its folder."""
        if "encoder" in self.folders:  # its weights were changed, so it carries them
            return File(path=str(self.folders["encoder"]))
        return self.metadata.get("encoder", self.options.encoder)

    @cached_property
    def hub_encoder(self) -> HubEncoder:
        """The network. Loading it takes seconds, so that waits until a text has to be encoded."""
        revision = self.metadata.get("revision") or self.options.revision
        return HubEncoder(self.source, revision, self.options.device, self.options.precision)

    def __getstate__(self) -> dict[str, Any]:
        """scikit-learn copies a pipeline to its workers, where the network is loaded again."""
        return {key: value for key, value in vars(self).items() if key != "hub_encoder"}

    def fit(self, data: TrainingData, context: Context) -> None:
        if self.options.encoder == "auto":
            self.metadata["encoder"] = choose_encoder(data.train.texts)
        folder, revision = locate(self.source, self.options.revision)
        settings = folder / "config_sentence_transformers.json"
        declared = read_json(settings) if settings.exists() else {}
        prompt = declared.get("prompts", {}).get(declared.get("default_prompt_name"))
        prompt = prompt or ("query: " if _E5.search(str(self.source)) else "")
        self.metadata |= {
            "revision": revision,
            "prompt": prompt if self.options.prompt is None else self.options.prompt,
            "requirements": ["diskcache", "filelock", "sentence-transformers", "transformers"],
        }
        self.metadata["cut_share"] = share = float(self._remembered(data.train.texts)[:, -1].mean())
        if share:
            cure = "set long_texts: chunk" if self.options.long_texts == "cut" else "raise max_windows"
            logging.getLogger("reprlab").warning(
                f"{self.source} reads only part of {share:.1%} of the training texts. "
                f"To read them whole, {cure}."
            )

    @classmethod
    def upgraded_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        return {"long_texts": "cut", "max_windows": None} | options

    def piece_tokenizer(self) -> Any:
        """Return the encoder's `tokenizers.Tokenizer`, if possible without loading the network."""
        from tokenizers import Tokenizer

        file = locate(self.source, self.metadata.get("revision"))[0] / "tokenizer.json"
        return (
            Tokenizer.from_file(str(file)) if file.exists() else self.hub_encoder.tokenizer.backend_tokenizer
        )

    def trainable_copy(self) -> HubEncoder:
        """Return a new copy of the network, in float32."""
        return HubEncoder(self.source, self.metadata.get("revision"), self.options.device)

    def with_weights(self, encoder: HubEncoder) -> "SentenceEncoder":
        """Return a model like this one that carries the weights of `encoder`, a trained copy."""
        tuned = SentenceEncoder(self.name, self.options, self.schema)
        tuned.metadata, tuned.folders["encoder"] = dict(self.metadata), Path(mkdtemp(prefix="reprlab-"))
        weakref.finalize(tuned, shutil.rmtree, tuned.folders["encoder"], ignore_errors=True)
        encoder.network.save(str(tuned.folders["encoder"]), create_model_card=False)
        return tuned

    def encode_split(self, split: Split) -> np.ndarray:
        return self.encode_once(split.texts)

    def encode_once(self, texts: list[str]) -> np.ndarray:
        """Like `encode`, but a text that this workspace has encoded before is looked up."""
        return np.ascontiguousarray(self._remembered(texts)[:, :-1]) if texts else self.document_vectors([])

    def document_vectors(self, items: list[str]) -> np.ndarray:
        return np.ascontiguousarray(self._encoded(items)[:, :-1])

    def _remembered(self, texts: list[str]) -> np.ndarray:
        source = self.source
        weights = hash_path(source.local_path()) if isinstance(source, File) else source
        settings = self.options.model_dump(
            include={"pooling", "max_tokens", "long_texts", "max_windows", "precision", "device"}
        )
        libraries = [version(name) for name in ("torch", "transformers", "sentence-transformers")]
        identity = [weights, self.metadata.get("revision"), self.metadata.get("prompt"), settings, libraries]
        return cache.vectors(identity, texts, self._encoded)

    def windows(self, encoder: HubEncoder, texts: list[str], most: int | None) -> tuple[list[list[str]], Any]:
        """Return the pieces of each text that are read, at `most` that many, and whether any are left out."""
        prompt, limit = self.metadata.get("prompt", ""), encoder.limit(self.options.max_tokens)
        is_long = encoder.lengths([prompt + text for text in texts]) > limit
        pieces = [[text] for text in texts]
        if self.options.long_texts == "cut":
            return pieces, is_long
        room, is_cut = limit - int(encoder.lengths([prompt])[0]), np.zeros(len(texts), bool)
        for row in np.flatnonzero(is_long):
            own = encoder.chunks(texts[row], room)
            places = np.linspace(0, len(own) - 1, min(len(own), most or len(own))).round().astype(int)
            pieces[row], is_cut[row] = [own[place] for place in places], len(places) < len(own)
        return pieces, is_cut

    def _encoded(self, texts: list[str]) -> np.ndarray:
        """A last column is 1 for a text that was not read whole."""
        encoder, options, prompt = self.hub_encoder, self.options, self.metadata.get("prompt", "")
        pieces, is_cut = self.windows(encoder, texts, options.max_windows)
        vectors = encoder.encode(list(chain(*pieces)), options.pooling, options.max_tokens, prompt)
        if len(vectors) > len(texts):
            counts = np.array(list(map(len, pieces)))
            vectors = np.add.reduceat(vectors, counts.cumsum() - counts)
            vectors[counts > 1] /= np.linalg.norm(vectors[counts > 1], axis=1, keepdims=True)
        return np.column_stack([vectors, is_cut])
