"""The workspace's MLflow store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from stages import paths

# Of the tags, parameters and artifacts that we log; see docs/formats.md.
FORMAT_VERSION = 1


def tracking_uri() -> str:
    return (
        os.environ.get("MLFLOW_TRACKING_URI")
        or f"sqlite:///{quote((paths.home() / 'mlflow.db').as_posix(), safe='/: ')}"
    )


@contextmanager
def store() -> Iterator[Any]:
    """A client, under a lock: two creators of a database crash, and two publishers would log twice."""
    import mlflow

    paths.state().mkdir(exist_ok=True)
    with FileLock(paths.state("mlflow.lock")):
        mlflow.set_tracking_uri(tracking_uri())
        yield mlflow.MlflowClient()


def experiment_id(client: Any, corpus: str) -> str:
    experiment = client.get_experiment_by_name(corpus)
    if experiment is None:
        # A server chooses its own place. A database would take one relative to whatever folder we are in.
        local = tracking_uri().startswith("sqlite:")
        location = (paths.home() / "mlartifacts" / corpus).as_uri() if local else None
        return client.create_experiment(
            corpus, location, {"mlflow.experimentKind": "custom_model_development"}
        )
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def runs_by_fingerprint(client: Any, experiment: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    token = None
    while True:
        page = client.search_runs([experiment], "tags.`reprlab.fingerprint` != ''", page_token=token)
        found |= {run.data.tags["reprlab.fingerprint"]: run for run in page}
        if not (token := page.token):
            return found
