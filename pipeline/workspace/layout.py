"""Make a workspace in which `dvc repro` works."""

import os
import re
import shutil
import unicodedata
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from pipeline.guard import Commands
from pipeline.sharing import PLACEHOLDER, git, ignore
from reprlab.data.splits import SPLIT_NAMES
from reprlab.errors import InputError, suggest
from reprlab.files import replacing, write_text
from reprlab.privacy import withheld_bits, withhold_below
from stages.workspace import Workspace

# A wheel carries these under names that DVC ignores; a checkout has them at its root.
_BUNDLED = Path(__file__).parents[1] / "bundled"
_CHECKOUT = Path(__file__).parents[2]
BUNDLED_NAMES = {"dvc.yaml": "graph.yaml", "params.yaml": "default.yaml"}

IGNORED = {
    ".gitignore": [
        "/artifacts/", "/results/", "/reports/", "/dvc_plots/", "/mlflow.db*", "/mlartifacts/", "/.reprlab/",
        "__pycache__/", ".venv/", "*.csv", "*.tsv", "*.xlsx", "*.xlsm", "*.parquet", "*.jsonl", "*.ndjson",
        "!/label_history/**/*.jsonl",
    ],
    ".dvcignore": ["__pycache__/", ".venv/", ".partial-*/", "/.reprlab/", "/mlartifacts/"],
    ".dvc/.gitignore": ["/config.local", "/tmp", "/cache"],
}  # fmt: skip
# The pipeline writes to these, and DVC deletes what it finds in a stage's output.
TAKEN = ("params.yaml", "dvc.yaml", "dvc.lock", "artifacts", "results", "reports")

# The model classes with which studies run other libraries.
RIVALS = "rivals.py"

# The keys of `init`, beside the source, that may name a file.
_FILE_KEYS = ("label_file", "classes")


def shipped(name: str) -> Path:
    """Return the path of a file or folder that comes with reprlab, in a wheel or in a checkout."""
    return _BUNDLED / BUNDLED_NAMES.get(name, name) if _BUNDLED.is_dir() else _CHECKOUT / name


def study_params(name: str) -> str:
    """Return the text of the params.yaml of the study `name`."""
    studies = {path.stem: path for path in sorted(shipped("studies").glob("*.yaml"))}
    if name not in studies:
        raise InputError(f"--study: no study is called {name!r}. {suggest(name, studies)}")
    return studies[name].read_text(encoding="utf-8")


def check_free(folder: Path) -> None:
    """Raise InputError if `folder` is a file, or holds something that a workspace would overwrite."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the workspace.")
    if taken := [name for name in TAKEN if (folder / name).exists()]:
        raise InputError(f"{folder} already has {', '.join(taken)}. Choose another folder.")


def create(folder: Path, params: str, *, use_git: bool) -> None:
    """Make `folder` a workspace whose params.yaml has the text `params`. Its other files stay as they are."""
    check_free(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, patterns in IGNORED.items():
        path = folder / name
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        write_text(path, "".join(f"{line}\n" for line in [*lines, *(p for p in patterns if p not in lines)]))
    if not (folder / ".dvc/config").exists():
        settings = ["analytics = false", "check_update = false"]
        if not (use_git and _join_git(folder)):
            settings.append("no_scm = true")
        write_text(folder / ".dvc/config", "[core]\n" + "".join(f"    {line}\n" for line in settings))
    write_text(folder / "dvc.yaml", shipped("dvc.yaml").read_text(encoding="utf-8"))
    if not (folder / "prefect.yaml").exists():
        write_text(folder / "prefect.yaml", shipped("prefect.yaml").read_text(encoding="utf-8"))
    if f"{RIVALS}:" in params and not (folder / RIVALS).exists():
        write_text(folder / RIVALS, (shipped("studies") / RIVALS).read_text(encoding="utf-8"))
    write_text(folder / "params.yaml", params)


def start_history(folder: Path, entry: Mapping[str, Any]) -> None:
    """Keep the documents of a corpus `entry` out of git, and make a first commit, which `dvc exp` needs.

    A repository that has commits is left to its owner. The paths of `entry` are as seen from `folder`.
    """
    source, corrections = entry.get("source", {}), [folder / name for name in entry.get("corrections", [])]
    sources = [*(source.values() if isinstance(source, dict) else [source]), entry.get("label_file")]
    ignore(Workspace(folder), [*(folder / name for name in sources if name), *corrections])
    if git(folder, "rev-parse", "--show-prefix") != "" or git(folder, "rev-parse", "HEAD"):
        return
    settings = (*IGNORED, ".dvc/config", "dvc.yaml", "prefect.yaml", "params.yaml", RIVALS)
    ours = [folder / name for name in settings]
    ours += [*(place / PLACEHOLDER for place in corrections), *folder.glob("data/**/*.dvc")]
    ours += folder.glob("data/**/.gitignore")
    names = [str(path.relative_to(folder)) for path in ours if path.is_file()]
    names = [name for name in names if git(folder, "add", "--", name) is not None]
    identity = (
        [] if git(folder, "var", "GIT_AUTHOR_IDENT") else ["-c", "user.name=reprlab", "-c", "user.email="]
    )
    git(folder, *identity, "commit", "--quiet", "--message", "Start a reprlab workspace", "--", *names)


def _join_git(folder: Path) -> bool:
    """Use the repository around the folder, unless it ignores DVC's files; otherwise start one."""
    if git(folder, "rev-parse", "--git-dir") and git(folder, "check-ignore", "dvc.lock") is None:
        return True
    return git(folder, "init", "--quiet") is not None


def corpus_name(source: str) -> str:
    """Return a name for the corpus at `source` that is safe in params.yaml, from its file or folder."""
    path = Path(source).absolute()
    stem = path.name.partition(".")[0]
    if stem.lower() in SPLIT_NAMES:
        stem = path.parent.name
    letters = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
    name = re.sub(r"[^a-z0-9]+", "_", letters.lower()).strip("_")[:60]
    # YAML or DVC would read the others as a number, a truth value or no value.
    return name if name[:1].isalpha() and name not in ("none", "null", "true", "false") else "corpus"


def outside_files(folder: Path, entry: dict[str, Any]) -> dict[str, Path]:
    """Return where in `folder` each outside file of a corpus `entry` would be copied to."""
    source, places = entry["source"], dict[str, Path]()
    sources = source.values() if isinstance(source, dict) else [source]
    for name in (*sources, *map(entry.get, _FILE_KEYS), *entry.get("corrections", [])):
        if (
            isinstance(name, str)
            and "://" not in name
            and not (path := Path(name).expanduser().resolve()).is_relative_to(folder.resolve())
        ):
            taken = Path("data", path.name) in places.values() or (folder / "data" / path.name).exists()
            places[name] = Path("data", f"copy{len(places) + 1}" * taken, path.name)
    return places


def bring_in(folder: Path, places: dict[str, Path]) -> None:
    """Copy files to their `places` from `outside_files`, in the workspace `folder`, and add them to DVC."""
    for name, place in places.items():
        source = Path(name).expanduser().resolve()
        if folder.resolve().is_relative_to(source):
            raise InputError(f"--copy: the workspace lies inside {name}, which cannot be copied into itself.")
        with replacing(folder / place) as fresh:
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, fresh)
            withhold_below(withheld_bits([source], folder / place), fresh)
    if places:
        copies = [folder / place for place in places.values()]
        Workspace(folder).keep_private(copies)
        withheld = [withheld_bits([copy], copy) for copy in copies]
        with closing(Commands(folder)) as commands:
            commands.dvc("add", "--", *map(str, places.values()))
        for bits, copy in zip(withheld, copies, strict=True):  # DVC may have written them anew
            withhold_below(bits, copy)


def seen_from(folder: Path, entry: dict[str, Any], copies: Mapping[str, Path] = {}) -> dict[str, Any]:
    """Return a corpus `entry` whose paths hold from inside `folder`.

    `copies` gives those that have moved in.
    """

    def moved(place: str) -> str:
        if "://" in place or place in copies:
            return copies[place].as_posix() if place in copies else place
        path, home = Path(place).expanduser().resolve(), folder.resolve()
        # Data that lies near is likely to move with the workspace.
        relative = Path(os.path.relpath(path, home))
        return (relative if relative.parts.count("..") <= 1 else path).as_posix()

    entry = dict(entry)
    source = entry["source"]
    entry["source"] = {k: moved(v) for k, v in source.items()} if isinstance(source, dict) else moved(source)
    entry |= {key: moved(entry[key]) for key in _FILE_KEYS if isinstance(entry.get(key), str)}
    entry |= {"corrections": list(map(moved, entry["corrections"]))} if "corrections" in entry else {}
    file, _, function = entry.get("tokenizer", "").rpartition(":")
    if file.endswith(".py"):
        entry["tokenizer"] = f"{moved(file)}:{function}"
    return entry
