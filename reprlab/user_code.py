"""A user's own function or class, named `file.py:name` or `package.module:name`."""

import importlib
import importlib.util
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from reprlab.errors import InputError
from reprlab.files import hash_json, hash_path
from reprlab.syntax import imported_names

OUR_PACKAGES = ("reprlab", "stages", "pipeline")
# What the user handed over in this process. A saved model may name these, and nothing else, untrusted.
_trusted: dict[str, Any] = {}
# The folders that were put on the import path for such code.
_folders: list[str] = []


def is_reference(name: str) -> bool:
    """Return whether `name` names the user's code, and not something built in."""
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
    """Return the file that a reference names, without running it."""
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


def source_files(reference: str) -> dict[str, Path]:
    """Find the file that a reference names, and those of the user's that it imports, at any depth.

    Args:
        reference: `file.py:name` or `package.module:name`.

    Returns:
        Each file by its place on the import path. They are looked for beside it and in the workspace.
    """
    first = source_file(reference)
    roots, files = _roots(reference, first), {first.name: first}
    # An installed module lies beside every other library, so only its own package is followed.
    package = reference.split(".")[0].split(":")[0] if _is_installed(reference, first) else None
    for path in (waiting := [first]):
        for name in imported_names(path):
            dots, parts = len(name) - len(name.lstrip(".")), name.lstrip(".").split(".")
            if not dots and (parts[0] in OUR_PACKAGES or parts[0] != (package or parts[0])):
                continue
            for file in _files_of(parts, [path.joinpath(*[".."] * dots)] if dots else roots):
                place = file.relative_to(next((r for r in roots if file.is_relative_to(r)), file.parent))
                if place.as_posix() not in files:
                    files[place.as_posix()] = file
                    waiting.append(file)
    return files


def _files_of(parts: list[str], roots: list[Path]) -> list[Path]:
    """Return the files that importing a dotted name runs: those of its packages, and its own."""
    stems = (os.path.normpath(root.joinpath(*parts[: n + 1])) for root in roots for n in range(len(parts)))
    return [
        file for stem in stems for file in (Path(f"{stem}.py"), Path(stem, "__init__.py")) if file.is_file()
    ]


def _roots(reference: str, path: Path) -> list[Path]:
    if _is_installed(reference, path):
        return [path.parents[reference.rpartition(":")[0].count(".") + (path.name == "__init__.py")]]
    return [path.parent, Path(), Path(os.environ.get("REPRLAB_WORKSPACE", ""))]


def _is_installed(reference: str, path: Path) -> bool:
    where = reference.rpartition(":")[0]
    return not where.endswith(".py") and path.is_absolute() and _is_importable(where)


def bundle(reference: str, model_folder: Path) -> str:
    """Copy a reference's file and its local imports into a saved model, and return the reference to store."""
    where, _, name = reference.rpartition(":")
    if not where.endswith(".py"):
        return reference
    for place, path in source_files(reference).items():
        (model_folder / "code" / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, model_folder / "code" / place)
    return f"{Path(where).name}:{name}"


def bundled(reference: str, model_folder: Path) -> str:
    """Return the reference to a saved model's own copy of the file, if it has one."""
    where, _, name = reference.rpartition(":")
    copy = model_folder.resolve() / "code" / Path(where).name
    return f"{copy}:{name}" if where and copy.is_file() else reference


def resolve(reference: str, *, trusted: bool) -> Any:
    """Return the function or class that a reference names. Unless `trusted`, no new code is run."""
    if reference in _trusted:
        return _trusted[reference]
    if not trusted:
        raise InputError(
            f"This model needs to run the code {reference!r}. If you trust it, load the model with "
            "trust_code=True (on the command line: --trust-code)."
        )
    where, _, name = reference.rpartition(":")
    path = source_file(reference)
    target: Any
    if _is_installed(reference, path):
        target = importlib.import_module(where)
    else:
        _make_importable(_roots(reference, path))
        digest = hash_json([hash_path(file) for file in source_files(reference).values()])
        spec = importlib.util.spec_from_file_location(f"reprlab_user_{digest[:12]}", path)
        assert spec and spec.loader
        target = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(target)
    for part in name.split("."):
        if not hasattr(target, part):
            raise InputError(f"{reference}: {path} defines no {name!r}.")
        target = getattr(target, part)
    if not callable(target):
        raise InputError(f"{reference}: {name!r} is not a function or a class.")
    _trusted[reference] = target
    return target


def _is_importable(module: str) -> bool:
    return importlib.util.find_spec(module.partition(".")[0]) is not None


def _make_importable(roots: list[Path]) -> None:
    """Put `roots` on the import path after the libraries, so that they shadow none.

    Modules that were imported from earlier roots are forgotten, since another model's may have the same name.
    """
    for name, module in list(sys.modules.items()):
        file, top = getattr(module, "__dict__", {}).get("__file__") or "", name.partition(".")[0]
        if any(file.startswith((os.path.join(f, top, ""), os.path.join(f, f"{top}.py"))) for f in _folders):  # noqa: PTH118
            del sys.modules[name]
    libraries = [entry for entry in sys.path if entry not in _folders]
    fresh = [folder for root in roots if (folder := str(root.resolve())) not in libraries]
    _folders[:] = dict.fromkeys([*fresh, *_folders])
    sys.path[:] = [*libraries, *_folders]
    importlib.invalidate_caches()
