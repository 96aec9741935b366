"""File permissions that make a copy of some text no more readable than its source."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from reprlab.files import visible_files

GROUP, OTHERS = stat.S_IRWXG, stat.S_IRWXO


def withheld_bits(sources: Iterable[Path], copy: Path) -> int:
    """Return the permission bits that a `copy` of the files or folders `sources` must not have.

    The folders above a source count too, unless they also lie above the copy and so guard it already.
    """
    shared, bits = set(copy.resolve().parents), 0
    for source in (path.resolve() for path in sources if path.is_dir() or path.is_file()):
        files = visible_files(source) if source.is_dir() else [source]
        folders = {
            folder for parent in {file.parent for file in files} for folder in (parent, *parent.parents)
        }
        for path in (*files, *(folders - shared)):
            status = path.stat()
            needed = stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else stat.S_IROTH
            if not status.st_mode & needed:
                # The copy belongs to our own group, which may not be the one that can read the source.
                group_reads = status.st_mode & needed << 3 and status.st_gid == os.getegid()
                bits |= OTHERS if group_reads else GROUP | OTHERS
    return bits


def withhold(bits: int, *paths: Path) -> None:
    """Take the permission `bits` away from these files or folders."""
    for path in paths:
        if (mode := path.stat().st_mode) & bits:
            path.chmod(stat.S_IMODE(mode) & ~bits)


def withhold_below(bits: int, path: Path) -> None:
    """Take the permission `bits` away from a file, or from a folder and all that it holds."""
    if bits:
        withhold(bits, path, *path.rglob("*"))
