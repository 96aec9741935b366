"""Commands that put a run to work on labels and data: predict, suggest, audit and drift."""

import sys
from collections import Counter
from dataclasses import asdict
from typing import Annotated

import typer

from pipeline.cli import options as o
from pipeline.printing import give_back, print_json, show_tables
from reprlab.errors import InputError
from reprlab.terminal import plain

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
    as_json: o.AsJson = False,
    trust_code: o.TrustCode = False,
) -> None:
    """Give each row of a file a label, a confidence and a runner-up, or a reason why it gets none."""
    from pipeline import label_history
    from reprlab.data.labels.stamps import ACCEPT, GUESS
    from reprlab.routing.offering import with_stamps
    from reprlab.routing.predict import promise_sentences, route

    run = o.open_run(model, "routing", trust_code)
    place = o.table_at(output, run, source)
    rows, routing = o.read_rows(run, source, keys), run.routing_model()
    for sentence in list(promise_sentences(routing.router, precision, confidence)):
        _tell(sentence)
    routed = route(routing, rows.texts, precision, confidence, with_guess=True)
    if routing.schema.kind == "text":
        offering = run.offering(rows, [task.column for task in routing.router.tasks])
        stamps = offering.predicted(routed)
        if run.setting and not label_history.note_given(run.setting, offering.entries(stamps)):
            _tell("Warning: these labels could not be written to the workspace's history.")
        routed = with_stamps(routed.assign(**{ACCEPT: ""}), stamps) if place else routed
    guesses = [name for name in routed if name.startswith(GUESS) and not place]
    give_back(rows, routed.drop(columns=guesses), "predicted", place, as_json)
    if reasons := Counter(filter(None, routed["reason"])):
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        _tell(f"{reasons.total():,} of {len(routed):,} rows have no label: {counts}.")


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
    picks = suggesting.suggest(
        run.routing_model() if can_guess else run.model, ["" if t in done else t for t in texts], count
    )
    if place:  # the cells that a person fills
        columns = (splits[0].label_columns if splits else ()) or ("label",)
        lacking = [name for name in columns if column_key(name) not in map(column_key, rows.table.columns)]
        stamps = run.offering(rows, columns).suggested(picks)
        picks = with_stamps(picks.assign(**dict.fromkeys([ACCEPT] * (GUESS in picks) + lacking, "")), stamps)
    show_tables({"to label": rows.beside(picks, "suggested", picks.index)}, place, as_json)


@commands.command()
def audit(model: o.SavedModel, output: o.Table = None, trust_code: o.TrustCode = False) -> None:
    """List likely label errors, near-duplicates and outliers in a run's corpus."""
    from reprlab.routing import audit as auditing
    from reprlab.routing.offering import stamped_audit

    run = o.open_run(model, "routing", trust_code)
    setting = run.within()
    place = o.table_at(output or setting.workspace.reports / "audit.xlsx", run, setting.corpus)
    judge = run.model.parts.get("parent", run.model) if run.model.saw_labels else run.model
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
