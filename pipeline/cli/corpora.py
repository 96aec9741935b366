"""Commands that take a corpus in."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.cli import options as o
from pipeline.printing import print_json
from reprlab.errors import InputError
from stages import paths

commands = typer.Typer()


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    corpus: Annotated[
        str | None, typer.Option(help="A file, folder, archive or URL. By default, R8.")
    ] = None,
    text: o.Text = None,
    label: o.Label = None,
    validation: Annotated[str | None, typer.Option(help="A file of validation rows.")] = None,
    test: Annotated[str | None, typer.Option(help="A file of test rows.")] = None,
    label_file: Annotated[
        str | None, typer.Option(help="A file with a label for each row of --corpus.")
    ] = None,
    id_: o.Id = None,
    split: o.SplitColumn = None,
    format_: o.Format = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    separator: o.Separator = None,
    label_separator: o.LabelSeparator = None,
    tokenizer: o.Tokenizer = None,
    study: Annotated[str | None, typer.Option(help="A ready study, instead of a corpus.")] = None,
    git: Annotated[bool, typer.Option(help="Start a git repository, unless DIR is in one.")] = True,
) -> None:
    """Make a workspace that is ready for `dvc repro`."""
    from pipeline.workspace import layout

    layout.check_free(folder)
    others = o.given(validation=validation, test=test)
    keys = o.given(text=text, label=label[0] if label and len(label) == 1 else label, id=id_, split=split)
    keys |= o.given(format=format_, encoding=encoding, sheet=sheet, separator=separator)
    keys |= o.given(label_file=label_file, label_separator=label_separator, tokenizer=tokenizer)
    if corpus and study:
        raise InputError("A study names its own corpora. Give --corpus or --study.")
    if corpus:
        from pipeline.workspace.starter import first_params
        from reprlab.data import report
        from reprlab.data.build import read_corpus

        entry = {"source": {"train": corpus, **others} if others else corpus, **keys}
        packed = read_corpus(**entry)
        print(report.render(packed.report), end="\n\n")
        params = first_params(layout.corpus_name(corpus), layout.seen_from(folder, entry), packed)
    elif keys or others:
        raise InputError(f"--{next(iter(keys | others)).replace('_', '-')} needs --corpus.")
    else:
        params = layout.study_params(study) if study else layout.shipped("params.yaml").read_text("utf-8")
    layout.create(folder, params, use_git=git)
    print("The workspace is ready; its runs are in params.yaml. Next:")
    print(f"  cd {shlex.quote(str(folder))}\n  dvc repro")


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
def inspect(
    source: Annotated[
        str | None,
        typer.Argument(help="A file or folder, or a corpus of params.yaml. By default, all of those."),
    ] = None,
    text: o.Text = None,
    label: o.Label = None,
    id_: o.Id = None,
    split: o.SplitColumn = None,
    format_: o.Format = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    separator: o.Separator = None,
    label_separator: o.LabelSeparator = None,
    tokenizer: o.Tokenizer = None,
    as_json: o.AsJson = False,
) -> None:
    """Report on a corpus: dropped rows, lengths, unknown words, class sizes and duplicates."""
    from reprlab.data import report
    from reprlab.data.build import read_corpus
    from reprlab.data.corpus import Corpus

    keys = o.given(
        text=text, label=label, id=id_, split=split, format=format_, encoding=encoding, sheet=sheet
    )
    keys |= o.given(separator=separator, label_separator=label_separator, tokenizer=tokenizer)
    if source and Path(source, "corpus.json").is_file():
        reports = {source: Corpus.load(source).report}
    else:
        reports = {name: read_corpus(**entry | keys).report for name, entry in _entries(source).items()}
    if as_json:
        print_json(reports[source] if source else reports)
    else:
        print("\n\n".join(f"{name}\n{report.render(found)}" for name, found in reports.items()))


def _entries(source: str | None) -> dict[str, dict[str, Any]]:
    if source and (Path(source).exists() or not paths.PARAMS.is_file()):
        return {source: {"source": source}}
    from stages.planning.params import parse_corpora, read_yaml

    entries = {name: dict(options) for name, options in parse_corpora(read_yaml(paths.PARAMS)).items()}
    return {source: entries.get(source, {"source": source})} if source else entries
