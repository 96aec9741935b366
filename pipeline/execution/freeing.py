"""`reprlab gc`: find what no current result, git revision or registered model needs, and remove it."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pipeline import ready
from pipeline.execution.graph import unused_in_cache
from pipeline.execution.scheduler import sole_use
from pipeline.records import current_records, planned_jobs
from pipeline.tracking import logged_models, logging_runs, stores
from pipeline.tracking.describing import FREED
from reprlab import cache
from reprlab.files import hash_path, read_json
from reprlab.loading import load
from stages.workspace import HERE

# What earlier releases kept in the place of the one cache.
FORMER_CACHES = ("vectors", "search", "probes")
WORKING_BYTES = 1 << 20


@dataclass(frozen=True)
class Heap:
    """Things of one kind that can go, and the bytes that this frees."""

    what: str
    size: int
    remove: Callable[[], object] = tuple


def is_disk_full() -> bool:
    """Return whether there is too little room for the locks and databases that `garbage` opens."""
    try:
        with tempfile.TemporaryFile(dir=HERE.state()) as probe:
            probe.write(bytes(WORKING_BYTES))
    except OSError:
        return HERE.state().is_dir()
    return False


@contextmanager
def first_aid() -> Iterator[list[Heap]]:
    """Like `garbage`, for what can be found and removed without writing a byte."""
    with sole_use():
        paths = [*ready.unused(ready.index()), *filter(Path.exists, [HERE.cache])]
        yield [_files("the whole cache, since the disk is full; it is computed again when needed", paths)]


@contextmanager
def garbage() -> Iterator[list[Heap]]:
    """Yield what can be removed. No run can start until the block ends."""
    with sole_use(), unused_in_cache() as objects, ExitStack() as stack:
        heaps = [Heap("DVC's cache lies outside the workspace and may be shared; use `dvc gc`", 0)]
        if objects is not None:
            heaps = [
                _files(f"{len(objects):,} files in DVC's cache that no commit or experiment names", objects)
            ]
        champions: list[Path] = []
        if stores.stamp() is None:
            heaps.append(
                Heap("MLflow's store is not the workspace's own and may be shared, so it is left alone", 0)
            )
        elif stores.stamp():
            client = stack.enter_context(stores.store())
            heaps.append(_old_models(client))
            champions = _champions(client)
        yield [*heaps, _leftovers(), _computed(champions)]


def _old_models(client: Any) -> Heap:
    from mlflow.entities import ViewType

    versions = list(stores.every(client.search_model_versions))
    is_registered = logged_models.registered_models(client)
    current = (
        {record.fingerprint for record in current_records()[0]} if HERE.plan("report").exists() else set()
    )
    experiments = [own.experiment_id for own in stores.every(client.search_experiments, ViewType.ALL)]
    logged = list(stores.every(client.search_logged_models, experiments))
    found: dict[str, list[Path]] = {}
    for run in stores.every(
        client.search_runs, experiments, f"tags.`{logging_runs.FINGERPRINT}` != ''", ViewType.ALL
    ):
        tags, run_id = run.data.tags, run.info.run_id
        is_live = run.info.lifecycle_stage == "active"
        if is_live and (tags[logging_runs.FINGERPRINT] in current or tags.get("current") == "true"):
            continue
        uris = {f"{run.info.artifact_uri}/{part}": run_id for part in ("model", "router")}
        uris |= {model.artifact_location: model.model_id for model in logged if model.source_run_id == run_id}
        places = (stores.local_path(uri) for uri, owner in uris.items() if not is_registered(uri, owner))
        folders = [place for place in places if place and place.is_dir()]
        found |= {run_id: folders} if folders else {}

    def remove() -> None:
        for run_id, folders in found.items():
            if client.get_run(run_id).info.lifecycle_stage == "active":
                client.set_tag(run_id, FREED, "true")  # first, so that a publish can bring the model back
            for model in logged:
                if stores.local_path(model.artifact_location) in folders:
                    client.delete_logged_model(model.model_id)
            _remove(folders)

    what = (
        f"the models of {len(found):,} old MLflow runs; their scores and all "
        f"{len(versions):,} registered models stay"
    )
    return Heap(what, _size(folder for folders in found.values() for folder in folders), remove)


def _champions(client: Any) -> list[Path]:
    """Return the saved models that have an alias, whose routers and indexes are worth keeping."""
    named = (
        (own.name, version)
        for own in stores.every(client.search_registered_models)
        for version in own.aliases.values()
    )
    places = (stores.local_path(client.get_model_version_download_uri(*own)) for own in named)
    return [found.parent for place in places if place for found in place.glob("data/*/model.json")]


def _leftovers() -> Heap:
    planned = (
        {job.lineage["fingerprint"] for job in planned_jobs().values()}
        if HERE.plan("report").exists()
        else set()
    )
    folders = [
        path for path in HERE.state("training").glob("*") if path.is_dir() and path.name not in planned
    ]
    folders += [*ready.unused(ready.index()), *filter(Path.exists, map(HERE.state, FORMER_CACHES))]
    return _files(f"{len(folders):,} superseded models and checkpoints in .reprlab", folders)


def _computed(champions: list[Path]) -> Heap:
    listed = ready.index()
    folders = [*champions, *(path.parent for path in HERE.models.glob("*/model.json"))]
    folders += [ready.kept(run, listed)[0] for run in listed["runs"]]
    needed = {read_json(path)["data_hash"] for path in HERE.artifacts.glob("recipes/*.json")}
    for identity, folder in {hash_path(folder): folder for folder in folders}.items():
        needed.add(identity)
        if not (folder / "code").exists():  # freeing space is no reason to run anyone's code
            needed |= {getattr(part, "files_hash", "") for part in load(folder).family()}
    stale = {owner: size for owner, size in cache.sizes().items() if owner not in needed}
    what = f"the cached routers, indexes and vectors of {len(stale):,} models that are gone"
    return Heap(what, sum(stale.values()), partial(cache.free, stale))


def _files(what: str, paths: list[Path]) -> Heap:
    return Heap(what, _size(paths), partial(_remove, paths))


def _size(paths: Iterable[Path]) -> int:
    """Return the bytes freed, not counting files that have other hard links."""
    files = [
        file.stat()
        for path in paths
        for file in (path.rglob("*") if path.is_dir() else [path])
        if file.is_file()
    ]
    names = Counter(file.st_ino for file in files)
    return sum({file.st_ino: file.st_size for file in files if names[file.st_ino] >= file.st_nlink}.values())


def _remove(paths: list[Path]) -> None:
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
