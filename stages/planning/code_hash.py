"""A hash of a module and of all it imports from this project, wherever the project is installed."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from reprlab import cache
from reprlab.files import hash_json
from reprlab.syntax import imported_names, syntax_hash
from reprlab.user_code import OUR_PACKAGES

ROOT = Path(__file__).parents[2]
_ANALYSER = (ROOT / "reprlab/syntax.py").read_bytes()


def code_hash(*modules: str) -> str:
    """Return a hash of what these modules and their imports do. Comments and docstrings are no part of it."""
    reached: dict[str, str] = {}
    waiting, seen = list(modules), set()
    while waiting:
        if (module := waiting.pop()) not in seen and (path := _file(module)):
            reached[module], imported = _analysed(path, path.read_bytes())
            waiting += [*imported, module.rpartition(".")[0]]
        seen.add(module)
    return hash_json(reached)


def whole_code_hash() -> str:
    """Return a hash of the text of every module, which is quick and says whether plans need making again."""
    files = sorted(path for package in OUR_PACKAGES for path in (ROOT / package).rglob("*.py"))
    return hash_json({path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in files})


@lru_cache(maxsize=1024)
def _analysed(path: Path, source: bytes) -> tuple[str, Sequence[str]]:
    """Return the hash of a module's syntax, and the names that it imports.

    They are cached, because parsing is slow and every stage checks its code.
    """
    key = ["syntax", *(hashlib.sha256(content).hexdigest() for content in (source, _ANALYSER))]
    if not (analysis := cache.recall(key)):
        analysis = syntax_hash(path), imported_names(path)
        if path.read_bytes() == source:
            cache.remember(key, analysis)
    return analysis


def _file(module: str) -> Path | None:
    # Lower case only, since some file systems would take the class `Corpus` for corpus.py.
    if module.partition(".")[0] not in OUR_PACKAGES or not module.islower():
        return None
    stem = ROOT.joinpath(*module.split("."))
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)
