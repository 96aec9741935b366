"""A saved model as an MLflow pyfunc model, which carries the library with it and holds no pickle."""

import math
import shutil
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import reprlab
from pipeline.tracking import stores
from reprlab.export.requirements import REQUIREMENTS
from reprlab.files import link_or_copy, read_json, replacing
from reprlab.metrics.promise import CONFIDENCE

# The copies of the library in the models that this process has logged. Linking to one is faster than copying.
_logged_libraries: list[Path] = []


def log(client: Any, run_id: str, part: str, saved_model: Path, width: int | None) -> None:
    """Like `write`, into the folder `part` of a run's artifacts."""
    if place := stores.local_path(f"{client.get_run(run_id).info.artifact_uri}/{part}"):
        with replacing(place) as fresh:
            write(saved_model, fresh, width)
        _logged_libraries.append(place / "code/reprlab")
        return
    with tempfile.TemporaryDirectory() as scratch, stores.transferring():
        write(saved_model, Path(scratch, part), width)
        client.log_artifacts(run_id, str(Path(scratch, part)), part)


def write(saved_model: Path, folder: Path, width: int | None) -> None:
    """Write the `saved_model`, whose vectors have this `width`, or none, as a pyfunc model in `folder`."""
    import mlflow.pyfunc

    header = read_json(saved_model / "model.json")
    names = [*REQUIREMENTS, "torch", *header["facts"].get("requirements", [])]
    signature, example = _interface(header, width, (saved_model / "router.safetensors").exists())
    # A model that only searches has no example, since MLflow would run it.
    warnings.filterwarnings("ignore", ".*An input example was not provided")
    with tempfile.TemporaryDirectory() as scratch:
        (empty := Path(scratch, "reprlab")).mkdir()
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module="reprlab.serving",
            signature=signature,
            input_example=example,
            data_path=str(saved_model),
            code_paths=[str(empty)],
            # A local suffix, such as +cpu, names a build that other machines cannot fetch.
            pip_requirements=[f"{name}=={version(name).partition('+')[0]}" for name in dict.fromkeys(names)],
        )
    _add_library(folder / "code/reprlab")


def _add_library(folder: Path) -> None:
    """Put the library's source into a `folder`. The installed files may be edited, so those are copied."""
    logged = next(filter(Path.is_dir, _logged_libraries), None)
    shutil.copytree(
        logged or Path(reprlab.__file__).parent,
        folder,
        ignore=shutil.ignore_patterns("__pycache__"),
        copy_function=link_or_copy if logged else shutil.copyfile,
        dirs_exist_ok=True,
    )


def _interface(header: dict[str, Any], width: int | None, has_router: bool) -> tuple[Any, Any]:
    """Return the model's signature, and an example that quotes nothing from the corpus."""
    import pandas as pd
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema, TensorSpec

    example: Any = ["An example of a text."]
    inputs = Schema([ColSpec("string")])
    if len(columns := header["schema"].get("columns", [])) > 1:
        example = pd.DataFrame(dict.fromkeys(columns, example))
        inputs = Schema([ColSpec("string", name) for name in columns])
    if header["schema"]["kind"] != "text":
        example = np.zeros((1, math.prod(header["schema"]["shape"])), np.float32)
        inputs = None  # MLflow would refuse every other type of number, and rows in the shape of images
    tasks = [task for task in header["facts"].get("tasks", []) if has_router or "temperature" in task]
    searching = [ParamSpec("hits", "long", 0 if width else 10), ParamSpec("where", "string", [], (-1,))]
    if not width:  # an example would be run, and there are no documents to search yet
        kinds = {"query": "string", "rank": "long", "id": "string", "score": "double", "passage": "string"}
        outputs = Schema([ColSpec(kind, name) for name, kind in kinds.items()])
        return ModelSignature(inputs, outputs, ParamSchema(searching)), None
    if not tasks:
        outputs = Schema([TensorSpec(np.dtype("float32"), (-1, width))])
        return ModelSignature(inputs, outputs, ParamSchema(searching) if inputs else None), example
    suffixes = ["", *(f"_{task['column']}" for task in tasks[1:])]
    kinds = {"label": "string", "confidence": "double", "runner_up": "string", "reason": "string"}
    outputs = Schema([ColSpec(kind, name + suffix) for suffix in suffixes for name, kind in kinds.items()])
    routing = [ParamSpec("precision", "double", 0.0), ParamSpec("confidence", "double", CONFIDENCE)]
    return ModelSignature(inputs, outputs, ParamSchema([*routing, *searching])), example
