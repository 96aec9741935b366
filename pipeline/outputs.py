"""Files that a command writes for its user. They replace only what reprlab wrote and nobody has changed."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pipeline import sharing
from reprlab import cache
from reprlab.errors import InputError
from reprlab.files import hash_json, hash_path, read_json, replacing, write_json
from reprlab.privacy import withheld_bits, withhold_below
from reprlab.terminal import plain
from stages.workspace import Workspace

FORMAT_VERSION = 1
# What a workspace is made of, apart from its corpora.
WORKSPACE_PARTS = ("params.yaml", "dvc.yaml", "dvc.lock", "mlflow.db", "artifacts", "results", ".dvc", ".git")
# The endings of the outputs that may quote documents.
QUOTING = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".html")
# Columns that only one command writes. Its others change with the release and the corpus.
OUR_COLUMNS = ({"runner_up"}, {"stands_for"}, {"cosine", "passage"}, {"label_probability", "other_text"})


@dataclass(frozen=True)
class Output:
    """A place to write to. `Output.checked` makes one, before the command does its work."""

    path: Path
    # The files and folders whose text it may quote. It is no more readable than they are.
    sources: tuple[Path, ...]
    # What must never be replaced, each with the words that say what it is.
    protected: dict[Path, str]

    @classmethod
    def checked(cls, path: Path, sources: Iterable[Path] = (), model: Path | None = None) -> "Output":
        """Raise InputError if writing to `path` would destroy something.

        Args:
            path: The file or folder to write.
            sources: The files and folders of text that the command reads.
            model: The folder of the model that it reads.
        """
        sources, protected = tuple(sources), dict[Path, str]()
        places = (Path(), path, *sources, model or Path())
        for workspace in {around.root for around in map(Workspace.around, places) if around}:
            protected |= dict.fromkeys((workspace / name for name in WORKSPACE_PARTS), "part of a workspace")
            protected |= dict.fromkeys(_corpus_files(workspace), "a workspace's corpus")
        protected |= dict.fromkeys((*sources, *filter(None, [model])), "the input")
        output = cls(path, sources, protected)
        for file in path.iterdir() if path.is_dir() else ():
            output._refuse_edited(file)
        output._check(path)
        return output

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a private path to write at. That file, and any that are written beside it, then move in."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path.parent) as scratch:
            yield Path(scratch, self.path.name)
            files = sorted(file for file in Path(scratch).rglob("*") if file.is_file())
            places = {file: self.path.parent / file.relative_to(scratch) for file in files}
            for file, place in places.items():
                self._check(place)
                _refuse_another_table(place, file)
            for file, place in places.items():
                withhold_below(withheld_bits([*self.sources, place], place), file)
                if workspace := Workspace.around(place.parent):
                    sharing.ignore(workspace, [place] if place.suffix.lower() in QUOTING else [])
                _move_in(file, place)

    def _check(self, place: Path) -> None:
        """Raise InputError if `place` is protected, or has been edited since it was written."""
        folders = place.resolve().parents
        for path, what in self.protected.items():
            # A folder of inputs may well hold the outputs of earlier nights.
            is_inside = path.resolve() in folders and place.is_file() and not _is_ours(place)
            if is_inside or (place.exists() and path.exists() and place.samefile(path)):
                raise InputError(f"{place} is {what}. Choose another name for the output.")
        self._refuse_edited(place)

    @staticmethod
    def _refuse_edited(place: Path) -> None:
        if place.is_file() and place.stat().st_size and _recorded_hashes(place) and not _is_ours(place):
            raise InputError(
                f"{place} has been edited since reprlab wrote it. Choose another name for the output, "
                "or move that file away."
            )


def _corpus_files(workspace: Path) -> Iterator[Path]:
    """Yield the files and folders that a workspace's params.yaml names.

    Any text that names one counts, so that a mistake in a key protects no less.
    """
    from ruamel.yaml import YAML, ScalarEvent, YAMLError

    with suppress(OSError, ValueError, YAMLError):
        for event in YAML(typ="safe").parse(Workspace(workspace).params.read_bytes()):
            with suppress(OSError, ValueError, RuntimeError):  # such as a text that is too long for a path
                if isinstance(event, ScalarEvent) and event.value:
                    path = workspace / Path(event.value).expanduser()
                    yield from [path] if path.exists() else []


def _record_file(place: Path) -> Path:
    """Return the file that lists the hashes of what was last written to `place`."""
    return cache.shared_folder() / "written" / f"{hash_json(str(place.resolve()))}.json"


def _recorded_hashes(place: Path) -> list[str]:
    with suppress(InputError, OSError):
        return read_json(_record_file(place))["hashes"]
    return []


def _is_ours(place: Path) -> bool:
    return hash_path(place) in _recorded_hashes(place)


def _refuse_another_table(place: Path, fresh: Path) -> None:
    """Raise InputError if `place` holds an unrecorded table of another kind than `fresh`.

    A table that is not on record may still be an earlier output, but only of the same command.
    """
    from reprlab.data.writing import SUFFIXES, column_names

    is_unknown = place.is_file() and place.stat().st_size and not _is_ours(place)
    if not is_unknown or fresh.suffix.lower() not in SUFFIXES:
        return
    old, new = column_names(place), column_names(fresh)
    same_command = any(
        marks.intersection(old or ()) and marks.intersection(new or ()) for marks in OUR_COLUMNS
    )
    if old != new and not same_command:
        raise InputError(f"{place} exists, and holds something else. Choose another name for the output.")


def _move_in(fresh: Path, place: Path) -> None:
    """Move `fresh` to `place`, and record its hash. A file there that is not ours is first copied aside."""
    hashes = [hash_path(fresh)]
    if place.is_file() and place.stat().st_size:
        if (old_hash := hash_path(place)) in (*hashes, *_recorded_hashes(place)):
            hashes.append(old_hash)  # it stays ours if this command is killed before the move
        else:
            names = (place.with_name(f"{place.stem}.kept{number}{place.suffix}") for number in count(1))
            backup = shutil.copy2(place, next(name for name in names if not name.exists()))
            print(
                plain(f"reprlab has no record of writing {place}, so it is kept as {backup}."),
                file=sys.stderr,
            )
    with suppress(OSError):  # without a record, the next run keeps a copy
        write_json(_record_file(place), {"format_version": FORMAT_VERSION, "hashes": hashes})
    with replacing(place) as target:
        shutil.move(fresh, target)
