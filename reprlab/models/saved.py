"""Open a saved model, as far as training needs it. `reprlab.load` adds its topics."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from reprlab import user_code
from reprlab.data.schema import Schema
from reprlab.errors import InputError
from reprlab.files import read_json, read_versioned
from reprlab.models import registry
from reprlab.models.base import FORMAT_VERSION, Model
from reprlab.models.frozen import FROZEN, FrozenNetwork
from reprlab.models.graph_model import GRAPH_FILE, GraphModel
from reprlab.options import Options


def load_model(
    folder: Path,
    trust_code: bool = False,
    tokenizer: Callable[[str], list[str]] | None = None,
    finish: Callable[[Model, Path], None] = lambda model, folder: None,
) -> Model:
    """Open the model in `folder`, as `reprlab.load` does.

    `finish` is given the model and each of its parts, with their folders.
    """
    header = read_versioned(folder / "model.json", "saved model", FORMAT_VERSION)
    try:
        if trust_code:
            header["model"] = user_code.bundled(header["model"], folder)
            header["schema"]["tokenizer"] = user_code.bundled(header["schema"]["tokenizer"], folder)
        schema = Schema(**header["schema"], vocabulary=read_json(folder / "vocabulary.json"))
        if (folder / GRAPH_FILE).exists():
            model: Any = GraphModel(header["model"], Options(), schema)
            model.file = folder.resolve() / GRAPH_FILE
        elif FROZEN in header["facts"]:
            model = FrozenNetwork(header["model"], Options(), schema)
        else:
            preset = registry.find(header["model"], trusted=trust_code)
            options = preset.options(preset.model.upgraded_options(header["options"]), str(folder))
            model = preset.model(preset.name, options, schema)
        model.metadata = header["facts"]
        model.parts = {
            part.name: load_model(part, trust_code, tokenizer, finish)
            for part in sorted(folder.glob("parts/[!.]*"))
        }
        model._load_files(folder)
        finish(model, folder)
    except (KeyError, TypeError, RuntimeError, OSError, SafetensorError) as error:
        raise InputError(f"{folder} is damaged: {error!r}") from None
    if tokenizer is not None:
        schema.tokenizer = user_code.remember(tokenizer)
    elif trust_code and user_code.is_reference(schema.tokenizer):
        user_code.resolve(schema.tokenizer, trusted=True)
    return model
