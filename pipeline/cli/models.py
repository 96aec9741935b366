"""Commands that use a saved model. They load no DVC, Prefect or MLflow."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.cli import options as o
from pipeline.printing import print_json, print_rows, show_tables
from reprlab.errors import InputError
from reprlab.files import check_folder
from reprlab.terminal import plain

commands = typer.Typer()
SHOWN_CHARACTERS = 120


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
    place = output and o.output_at(output, model, source)
    opened = o.open_model(model, trust_code)
    if opened.schema.kind != "text" and "idx" not in source:
        keys.setdefault("format", "matrix")
    ids, inputs = _read(source, keys | o.given(label=ignore))
    if place:
        with place.writing() as fresh:
            exporting.write_documents(opened, ids, inputs, fresh)
        print(f"Wrote {len(ids):,} vectors to {output}.", file=sys.stderr)
    else:
        sys.stdout.writelines(exporting.json_lines(opened, ids, inputs))


@commands.command()
@o.with_keys(*o.FILE_KEYS, "id")
def search(
    keys: o.Keys,
    model: o.SavedModel,
    query: Annotated[str, typer.Argument(help="A text, or with --queries, a file of them.")],
    source: Annotated[
        str | None, typer.Argument(help="A file in any corpus format. By default, the run's own corpus.")
    ] = None,
    count: o.Count = 10,
    as_json: o.AsJson = False,
    trust_code: o.TrustCode = False,
    queries: Annotated[
        bool, typer.Option("--queries", help="QUERY is a file, with a query in each row.")
    ] = False,
    output: o.Table = None,
) -> None:
    """Show the documents nearest to a query. Their vectors are kept, so the next search is quick."""
    from reprlab.search import nearest as searching

    run = o.open_run(model, trust_code)
    source = source or str(run.corpus_folder("name a file to search after the query"))
    place = o.table_at(output, model, source, query if queries else None)
    asked = o.read_table(run, query, {})[1] if queries else [query]
    if not queries and run.model.schema.kind == "text" and not run.model.knows_a_word_of(query):
        raise InputError(f"The model knows no word of the query {query!r:.80}.")
    ids, texts = _read(source, keys)
    found = searching.search(run.model, asked, texts, count, run.identity)
    if unknown := list(dict.fromkeys(w for one in asked for w in searching.unknown_words(run.model, one))):
        print(
            plain(f"The model does not know: {', '.join(unknown[:30])}{', ...' * (len(unknown) > 30)}"),
            file=sys.stderr,
        )
    if queries or output:
        import pandas as pd

        hits = [
            (one, n, ids[r], c, texts[r])
            for one, own in zip(asked, found, strict=True)
            for n, (r, c) in enumerate(own, 1)
        ]
        show_tables(
            {"hits": pd.DataFrame(hits, columns=["query", "rank", "id", "cosine", "text"])}, place, as_json
        )
    elif as_json:
        print_json([{"id": ids[row], "cosine": score, "text": texts[row]} for row, score in found[0]])
    else:
        print_rows((f"{score:.3f}", ids[row], texts[row][:SHOWN_CHARACTERS]) for row, score in found[0])


@commands.command()
def export(
    model: o.SavedModel,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    labels: Annotated[
        bool, typer.Option("--labels", help="Include a probe, so that it predicts labels.")
    ] = False,
    trust_code: o.TrustCode = False,
) -> None:
    """Write a model as ONNX with its tokeniser, to run without torch or reprlab."""
    from reprlab.export.to_onnx import export_onnx
    from reprlab.models.capabilities import Portable

    check_folder(folder, "export.json")
    place, run = o.output_at(folder.resolve(), model), o.open_run(model, trust_code)
    run.model.require(Portable)
    with place.writing() as fresh:
        export_onnx(run.predictor() if labels else run.model, fresh)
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
    from reprlab.search.nearest import nearest_words

    found = nearest_words(o.open_model(model, trust_code), words, minus or (), count)
    if output:
        import pandas as pd

        show_tables({"words": pd.DataFrame(found, columns=["word", "cosine"])}, o.table_at(output, model))
    elif as_json:
        print_json([{"word": word, "cosine": score} for word, score in found])
    else:
        print_rows((f"{score:.3f}", word) for word, score in found)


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

    opened = o.open_model(model, trust_code)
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
    with o.output_at(output, model).writing() as fresh:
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

    with o.output_at(output, model).writing() as fresh:
        write_words(o.open_model(model, trust_code), fresh)


def _read(source: str, keys: dict[str, Any]) -> tuple[list[str], Any]:
    import numpy as np

    from reprlab.data.build import read_inputs
    from reprlab.data.corpus import Corpus

    if Path(source, "corpus.json").is_file():
        corpus = Corpus.load(source)
        splits = corpus.splits.values()
        ids = [id_ for split in splits for id_ in split.ids]
        if corpus.schema.kind != "text":
            return ids, np.concatenate([np.asarray(split.items) for split in splits])
        return ids, [text for split in splits for text in split.texts]
    if source != "-":
        return read_inputs(source, **keys)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "standard input.txt")
        with copy.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        return read_inputs(copy, **({} if "text" in keys else {"format": "lines"}) | keys)
