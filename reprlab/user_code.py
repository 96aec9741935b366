"""A user's own function or class, named `file.py:name` or `package.module:name`."""

import importlib
import importlib.util
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from reprlab.errors import InputError
from reprlab.files import hash_path

# What the user handed over in this process. A saved model may name these, and nothing else, untrusted.
_trusted: dict[str, Any] = {}


def is_reference(name: str) -> bool:
    return ":" in name


def remember(function: Any) -> str:
    """Trust a function that was passed as an object, and return the name to store for it."""
    name = getattr(function, "__qualname__", type(function).__qualname__)
    reference = f"{getattr(function, '__module__', None) or 'builtins'}:{name}"
    if _trusted.setdefault(reference, function) != function:  # lambdas share one name
        reference += f"#{id(function):x}"
        _trusted[reference] = function
    return reference


def source_file(reference: str) -> Path:
    where = reference.rpartition(":")[0]
    local = Path(where if where.endswith(".py") else where.replace(".", "/") + ".py")
    # A scratch copy of a workspace finds the user's files in the real one.
    for place in (local, Path(os.environ.get("REPRLAB_WORKSPACE", ""), local)):
        if place.is_file():
            return place
    try:
        spec = None if where.endswith(".py") else importlib.util.find_spec(where)
    except (ImportError, ValueError):
        spec = None
    if spec is None or spec.origin is None:
        raise InputError(f"{reference}: there is no file or module {where!r}.")
    return Path(spec.origin)


def bundle(reference: str, model_folder: Path) -> str:
    """Copy the file that a reference names into a saved model, and return the reference to store."""
    where, _, name = reference.rpartition(":")
    if not where.endswith(".py"):
        return reference
    (model_folder / "code").mkdir(exist_ok=True)
    shutil.copyfile(source_file(reference), model_folder / "code" / Path(where).name)
    return f"{Path(where).name}:{name}"


def bundled(reference: str, model_folder: Path) -> str:
    """The reference to a saved model's own copy of the file, if it has one."""
    where, _, name = reference.rpartition(":")
    copy = model_folder.resolve() / "code" / Path(where).name
    return f"{copy}:{name}" if where and copy.is_file() else reference


def resolve(reference: str, *, trusted: bool) -> Any:
    if reference in _trusted:
        return _trusted[reference]
    if not trusted:
        raise InputError(
            f"This model needs to run the code {reference!r}. If you trust it, load the model with "
            "trust_code=True (on the command line: --trust-code)."
        )
    where, _, name = reference.rpartition(":")
    path = source_file(reference)
    found: Any
    if not where.endswith(".py") and path.is_absolute() and _is_importable(where):
        found = importlib.import_module(where)
    else:
        spec = importlib.util.spec_from_file_location(f"reprlab_user_{hash_path(path)[:12]}", path)
        assert spec and spec.loader
        found = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(found)
    for part in name.split("."):
        if not hasattr(found, part):
            raise InputError(f"{reference}: {path} defines no {name!r}.")
        found = getattr(found, part)
    if not callable(found):
        raise InputError(f"{reference}: {name!r} is not a function or a class.")
    _trusted[reference] = found
    return found


def _is_importable(module: str) -> bool:
    return importlib.util.find_spec(module.partition(".")[0]) is not None
