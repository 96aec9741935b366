"""Commands that use a saved model. They load no DVC, Prefect or MLflow."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.cli import options as o
from pipeline.printing import print_json, print_rows, show_tables
from reprlab.errors import InputError
from reprlab.files import check_folder
from reprlab.terminal import plain

commands = typer.Typer()


@commands.command()
@o.with_keys(*o.FILE_KEYS, "id")
def encode(
    keys: o.Keys,
    model: o.SavedModel,
    source: Annotated[
        str, typer.Argument(help="A file in any corpus format, or - for standard input.")
    ] = "-",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help=".parquet, .npy, .jsonl, .csv or .xlsx.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option("--label", help="A matrix's column of labels, to skip.")
    ] = None,
    trust_code: o.TrustCode = False,
) -> None:
    """Write an id and a vector for every row. Without --output, print them as JSON Lines."""
    from reprlab.export import vectors as exporting

    if output:
        exporting.check_document_path(output)
    run = o.open_run(model, "vectors", trust_code)
    opened, place = run.model, output and o.output_at(output, run, source)
    if opened.schema.kind != "text" and "idx" not in source:
        keys.setdefault("format", "matrix")
    ids, inputs = _read(source, run.columns(), keys | o.given(label=ignore))
    if place:
        with place.writing() as fresh:
            exporting.write_documents(opened, ids, inputs, fresh)
        print(f"Wrote {len(ids):,} vectors to {output}.", file=sys.stderr)
    else:
        sys.stdout.writelines(exporting.json_lines(opened, ids, inputs))


@commands.command()
def export(
    model: o.SavedModel,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    labels: Annotated[
        bool, typer.Option("--labels", help="Include a probe, so that it predicts labels.")
    ] = False,
    topics: Annotated[
        bool, typer.Option("--topics", help="Take the run for topics, with the lasting themes.")
    ] = False,
    trust_code: o.TrustCode = False,
) -> None:
    """Write a model to a folder that runs without torch, and without installing reprlab."""
    from reprlab.export.folder import export_model

    check_folder(folder, "export.json")
    if labels and topics:
        raise InputError("An export holds a router or themes. Give --labels or --topics.")
    run = o.open_run(model, "routing" if labels else "topics" if topics else "vectors", trust_code)
    if topics:
        from pipeline.themes import shown_readout

        run.model.readout = shown_readout(run)
    place = o.output_at(folder.resolve(), run)
    with place.writing() as fresh:
        export_model(run.routing_model() if labels else run.model, fresh)
    print(plain(f"Wrote {folder}. Its model.py says how to run it."), file=sys.stderr)


@commands.command()
def neighbours(
    model: o.SavedModel,
    words: Annotated[list[str], typer.Argument(help="A word, or several to add up.")],
    minus: Annotated[list[str] | None, typer.Option(help="A word to subtract, as in an analogy.")] = None,
    count: o.Count = 10,
    as_json: o.AsJson = False,
    trust_code: o.TrustCode = False,
    output: o.Table = None,
) -> None:
    """Show the nearest words. An analogy is `king woman --minus man`."""
    from reprlab.search.words import nearest_words

    run = o.open_run(model, "vectors", trust_code)
    nearest = nearest_words(run.model, words, minus or (), count)
    if output:
        import pandas as pd

        show_tables({"words": pd.DataFrame(nearest, columns=["word", "cosine"])}, o.table_at(output, run))
    elif as_json:
        print_json([{"word": word, "cosine": score} for word, score in nearest])
    else:
        print_rows((f"{score:.3f}", word) for word, score in nearest)


@commands.command()
def sample(
    model: o.SavedModel,
    count: o.Count = 10,
    length: Annotated[int, typer.Option(min=1, max=100_000, help="Words in each text.")] = 20,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help=".txt; for numbers, .png or .npy too.")
    ] = None,
    trust_code: o.TrustCode = False,
) -> None:
    """Draw from a generative model. Without --output, print a sample per line."""
    import numpy as np

    opened = (run := o.open_run(model, "vectors", trust_code)).model
    suffixes = (".txt",) if opened.schema.kind == "text" else (".txt", ".png", ".npy")
    if output and output.suffix not in suffixes:
        raise InputError(f"{output}: for this model the name must end in {' or '.join(suffixes)}.")
    drawn = opened.sample(count, length=length, seed=seed)
    lines = "".join(
        (row if isinstance(row, str) else ",".join(f"{value:g}" for value in row.ravel())) + "\n"
        for row in drawn
    )
    if output is None:
        print(plain(lines), end="")
        return
    with o.output_at(output, run).writing() as fresh:
        if output.suffix == ".png":
            from pipeline.tracking.charts import draw_tiles

            draw_tiles(np.asarray(drawn), fresh)
        elif output.suffix == ".npy":
            np.save(fresh, drawn)
        else:
            fresh.write_text(lines, encoding="utf-8")


@commands.command()
def export_words(
    model: o.SavedModel,
    output: Annotated[Path, typer.Argument(help="Text; binary if it ends in .bin; add .gz to compress.")],
    trust_code: o.TrustCode = False,
) -> None:
    """Write the word vectors in word2vec format."""
    from reprlab.export.vectors import write_words

    run = o.open_run(model, "vectors", trust_code)
    with o.output_at(output, run).writing() as fresh:
        write_words(run.model, fresh)


def _read(source: str, columns: list[str], keys: dict[str, Any]) -> tuple[list[str], Any]:
    """Return the ids and the inputs to encode, from a packed corpus or from a file."""
    import numpy as np

    from reprlab.data.build import read_inputs
    from reprlab.data.corpus import Corpus
    from reprlab.data.new_rows import as_in_training

    if Path(source, "corpus.json").is_file():
        corpus = Corpus.load(source)
        splits = corpus.splits.values()
        ids = [id_ for split in splits for id_ in split.ids]
        if corpus.schema.kind != "text":
            return ids, np.concatenate([np.asarray(split.items) for split in splits])
        return ids, [text for split in splits for text in split.written]
    with o.as_file(source, keys) as (file, keys):
        return as_in_training(read_inputs, file, columns, keys)
