"""Split names, and seeded splits for corpora that come without."""

import hashlib
import unicodedata
from collections.abc import Sequence

import numpy as np

from reprlab.errors import InputError, suggest

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev", "development"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def split_named(name: str) -> str:
    """Return the split that `name` stands for, such as `validation` for `dev`, or raise InputError."""
    key = unicodedata.normalize("NFKC", name).strip().lower()
    if key not in SPLIT_NAMES:
        raise InputError(f"{name!r} is not a split. {suggest(key, SPLIT_NAMES)}")
    return SPLIT_NAMES[key]


def assign_splits(
    given: Sequence[str], ids: Sequence[str], sizes: dict[str, float], seed: int
) -> dict[str, np.ndarray]:
    """Return the row numbers of each split. A split that no row was given is drawn out of `train`.

    Rows are drawn by a hash of their id, so adding a row to a corpus leaves nearly all others in place.

    Args:
        given: The split that each row came with.
        ids: Each row's id.
        sizes: How many rows to draw for `validation` and `test`: a count, or a share if below 1.
        seed: The seed of the draw.
    """
    names = np.array(given, dtype=object)
    rows = {split: np.flatnonzero(names == split) for split in ("train", "validation", "test")}
    for split in ("test", "validation"):
        pool, size = rows["train"], sizes[split]
        if len(rows[split]) or not size:
            continue
        if size >= max(1, len(pool)):
            raise InputError(f"{split}_size: {size} leaves none of the {len(pool)} rows to train on.")
        count = int(size) if size >= 1 else max(int(size * len(pool)), int(len(pool) >= 3))
        digests = (
            hashlib.blake2b(f"{seed} {split} {ids[row]}".encode(), digest_size=8) for row in pool.tolist()
        )
        lots = np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8")
        order = pool[np.argsort(lots, kind="stable")]
        rows[split], rows["train"] = np.sort(order[:count]), np.sort(order[count:])
    return rows


def assign_queries(
    given: Sequence[str], queries: Sequence[str], sizes: dict[str, float], seed: int
) -> dict[str, np.ndarray]:
    """Like `assign_splits`, but whole queries are drawn. A row with no query stays where it was given."""
    asked = list(dict.fromkeys(key for key in zip(given, queries, strict=True) if key[1]))
    if not asked:
        raise InputError("query: no row has one.")
    if {split for split, _ in asked} == {"test"}:
        # Runs are ranked on validation, and most of BEIR's sets judge test queries alone.
        halves = assign_splits(
            ["train"] * len(asked), [q for _, q in asked], {"test": 0.5, "validation": 0}, seed
        )
        drawn = {"validation": halves["train"], "test": halves["test"]} if sizes["validation"] else {}
    else:
        drawn = assign_splits([split for split, _ in asked], [query for _, query in asked], sizes, seed)
    moved = {asked[place]: split for split, places in drawn.items() for place in places}
    names = np.array([moved.get(key, key[0]) for key in zip(given, queries, strict=True)], dtype=object)
    return {split: np.flatnonzero(names == split) for split in ("train", "validation", "test")}
