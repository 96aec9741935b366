"""The workspace's MLflow store."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from reprlab.files import hash_json, replacing
from stages import paths

# Of the tags, parameters and artifacts that we log; see docs/formats.md.
FORMAT_VERSION = 1


class Unreachable(OSError):
    """The tracking server is down."""


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite(paths.home() / "mlflow.db")


def is_server() -> bool:
    return tracking_uri().startswith(("http://", "https://"))


def workspace_id() -> str:
    return hash_json([platform.node(), str(paths.home())])[:16]


def stamp() -> list[list[int]] | None:
    """Changes whenever the workspace's own database does. None for any other store."""
    if tracking_uri() != _sqlite(paths.home() / "mlflow.db"):
        return None
    return [
        [path.stat().st_size, path.stat().st_mtime_ns] for path in sorted(paths.home().glob("mlflow.db*"))
    ]


def _sqlite(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"


@contextmanager
def store() -> Iterator[Any]:
    """A client, under a lock: two creators of a database crash, and two publishers would log twice."""
    import mlflow
    from mlflow.exceptions import MlflowException

    paths.state().mkdir(exist_ok=True)
    with FileLock(paths.state("mlflow.lock")):
        database = paths.home() / "mlflow.db"
        if tracking_uri() == _sqlite(database) and not database.exists():
            with replacing(database) as fresh:  # one that was cut off in mid-migration never opens again
                mlflow.MlflowClient(_sqlite(fresh)).search_experiments()
        mlflow.set_tracking_uri(tracking_uri())
        try:
            yield mlflow.MlflowClient(tracking_uri(), tracking_uri())
        except MlflowException as error:
            if is_server() and error.error_code in ("INTERNAL_ERROR", "TEMPORARILY_UNAVAILABLE"):
                raise Unreachable(
                    "The MLflow server that MLFLOW_TRACKING_URI names does not answer."
                ) from error
            raise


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


class Runs:
    """Our runs in one corpus's experiment, by the tag that each kind is known by."""

    def __init__(self, client: Any, corpus: str, tag: str) -> None:
        self.client, self.tag, self.experiment = client, tag, experiment_id(client, corpus)
        self.known: dict[str, Any] = {}
        token = None
        while True:
            page = client.search_runs([self.experiment], f"tags.`{tag}` != ''", page_token=token)
            self.known |= {run.data.tags[tag]: run for run in page}
            if not (token := page.token):
                break

    def ensure(self, key: str, name: str, tags: dict[str, str]) -> Any:
        if key not in self.known:
            common = {"reprlab.format_version": str(FORMAT_VERSION), "mlflow.source.name": "reprlab"}
            tags = {self.tag: key, **common, **tags}
            self.known[key] = self.client.create_run(self.experiment, run_name=name, tags=tags)
        return self.known[key]
