"""The `topics` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.cli import options as o
from pipeline.outputs import Output
from pipeline.printing import give_back, print_json, print_rows, show_tables, write_output
from reprlab.files import read_json
from reprlab.terminal import plain

if TYPE_CHECKING:
    from reprlab.data.new_rows import NewRows
    from reprlab.topics.readout import Readout
    from reprlab.topics.report import ThemeReport

commands = typer.Typer()
SHOWN_PER_GROUP, SHOWN_FINDINGS = 3, 5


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
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help=".html for a report; .xlsx, .csv, .tsv, .parquet or .jsonl."),
    ] = None,
    level: Annotated[int | None, typer.Option("--topics", min=1, help="Merge or split to this many.")] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Show every unit's heaviest weights.")] = False,
    by: Annotated[
        list[str] | None,
        typer.Option("--by", "--label", help="A column, to show the themes within its values."),
    ] = None,
    time: Annotated[str | None, typer.Option(help="A column of dates, to show the themes over time.")] = None,
    tone: Annotated[str | None, typer.Option(help="A column of ratings, to show each theme's mean.")] = None,
    labels: Annotated[
        str | None,
        typer.Option(metavar="EDITED", help="A table of topics that you have edited, to label rows by."),
    ] = None,
) -> None:
    """Show the themes with their names and sizes. Given a file, report on the themes of its rows."""
    import pandas as pd

    from pipeline.themes import shown_readout

    run = o.open_run(model, "topics", trust_code)
    opened, is_page = run.model, bool(output and output.suffix.lower() == ".html")
    quoted = run.setting.corpus if run.setting else None
    place = (
        o.output_at(output, run, source, quoted)
        if output and is_page
        else o.table_at(output, run, source, labels, quoted)
    )
    if labels:
        _label_rows(run, shown_readout(run, level), labels, source, keys, place, as_json)
    elif source or is_page or by or time or tone:
        from reprlab.topics.report import ThemeReport

        rows = o.read_rows(run, source, keys) if source else _corpus_rows(run)
        options = read_json(run.setting.recipe)["options"] if run.setting else {}
        time = time or (options.get("time") if options.get("time") in rows.table else None)
        day_first = keys.get("day_first", options.get("day_first"))
        _report(
            ThemeReport(opened, shown_readout(run, level), rows, by or [], time, tone, day_first),
            place,
            as_json,
        )
    elif raw or not (opened.readout or level):
        words = opened.topics(count, raw=True)
        table = pd.DataFrame(enumerate(map(" ".join, words)), columns=["topic", "words"])
        if as_json:
            print_json(words)
        else:
            show_tables({"topics": table}, place) if output else print_rows(table.itertuples(index=False))
    elif as_json:
        print_json(shown_readout(run, level).words(count))
    else:
        _show_table(run, shown_readout(run, level), count, place)


def _show_table(run: Any, readout: "Readout", words: int, output: Output | None) -> None:
    """Print or write a row for each topic."""
    from reprlab.topics.report import unassigned_sentence

    corpus = run.corpus() if run.setting and output else None
    table = readout.table(words, corpus if corpus and readout.is_of(corpus) else None)
    if not output:
        names = table["name"] + table.get("new", table["size"] < 0).map({True: " (new)", False: ""})
        table = table.assign(name=names, share=table["share"].map("{:.1%}".format))[
            ["topic", "name", "size", "share", "words"]
        ]
    show_tables({"topics": table}, output)
    editing = readout.lasting and run.setting and f"themes/{run.setting.corpus_name}.csv"
    _tell(
        unassigned_sentence(readout.unassigned),
        editing and f"To rename, merge or drop themes, edit {editing}.",
    )


def _report(report: "ThemeReport", output: Output | None, as_json: bool) -> None:
    """Write a report, or print its rows. Also print each group's leading themes, and the surest findings."""
    if output:
        write_output(report.save, output)
    elif not (report.groupings or report.tone) or as_json:
        give_back(report.source, report.rows, "topic", None, as_json)
    for table in map(report.breakdown, report.groupings if not as_json and not output else ()):
        key = table.columns[0]
        leading = table[table["rows"] > 0].groupby(key, sort=False)["rows"].nlargest(SHOWN_PER_GROUP)
        table = table.loc[leading.index.get_level_values(-1), [key, "topic", "name", "rows", "share"]]
        show_tables({key: table.assign(share=table["share"].map("{:.0%}".format))}, None)
    findings = report.findings
    more = f"{len(findings) - SHOWN_FINDINGS} more differences are real." * (len(findings) > SHOWN_FINDINGS)
    _tell(report.summary, *report.notes, *findings[:SHOWN_FINDINGS], more)


def _corpus_rows(run: Any) -> "NewRows":
    """Return the rows of a run's own corpus, with all their columns."""
    import pandas as pd

    from reprlab.data.new_rows import NewRows

    run.within("it has no rows of its own. Give a file after the model")
    documents = run.documents()
    table = pd.DataFrame({"id": documents.ids, "text": documents.texts})
    return NewRows(
        table.join(pd.DataFrame(documents.cells, dtype=object), rsuffix="_source"), documents.texts
    )


def _label_rows(
    run: Any,
    readout: "Readout",
    edited: str,
    source: str | None,
    keys: o.Keys,
    output: Output | None,
    as_json: bool,
) -> None:
    """Label each row by its topic, with the names in the `edited` table of topics."""
    from reprlab.topics.labelling import edited_names, labels_by_topic

    table = readout.table(1, None)
    sizes = dict(zip(table["topic"], table["size"], strict=True))
    names = edited_names(edited, sizes, lasting=bool(readout.lasting), **({} if source else keys))
    rows = o.read_rows(run, source, keys) if source else _corpus_rows(run)
    labelled = labels_by_topic(
        readout.tagged_table(readout.tag(run.model, rows.texts, by_sentence=False)), names
    )
    give_back(rows, labelled, "topic", output, as_json)
    _tell(
        f"{(labelled['label'] != '').sum():,} of {len(labelled):,} rows have one of "
        f"{len(set(names.values()))} labels. They come from a model, so check them before you train on them, "
        "the lowest strengths first."
    )


def _tell(*sentences: Any) -> None:
    for sentence in filter(None, sentences):
        print(plain(sentence), file=sys.stderr)
