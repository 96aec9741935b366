"""What a Python file does and what it imports, apart from how it is laid out and explained."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from reprlab.errors import InputError
from reprlab.files import hash_json


def syntax_hash(path: Path) -> str:
    """Return a hash of a file's syntax tree. Comments, docstrings and the Python version do not move it."""
    return _read(path)[0]


def imported_names(path: Path) -> tuple[str, ...]:
    """Return every dotted name that a file may import when it runs. A relative one keeps its dots."""
    return _read(path)[1]


def _read(path: Path) -> tuple[str, tuple[str, ...]]:
    try:
        return _analyse(path.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}") from None


@lru_cache(maxsize=1024)
def _analyse(source: bytes) -> tuple[str, tuple[str, ...]]:
    tree = ast.parse(source)
    return hash_json(_plain(tree)), tuple(_imports(tree))


def _plain(node: Any) -> Any:
    """Return a syntax tree as JSON values. Empty fields are left out, because each Python adds some."""
    if type(node) is list:
        return [_plain(child) for child in node if not _is_idle(child)]
    if type(node) is ast.Constant or not isinstance(node, ast.AST):
        return repr(getattr(node, "value", node))
    return [
        type(node).__name__,
        {key: _plain(value) for key in node._fields if (value := getattr(node, key, None))},
    ]


def _is_idle(node: Any) -> bool:
    """Return whether `node` is a statement that is only a constant, such as a docstring."""
    return type(node) is ast.Expr and type(node.value) is ast.Constant


def _imports(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        yield from (module, *(f"{module}{'.' * bool(node.module)}{alias.name}" for alias in node.names))
    elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imports(child)
