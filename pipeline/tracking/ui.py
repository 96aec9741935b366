"""MLflow's UI on the workspace's store, opened for each job on its runs, the advised one first."""

import json
import os
import signal
import time
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from pipeline import guard
from pipeline.environment import tool
from pipeline.report.entries import Entry, by_leaderboard, headline_metrics
from pipeline.report.jobs import USE_CASES, field_for
from pipeline.tracking import stores
from reprlab.errors import InputError
from reprlab.terminal import plain
from stages.workspace import HERE, Workspace

HOST, START_SECONDS = "127.0.0.1", 180
# The UI takes a table's columns only from a view that is saved as a tag of the experiment.
VIEW_TAG, EVERY_RUN = "mlflow.sharedViewState.", "reprlab"
# What a job's table shows beside the metric that ranks it.
PLAIN_METRICS = {"routing": ["accuracy"], "search": ["recall_at_10"]}


def save_views(client: Any, entries: list[Entry]) -> None:
    """Save for each corpus a view of each job's runs in the order of their ranks, and one of all runs."""
    for members in by_leaderboard(entries).values():
        metrics = headline_metrics(members)
        views = {EVERY_RUN: _view("tags.current = 'true'", "rank", "standing", metrics) if metrics else ""}
        for job in USE_CASES:
            field = field_for(job, members)
            metric = field[0]["jobs"][job]["metric"] if field else ""
            shown = [*PLAIN_METRICS.get(job, []), metric] if metric else []
            views[job] = _view(f"tags.{job} != ''", f"{job}_rank", job, shown) if field else ""
        for corpus in {entry["corpus"] for entry in members}:
            experiment = client.get_experiment_by_name(corpus)
            for name, view in views.items():
                if view != experiment.tags.get(tag := VIEW_TAG + name, ""):
                    change = (
                        partial(client.set_experiment_tag, value=view)
                        if view
                        else client.delete_experiment_tag
                    )
                    change(experiment.experiment_id, tag)


def _view(query: str, rank: str, standing: str, metrics: list[str]) -> str:
    """Return the view of the runs that a `query` finds, with the tags of their `rank` and `standing`."""
    columns = [f"metrics.`test_{metric}`" for metric in metrics]
    columns += [f"tags.`{tag}`" for tag in (rank, standing, "failed", "rows")]
    order = {"orderByKey": f"tags.`{rank}`", "orderByAsc": True}
    return json.dumps({"searchFilter": query, **order, "selectedColumns": columns})


def create_app() -> Any:
    """Return MLflow's application with our landing page, for `mlflow server --app-name reprlab`."""
    from mlflow.server.fastapi_app import app

    page = Path(__file__).with_name("landing.html").read_bytes()

    async def with_landing_page(scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope.get("path") != "/reprlab":
            return await app(scope, receive, send)
        await send(
            {"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/html")]}
        )
        return await send({"type": "http.response.body", "body": page})

    return with_landing_page


def serve(port: int) -> int:
    """Run the UI on a `port` until it is interrupted. Its addresses are printed once it answers."""
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        os.chdir((Workspace.around(Path()) or HERE).root)
        if not Path("mlflow.db").exists():
            HERE.require()
    if stores.is_server():
        print(f"This workspace logs to a server, which has its own UI: {stores.tracking_uri()}")
        return 0
    if guard.is_taken(port):
        raise InputError(f"Port {port} is taken. Give another with --port.")
    print("MLflow is starting.", flush=True)
    with stores.store() as client:  # creates the database, if this is the first use
        experiments = [
            experiment for experiment in client.search_experiments() if experiment.name != "Default"
        ]
    command = tool("mlflow", "server", "--app-name", "reprlab", "--backend-store-uri", stores.tracking_uri())
    command += ["--host", HOST, "--port", str(port), "--workers", "1"]
    # Its workers for evaluation jobs would only take memory.
    environment, log_path = (
        {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **os.environ},
        HERE.state("ui.log"),
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        log_path.open("w", encoding="utf-8") as log,
        guard.running(command, env=environment, stdout=log, stderr=log) as server,
    ):
        deadline = time.monotonic() + START_SECONDS
        while not _is_healthy(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise OSError(f"MLflow's server did not start. {log_path} says why.")
            time.sleep(0.2)
        pages = [line for experiment in experiments for line in _addresses(port, experiment)]
        opening = "The runs are at:" if experiments else f"There is no run yet at http://{HOST}:{port}."
        print(f"Ctrl+C stops MLflow. {opening}", *pages, sep="\n", flush=True)
        if server.wait():
            raise OSError(f"MLflow's server has ended. {log_path} says why.")
    return 0


def _addresses(port: int, experiment: Any) -> list[str]:
    """Return a line with the address of each of an experiment's views, and last of all its runs."""
    names = {job: f"{experiment.name}, {job}" for job in USE_CASES if VIEW_TAG + job in experiment.tags}
    return [
        plain(f"  {title}: http://{HOST}:{port}/reprlab#{experiment.experiment_id}/{view}")
        for view, title in (names | {EVERY_RUN: experiment.name}).items()
    ]


def _is_healthy(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
