"""Commands that run the pipeline and its servers."""

import signal
import sys
from typing import Annotated

import typer

from pipeline.cli import options as o
from reprlab.errors import InputError
from reprlab.terminal import plain

commands = typer.Typer()
Port = Annotated[int, typer.Option(min=1, max=65535)]
Accept = Annotated[
    bool,
    typer.Option("--accept", help="Go on although rows or classes are missing, and retire those classes."),
]
Advised = Annotated[
    bool, typer.Option("--advised", help="Update only the runs in use, and what they build on.")
]


@commands.command()
def repro(
    accept: Accept = False,
    advised: Advised = False,
    dry: Annotated[bool, typer.Option("--dry", help="Only say what would run, why, and how long.")] = False,
) -> None:
    """Run the stages that are due, side by side. It first mends what a crash left."""
    from pipeline.execution import repro as reproducing
    from pipeline.execution.foresight import dry_run

    if dry:
        print(plain("\n".join(dry_run("advised" if advised else "whole"))))
    else:
        reproducing.repro("advised" if advised else "whole", accept=accept)


@commands.command()
def run(
    jobs: o.Jobs = None,
    dask: o.Dask = None,
    accept: Accept = False,
    advised: Advised = False,
    nightly: Annotated[
        bool,
        typer.Option(
            "--nightly", help="As a schedule does: --advised unless the whole field is due, then gc."
        ),
    ] = False,
) -> None:
    """Run the pipeline as a Prefect flow, one task per stage."""
    from pipeline import guard
    from pipeline.environment import tool
    from pipeline.planning import checked_plans

    scope = "nightly" if nightly else "advised" if advised else "whole"
    checked_plans()  # a mistake in params.yaml should not wait for Prefect to start
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Guarded, because Prefect's temporary server would outlive a flow that is killed.
    with guard.running(
        tool("pipeline.main", "stage", "flow", str(jobs or 0), dask or "", "accept" * accept, scope)
    ) as flow:
        raise typer.Exit(abs(flow.wait()))


@commands.command()
def serve(
    cron: Annotated[str | None, typer.Option(help='Such as "0 2 * * *".')] = None,
    interval: Annotated[int | None, typer.Option(min=1, help="Seconds between runs.")] = None,
    timezone: Annotated[str | None, typer.Option(help="Of the schedule.", show_default="UTC")] = None,
    port: Port = 4200,
    jobs: o.Jobs = None,
    dask: o.Dask = None,
) -> None:
    """Run the flow on a schedule. A local Prefect server is started unless PREFECT_API_URL names one."""
    from pipeline.execution import schedule
    from pipeline.planning import checked_plans

    if (cron is None) == (interval is None):
        raise InputError("Give one of --cron and --interval.")
    checked_plans()
    raise typer.Exit(schedule.serve(cron, interval, timezone, port, jobs=jobs, dask=dask))


@commands.command()
def forget(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The rows' ids, as the corpus has them.")],
    corpus: Annotated[str | None, typer.Option(help="Their corpus, if there are several.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Also take an id that no row has any more.")] = False,
) -> None:
    """Take rows out of all that the workspace owns, for good. Earlier models of their corpus are removed."""
    from pipeline.execution import forgetting

    print(plain("\n".join(forgetting.forget(ids, corpus, force=force))))


@commands.command()
def gc(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove it without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be removed.")] = False,
) -> None:
    """Free what no current result, git revision or registered model needs. It first says what that is."""
    sys.dont_write_bytecode = True  # on a full disk Python would leave half a file, and later fail to read it
    from pipeline.execution import freeing

    surveys = [freeing.garbage_on_full_disk, freeing.garbage] if freeing.is_disk_full() else [freeing.garbage]
    for survey in surveys:
        with survey() as groups:
            lines = (f"  {group.description}" for group in groups)
            print(f"This would free {freeing.total_bytes(groups) / 1e6:,.1f} MB:", *lines, sep="\n")
            if dry_run or not (yes or (sys.stdin.isatty() and typer.confirm("Remove these?"))):
                print("Nothing was removed. `reprlab gc --yes` removes it.")
                return
            print(f"Freed {freeing.remove_all(groups) / 1e6:,.1f} MB.")


@commands.command()
def ui(port: Port = 5000) -> None:
    """Open MLflow's UI on this workspace's store."""
    from pipeline.tracking.ui import serve

    raise typer.Exit(serve(port))
