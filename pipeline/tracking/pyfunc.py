"""A saved model as an MLflow pyfunc model, which carries the library with it and holds no pickle."""

from importlib.metadata import version
from pathlib import Path

import reprlab
from reprlab.files import read_json

# What `reprlab.load` and `encode` import.
REQUIREMENTS = ("numpy", "pandas", "pydantic", "regex", "safetensors", "scipy", "torch", "tqdm")


def write(saved_model: Path, folder: Path) -> None:
    import mlflow.pyfunc

    names = [*REQUIREMENTS, *read_json(saved_model / "model.json")["facts"].get("requirements", [])]
    mlflow.pyfunc.save_model(
        str(folder),
        loader_module="reprlab.serving",
        data_path=str(saved_model),
        code_paths=[str(Path(reprlab.__file__).parent)],
        # A local suffix, such as +cpu, names a build that other machines cannot fetch.
        pip_requirements=[f"{name}=={version(name).partition('+')[0]}" for name in names],
    )
