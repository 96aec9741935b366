"""Model names. A file under models/ that says `@register("name")` is a model; nothing else lists it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from reprlab import user_code
from reprlab.errors import InputError, suggest

if TYPE_CHECKING:
    from reprlab.models.base import Model
    from reprlab.options import Options

M = TypeVar("M", bound="type[Model]")
_REGISTRATION = re.compile(r'^@register\(\s*"(\w+)"', re.MULTILINE)


@dataclass(frozen=True)
class Preset:
    """A model class, and the option values that its name stands for."""

    name: str
    model: type[Model]
    defaults: Mapping[str, Any]

    def options(self, given: Mapping[str, Any], where: str) -> Options:
        """Return the options `given`, checked and laid over the defaults. Errors name them as `where`."""
        return self.model.options_type().parse({**self.defaults, **given}, where)

    def default_options(self) -> Options:
        """Return the default options. They are not validated, since some options have no default."""
        return self.model.options_type().model_construct(**self.defaults)


_presets: dict[str, Preset] = {}


def register(name: str, **defaults: Any) -> Callable[[M], M]:
    """Return a decorator that registers a model class as `name`, with `defaults` for its options."""

    def record(model: M) -> M:
        _presets[name] = Preset(name, model, defaults)
        return model

    return record


@cache
def modules() -> dict[str, str]:
    """Return each model name's module. Files are scanned, not imported, so one model loads no other."""
    library = Path(__file__).parents[1]
    return {
        name: ".".join((library.name, *path.relative_to(library).with_suffix("").parts))
        for folder in ("models", "routing", "search")
        for path in sorted((library / folder).rglob("*.py"))
        for name in _REGISTRATION.findall(path.read_text(encoding="utf-8"))
    }


def find(name: str, *, trusted: bool = True) -> Preset:
    """Return the preset for `name`, which is a built-in model or a user's class as `file.py:Class`.

    Unless `trusted`, a user's code that is not yet loaded is refused with InputError.
    """
    if user_code.is_reference(name):
        from reprlab.models.base import Model

        model = user_code.resolve(name, trusted=trusted)
        if not (isinstance(model, type) and issubclass(model, Model)):
            raise InputError(f"{name} is not a subclass of reprlab.Model.")
        return Preset(name, model, {})
    if name not in modules():
        raise InputError(f"no model is called {name!r}. {suggest(name, modules())}")
    import_module(modules()[name])
    return _presets[name]


def presets() -> list[Preset]:
    """Return the preset of every built-in model, which imports them all."""
    return [find(name) for name in modules()]


def family_of(name: str) -> str:
    """Return the family of the model `name`: `docnade`, its file's folder, or `own` for a user's class."""
    *_, folder, file = modules().get(name, "own.file").split(".")
    if file in ("docnade", "classifier"):
        return file
    return {"nade": "autoregressive", "routing": "derived", "search": "derived"}.get(folder, folder)
