"""Commands that put a run to work on labels and data: predict, suggest, audit and drift."""

import sys
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.cli import options as o
from pipeline.printing import give_back, print_json, show_tables
from reprlab.errors import InputError
from reprlab.terminal import plain

if TYPE_CHECKING:
    from pipeline.trained import TrainedRun
    from reprlab.routing.probe import RoutingModel

commands = typer.Typer()
NewTexts = Annotated[str, typer.Argument(metavar="FILE", help="A file in any corpus format.")]
SHOWN_ROWS = 5
# A text that makes up this share of a batch is pointed out, though it is no drift.
FLOOD_SHARE = 0.1


def _tell(sentence: str) -> None:
    print(plain(sentence), file=sys.stderr)


@commands.command()
@o.with_keys(*o.FILE_KEYS)
def predict(
    keys: o.Keys,
    model: o.SavedModel,
    source: NewTexts,
    output: o.Table = None,
    precision: Annotated[
        float | None, typer.Option(help="Label only rows that reach this, such as 0.95.")
    ] = None,
    confidence: Annotated[float, typer.Option(help="The chance that --precision holds.")] = 0.9,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the deciding words, and the nearest labelled rows.")
    ] = False,
    documents: Annotated[
        str | None,
        typer.Option(help="A file of labelled rows for --explain.", show_default="the run's corpus"),
    ] = None,
    shares: Annotated[
        bool, typer.Option("--shares", help="Print each class's share of the file, with its interval.")
    ] = False,
    as_json: o.AsJson = False,
    trust_code: o.TrustCode = False,
) -> None:
    """Give each row of a file a label, a confidence and a runner-up, or a reason why it gets none."""
    from pipeline import label_history
    from reprlab.data.labels.stamps import ACCEPT, CHECK
    from reprlab.routing.offering import with_stamps
    from reprlab.routing.predict import route_file, without_guesses

    run = o.open_run(model, "routing", trust_code)
    place = o.table_at(
        output, run, source, documents, run.setting.corpus if explain and run.setting else None
    )
    rows, routing = o.read_rows(run, source, keys), run.routing_model()
    routed, tasks = route_file(routing, rows.texts, precision, confidence), routing.router.tasks
    for column in routed.columns:
        for sentence in column.sentences():
            _tell(sentence)
    table, chances = routed.table, list[float]()
    if explain:
        table = table.join(_explanations(run, routing, rows.texts, documents))
    if routing.schema.kind == "text" and (place or not shares):
        if precision is not None:
            chances = routed.draw_checks(rows.texts)
            table[CHECK] = ["x" * bool(chance) for chance in chances]
        offering = run.offering(rows, [task.column for task in tasks])
        stamps = offering.predicted(table, chances)
        if run.setting and not label_history.note_given(run.setting, offering.entries(stamps)):
            _tell("Warning: these labels could not be written to the workspace's history.")
        table = with_stamps(table.assign(**{ACCEPT: ""}), stamps) if place else table
    if place or not shares:
        choices = {
            "label" + f"_{task.column}" * bool(n): _choices(task.classes) for n, task in enumerate(tasks)
        }
        give_back(rows, table if place else without_guesses(table), "predicted", place, as_json, choices)
    if reasons := Counter(filter(None, table["reason"])):
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        _tell(f"{reasons.total():,} of {len(table):,} rows have no label: {counts}.")
    if marked := sum(map(bool, chances)):
        _tell(_how_to_check(marked, routed.checks_needed))
        if any(task.levels for task in tasks):
            _tell("Where a marked row has a shorter path, type the whole path.")
    if shares:
        show_tables({"shares": routed.shares()}, None, as_json)


def _explanations(run: "TrainedRun", routing: "RoutingModel", texts: list[str], documents: str | None) -> Any:
    from reprlab.routing.explaining import explain, labelled_documents

    if documents:
        return explain(routing, texts, labelled_documents(routing, documents))
    if not run.setting:
        _tell("This model has no documents. For the nearest labelled rows, give their file as --documents.")
    return explain(routing, texts, run.corpus() if run.setting else None)


def _choices(classes: list[str]) -> list[str]:
    """Return what a person may choose as a row's label."""
    from reprlab.data.corpus import NO_CLASS

    return [*(name for name in classes if name.lower() != NO_CLASS), NO_CLASS]


def _how_to_check(marked: int, needed: int) -> str:
    """Return what a person is to do with the `marked` rows, where a promise takes `needed` more checks."""
    aim = (
        f"A promise takes about {needed:,} more random checks"
        if needed
        else "Random checks keep the promise true"
    )
    return (
        f"{aim}, and {marked:,} rows are marked under `check`. For each, type x under `accept` if our "
        "label or guess is right, and otherwise the right label. Then add the file to the corpus's "
        "`corrections`, and run `reprlab repro`."
    )


@commands.command()
@o.with_keys(*o.FILE_KEYS)
def suggest(
    keys: o.Keys,
    model: o.SavedModel,
    source: NewTexts,
    output: o.Table = None,
    count: o.Count = 100,
    as_json: o.AsJson = False,
    trust_code: o.TrustCode = False,
) -> None:
    """List the rows of a file that are most worth labelling next."""
    from reprlab.data.cells import column_key
    from reprlab.data.labels.stamps import ACCEPT, GUESS
    from reprlab.routing import suggest as suggesting
    from reprlab.routing.offering import with_stamps
    from reprlab.routing.probe import RoutingModel

    run = o.open_run(model, "routing", trust_code)
    place = o.table_at(output, run, source)
    texts = (rows := o.read_rows(run, source, keys)).texts
    splits = list(run.corpus().splits.values()) if run.setting else []
    done = {
        text for split in splits for text, labels in zip(split.written, split.labels(), strict=True) if labels
    }
    can_guess = bool(done) or any(split.classes for split in splits) or isinstance(run.model, RoutingModel)
    guesser = run.routing_model() if can_guess else None
    picks = suggesting.suggest(guesser or run.model, ["" if text in done else text for text in texts], count)
    if place:  # the cells that a person fills
        columns = (splits[0].label_columns if splits else ()) or ("label",)
        lacking = [name for name in columns if column_key(name) not in map(column_key, rows.table.columns)]
        stamps = run.offering(rows, columns).suggested(picks)
        picks = with_stamps(picks.assign(**dict.fromkeys([ACCEPT] * (GUESS in picks) + lacking, "")), stamps)
    table = rows.beside(picks, "suggested", picks.index)
    classes = {column_key(task.column): task.classes for task in guesser.router.tasks} if guesser else {}
    choices = {
        name: _choices(classes[key]) for name in map(str, table) if (key := column_key(name)) in classes
    }
    show_tables({"to label": table}, place, as_json, choices)


@commands.command()
def audit(model: o.SavedModel, output: o.Table = None, trust_code: o.TrustCode = False) -> None:
    """List likely label errors, near-duplicates and outliers in a run's corpus."""
    from reprlab.models.derived.ensemble import main_view
    from reprlab.routing import audit as auditing
    from reprlab.routing.offering import stamped_audit

    run = o.open_run(model, "routing", trust_code)
    setting = run.within()
    place = o.table_at(output or setting.workspace.reports / "audit.xlsx", run, setting.corpus)
    judge = main_view(run.model)
    judge = judge.parts.get("parent", judge) if judge.saw_labels else judge
    if judge is run.model and judge.saw_labels:
        raise InputError(
            f"{model} was trained on these labels, and so agrees with the wrong ones. Use another run."
        )
    if run.model.schema.kind != "text":
        raise InputError("An audit needs a corpus of text.")
    tables = auditing.audit(judge, run.corpus())
    for name, table in tables.items():
        real = (
            f", of which about {table['chance_wrong'].sum():,.0f} should be real"
            if "chance_wrong" in table
            else ""
        )
        ending = ". The worst:" if len(table) > SHOWN_ROWS else ":"
        print(f"{len(table):,} {name}{real}{ending}" if len(table) else f"No {name}.")
        if len(table):
            show_tables(
                {name: table.head(SHOWN_ROWS).map(lambda c: c[:50] if isinstance(c, str) else c)}, None
            )
        print()
    run.remember_audit(tables)
    show_tables({name: stamped_audit(name, table) for name, table in tables.items()}, place)


@commands.command()
@o.with_keys(*o.FILE_KEYS)
def drift(
    keys: o.Keys,
    model: o.SavedModel,
    source: NewTexts,
    output: o.Table = None,
    as_json: o.AsJson = False,
    trust_code: o.TrustCode = False,
) -> None:
    """Say whether a file's text differs from a run's corpus, and how."""
    from reprlab.routing.drift import ALARM

    run = o.open_run(model, "routing", trust_code)
    place = o.table_at(output, run, source)
    texts = (rows := o.read_rows(run, source, keys)).texts
    found = run.drift_check()(texts)
    if output:
        give_back(rows, found.rows, "drift", place)
    if as_json:
        print_json({key: value for key, value in asdict(found).items() if key != "rows"})
        return
    verdict = "The text has changed" if found.drifted else "No change was found"
    lines = [f"{verdict} (p = {found.p:.2g}; the alarm is at {ALARM}).", *found.causes()]
    if (copies := found.rows["copies"]).max() >= max(SHOWN_ROWS, FLOOD_SHARE * len(texts)):
        flood = " ".join(texts[copies.idxmax()].split())[:120]
        lines.append(f"Copies count once, and one text has {copies.max():,.0f} of them: {flood}")
    if found.drifted:
        changes = {"More": found.more_frequent_words, "Less": found.less_frequent_words}
        lines += [f"{word} frequent now: {', '.join(words)}." for word, words in changes.items() if words]
        strangest = found.rows["familiarity"].dropna().nsmallest(SHOWN_ROWS).index
        lines += [
            "The least familiar rows:",
            *(f"  {' '.join(texts[row].split())[:120]}" for row in strangest),
        ]
    print(plain("\n".join(lines)))
