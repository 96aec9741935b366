"""Vectors that are slow to compute, kept by their text, so that no text is encoded twice."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from filelock import FileLock

from reprlab.files import hash_json

FORMAT_VERSION = 1
# Written together, so an interrupted run loses no more than this.
BLOCK_TEXTS = 8192
Encode = Callable[[list[str]], np.ndarray]
_in_memory: dict[str, dict[bytes, bytes]] = {}


def cached_vectors(identity: object, texts: Sequence[str], encode: Encode) -> np.ndarray:
    """Encode the texts that have not been encoded before.

    They are kept in the folder `REPRLAB_VECTORS`, which a workspace's stages set, and otherwise in memory.

    Args:
        identity: JSON of everything but the text that decides a vector.
        texts: At least one text.
        encode: Returns a row for each text in a list.

    Returns:
        A float32 row for each of `texts`.
    """
    name, by_key = hash_json([FORMAT_VERSION, identity]), {_key(text): text for text in texts}
    if folder := os.environ.get("REPRLAB_VECTORS"):
        known = _from_disk(Path(folder, f"{name}.sqlite"), by_key, encode)
    else:
        known = _in_memory.setdefault(name, {})
        for fresh in _encode_missing(known, by_key, encode):
            known |= fresh
    return np.frombuffer(bytearray().join(known[_key(text)] for text in texts), "<f4").reshape(len(texts), -1)


def _from_disk(path: Path, texts: dict[bytes, str], encode: Encode) -> dict[bytes, bytes]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=600)) as store:
        store.execute("create table if not exists vectors (text blob primary key, vector blob)")

        def look_up(keys: Iterable[bytes]) -> dict[bytes, bytes]:
            return dict(
                row for key in keys for row in store.execute("select * from vectors where text = ?", (key,))
            )

        if len(known := look_up(texts)) < len(texts):
            with FileLock(path.with_suffix(".lock")):  # a second run waits, and finds what the first encoded
                known |= look_up(texts.keys() - known)
                for fresh in _encode_missing(known, texts, encode):
                    with store:
                        store.executemany("insert into vectors values (?, ?)", fresh.items())
                    known |= fresh
    return known


def _encode_missing(
    known: dict[bytes, bytes], texts: dict[bytes, str], encode: Encode
) -> Iterator[dict[bytes, bytes]]:
    missing = sorted((key for key in texts if key not in known), key=lambda key: len(texts[key]))
    for start in range(0, len(missing), BLOCK_TEXTS):
        keys = missing[start : start + BLOCK_TEXTS]
        vectors = encode([texts[key] for key in keys]).astype("<f4")
        yield {key: vector.tobytes() for key, vector in zip(keys, vectors, strict=True)}


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
