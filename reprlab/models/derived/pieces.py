"""The word pieces that a student starts from: its teacher's encoder's, or else learned from the corpus."""

import json
from itertools import compress
from typing import Any

import numpy as np

from reprlab.data.corpus import Split
from reprlab.data.holders import is_shared
from reprlab.data.packed import Packed
from reprlab.metrics.reduction import principal_axes
from reprlab.models.base import Model
from reprlab.models.baselines.sentence_encoder import SentenceEncoder
from reprlab.models.derived.base import fit_standard_form, standard_form

# Beside the corpus's own pieces, the first of the encoder's, which its vocabulary lists by frequency.
GENERAL_PIECES = 30_522
LEARNED_PIECES = 8000
BLOCK_TEXTS = 4096


def split_into_pieces(tokenizer: Any, texts: list[str]) -> Packed:
    """Return the ids of each text's pieces, by a `tokenizers.Tokenizer`."""
    blocks = (texts[start : start + BLOCK_TEXTS] for start in range(0, len(texts), BLOCK_TEXTS))
    encoded = (tokenizer.encode_batch_fast(block, add_special_tokens=False) for block in blocks)
    return Packed.join(Packed.from_lists(text.ids for text in block) for block in encoded)


def starting_pieces(
    teacher: Model, train: Split, width: int, seed: int
) -> tuple[str, np.ndarray, np.ndarray]:
    """Give each piece the vector that it has as a text of its own.

    Args:
        teacher: The model to distil. If it holds a sentence encoder, the pieces and vectors are that one's.
        train: The training split. A piece that only one of its rows holds is not taken from it.
        width: How many principal directions of the vectors to keep.
        seed: For the reduction.

    Returns:
        The tokeniser as JSON; for each of its ids, a row of the table or -1; and the table.
    """
    from tokenizers import Tokenizer

    encoder = next((model for model in teacher.family() if isinstance(model, SentenceEncoder)), None)
    tokenizer = encoder.piece_tokenizer() if encoder else _learned_tokenizer(train)
    tokenizer = Tokenizer.from_str(tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    size, texts = tokenizer.get_vocab_size(), train.texts
    shared = is_shared(split_into_pieces(tokenizer, texts).to_sparse(size), texts, train.groups)
    ids = np.union1d(np.arange(min(size, GENERAL_PIECES)), np.flatnonzero(shared))
    # Markers and unknown pieces decode to nothing.
    spellings = [
        text.removeprefix("##").strip() for text in tokenizer.decode_batch([[i] for i in ids.tolist()])
    ]
    spelled = [place for place, text in enumerate(spellings) if text and not text.startswith("[unused")]
    words = [spellings[place] for place in spelled] or [""]
    vectors = encoder.encode_known(words) if encoder else teacher.encode_inputs(words)
    vectors = standard_form(vectors, fit_standard_form(vectors, seed, width))
    rows = np.full(size, -1, np.int32)
    rows[ids[spelled]] = np.arange(len(spelled))
    return tokenizer.to_str(), rows, vectors @ principal_axes(vectors, width, seed)[1]


def _learned_tokenizer(train: Split) -> Any:
    """Learn byte-pair encoding, and keep the pieces that several rows hold."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    tokenizer, texts = Tokenizer(models.BPE()), train.texts
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=LEARNED_PIECES, show_progress=False))
    learned = json.loads(tokenizer.to_str())["model"]
    ids = learned["vocab"]
    # A row that holds a piece also holds those that it was merged from.
    inside = {piece: {number} for piece, number in ids.items()}
    for first, second in sorted(learned["merges"], key=lambda merge: len("".join(merge))):
        inside[first + second] |= inside[first] | inside[second]
    pieces = sorted(ids, key=ids.__getitem__)
    parts = Packed.from_lists(list(inside[piece]) for piece in pieces).to_sparse(len(pieces))
    shared = is_shared(
        split_into_pieces(tokenizer, texts).to_sparse(len(pieces)) @ parts, texts, train.groups
    )
    shared_ids = {piece: number for number, piece in enumerate(compress(pieces, shared))}
    merges = [(first, second) for first, second in learned["merges"] if first + second in shared_ids]
    tokenizer.model = models.BPE(shared_ids, merges)
    return tokenizer
