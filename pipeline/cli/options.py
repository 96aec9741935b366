"""Arguments that several commands share."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.outputs import Output
from reprlab.errors import InputError, suggest
from stages.workspace import Job

if TYPE_CHECKING:
    from pipeline.workspace.trained import TrainedRun
    from reprlab.models.base import Model

SavedModel = Annotated[str, typer.Argument(metavar="MODEL", help="A saved model's folder, or a run's name.")]
TrustCode = Annotated[bool, typer.Option("--trust-code", help="Run the tokeniser or class that it carries.")]
Count = Annotated[int, typer.Option("-n", "--count", min=1, help="How many to show.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Table = Annotated[Path | None, typer.Option("--output", "-o", help=".csv, .xlsx, .parquet or .jsonl.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="How many run side by side. They share the cores.")]
Dask = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]

Text = Annotated[str | None, typer.Option(help="The column of texts.", show_default="text")]
Label = Annotated[list[str] | None, typer.Option(help="The column of labels; repeat it for several.")]
Id = Annotated[str | None, typer.Option("--id", help="The column of ids.", show_default="id, if any")]
SplitColumn = Annotated[str | None, typer.Option(help="The column of splits.", show_default="split, if any")]
Group = Annotated[str | None, typer.Option(help="A column. Rows with one value in it share a split.")]
Time = Annotated[str | None, typer.Option(help="A column of dates. The latest rows become the test.")]
Format = Annotated[str | None, typer.Option("--format", help="If the file's name does not tell it.")]
Encoding = Annotated[str | None, typer.Option(help="Of the file.", show_default="utf-8")]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet.")]
Separator = Annotated[str | None, typer.Option(help="Between a table's fields.")]
Header = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Without one, columns are 1, 2, ...")
]
Quote = Annotated[str | None, typer.Option(help="What encloses a table's fields, or none.")]
LabelSeparator = Annotated[str | None, typer.Option(help="Between several labels in one cell.")]
Tokenizer = Annotated[str | None, typer.Option(help="unicode, whitespace, characters, or file.py:function.")]


def given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def model_folder(name: str) -> Path:
    for folder in (Path(name), Job(name).model):
        if (folder / "model.json").is_file():
            return folder
    runs = sorted(path.name for path in Job("").model.glob("*"))
    hint = f" {suggest(name, runs)}" if runs else ""
    raise InputError(f"{name} is neither a saved model's folder nor a trained run of this workspace.{hint}")


def open_model(name: str, trust_code: bool) -> "Model":
    from reprlab.loading import load

    return load(model_folder(name), trust_code=trust_code)


def open_run(name: str, trust_code: bool) -> "TrainedRun":
    """Open the model `name` with what lies around it."""
    from pipeline.workspace.trained import TrainedRun

    return TrainedRun(open_model(name, trust_code), model_folder(name))


def output_at(path: Path, model: str | None, *sources: str | Path | None) -> Output:
    """Check that a command which reads this `model` and these `sources` of text may write to `path`."""
    # Standard input may be redirected from the very file.
    files = (Path("/dev/stdin" if source == "-" else source).expanduser() for source in sources if source)
    return Output.checked(path, files, model_folder(model) if model else None)


def table_at(path: Path | None, model: str | None, *sources: str | Path | None) -> Output | None:
    """Like `output_at`, for a table. Without a `path`, the table is to be printed."""
    if path is None:
        return None
    from reprlab.data.writing import check_table_path

    check_table_path(path)
    return output_at(path, model, *sources)


def read_table(run: "TrainedRun", source: str, **keys: Any) -> tuple[Any, Any]:
    """Return the rows of `source` and their texts.

    Unless `keys` name their column, it is as in the corpus.
    """
    from reprlab.data.build import read_inputs, read_rows

    if run.model.schema.kind != "text":
        import pandas as pd

        ids, numbers = read_inputs(
            source, **given(**keys | {"format": keys["format"] or ("idx" if "idx" in source else "matrix")})
        )
        return pd.DataFrame({"id": ids}), numbers
    if keys.get("text") is None and (column := run.text_column()) not in (None, "text"):
        with suppress(InputError):  # it may be a list of lines, or call its column `text`
            return read_rows(source, **given(**keys | {"text": column}))
    return read_rows(source, **given(**keys))
