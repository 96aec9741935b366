"""The saved model behind an MLflow address, such as `models:/tickets@champion`."""

import atexit
import shutil
import tempfile
from pathlib import Path
from typing import Any

from pipeline.tracking import stores
from reprlab.errors import InputError


def fetch(address: str) -> tuple[Path, str | None]:
    """Return the folder of the saved model at `address`, and the name of the corpus that it is of."""
    from mlflow.exceptions import MlflowException

    with stores.store(only_reading=True) as client:
        try:
            uri, run_id = _resolved(client, address)
            folder = saved_model(uri, address)
            return folder, client.get_run(run_id).data.params.get("corpus") if run_id else None
        except MlflowException as error:
            if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise
            champions = [
                f"models:/{m.name}@{alias}" for m in client.search_registered_models() for alias in m.aliases
            ]
            hint = (
                f"It has {', '.join(champions[:6])}."
                if champions
                else "`promotion` in params.yaml registers some."
            )
            raise InputError(f"MLflow has no model at {address}. {hint}") from None


def _resolved(client: Any, address: str) -> tuple[str, str | None]:
    """Return where the model's files lie, and the id of its run."""
    scheme, _, rest = address.partition(":/")
    name, _, part = rest.strip("/").partition("/")
    if scheme == "runs":
        return f"{client.get_run(name).info.artifact_uri}/{part or 'model'}", name
    if "@" in name:
        version = client.get_model_version_by_alias(*name.split("@", 1))
    elif part.isdecimal():
        version = client.get_model_version(name, part)
    elif part:
        stages = None if part.lower() == "latest" else [part]
        if not (versions := client.get_latest_versions(name, stages)):
            raise InputError(f"MLflow has no model at {address}.")
        version = max(versions, key=lambda candidate: int(candidate.version))
    else:
        logged = client.get_logged_model(name)
        return logged.artifact_location, logged.source_run_id
    return client.get_model_version_download_uri(version.name, version.version), version.run_id


def saved_model(uri: str, name: str) -> Path:
    """Return the saved model inside the MLflow model at `uri`. A server's is fetched for this process."""
    if (folder := stores.local_path(uri)) is None:
        from mlflow.artifacts import download_artifacts

        atexit.register(shutil.rmtree, scratch := tempfile.mkdtemp(prefix="reprlab-"), ignore_errors=True)
        with stores.transferring():
            folder = Path(download_artifacts(uri, dst_path=scratch))
    if not (headers := list(folder.glob("data/*/model.json"))):
        raise InputError(f"{name} holds no model of reprlab's. If `reprlab gc` has freed it, train it again.")
    return headers[0].parent
