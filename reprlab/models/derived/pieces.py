"""The word pieces that a student starts from: its teacher's encoder's, or else learned from the corpus."""

from typing import Any

import numpy as np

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
    teacher: Model, texts: list[str], width: int, seed: int
) -> tuple[str, np.ndarray, np.ndarray]:
    """Give each piece the vector that it has as a text of its own.

    Args:
        teacher: The model to distil. If it holds a sentence encoder, the pieces and vectors are that one's.
        texts: The training texts.
        width: How many principal directions of the vectors to keep.
        seed: For the reduction.

    Returns:
        The tokeniser as JSON; for each of its ids, a row of the table or -1; and the table.
    """
    from tokenizers import Tokenizer

    encoder = next((model for model in teacher.family() if isinstance(model, SentenceEncoder)), None)
    tokenizer = encoder.piece_tokenizer() if encoder else _learned_tokenizer(texts)
    tokenizer = Tokenizer.from_str(tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    size = tokenizer.get_vocab_size()
    ids = np.union1d(np.arange(min(size, GENERAL_PIECES)), split_into_pieces(tokenizer, texts).tokens)
    # Markers and unknown pieces decode to nothing.
    spellings = [
        text.removeprefix("##").strip() for text in tokenizer.decode_batch([[i] for i in ids.tolist()])
    ]
    kept = [place for place, text in enumerate(spellings) if text and not text.startswith("[unused")]
    words = [spellings[place] for place in kept] or [""]
    vectors = encoder.encode_known(words) if encoder else teacher.encode_inputs(words)
    vectors = standard_form(vectors, fit_standard_form(vectors, seed, width))
    rows = np.full(size, -1, np.int32)
    rows[ids[kept]] = np.arange(len(kept))
    return tokenizer.to_str(), rows, vectors @ principal_axes(vectors, width, seed)[1]


def _learned_tokenizer(texts: list[str]) -> Any:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=LEARNED_PIECES, show_progress=False))
    return tokenizer
