"""Commands that take a corpus in."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.cli import options as o
from pipeline.printing import print_json
from reprlab import cache
from reprlab.errors import InputError
from reprlab.files import write_text
from stages.workspace import HERE, Workspace

commands = typer.Typer()


@commands.command()
@o.with_keys(*o.CORPUS_KEYS)
def init(
    keys: o.Keys,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    corpus: Annotated[
        str | None, typer.Option(help="A file, folder, archive or URL. By default, R8.")
    ] = None,
    validation: Annotated[str | None, typer.Option(help="A file of validation rows.")] = None,
    test: Annotated[str | None, typer.Option(help="A file of test rows.")] = None,
    label_file: Annotated[
        str | None, typer.Option(help="A file with a label for each row of --corpus.")
    ] = None,
    study: Annotated[str | None, typer.Option(help="A ready study, instead of a corpus.")] = None,
    git: Annotated[bool, typer.Option(help="Start a git repository, unless DIR is in one.")] = True,
    encoder: Annotated[
        str, typer.Option(help="A sentence encoder's name on the hub, or its folder; none leaves it out.")
    ] = "auto",
    copy: Annotated[
        bool, typer.Option("--copy", help="Copy the corpus's files in, and put them under DVC.")
    ] = False,
    query: Annotated[
        list[str] | None, typer.Option(help="The column of the query that a row's text answers.")
    ] = None,
) -> None:
    """Make a workspace that is ready for `reprlab repro`."""
    from pipeline.workspace import layout

    layout.check_free(folder)
    outside: dict[str, Path] = {}
    entry: dict[str, Any] = {}
    held_out_files = o.given(validation=validation, test=test)
    if len(keys.get("label", [])) == 1:
        keys["label"] = keys["label"][0]
    keys |= o.given(label_file=label_file, query=query)
    if corpus and study:
        raise InputError("A study names its own corpora. Give --corpus or --study.")
    if corpus:
        for place in (Path(name).expanduser() for name in keys.get("corrections", []) if "://" not in name):
            # A folder for the weeks to come. git keeps no empty one.
            if not place.suffix and not place.exists():
                write_text(place / layout.PLACEHOLDER, "")
        entry = {"source": {"train": corpus, **held_out_files} if held_out_files else corpus, **keys}
        outside = layout.outside_files(folder, entry)
        params = _scout_corpus(folder, corpus, entry, encoder, outside if copy else {})
    elif keys or held_out_files:
        raise InputError(f"--{next(iter(keys | held_out_files)).replace('_', '-')} needs --corpus.")
    else:
        params = layout.study_params(study) if study else layout.shipped("params.yaml").read_text("utf-8")
    layout.create(folder, params, use_git=git)
    if copy:
        layout.bring_in(folder, outside)
    elif outside:
        print(
            "The corpus lies outside the workspace, so a clone will not have it. To share the workspace, "
            "make it with --copy, which puts the files under DVC."
        )
    if git:
        layout.start_history(folder, entry and layout.seen_from(folder, entry, outside if copy else {}))
    print("The workspace is ready; its runs are in params.yaml. Next:")
    print(f"  cd {shlex.quote(str(folder))}\n  reprlab repro")


def _scout_corpus(
    folder: Path, source: str, entry: dict[str, Any], encoder: str, copies: dict[str, Path]
) -> str:
    """Report on the corpus, and return the text of a params.yaml that suits it."""
    from pipeline.workspace import layout, scouting, starter
    from reprlab.data import report
    from reprlab.data.build import read_corpus

    corpus, chosen = read_corpus(**entry), None
    if sizes := starter.sizes_for_few_queries(corpus):
        corpus = read_corpus(**(entry := entry | sizes))
    print(report.render(corpus.report), end="\n\n", flush=True)
    if corpus.schema.kind == "text":
        chosen, note = (None, "") if encoder == "none" else scouting.fetch_encoder(encoder, corpus)
        duration = (
            f"The first run should take roughly {scouting.expected_time(corpus, chosen)} on this machine."
        )
        cache.use(Workspace(folder).cache)
        with scouting.encoding_ahead(chosen, corpus):
            stop_words, reason = scouting.choose_stop_words(entry, corpus)
        entry = entry | ({} if stop_words else {"stop_words": "none"})
        print(*filter(None, [reason, note, duration]), sep="\n")
        if chosen and Path(chosen).is_dir():
            chosen = layout.seen_from(folder, {"source": chosen})["source"]
    return starter.first_params(
        layout.corpus_name(source), layout.seen_from(folder, entry, copies), corpus, chosen
    )


@commands.command()
def upgrade(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")
    ] = False,
) -> None:
    """Bring this workspace's files up to this release, keeping your edits, and say what will retrain."""
    from pipeline.workspace import upgrade as upgrading

    print(*upgrading.upgrade(dry_run=dry_run), sep="\n")


@commands.command()
@o.with_keys(*o.CORPUS_KEYS)
def inspect(
    keys: o.Keys,
    source: Annotated[
        str | None,
        typer.Argument(help="A file or folder, or a corpus of params.yaml. By default, all of those."),
    ] = None,
    as_json: o.AsJson = False,
) -> None:
    """Report on a corpus: dropped rows, lengths, unknown words, class sizes and duplicates."""
    from reprlab.data import report
    from reprlab.data.build import read_corpus
    from reprlab.data.corpus import Corpus

    if source and Path(source, "corpus.json").is_file():
        reports = {source: Corpus.load(source).report}
    else:
        reports = {name: read_corpus(**entry | keys).report for name, entry in _entries(source).items()}
    if as_json:
        print_json(reports[source] if source else reports)
    else:
        print("\n\n".join(f"{name}\n{report.render(summary)}" for name, summary in reports.items()))


def _entries(source: str | None) -> dict[str, dict[str, Any]]:
    """Return the keys of the corpus or file `source` by its name, or without one, those of every corpus."""
    if source and (Path(source).exists() or not HERE.params.is_file()):
        return {source: {"source": source}}
    from stages.planning.params import parse_corpora, read_yaml

    entries = {name: dict(options) for name, options in parse_corpora(read_yaml(HERE.params)).items()}
    return {source: entries.get(source, {"source": source})} if source else entries
