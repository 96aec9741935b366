"""Compressed files and archives, unpacked within limits."""

import bz2
import gzip
import lzma
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from reprlab.data.readers.streams import Input
from reprlab.errors import InputError, suggest

MAX_EXPANSION = 200
ALWAYS_ALLOWED_BYTES = 256 << 20
MAX_BYTES = 64 << 30
MAX_MEMBERS = 2_000_000
MAX_DEPTH = 32

DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ZIPS = (".zip", ".whl")
_TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_DAMAGE = (
    zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError
)  # fmt: skip

Member = tuple[str, int, Callable[[], Any]]


def is_archive(path: Path) -> bool:
    """Return whether `path` is a file whose name is that of a zip, a wheel or a tar."""
    return path.is_file() and path.name.lower().endswith(_ZIPS + _TARS)


def check_expansion(file: Input, size: int) -> None:
    """Raise InputError if `size` bytes are more than `file` may expand to."""
    limit = min(MAX_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * file.path.stat().st_size))
    if size > limit:
        raise InputError(
            f"{file} expands past the limit of {limit >> 20:,} MiB ({MAX_EXPANSION} times its size, at least "
            f"{ALWAYS_ALLOWED_BYTES >> 20} MiB and at most {MAX_BYTES >> 30} GiB). "
            "If that is right, unpack it yourself."
        )


def decompressed(file: Input, scratch: Path) -> Input:
    """Return the file itself, or its decompressed copy below `scratch`."""
    opener = DECOMPRESSORS.get(file.path.suffix.lower())
    if opener is None or file.path.is_dir():
        return file
    target = Path(tempfile.mkdtemp(dir=scratch), file.path.stem)
    with _explaining(file), opener(file.path) as stream:
        _copy(stream, target, file)
    return replace(file, path=target)


def unpacked(file: Input, scratch: Path) -> Input:
    """Unpack an archive into a folder below `scratch`, or decompress any other file, and return that."""
    if not is_archive(file.path):
        return decompressed(file, scratch)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    with _members(file) as members:
        for name, _, open_member in members:
            with open_member() as stream:
                _copy(stream, folder / name, file)
    return replace(file, path=folder)


def extract_member(archive: Path, member: str, folder: Path) -> Path:
    """Extract one `member` of an `archive` into `folder`, and return its path."""
    file = Input(archive, archive.name)
    with _members(file) as members:
        openers = {name: open_member for name, _, open_member in members}
        if member not in openers:
            raise InputError(f"{file} has no member {member!r}. {suggest(member, openers)}")
        target = folder / Path(member).name
        with openers[member]() as stream:
            _copy(stream, target, file)
    return target


@contextmanager
def _members(file: Input) -> Iterator[list[Member]]:
    """Yield the list of an archive's files. All are checked before any is written."""
    is_zip = file.path.name.lower().endswith(_ZIPS)
    with _explaining(file), zipfile.ZipFile(file.path) if is_zip else tarfile.open(file.path) as archive:
        members, total = [], 0
        for number, (name, size, open_member, is_link) in enumerate(_entries(archive)):
            path = PureWindowsPath(name)  # reads both kinds of separator, and drive letters
            if is_link or path.anchor or ".." in path.parts:
                raise InputError(f"{file}: the member {name!r} is a link or points outside the archive.")
            if number >= MAX_MEMBERS or len(path.parts) > MAX_DEPTH:
                raise InputError(
                    f"{file} is past the limit of {MAX_MEMBERS:,} members, {MAX_DEPTH} folders deep."
                )
            total += size
            check_expansion(file, total)
            if open_member:
                members.append((path.as_posix(), size, open_member))
        yield members


def _entries(archive: Any) -> Iterator[tuple[str, int, Callable[[], Any] | None, bool]]:
    if isinstance(archive, zipfile.ZipFile):
        for info in archive.infolist():
            opener = None if info.is_dir() else partial(archive.open, info)
            yield info.filename, info.file_size, opener, stat.S_ISLNK(info.external_attr >> 16)
    else:
        for entry in archive:
            opener = partial(archive.extractfile, entry) if entry.isfile() else None
            yield entry.name, entry.size, opener, not (entry.isfile() or entry.isdir())


def _copy(stream: IO[bytes], target: Path, origin: Input) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as output:
        while block := stream.read(1 << 20):
            output.write(block)
            check_expansion(origin, output.tell())


@contextmanager
def _explaining(file: Input) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        raise InputError(f"{file} cannot be unpacked: {error}") from None
