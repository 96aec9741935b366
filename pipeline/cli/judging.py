"""Commands that tune runs, compare them, and check one."""

from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from pipeline import field
from pipeline.cli import options as o
from pipeline.printing import print_json, print_rows, show_tables
from reprlab.terminal import plain

commands = typer.Typer()


class HeldOut(StrEnum):
    """A split that runs can be compared on."""

    validation = "validation"
    test = "test"


@commands.command()
def leaderboard() -> None:
    """Print every run's test scores, as the last pipeline left them."""
    from pipeline.report import standings, terminal
    from reprlab.errors import InputError
    from reprlab.files import read_versioned
    from stages.workspace import HERE

    HERE.require()
    if not HERE.standings.exists():
        raise InputError("No run is ranked yet. Run `reprlab repro`, or wait until it ends.")
    terminal.show_leaderboards(read_versioned(HERE.standings, "report", standings.FORMAT_VERSION)["runs"])
    if (last := field.read()) and last["left"]:
        terminal.say(f"These are the runs in use. The others were last scored on {last['day']}.")


@commands.command()
def compare(
    first: Annotated[
        str, typer.Argument(help="A run, an MLflow run's id, EXP:RUN, or a whole experiment or revision.")
    ],
    second: str,
    metric: Annotated[list[str] | None, typer.Option(help="By default, the main figures of both.")] = None,
    split: Annotated[HeldOut, typer.Option(help="Use validation to choose between settings.")] = HeldOut.test,
    as_json: o.AsJson = False,
    output: o.Table = None,
) -> None:
    """Give the paired difference of two runs, or of each run in two experiments, with a verdict."""
    from pipeline.report import comparison, experiments, terminal
    from pipeline.report.seeds import Seeds
    from pipeline.tracking.elsewhere import find_experiment, find_records
    from reprlab.evaluation.catalogue import find_metric, written

    place = o.table_at(output, None)
    changes = None
    for name in metric or []:
        find_metric(name)
    with TemporaryDirectory() as scratch:
        first_experiment = find_experiment(first, Path(scratch))
        if first_experiment and (second_experiment := find_experiment(second, Path(scratch))):
            changes = list(experiments.differences(first_experiment, second_experiment))
            results = experiments.paired_runs(first_experiment, second_experiment, metric, split.value)
        else:
            a, b = (
                Seeds(find_records(*names, Path(scratch))) for names in ((first, second), (second, first))
            )
            results = comparison.compare_records(first, a, second, b, metric, split.value)
    if output:
        import pandas as pd

        show_tables({"comparison": pd.DataFrame(results)}, place)
    if as_json:
        print_json(results if changes is None else {"changes": changes, "runs": results})
        return
    if changes is not None:
        print(plain("\n".join(changes or ["Their settings and data are the same."])), end="\n\n")
    rows: list[tuple[str, ...]] = [
        (split.value, first, second, "ahead", "by", "95% interval", "p", "verdict")
    ]
    moved = {row.get("run") for row in results if changes is None or row["verdict"] != "the same"}
    for row in (row for row in results if row.get("run") in moved):
        sign, difference = find_metric(row["metric"]).sign, row.get("difference")
        leader = (first if sign * difference > 0 else second) if difference else ""
        lead = [""] * 2
        if difference is not None:
            flip = -1 if difference < 0 else 1
            low, high = (
                written(row["metric"], end) for end in sorted(flip * row[k] for k in ("low", "high"))
            )
            lead = [f"+{written(row['metric'], abs(difference))}", f"{low} to {high}"]
        scores = (written(row["metric"], row[key]) for key in ("first", "second"))
        p = f"{row['p']:.3f}" if "p" in row else ""
        rows.append((f"{row.get('run', '')} {row['metric']}", *scores, leader, *lead, p, row["verdict"]))
    if moved:
        print_rows(rows)
    if same := dict.fromkeys(row["run"] for row in results if row.get("run") not in moved):
        terminal.say(f"These runs score the same: {', '.join(same)}.")
    if cross_validated := [row["metric"] for row in results if "cross_validated" in row]:
        print(
            f"Validation is small, so these are cross-validated with training: {', '.join(cross_validated)}."
        )
    if changes is not None:
        print(
            "Scores are on the rows that both hold out, and each p is corrected "
            "for the number of runs (Holm)."
        )
    elif 1 in results[0]["seeds"]:
        print("A run with one seed leaves chance in training out of the interval; see extra_seeds.")


@commands.command()
def sweep(
    runs: Annotated[list[str] | None, typer.Argument(help="By default, all that have a space.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, help="For each run, in place of sweep.trials.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Put the winners in params.yaml.")] = False,
    jobs: o.Jobs = 1,
    dask: o.Dask = None,
) -> None:
    """Tune runs on validation, over the spaces in params.yaml. Run it again to resume."""
    from pipeline.tuning import sweep as tuning

    winners = tuning.sweep(runs, trials, jobs, dask)
    entries = tuning.entries(winners, write=write)
    print(f"\n# The winners, {'now in' if write else 'for'} params.yaml:\n{entries}", end="")


@commands.command()
def reproduce(run_id: str, trust_code: o.TrustCode = False) -> None:
    """Rebuild an MLflow run from its record. Exits with 1, and says why, if it comes out differently."""
    from pipeline.execution.replay import replay

    matches, sentences = replay(run_id, trust_code=trust_code)
    print(plain("\n".join(sentences)))
    raise typer.Exit(0 if matches else 1)
