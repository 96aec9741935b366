"""The public surface as lines of text: `python -m tests.formats.surface > tests/formats/surface-<n>.txt`.

Run it on a release. A snapshot that exists is never rewritten: it stands for users' programs.
"""

import ast
import inspect
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel
from typer.main import get_command

import reprlab

ROOT = Path(reprlab.__file__).parent.parent


def arguments(function):
    """Those that may be given by place, then `*` and those that may not. `=` marks one with a default."""
    found = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in found:
            found.append("*")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            found.append(parameter.name + "=" * (parameter.default is not parameter.empty))
    return found


def members(value):
    """The attributes of a class, with its fields and those that it inherits."""
    fields = [name for base in value.__mro__ for name in inspect.get_annotations(base)]
    return {*dir(value), *fields}


def _defined_names(path):
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        names = [found.id for t in targets if t for found in ast.walk(t) if isinstance(found, ast.Name)]
        yield from (name for name in [getattr(node, "name", "_"), *names] if not name.startswith("_"))


def _described(module, name, value):
    if inspect.isfunction(inspect.unwrap(value) if callable(value) else value):
        yield ["python", module, name, *arguments(value)]
        return
    yield ["python", module, name]
    if inspect.isclass(value) and value.__module__ == module:
        for key in sorted({*vars(value), *inspect.get_annotations(value)}):
            member = getattr(value, key, None)
            if callable(member) and inspect.isroutine(member) and (key == "__init__" or key[0] != "_"):
                yield ["python", module, f"{name}.{key}", *arguments(member)]
            elif key[0] != "_" and not (issubclass(value, BaseModel) and key == "model_config"):
                yield ["python", module, f"{name}.{key}"]


def python_names():
    yield from (["python", "reprlab", name] for name in reprlab.__all__)
    for package in ("reprlab", "stages", "pipeline"):
        for path in sorted((ROOT / package).rglob("*.py")):
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
            for name in dict.fromkeys(_defined_names(path)):
                yield from _described(module, name, getattr(import_module(module), name))


def settings():
    """Commands and their flags, stages, models and their options, and the keys of params.yaml."""
    from pipeline.cli import app
    from pipeline.main import STAGES
    from reprlab.data.corpus_options import CorpusOptions, File
    from reprlab.evaluation.assessment import Protocol
    from reprlab.evaluation.catalogue import FIGURES
    from reprlab.models import registry
    from stages.planning import params, sections

    for name, command in sorted(get_command(app).commands.items()):
        yield ["command", name, *(flag for one in command.params for flag in one.opts + one.secondary_opts)]
    yield ["command", "stage", *STAGES]
    yield ["params", "metrics", *FIGURES]
    for preset in registry.presets():
        yield ["model", preset.name, *preset.model.options_type().model_fields]
    kinds = {"top": params._File, "run": params._RunKeys, "corpus": CorpusOptions, "file": File}
    kinds |= {"evaluation": Protocol, "sweep": sections.Sweep, "range": sections.Range}
    for name, kind in (kinds | {"promotion": sections.Promotion}).items():
        yield ["params", name, *kind.model_fields]


if __name__ == "__main__":
    for words in (*settings(), *python_names()):
        print(*words)
