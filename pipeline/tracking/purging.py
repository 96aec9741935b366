"""Remove from MLflow what earlier runs of a corpus have learned from its text. Their scores stay."""

import shutil
from collections.abc import Collection
from typing import Any

from pipeline.tracking import logged_models, logging_runs, stores
from pipeline.tracking.describing import FREED
from pipeline.tracking.registry import LEARNED

# The artifacts that may hold words of the corpus.
WORDY = (
    "model", "router", "learned", "summary.json", "top_words.txt", "samples.txt", "reconstructions.txt",
    "trends.png",
)  # fmt: skip


def purge(client: Any, corpora: Collection[str], current: Collection[str]) -> list[str]:
    """Remove the models and words of each run on these `corpora` whose fingerprint is not `current`.

    Former champions go too. A version with an alias, or that a person registered, may be in use, and stays.

    Returns:
        The address of each such version.
    """
    from mlflow.entities import ViewType

    experiments = [found.experiment_id for found in stores.all_pages(client.search_experiments, ViewType.ALL)]
    runs = stores.all_pages(
        client.search_runs, experiments, f"tags.`{logging_runs.FINGERPRINT}` != ''", ViewType.ALL
    )
    earlier = {
        run.info.run_id: run
        for run in runs
        if run.data.params.get("corpus") in corpora and run.data.tags[logging_runs.FINGERPRINT] not in current
    }
    logged = [
        m for m in stores.all_pages(client.search_logged_models, experiments) if m.source_run_id in earlier
    ]
    spared = []
    for version in list(stores.all_pages(client.search_model_versions)):
        names = [*earlier, *(model.model_id for model in logged)]
        if version.run_id in earlier or any(name in version.source for name in names):
            if (
                LEARNED in version.tags
                and not client.get_model_version(version.name, version.version).aliases
            ):
                client.delete_model_version(version.name, version.version)
            else:
                spared.append(f"models:/{version.name}/{version.version}, which may be in use")
    is_registered = logged_models.registered_models(client)
    for run_id, run in earlier.items():
        if run.info.lifecycle_stage == "active":
            client.set_tag(run_id, FREED, "true")
        for uri in (f"{run.info.artifact_uri}/{name}" for name in WORDY):
            _remove(uri, is_spared=is_registered(uri, run_id))
    for model in logged:
        if not is_registered(model.artifact_location, model.model_id):
            client.delete_logged_model(model.model_id)
            _remove(model.artifact_location, is_spared=False)
    return spared


def _remove(uri: str, *, is_spared: bool) -> None:
    if not is_spared and (path := stores.local_path(uri)) and path.exists():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
