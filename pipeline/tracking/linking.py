"""Keep equal bytes once, by giving one file all their names.

A model's weights lie in two of DVC's outputs, in each model that builds on it, in DVC's cache and in MLflow's
store. All of those replace a file, and never write into it, so hard links can stand for the copies.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from reprlab.files import hash_path, replacing
from stages.workspace import HERE

# Smaller files are not worth it, and people may edit them.
SMALLEST_BYTES = 100_000
START_BYTES = 4096
# The names of one file.
Names = list[Path]


def link_equal_files() -> None:
    """Make the workspace's equal files one. Where the file system has no hard links, the copies stay."""
    names: dict[tuple[int, int], Names] = defaultdict(list)
    with suppress(OSError):  # that, or an experiment is moving files just now, and the next run will do it
        for path in _unchanging_files():
            names[(found := path.stat()).st_dev, found.st_ino].append(path)
        groups = [list(names.values())]
        for fact in (_place_and_size, _start, hash_path):  # each is dearer than the last
            groups = [alike for group in groups for alike in _split(group, fact)]
        for (kept, *_), *others in groups:
            for path in (path for copy in others for path in copy):
                with replacing(path) as fresh:
                    os.link(kept, fresh)


def _unchanging_files() -> Iterator[Path]:
    """Yield the files that may be linked. Those of DVC's cache come first, since they are read-only."""
    store = HERE.home / "mlartifacts"
    ours = (HERE.home / folder for folder in (HERE.artifacts, HERE.results))
    for folder in (HERE.home / ".dvc/cache/files", *ours, HERE.state("ready")):
        yield from _large(_files(folder))
    yield from _large(path for path in _files(HERE.home / HERE.cache) if path.suffix == ".val")
    # MLflow writes into a run's other files if they are logged again.
    for path in _files(store):
        parts = path.relative_to(store).parts[1:]
        yield from [path] if "code" in parts else _large([path]) if "data" in parts else ()


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = (name for name in folders if not name.startswith("."))
        yield from (path for name in names if not (path := Path(parent, name)).is_symlink())


def _large(paths: Iterable[Path]) -> Iterator[Path]:
    return (path for path in paths if path.stat().st_size >= SMALLEST_BYTES)


def _split(files: list[Names], fact: Callable[[Path], object]) -> list[list[Names]]:
    """Return the groups of several `files` that share a `fact`."""
    groups = defaultdict(list)
    for names in files:
        groups[fact(names[0])].append(names)
    return [group for group in groups.values() if len(group) > 1]


def _place_and_size(path: Path) -> tuple[int, int]:
    return (found := path.stat()).st_dev, found.st_size


def _start(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(START_BYTES)
