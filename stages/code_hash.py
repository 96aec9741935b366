"""A hash of a module and of all it imports from this project, wherever the project is installed."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from reprlab.files import hash_json

ROOT = Path(__file__).parent.parent
PACKAGES = ("reprlab", "stages", "pipeline")


def code_hash(*modules: str) -> str:
    reached: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in reached and (source := _source(module)) is not None:
            reached[module] = source
            waiting += [*_imports(module), module.rpartition(".")[0]]
    return hash_json(reached)


def whole_code_hash() -> str:
    files = sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    return hash_json({path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in files})


@cache
def _source(module: str) -> str | None:
    """Read as text, so that a checkout's line ends do not count."""
    if module.partition(".")[0] not in PACKAGES:
        return None
    stem = ROOT.joinpath(*module.split("."))
    # The exact name, also where the file system would take the class `Corpus` for corpus.py.
    files = (
        path
        for path in (stem.with_suffix(".py"), stem / "__init__.py")
        if module.islower() and path.is_file()
    )
    return next((path.read_text(encoding="utf-8") for path in files), None)


@cache
def _imports(module: str) -> list[str]:
    return list(_imported_below(ast.parse(_source(module) or "")))


def _imported_below(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imported_below(child)
