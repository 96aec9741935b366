"""MLflow's UI on the workspace's store, opened on the current runs with the best first."""

import json
import os
import signal
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from pipeline import guard
from pipeline.environment import tool
from pipeline.report.standings import Entry, by_leaderboard, headline_metrics
from pipeline.tracking import stores
from reprlab.errors import InputError
from reprlab.evaluation.catalogue import find_metric
from stages.workspace import HERE, Workspace

HOST, START_SECONDS = "127.0.0.1", 180
# The UI takes a table's columns only from a view that is saved as a tag of the experiment.
VIEW = "reprlab"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"


def save_views(client: Any, entries: list[Entry]) -> None:
    """Save for each corpus a view of its current runs' scores, sorted by the one that ranks them."""
    for members in by_leaderboard(entries).values():
        if not (metrics := headline_metrics(members)):
            continue
        is_cross_validated = "cross_validation" in members[0]["figures"][metrics[0]]
        chosen_on = f"cv_{metrics[0]}" if is_cross_validated else metrics[0]
        columns = [
            f"metrics.`{key}`"
            for key in (f"validation_{chosen_on}", *(f"test_{metric}" for metric in metrics))
        ]
        view = json.dumps(
            {
                "searchFilter": "tags.current = 'true'",
                "orderByKey": columns[0],
                "orderByAsc": find_metric(metrics[0]).sign < 0,
                "selectedColumns": [*columns, "tags.`standing`", "tags.`saw_labels`"],
            }
        )
        for corpus in {entry["corpus"] for entry in members}:
            if (experiment := client.get_experiment_by_name(corpus)).tags.get(VIEW_TAG) != view:
                client.set_experiment_tag(experiment.experiment_id, VIEW_TAG, view)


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
    arguments = ("--backend-store-uri", stores.tracking_uri(), "--host", HOST, "--port", str(port))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        guard.running(tool("mlflow", "server", *arguments, "--workers", "1")) as server,
    ):
        deadline = time.monotonic() + START_SECONDS
        while not _is_healthy(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise OSError("MLflow's server did not start.")
            time.sleep(0.2)
        pages = (f"  {experiment.name}: {_address(port, experiment)}" for experiment in experiments)
        opening = "The runs are at:" if experiments else f"There is no run yet at http://{HOST}:{port}."
        print(f"Ctrl+C stops MLflow. {opening}", *pages, sep="\n", flush=True)
        return server.wait()
    return 0


def _address(port: int, experiment: Any) -> str:
    """Return the address of an experiment's table of runs.

    MLflow's front page, and an experiment's own, are about traces.
    """
    query = {"workflowType": "machine_learning"} | (
        {"viewStateShareKey": VIEW} if VIEW_TAG in experiment.tags else {}
    )
    return f"http://{HOST}:{port}/#/experiments/{experiment.experiment_id}/runs?{urlencode(query)}"


def _is_healthy(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
