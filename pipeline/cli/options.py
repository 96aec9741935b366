"""Arguments that several commands share."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.outputs import Output
from pipeline.workspace.naming import find_model

if TYPE_CHECKING:
    from pipeline.trained import TrainedRun
    from reprlab.data.new_rows import NewRows

SavedModel = Annotated[
    str,
    typer.Argument(metavar="MODEL", help="A run's name, best, an MLflow address, or a saved model's folder."),
]
TrustCode = Annotated[bool, typer.Option("--trust-code", help="Run the tokeniser or class that it carries.")]
Count = Annotated[int, typer.Option("-n", "--count", min=1, help="How many to show.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Table = Annotated[Path | None, typer.Option("--output", "-o", help=".csv, .tsv, .xlsx, .parquet or .jsonl.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="How many run side by side. They share the cores.")]
Dask = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]

Keys = dict[str, Any]
# The corpus keys that commands take as options: each one's type, help and default.
_KEYS: dict[str, tuple[Any, str, str | bool]] = {
    "text": (list[str], "The column of texts; repeat it to join several.", "the corpus's, or text"),
    "title": (list[str], "A column that goes before the text.", False),
    "label": (list[str], "The column of labels; repeat it for several.", False),
    "levels": (
        list[str],
        "Label columns from coarse to fine; repeat it, or give them between commas.",
        False,
    ),
    "id": (str, "The column of ids.", "id, if any"),
    "split": (str, "The column of splits.", "split, if any"),
    "format": (str, "If the file's name does not tell it.", False),
    "encoding": (str, "Of the file.", "utf-8"),
    "sheet": (str, "A workbook's sheet.", False),
    "separator": (str, "Between a table's fields.", False),
    "label_separator": (str, "Between several labels in one cell.", False),
    "tokenizer": (str, "unicode, whitespace, characters, or file.py:function.", False),
    "header": (bool, "Without one, columns are 1, 2, ...", False),
    "quote": (str, "What encloses a table's fields, or none.", False),
    "classes": (str, "A file of class names, or names between commas. No row then needs a label.", False),
    "corrections": (list[str], "A table of corrected labels, or a folder for them.", False),
    "group": (str, "A column. Rows with one value in it share a split.", False),
    "day_first": (bool, "Whether 03/04/2024 is in April.", False),
    "time": (str, "A column of dates. The latest rows become the test.", False),
}
CORPUS_KEYS = tuple(_KEYS)
FILE_KEYS = ("text", "format", "encoding", "sheet", "separator")


def with_keys(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each of these corpus keys. It gets those that were given as `keys`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**values: Any) -> None:
            keys = given(**{name: values.pop(name) for name in names})
            if len(keys.get("text", ())) == 1:
                keys["text"] = keys["text"][0]
            if "," in keys.get("classes", "") and not Path(keys["classes"]).exists():
                keys["classes"] = [name.strip() for name in keys["classes"].split(",")]
            if len(keys.get("levels", ())) == 1:
                keys["levels"] = [name.strip() for name in keys["levels"][0].split(",")]
            command(keys=keys, **values)

        parameters = [
            parameter for name, parameter in signature(command).parameters.items() if name != "keys"
        ]
        for name in names:
            kind, text, default = _KEYS[name]
            option = Annotated[kind | None, typer.Option(help=text, show_default=default)]  # type: ignore[valid-type]
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option))
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def given(**values: Any) -> Keys:
    """Return those of `values` that are not None, which are the options that the user gave."""
    return {key: value for key, value in values.items() if value is not None}


def open_run(name: str, job: str, trust_code: bool) -> "TrainedRun":
    """Load the model `name` for a `job`, together with its folder and its setting."""
    from pipeline.trained import TrainedRun
    from reprlab.loading import load

    folder, setting = find_model(name, job)
    return TrainedRun(load(folder, trust_code=trust_code), folder, setting)


def output_at(path: Path, run: "TrainedRun | None", *sources: str | Path | None) -> Output:
    """Check that a command which reads this `run` and these `sources` of text may write to `path`."""
    # Standard input may be redirected from the very file.
    files = (Path("/dev/stdin" if source == "-" else source).expanduser() for source in sources if source)
    return Output.checked(path, files, run.folder if run else None)


def table_at(path: Path | None, run: "TrainedRun | None", *sources: str | Path | None) -> Output | None:
    """Like `output_at`, for a table. Without a `path`, the table is to be printed."""
    if path is None:
        return None
    from reprlab.data.writing import check_table_path

    check_table_path(path)
    return output_at(path, run, *sources)


@contextmanager
def as_file(source: str, keys: Keys) -> Iterator[tuple[str, Keys]]:
    """Yield `source` and the `keys` to read it with. `-` is standard input, by default a text per line."""
    if source != "-":
        yield source, keys
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "standard input.txt")
        with copy.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        yield str(copy), ({} if "text" in keys else {"format": "lines"}) | keys


def read_rows(run: "TrainedRun", source: str, keys: Keys) -> "NewRows":
    """Return the rows of `source`. Unless `keys` name their columns, those are the corpus's."""
    import pandas as pd

    from reprlab.data.build import read_inputs
    from reprlab.data.new_rows import NewRows, as_in_training

    with as_file(source, keys) as (file, keys):
        if run.model.schema.kind == "text":
            rows = as_in_training(NewRows.read, file, run.columns(), keys)
            return replace(rows, origin=None) if source == "-" else rows
        ids, numbers = read_inputs(
            file, **keys | {"format": keys.get("format", "idx" if "idx" in source else "matrix")}
        )
    return NewRows(pd.DataFrame({"id": ids}), numbers)
