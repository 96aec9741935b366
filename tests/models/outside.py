"""Stand-ins for what is made elsewhere: a vectors file, and a tiny Hugging Face encoder."""

import tempfile
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from tests.samples import SHARED, THEMES

WORDS = [*chain.from_iterable(THEMES.values()), *SHARED]
_FOLDER = tempfile.TemporaryDirectory()


@cache
def vectors_file():
    path = Path(_FOLDER.name, "vectors.txt")
    rows = zip(WORDS, np.random.default_rng(0).standard_normal((len(WORDS), 5)), strict=True)
    path.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows))
    return str(path)


@cache
def encoder_folder():
    import transformers

    folder, tokens = Path(_FOLDER.name, "encoder"), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **sizes)).save_pretrained(
            folder
        )
    transformers.BertTokenizer({token: place for place, token in enumerate(tokens)}).save_pretrained(folder)
    return str(folder)
