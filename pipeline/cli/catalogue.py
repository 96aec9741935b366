"""The `models` command, which lists the models and their options."""

import inspect
import json
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer

from pipeline.cli import options as o
from pipeline.printing import print_rows
from pipeline.workspace.naming import is_trained

if TYPE_CHECKING:
    from reprlab.models.registry import Preset

commands = typer.Typer()
_COMMENTED_FIELD = re.compile(r"((?:^ +# .*\n)+) +(\w+):", re.MULTILINE)


@commands.command()
def models(
    name: Annotated[str | None, typer.Argument(help="A model's name, or a saved model's folder.")] = None,
    trust_code: o.TrustCode = False,
) -> None:
    """List the models, show one's options, or describe a saved one."""
    from reprlab.models import registry

    if name is None:
        rows = ((p.name, ", ".join(p.model.accepts), abilities(p)) for p in registry.presets())
        print_rows([("model", "takes", "gives, besides document vectors"), *rows])
        return
    if name not in registry.modules() and is_trained(name):
        model = o.open_run(name, "vectors", trust_code).model
        preset, options = registry.find(model.name), model.options
        unit = "words" if model.vocabulary else "features"
        print(f"A trained {model.name}, over {model.schema.width:,} {unit}.")
    else:
        preset = registry.find(name)
        options = preset.default_options()
    print(inspect.getdoc(preset.model), end="\n\n")
    print(f"Takes: {', '.join(preset.model.accepts)}. Gives: {abilities(preset) or 'document vectors'}.")
    for key, parent in preset.model.parents(options).items():
        able = ", ".join(p.name for p in registry.presets() if issubclass(p.model, parent.capability))
        print(f"{key} ({'required' if parent.required else 'optional'}): a run of {able}.")
    print()
    notes, values = option_comments(type(options)), options.model_dump(mode="json")
    print_rows(
        (
            key,
            json.dumps(values[key]) if key in values else "required",
            _choices(field.annotation) + notes.get(key, ""),
        )
        for key, field in type(options).model_fields.items()
    )


def abilities(preset: "Preset") -> str:
    """Return the names of the capabilities that a preset's model has, separated by commas."""
    from reprlab.models import capabilities

    return ", ".join(name for name, kind in capabilities.ALL.items() if issubclass(preset.model, kind))


def option_comments(options_type: type) -> dict[str, str]:
    """Return each option's help, which is the comment above it in the source."""
    return {
        key: " ".join(comment.replace("#", "").split())
        for base in reversed(options_type.__mro__)
        if base.__module__.startswith("reprlab.")
        for comment, key in _COMMENTED_FIELD.findall(inspect.getsource(base))
    }


def _choices(annotation: Any) -> str:
    return f"[{' | '.join(map(str, get_args(annotation)))}] " if get_origin(annotation) is Literal else ""
