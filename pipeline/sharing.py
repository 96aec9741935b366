"""Keep documents out of git, and give a clone its copy of them from DVC."""

import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pipeline import ready
from reprlab.errors import InputError
from reprlab.files import replacing, visible_files, write_text
from stages.workspace import HERE, Workspace

# The keys of a corpus whose files hold documents. Lists of classes and of words are settings.
DOCUMENT_KEYS = ("source.", "label_file.", "corrections.")
# git keeps no empty folder, so a folder of corrections has this file.
PLACEHOLDER = ".gitkeep"


def git(folder: Path, *arguments: str) -> str | None:
    """Return what a git command prints in `folder`, or None if it fails or there is no git."""
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments], capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.strip()


def ignore(workspace: Workspace, paths: Iterable[Path]) -> None:
    """Make git ignore those of `paths` that lie in the `workspace`.

    A file that the user has added to git, or that .gitignore names after `!`, is left as it is.
    """
    root, file = workspace.root.resolve(), workspace.root / ".gitignore"
    lines, added = file.read_text(encoding="utf-8").splitlines() if file.exists() else [], []
    for path in (path.resolve() for path in paths):
        if root not in path.parents:
            continue
        name = path.relative_to(root).as_posix()
        pattern = "/" + re.sub(r"([][*?\\ ])", r"\\\1", name)
        is_named = any(line.strip("!/*") == pattern[1:] for line in lines)
        if is_named or git(root, "check-ignore", "--no-index", "--", name):
            continue
        if path.is_dir():
            added += [f"{pattern}/*", f"!{pattern}/{PLACEHOLDER}"]
        elif not git(root, "--literal-pathspecs", "ls-files", "--", name):
            added.append(pattern)
    if added:
        write_text(file, "".join(f"{line}\n" for line in [*lines, *dict.fromkeys(added)]))


def ignore_sources(plans: Mapping[str, Any]) -> None:
    """Make git ignore the documents that these `plans` read."""
    downloads = (files for name, files in plans.items() if name.startswith("download/"))
    sources = (
        file["source"] for files in downloads for key, file in files.items() if key.startswith(DOCUMENT_KEYS)
    )
    ignore(HERE, [Path(source["path"]) for source in sources if "path" in source])


def restore_sources() -> None:
    """In a clone that has not run yet, copy the sources that git left out from what `dvc pull` brought.

    Anywhere else a missing file is an export that did not arrive, and must not be covered up.
    """
    if ready.index()["runs"] or not Path("dvc.lock").exists() or HERE.home.resolve() != HERE.root.resolve():
        return
    from stages.planning.params import parse_corpora, read_yaml

    for corpus, options in parse_corpora(read_yaml(HERE.params)).items():
        history = HERE.label_history(corpus)
        if not options.history and (pulled := HERE.raw / corpus / "history" / history.name).exists():
            with replacing(history) as fresh:
                shutil.copyfile(pulled, fresh)
        for key, file in options.files.items():
            place = Path(file.path or "")
            if not file.path or file.member or HERE.root.resolve() not in place.resolve().parents:
                continue
            copy = HERE.raw / corpus / key / place.name
            if not copy.exists() and not _is_at_hand(file):
                raise InputError(f"{place} does not exist. In a clone, `dvc pull` brings it.")
            for source in visible_files(copy) if copy.is_dir() else [copy] * copy.exists():
                if not (target := place / source.relative_to(copy)).exists():
                    with replacing(target) as fresh:
                        shutil.copyfile(source, fresh)


def _is_at_hand(file: Any) -> bool:
    try:
        return file.local_path().exists()
    except InputError:
        return False
