"""The one cache of what can be computed again: encoded texts, search indexes, plans and the like.

It is a diskcache with a limit on its size, from which the oldest entries go first. Until `use` names its
folder, it is a temporary one that ends with the process. A cache that cannot be used, as on a full disk, is
skipped.
"""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from diskcache import Cache, Disk, Timeout
from diskcache.core import DBNAME, MODE_PICKLE
from filelock import FileLock
from safetensors import SafetensorError

from reprlab.errors import InputError
from reprlab.files import hash_json, hash_path, scratch_prefix

if TYPE_CHECKING:
    import numpy as np

FORMAT_VERSION = 2
DEFAULT_MEGABYTES = 4000
# Encoded and stored together, so an interrupted run loses no more than this.
BLOCK_TEXTS = 8192
# The owner of what is kept only until the pipeline ends.
PASSING = "passing"
_SPARSE = ("data", "indices", "indptr")
_UNUSABLE = (OSError, sqlite3.Error, Timeout)
_folders: list[Path] = []
_encoding, _is_bypassed = [0.0, 0.0], ContextVar("is_bypassed", default=False)


def use(folder: Path) -> None:
    """Keep the cache in `folder` from now on."""
    _folders.append(folder.absolute())


def shared_folder() -> Path:
    """Return the folder for what belongs to no workspace, such as downloads."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("REPRLAB_CACHE") or user_cache_path("reprlab"))


def recall(key: object) -> Any:
    """Return the JSON value that was remembered under `key`, or None."""
    with suppress(*_UNUSABLE):
        return json.loads(_store().get(_name(key), "null"))
    return None


def remember(key: object, value: object, owner: str | None = None) -> None:
    """Store a JSON `value` under `key`.

    `owner` is the hash of what the value belongs to, by which `free` finds the entry.
    """
    with suppress(*_UNUSABLE):
        _store().set(_name(key), json.dumps(value), tag=owner)


def file_of(key: object, *, shared: bool = False) -> Path | None:
    """Return the file that was kept under `key`, or None. It must not be changed."""
    with suppress(*_UNUSABLE):
        if (stream := _store_of_files(shared).get(_name(key), read=True)) is not None:
            with stream:
                return Path(stream.name)
    return None


def keep_file(key: object, write: Callable[[Path], object], owner: str, *, shared: bool = False) -> None:
    """Keep under `key` the file that `write` makes at the path it is given. `owner` is as for `remember`.

    A `shared` file lies beside the downloads, where every workspace finds it.
    """
    with suppress(*_UNUSABLE, SafetensorError):
        store = _store_of_files(shared)
        with TemporaryDirectory(prefix=scratch_prefix(), dir=store.directory) as folder:
            write(path := Path(folder, "file"))
            with path.open("rb") as stream:
                store.set(_name(key), stream, read=True, tag=owner)


def clocks_without_encoding() -> list[float]:
    """Return the wall-clock time and the CPU time, without the time spent inside `vectors`."""
    return [time.perf_counter() - _encoding[0], time.process_time() - _encoding[1]]


@contextmanager
def _clocks_stopped() -> Iterator[None]:
    started = clocks_without_encoding()
    try:
        yield
    finally:
        _encoding[:] = time.perf_counter() - started[0], time.process_time() - started[1]


@contextmanager
def bypassed() -> Iterator[None]:
    """Make `vectors` and `matrix` compute everything anew inside the block, so that it can be timed."""
    token = _is_bypassed.set(True)
    try:
        yield
    finally:
        _is_bypassed.reset(token)


@_clocks_stopped()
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

    if _is_bypassed.get():
        return encode(list(texts))
    name, known = _name(identity), dict[str, Any]()
    keys = {text: hashlib.blake2b(ascii((name, text)).encode(), digest_size=16).digest() for text in texts}
    with ExitStack() as locked:
        store = None
        with suppress(*_UNUSABLE):
            store = _store(os.environ.get("REPRLAB_VECTORS"))
            known = {text: store.get(key) for text, key in keys.items()}
            if None in known.values():  # a second run waits, and finds them encoded
                locked.enter_context(FileLock(Path(store.directory, f"{name}.lock")))
                known = {text: row or store.get(keys[text]) for text, row in known.items()}
        missing = sorted((text for text in keys if not known.get(text)), key=len)
        for block in (missing[start : start + BLOCK_TEXTS] for start in range(0, len(missing), BLOCK_TEXTS)):
            known |= zip(block, map(np.ndarray.tobytes, encode(block).astype("<f4")), strict=True)
            if store is not None:
                with suppress(*_UNUSABLE), store.transact():
                    for text in block:
                        store.set(keys[text], known[text], tag=owner)
    return np.frombuffer(bytearray().join(known[text] for text in texts), "<f4").reshape(len(texts), -1)


def matrix(key: object, compute: Callable[[], Any]) -> Any:
    """Return the dense or sparse matrix that `compute` gives, and keep it under `key` for the rest of a run.

    Outside a workspace's stages nothing is kept.
    """
    if "DVC_STAGE" not in os.environ or _is_bypassed.get():
        return compute()
    import numpy as np
    from safetensors.numpy import load_file, save_file
    from scipy.sparse import csr_array, issparse

    if cached := file_of(key := ["matrix", key, _library_hash()]):
        with suppress(FileNotFoundError):  # another run has just ended, and freed it
            parts = load_file(cached)
            return (
                parts["dense"]
                if "dense" in parts
                else csr_array(tuple(map(parts.get, _SPARSE)), tuple(parts["shape"]))
            )
    computed = compute()
    parts = (
        {name: np.asarray(getattr(computed, name)) for name in (*_SPARSE, "shape")}
        if issparse(computed)
        else {"dense": computed}
    )
    keep_file(
        key, partial(save_file, {name: np.ascontiguousarray(array) for name, array in parts.items()}), PASSING
    )
    return computed


@cache
def _library_hash() -> str:
    return hash_json([hash_path(file) for file in sorted(Path(__file__).parent.rglob("*.py"))])


def sizes() -> dict[str, int]:
    """Return the bytes that each owner's entries take."""
    with closing(sqlite3.connect(Path(_store().directory, DBNAME), timeout=60)) as database:
        query = (
            "select tag, sum(size + coalesce(length(value), 0)) from Cache where tag not null group by tag"
        )
        return dict(database.execute(query).fetchall())


def free(owners: Iterable[str]) -> None:
    """Remove the entries of these `owners`."""
    with suppress(*_UNUSABLE):
        for owner in owners:
            _store().evict(owner)


def clear() -> None:
    """Remove every entry, and leave nothing of them in the database's free pages."""
    _store().clear()
    with closing(sqlite3.connect(Path(_store().directory, DBNAME), isolation_level=None)) as database:
        database.execute("VACUUM")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class _WithoutPickles(Disk):
    def fetch(self, mode: int, *where: Any) -> Any:
        if mode == MODE_PICKLE:
            raise OSError("a pickle")  # which diskcache takes for a missing entry
        return super().fetch(mode, *where)


def _name(key: object) -> str:
    return hash_json([FORMAT_VERSION, key])


def _store_of_files(shared: bool) -> Cache:
    return _store(str(shared_folder() / "computed") if shared else None)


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
