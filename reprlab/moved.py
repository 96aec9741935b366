"""Keeps released names importable after they have moved, without a file for each old place."""

import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pkgutil import resolve_name
from types import ModuleType
from typing import Any


def forward(module: str, *homes: str, **renamed: str) -> None:
    """Let a module hand out names that it no longer defines. Nothing is imported until one is asked for.

    Args:
        module: The name of the module, which is being imported.
        homes: The modules to look in, in order.
        renamed: For a name that has changed, its new one, as `module:name`.
    """

    def find(name: str) -> Any:
        if name in renamed:
            return resolve_name(renamed[name])
        if not name.startswith("_") and not _is_submodule(module, name):
            for home in map(import_module, homes):
                if hasattr(home, name):
                    return getattr(home, name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    vars(sys.modules[module])["__getattr__"] = find


def _is_submodule(package: str, name: str) -> bool:
    folders = vars(sys.modules[package]).get("__path__")
    return bool(folders and PathFinder.find_spec(f"{package}.{name}", folders))


def alias_modules(moves: Mapping[str, str]) -> None:
    """Make each old name in `moves` import the very module that its new name does."""
    sys.meta_path.insert(0, _Aliases(moves))


class _Aliases:
    def __init__(self, moves: Mapping[str, str]) -> None:
        self.moves = moves

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self.moves else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self.moves[module.__name__])
