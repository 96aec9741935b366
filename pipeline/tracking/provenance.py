"""Which code and libraries a result was published from."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pipeline.sharing import git
from stages.planning import code_hash
from stages.workspace import HERE

LIBRARIES = ("reprlab", "torch", "numpy", "scipy", "scikit-learn", "gensim")


def _is_dirty(folder: Path) -> bool:
    # Every run rewrites dvc.lock, which says nothing about the code.
    return bool(git(folder, "status", "--porcelain", "--", ".", ":!dvc.lock"))


@cache
def tags() -> dict[str, str]:
    """Return MLflow tags for the versions of the libraries, the git commit, and any uncommitted edits."""
    values = {f"version.{name}": version(name) for name in LIBRARIES}
    values["version.python"] = platform.python_version()
    # A workspace may run code from a checkout elsewhere, whose edits count too.
    checkouts = [HERE.home, *([code_hash.ROOT] if (code_hash.ROOT / ".git").exists() else [])]
    if commit := git(HERE.home, "rev-parse", "HEAD"):
        values["mlflow.source.git.commit"] = commit
    if any(git(folder, "rev-parse", "--git-dir") for folder in checkouts):
        values["reprlab.git_dirty"] = str(any(map(_is_dirty, checkouts))).lower()
    return values
