"""The one cache of what can be computed again: encoded texts, search indexes, plans and the like.

It is a diskcache with a limit on its size, from which the oldest entries go first. Until `use` names its
folder, it is a temporary one that ends with the process.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from diskcache import Cache, Disk
from diskcache.core import DBNAME, MODE_PICKLE
from filelock import FileLock

from reprlab.errors import InputError
from reprlab.files import hash_json

if TYPE_CHECKING:
    import numpy as np

FORMAT_VERSION = 2
DEFAULT_MEGABYTES = 4000
# Encoded and stored together, so an interrupted run loses no more than this.
BLOCK_TEXTS = 8192
_folders: list[Path] = []


def use(folder: Path) -> None:
    """Keep the cache in `folder` from now on."""
    _folders.append(folder.absolute())


def shared_folder() -> Path:
    """Return the folder for what belongs to no workspace, such as downloads."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("REPRLAB_CACHE") or user_cache_path("reprlab"))


def recall(key: object) -> Any:
    """Return the JSON value that was remembered under `key`, or None."""
    return json.loads(_store().get(_name(key), "null"))


def remember(key: object, value: object, owner: str | None = None) -> None:
    """Keep a JSON `value` under `key`. An `owner` is the hash of what it is of, by which `free` finds it."""
    _store().set(_name(key), json.dumps(value), tag=owner)


def file_of(key: object) -> Path | None:
    """Return the file that was kept under `key`, or None. It must not be changed."""
    if (stream := _store().get(_name(key), read=True)) is None:
        return None
    with stream:
        return Path(stream.name)


def keep_file(key: object, write: Callable[[Path], object], owner: str) -> None:
    """Keep under `key` the file that `write` makes at the path it is given. `owner` is as for `remember`."""
    with TemporaryDirectory(dir=_store().directory) as folder:
        write(path := Path(folder, "file"))
        with path.open("rb") as stream:
            _store().set(_name(key), stream, read=True, tag=owner)


def vectors(
    identity: object,
    texts: Sequence[str],
    encode: Callable[[list[str]], "np.ndarray"],
    owner: str | None = None,
) -> "np.ndarray":
    """Return a float32 row for each of `texts`, encoding only those that the cache lacks.

    REPRLAB_VECTORS names another folder for these, which workspaces and notebooks can share.

    Args:
        identity: JSON of everything but the text that decides a vector.
        texts: At least one text.
        encode: Returns a row for each text in a list.
        owner: As for `remember`.
    """
    import numpy as np

    store, name = _store(os.environ.get("REPRLAB_VECTORS")), _name(identity)
    keys = {text: hashlib.blake2b(ascii((name, text)).encode(), digest_size=16).digest() for text in texts}
    known = {text: store.get(key) for text, key in keys.items()}
    if None in known.values():
        with FileLock(Path(store.directory, f"{name}.lock")):  # a second run waits, and finds them encoded
            known = {text: row or store.get(keys[text]) for text, row in known.items()}
            missing = sorted((text for text, row in known.items() if row is None), key=len)
            for block in (
                missing[start : start + BLOCK_TEXTS] for start in range(0, len(missing), BLOCK_TEXTS)
            ):
                known |= zip(block, map(np.ndarray.tobytes, encode(block).astype("<f4")), strict=True)
                with store.transact():
                    for text in block:
                        store.set(keys[text], known[text], tag=owner)
    return np.frombuffer(bytearray().join(known[text] for text in texts), "<f4").reshape(len(texts), -1)


def sizes() -> dict[str, int]:
    """Return the bytes that each owner's entries take."""
    with closing(sqlite3.connect(Path(_store().directory, DBNAME), timeout=60)) as database:
        query = (
            "select tag, sum(size + coalesce(length(value), 0)) from Cache where tag not null group by tag"
        )
        return dict(database.execute(query).fetchall())


def free(owners: Iterable[str]) -> None:
    """Remove the entries of these `owners`."""
    for owner in owners:
        _store().evict(owner)


class _WithoutPickles(Disk):
    def fetch(self, mode: int, *where: Any) -> Any:
        if mode == MODE_PICKLE:
            raise OSError("a pickle")  # which diskcache takes for a missing entry
        return super().fetch(mode, *where)


def _name(key: object) -> str:
    return hash_json([FORMAT_VERSION, key])


def _store(elsewhere: str | None = None) -> Cache:
    folder = elsewhere or (_folders[-1] if _folders else _temporary().name)
    return _open(Path(folder), os.environ.get("REPRLAB_CACHE_MB"))


@cache
def _temporary() -> TemporaryDirectory:
    return TemporaryDirectory(prefix="reprlab-")


@cache
def _open(folder: Path, megabytes: str | None) -> Cache:
    if megabytes and not megabytes.isdecimal():
        raise InputError(f"REPRLAB_CACHE_MB must be a whole number, not {megabytes!r}.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return Cache(folder, disk=_WithoutPickles, size_limit=int(megabytes or DEFAULT_MEGABYTES) * 10**6)
