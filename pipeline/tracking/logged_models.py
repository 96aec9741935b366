"""A run's entry under MLflow's Models tab, from which people register it. It is its router, if it has one."""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pipeline.records import Record
from pipeline.tracking import logging_runs, pyfunc, stores
from reprlab.files import link_or_copy

MODEL_TYPE = "reprlab"
# The tag, of a run and of its logged model, that names the artifact behind that: `model` or `router`.
PART = "reprlab.logged"


def log(client: Any, run: Any, record: Record, part: str, description: str, data: Any) -> None:
    """Log a run's artifact `part` as its one model, with its settings and its scores on the dataset `data`.

    Each step may be repeated, in case a publish is cut off. A model that was registered is never changed.
    """
    from mlflow.entities import LoggedModelOutput, Metric

    run_id, experiment = run.info.run_id, run.info.experiment_id
    model = None
    for earlier in client.search_logged_models([experiment], f"source_run_id = '{run_id}'"):
        if earlier.tags.get(PART, "model") == part:
            model = earlier
        elif not registered_models(client)(earlier.artifact_location, earlier.model_id):
            client.delete_logged_model(earlier.model_id)
            if folder := stores.local_path(earlier.artifact_location):
                shutil.rmtree(folder, ignore_errors=True)
    name = record.job.name.replace(".", "_")
    model = model or client.create_logged_model(experiment, name, run_id, {PART: part}, model_type=MODEL_TYPE)
    source, target = map(stores.local_path, (f"{run.info.artifact_uri}/{part}", model.artifact_location))
    if source and target and run.data.tags["reprlab.format_version"] != "1" and source.is_dir():
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source, target, copy_function=link_or_copy)
    else:
        with tempfile.TemporaryDirectory() as scratch, stores.transferring():
            saved = logging_runs.saved_router(record, Path(scratch)) if part == "router" else record.job.model
            pyfunc.write(saved, Path(scratch, "model"), record.summary.get("vector_width"))
            client.log_model_artifacts(model.model_id, str(Path(scratch, "model")))
    if not model.params:
        client.log_model_params(model.model_id, logging_runs.flattened(logging_runs.parameters(record)))
    if "mlflow.note.content" not in model.tags:
        client.set_logged_model_tags(model.model_id, {"mlflow.note.content": description})
    owner = {
        "model_id": model.model_id,
        "dataset_name": data.dataset.name,
        "dataset_digest": data.dataset.digest,
    }
    now, main = int(time.time() * 1000), logging_runs.main_scores(record)
    if not model.metrics:
        client.log_batch(run_id, [Metric(key, value, now, 0, **owner) for key, value in main.items()])
    client.finalize_logged_model(model.model_id, "READY")
    if model.model_id not in {output.model_id for output in client.get_run(run_id).outputs.model_outputs}:
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])


def remove_orphans(client: Any, experiments: list[str]) -> None:
    """Delete our models of deleted runs, which would stand beside those that are logged again.

    One that is registered stays.
    """
    from mlflow.entities import ViewType

    query = f"tags.`{logging_runs.FINGERPRINT}` != ''"
    runs = stores.all_pages(client.search_runs, experiments, query, ViewType.DELETED_ONLY)
    if not (deleted := {run.info.run_id for run in runs if stores.is_ours(run)}):
        return
    is_registered = registered_models(client)
    for model in list(stores.all_pages(client.search_logged_models, experiments)):
        is_orphan = model.source_run_id in deleted and model.model_type == MODEL_TYPE
        if is_orphan and not is_registered(model.artifact_location, model.model_id):
            client.delete_logged_model(model.model_id)


def registered_models(client: Any) -> Callable[[str, str], bool]:
    """Return a test of whether a registered version needs the files at a URI, of the run or model with an id.

    A version's `run_id` is optional, so it is the source that counts.
    """
    versions = list(stores.all_pages(client.search_model_versions))
    sources = {version.source for version in versions}
    sources |= {client.get_model_version_download_uri(version.name, version.version) for version in versions}
    ids = {
        part for source in sources if source.startswith(("runs:", "models:")) for part in source.split("/")
    }
    places = {stores.local_path(source) or Path(source) for source in sources}

    def is_registered(uri: str, owner_id: str) -> bool:
        folder = stores.local_path(uri) or Path(uri)
        return owner_id in ids or any(p.is_relative_to(folder) or folder.is_relative_to(p) for p in places)

    return is_registered
