"""Atomic writes, hashes and format versions."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from reprlab.errors import InputError


def scratch_prefix() -> str:
    """Return how the name of an unfinished file's folder begins. It says which process is writing there."""
    return f".partial-{os.getpid()}-"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at. It replaces `target` only once it is whole."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(scratch_prefix() + uuid.uuid4().hex[:12])
    scratch.mkdir(mode=0o700)  # its permissions may be set only once it is written
    try:
        fresh = scratch / target.name
        yield fresh
        if fresh.is_dir() and target.is_dir():
            target.rename(scratch / f"{target.name}.old")
        fresh.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def replacing_folder(target: Path, patterns: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder that replaces `target` only once it is whole.

    `patterns` match the names that such a folder holds. Anything else in `target` is carried over.
    Raises InputError unless `target` is absent, empty, or holds the first of those names.
    """
    check_folder(target, patterns[0])
    with replacing(target) as folder:
        folder.mkdir()
        yield folder
        for entry in target.iterdir() if target.exists() else ():
            if not any(map(entry.match, patterns)):
                copy = partial(shutil.copytree, symlinks=True) if entry.is_dir() else shutil.copy2
                copy(entry, folder / entry.name)


def check_folder(target: Path, marker: str) -> None:
    """Raise InputError unless `target` is absent, empty, or a folder that holds the file `marker`."""
    if target.exists() and not (target / marker).exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{target} exists and holds something else. Choose a new or empty folder.")


def write_text(path: Path, text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8."""
    with replacing(path) as fresh:
        fresh.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    """Write `value` to `path` atomically, as JSON. NaN and infinity are refused."""
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    """Return the JSON value at `path`. Raise InputError if the file is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def read_versioned(path: Path, what: str, newest: int) -> Any:
    """Return the JSON at `path`, which heads a stored format that error messages call `what`.

    Raises InputError if its `format_version` is missing or above `newest`.
    """
    if not path.is_file():
        raise InputError(f"{path.parent} is not a {what}: it has no {path.name}.")
    header = read_json(path)
    version = header.get("format_version") if isinstance(header, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} is damaged: it has no format_version.")
    if version > newest:
        raise InputError(
            f"{path.parent} is a {what} in format {version}, but this release reads up to {newest}. "
            "Upgrade reprlab."
        )
    return header


def visible_files(folder: Path) -> list[Path]:
    """Return the files below `folder` in a fixed order, without what desktops and editors leave there."""

    def is_litter(part: str) -> bool:
        return part.startswith((".", "~$")) or part in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")

    files = []
    for child in sorted(folder.iterdir()):
        if not is_litter(child.name):
            files += visible_files(child) if child.is_dir() else [child]
    return files


def hash_path(path: Path) -> str:
    """Return the SHA-256 of the file at `path`, or of a folder's names and contents."""
    if path.is_dir():
        return hash_json({file.relative_to(path).as_posix(): hash_path(file) for file in visible_files(path)})
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def hash_json(value: Any) -> str:
    """Return the SHA-256 of `value` as JSON. The order of keys does not change it."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Give a file that is never changed in place a second name, or copy it where that cannot be done."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
