"""Commands that run the pipeline and its servers."""

import os
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def run() -> None:
    """Run the pipeline as a Prefect flow, one task per stage."""
    from stages.plan import current_plans

    current_plans()  # a mistake in params.yaml should not wait for Prefect to start
    from pipeline.flow import run_once

    if not run_once():
        raise typer.Exit(1)


@commands.command()
def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Open MLflow's UI on this workspace's store."""
    from pipeline import tracking
    from pipeline.environment import tool

    uri = tracking.tracking_uri()
    if uri.startswith(("http://", "https://")):
        print(f"This workspace logs to a server, which has its own UI: {uri}")
        return
    with tracking.store():  # creates the database, if this is the first use
        pass
    print(f"MLflow is starting at http://127.0.0.1:{port}. Ctrl+C stops it.", flush=True)
    command = tool("mlflow", "server", "--backend-store-uri", uri, "--host", "127.0.0.1", "--port", str(port))
    os.execv(command[0], [*command, "--workers", "1"])
