"""The `search` command."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.cli import options as o
from pipeline.printing import print_rows, show_tables
from reprlab.errors import InputError
from reprlab.terminal import plain

if TYPE_CHECKING:
    from pipeline.trained import TrainedRun
    from reprlab.data.documents import Documents
    from reprlab.search.index import Index
    from reprlab.search.query_files import Queries

commands = typer.Typer()
SHOWN_CHARACTERS, SHOWN_COLUMNS, SHOWN_CELL, SHOWN_UNKNOWN = 120, 3, 24, 30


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
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Search only such rows; repeat it for more."),
    ] = None,
    as_json: o.AsJson = False,
    trust_code: o.TrustCode = False,
    queries: Annotated[
        bool, typer.Option("--queries", help="QUERY is a file, with a query in each row.")
    ] = False,
    output: o.Table = None,
) -> None:
    """Find the documents that answer a query. Their index is kept, so the next search is quick."""
    from reprlab.search.index import Index, parse_conditions
    from reprlab.search.query_files import Queries
    from reprlab.search.words import unknown_words

    run, conditions = o.open_run(model, "search", trust_code), parse_conditions(where or [])
    origin = source or run.within("name a file to search after the query").corpus
    place = o.table_at(output, run, origin, query if queries else None)
    asked = _queries(run, query, keys) if queries else Queries([query])
    if not queries and run.model.schema.kind == "text" and not query.strip():
        raise InputError("The query is blank.")
    index = Index(run.model, _documents(run, source, keys), identity=run.identity)
    if queries or output:
        show_tables({"hits": index.search(asked, count, conditions)}, place, as_json)
    elif as_json:
        print(json.dumps(index.hits(asked, count, conditions), indent=1, default=str))
    elif hits := index.hits(asked, count, conditions):
        _print_hits(hits, query)
    else:
        print(plain(_why_no_hit(index, conditions)), file=sys.stderr)
    unknown = list(dict.fromkeys(word for text in asked.texts for word in unknown_words(run.model, text)))
    if unknown:
        listed = ", ".join(unknown[:SHOWN_UNKNOWN]) + ", ..." * (len(unknown) > SHOWN_UNKNOWN)
        print(plain(f"The model does not know: {listed}"), file=sys.stderr)


def _queries(run: "TrainedRun", source: str, keys: o.Keys) -> "Queries":
    """Read a file of queries. Its ids may also be in the column that `--id` or the corpus names."""
    from reprlab.files import read_json
    from reprlab.search.query_files import Queries

    named = [keys.get("id"), read_json(run.setting.recipe)["options"].get("id") if run.setting else None]
    with o.as_file(source, {}) as (file, file_keys):
        return Queries.read(Path(file), run.columns(), list(filter(None, named)), **file_keys)


def _why_no_hit(index: "Index", conditions: dict[str, list[str]]) -> str:
    if not conditions:
        return "No document fits the query."
    wanted = " and ".join(f"{name}={' or '.join(values)}" for name, values in conditions.items())
    if not (count := index.matching(conditions).sum()):
        return f"No document has {wanted}."
    return f"No document with {wanted} fits the query; {count} were searched."


def _documents(run: "TrainedRun", source: str | None, keys: o.Keys) -> "Documents":
    from reprlab.data.corpus import Corpus
    from reprlab.data.documents import Documents
    from reprlab.data.new_rows import as_in_training

    if source is None:
        return run.documents()
    if Path(source, "corpus.json").is_file():
        return Documents.of(Corpus.load(source))
    with o.as_file(source, keys) as (file, keys):
        return as_in_training(Documents.read, file, run.columns(), keys)


def _print_hits(hits: list[dict[str, Any]], query: str) -> None:
    from reprlab.search.index import HIT_COLUMNS

    columns = [name for name in hits[0] if name not in HIT_COLUMNS][:SHOWN_COLUMNS]
    print_rows(
        (
            f"{hit['score']:.3f}",
            hit["id"],
            *(_cell(hit.get(name))[:SHOWN_CELL] for name in columns),
            _excerpt(hit["passage"], query),
        )
        for hit in hits
    )


def _cell(value: Any) -> str:
    return "" if value is None else ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _excerpt(passage: str, query: str) -> str:
    """Return a line's worth of a passage, from the sentence that has most of the query's words."""
    from reprlab.data.passages import sentences
    from reprlab.data.stop_words import ENGLISH
    from reprlab.data.words import unicode_words

    asked, parts = set(unicode_words(query)) - ENGLISH, sentences(passage)
    shared = [len(asked.intersection(unicode_words(part))) for part in parts]
    start = shared.index(max(shared)) if len(passage) > SHOWN_CHARACTERS else 0
    shown = "…" * bool(start) + " ".join("".join(parts[start:]).split())
    return shown if len(shown) <= SHOWN_CHARACTERS else shown[: SHOWN_CHARACTERS - 1] + "…"
