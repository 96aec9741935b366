"""The `topics` command."""

import sys
from typing import Annotated, Any

import typer

from pipeline.cli import options as o
from pipeline.printing import give_back, print_json, print_rows, show_tables
from reprlab.errors import InputError

commands = typer.Typer()
SHOWN_PER_GROUP = 3


@commands.command()
@o.with_keys(*o.FILE_KEYS, "day_first")
def topics(
    keys: o.Keys,
    model: o.SavedModel,
    count: Annotated[int, typer.Option("-n", "--count", min=1, help="Words for each topic.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print each topic's words as JSON.")] = False,
    trust_code: o.TrustCode = False,
    source: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Texts to give a topic each.")
    ] = None,
    output: o.Table = None,
    level: Annotated[int | None, typer.Option("--topics", min=1, help="Merge or split to this many.")] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Show every unit's heaviest weights.")] = False,
    label: Annotated[str | None, typer.Option(help="A column of FILE, to show topics by class.")] = None,
    time: Annotated[str | None, typer.Option(help="A column of FILE, to show topics over time.")] = None,
    labels: Annotated[
        str | None,
        typer.Option(metavar="EDITED", help="A table of topics that you have edited, to label rows by."),
    ] = None,
) -> None:
    """Show the topics with their names and sizes. Given a file, give each of its rows a topic."""
    import pandas as pd

    from reprlab.models.base import require_readout

    if (label or time) and not source:
        raise InputError("--label and --time name columns of a file. Give the file after the model.")
    run = o.open_run(model, "topics", trust_code)
    opened, corpus = run.model, run.corpus() if run.setting and output else None
    corpus = corpus if corpus and opened.readout and require_readout(opened).is_of(corpus) else None
    place = o.table_at(output, run, source, labels, *(corpus.sources if corpus else []))
    if labels:
        _label_rows(run, labels, source, keys, level, place, as_json)
    elif source:
        require_readout(opened).at(level)
        rows = o.read_rows(run, source, keys)
        _assign(opened, rows, level, label, time, keys.get("day_first"), place, as_json, corpus)
    elif as_json:
        at_level = level and not raw
        print_json(
            require_readout(opened).at(level).words(count) if at_level else opened.topics(count, raw=raw)
        )
    elif raw or not (opened.readout or level):
        table = pd.DataFrame(
            enumerate(map(" ".join, opened.topics(count, raw=True))), columns=["topic", "words"]
        )
        show_tables({"topics": table}, place) if output else print_rows(table.itertuples(index=False))
    else:
        table = opened.topic_table(count, count=level, corpus=corpus)
        shown = table.drop(columns="documents").assign(share=table["share"].map("{:.1%}".format))
        show_tables({"topics": table if output else shown}, place)


def _label_rows(
    run: Any, edited: str, source: str | None, keys: o.Keys, level: int | None, output: Any, as_json: bool
) -> None:
    """Label each row by its topic, with the names in the `edited` table of topics."""
    import pandas as pd

    from reprlab.data.new_rows import NewRows
    from reprlab.topics.labelling import edited_names, labels_by_topic

    names = edited_names(run.model, edited, level, **({} if source else keys))
    if source:
        rows = o.read_rows(run, source, keys)
    else:
        documents = run.documents()
        table = pd.DataFrame({"id": documents.ids, "text": documents.texts})
        rows = NewRows(
            table.join(pd.DataFrame(documents.cells, dtype=object), rsuffix="_source"), documents.texts
        )
    labelled = labels_by_topic(run.model, texts := rows.texts, names, level)
    give_back(rows, labelled, "topic", output, as_json)
    print(
        f"{(labelled['label'] != '').sum():,} of {len(texts):,} rows have one of",
        f"{len(set(names.values()))} labels.",
        "They come from a model, so check them before you train on them, the lowest strengths first.",
        file=sys.stderr,
    )


def _assign(
    model: Any,
    rows: Any,
    level: int | None,
    label: str | None,
    time: str | None,
    day_first: bool | None,
    output: Any,
    as_json: bool,
    corpus: Any,
) -> None:
    """Give each of `rows` a topic, and show the topics by class or over time if such a column is named."""
    from reprlab.topics import spread

    cells = {name: spread.column(rows.table, name) for name in filter(None, (label, time))}
    assigned = model.assign(texts := rows.texts, count=level)
    breakdowns = {"by class": spread.by_class(assigned, cells[label])} if label else {}
    breakdowns |= {"over time": spread.over_time(assigned, cells[time], day_first)} if time else {}
    if output or not breakdowns:
        workbook = output and output.path.suffix.lower() == ".xlsx"
        topic_sheet = {"topics": model.topic_table(count=level, corpus=corpus)} if workbook else {}
        give_back(rows, assigned, "topic", output, as_json, **topic_sheet, **breakdowns)
    for table in breakdowns.values():
        key = table.columns[0]
        leading = table.groupby(key, sort=False).head(SHOWN_PER_GROUP)
        show_tables({key: leading.assign(share=leading["share"].map("{:.0%}".format))}, None, as_json)
    print(f"{(assigned['topic'] < 0).sum():,} of {len(texts):,} rows fit no topic.", file=sys.stderr)
