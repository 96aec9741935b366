"""A hash of a module and of all it imports from this project, wherever the project is installed."""

from pathlib import Path

from reprlab import cache
from reprlab.files import hash_json
from reprlab.syntax import imported_names, syntax_hash
from reprlab.user_code import OUR_PACKAGES

ROOT = Path(__file__).parents[2]
PACKAGES = OUR_PACKAGES


def code_hash(*modules: str) -> str:
    """Return a hash of what these modules and their imports do. Comments and docstrings are no part of it."""
    known = cache.recall(key := ["syntax", whole_code_hash()]) or {}
    count, reached = len(known), dict[str, str]()
    waiting, seen = list(modules), set()
    while waiting:
        if (module := waiting.pop()) not in seen and (path := _file(module)):
            if module not in known:  # parsing is slow, and every stage checks its code
                known[module] = syntax_hash(path), imported_names(path)
            reached[module], imported = known[module]
            waiting += [*imported, module.rpartition(".")[0]]
        seen.add(module)
    if len(known) > count and key[1] == whole_code_hash():
        cache.remember(key, known)
    return hash_json(reached)


def whole_code_hash() -> str:
    """Return a hash of the text of every module, which is quick and says whether plans need making again."""
    files = sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    return hash_json({path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in files})


def _file(module: str) -> Path | None:
    # Lower case only, since some file systems would take the class `Corpus` for corpus.py.
    if module.partition(".")[0] not in PACKAGES or not module.islower():
        return None
    stem = ROOT.joinpath(*module.split("."))
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)
