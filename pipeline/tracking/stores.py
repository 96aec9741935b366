"""The workspace's MLflow store."""

import os
import platform
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from filelock import FileLock

from pipeline import environment
from reprlab.errors import InputError
from reprlab.files import hash_json, replacing
from stages.workspace import HERE

# Of the tags, parameters and artifacts that we log; see docs/formats.md.
FORMAT_VERSION = 4
TRANSFER_SECONDS = 900
_TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"), ("runs", "artifact_uri"), ("logged_models", "artifact_location"),
    ("model_versions", "source"), ("model_versions", "storage_location"),
)  # fmt: skip


class Unreachable(OSError):
    """The store cannot be used. The message says why."""


def tracking_uri() -> str:
    """Return MLFLOW_TRACKING_URI, or without it, the address of the workspace's own database."""
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite(HERE.home / "mlflow.db")


def is_server() -> bool:
    """Return whether the store is an MLflow server."""
    return tracking_uri().startswith(("http://", "https://"))


def is_shared() -> bool:
    """Return whether the store is any but the workspace's own database, so that others may log to it."""
    return tracking_uri() != _sqlite(HERE.home / "mlflow.db")


def is_ours(run: Any) -> bool:
    """Return whether this workspace may mark a `run`. In a shared store, it may mark only its own."""
    return not is_shared() or run.data.tags.get("reprlab.workspace") == workspace_id()


def workspace_id() -> str:
    """Return the id that tags this workspace's runs, which is a hash of the machine and the folder."""
    return hash_json([platform.node(), str(HERE.home)])[:16]


def stamp() -> list[list[int]] | None:
    """Return a value that changes whenever the workspace's own database does, or None for another store."""
    if is_shared():
        return None
    return [[path.stat().st_size, path.stat().st_mtime_ns] for path in sorted(HERE.home.glob("mlflow.db*"))]


def local_path(uri: str) -> Path | None:
    """Return the path of an artifact's `uri`, or None if it does not lie on this machine."""
    return Path(url2pathname(urlsplit(uri).path)) if uri.startswith("file:") else None


def all_pages(search: Callable[..., Any], *arguments: Any, **settings: Any) -> Iterator[Any]:
    """Yield what one of the client's `search` methods finds, page after page."""
    token = None
    while True:
        yield from (page := search(*arguments, page_token=token, **settings))
        if not (token := page.token):
            return


def _sqlite(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"


@contextmanager
def store(*, only_reading: bool = False) -> Iterator[Any]:
    """Yield an MLflow client, under a lock unless it is `only_reading`.

    Without the lock, two creators of a database crash, and two publishers would log twice.
    """
    import mlflow
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    database = HERE.home / "mlflow.db"
    is_new = not is_shared() and not database.exists()
    if only_reading and is_new:
        raise InputError("There is no MLflow store here. Go to the workspace, or set MLFLOW_TRACKING_URI.")
    with nullcontext() if only_reading else FileLock(HERE.state("mlflow.lock")):
        if is_new and not database.exists():
            with replacing(database) as fresh:  # one that was cut off in mid-migration never opens again
                mlflow.MlflowClient(_sqlite(fresh)).search_experiments()
        try:
            mlflow.set_tracking_uri(tracking_uri())
            client = mlflow.MlflowClient(tracking_uri(), tracking_uri())
            if not is_shared():
                _follow_move(database)
            yield client
        except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
            raise Unreachable(_explain(error)) from error


def _explain(error: Exception) -> str:
    """Return a message for the user on why the store cannot be used."""
    # An address may hold a password.
    message = re.sub(r"://[^/@\s]*@", "://", " ".join(str(error).split()))[:400]
    if not is_server():
        return f"MLflow's store cannot be used: {message}"
    if "Max retries" in message and "error responses" not in message:
        return "The MLflow server that MLFLOW_TRACKING_URI names does not answer."
    is_refusal = re.search(r"\b40[13]\b|UNAUTHENTICATED|PERMISSION_DENIED", message)
    advice = " Check MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN."
    answer = f"The MLflow server that MLFLOW_TRACKING_URI names answered with an error: {message}"
    return answer + advice if is_refusal else answer


def _follow_move(database: Path) -> None:
    """Point a moved workspace's database at its artifacts, whose paths MLflow stores as absolute ones.

    This is SQL on MLflow's own tables, because its API has no call that changes an artifact location.
    """
    here = (database.parent / "mlartifacts").as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        # A renamed experiment keeps its folder, so the folder's name is read from the place.
        for (place,) in connection.execute("select artifact_location from experiments").fetchall():
            parent, _, folder = place.rpartition("/")
            if place.startswith("file:") and parent.endswith("/mlartifacts") and parent != here:
                for table, column in _ARTIFACT_COLUMNS:
                    connection.execute(
                        f"update {table} set {column} = :new || substr({column}, length(:old) + 1) "
                        f"where substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                        {"old": place, "new": f"{here}/{folder}"},
                    )


@contextmanager
def transferring() -> Iterator[None]:
    """Give uploads and downloads of models minutes, where other calls to a server get seconds."""
    usual = os.environ.get(_TIMEOUT)
    if usual == environment.DEFAULTS[_TIMEOUT]:  # any other is the user's
        os.environ[_TIMEOUT] = str(TRANSFER_SECONDS)
    try:
        yield
    finally:
        os.environ.update({_TIMEOUT: usual} if usual else {})


def experiment_id(client: Any, corpus: str) -> str:
    """Return the id of a corpus's experiment, which is created or restored if need be."""
    experiment = client.get_experiment_by_name(corpus)
    if experiment is None:
        # A server chooses its own place. A database would take one relative to whatever folder we are in.
        local = tracking_uri().startswith("sqlite:")
        location = (HERE.home / "mlartifacts" / corpus).as_uri() if local else None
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
        runs = all_pages(client.search_runs, [self.experiment], f"tags.`{tag}` != ''")
        self.known: dict[str, Any] = {run.data.tags[tag]: run for run in runs}

    def ensure(self, key: str, name: str, tags: dict[str, str]) -> Any:
        """Return the run whose tag is `key`. If there is none, create it with this `name` and `tags`."""
        if key not in self.known:
            common = {"reprlab.format_version": str(FORMAT_VERSION), "mlflow.source.name": "reprlab"}
            tags = {self.tag: key, **common, **tags}
            self.known[key] = self.client.create_run(self.experiment, run_name=name, tags=tags)
        return self.known[key]
