"""`reprlab gc`: find what no current result, git revision or registered model needs, and remove it."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import psutil

from pipeline import ready
from pipeline.execution.graph import unused_in_cache
from pipeline.execution.scheduler import workspace_lock
from pipeline.records import current_records, fingerprints_left_behind, planned_jobs
from pipeline.tracking import logged_models, logging_runs, stores
from pipeline.tracking.describing import FREED
from reprlab import cache
from reprlab.files import hash_path, read_json
from reprlab.loading import load
from stages.workspace import HERE, NO_PARENT, Job

# What earlier releases kept in the place of the one cache.
FORMER_CACHES = ("vectors", "search", "probes")
WORKING_BYTES = 1 << 20


@dataclass(frozen=True)
class Removable:
    """A group of things of one kind that can be removed."""

    description: str
    remove: Callable[[], object] = tuple
    # The files and folders that go, and the bytes of what has none.
    paths: Sequence[Path] = ()
    other_bytes: int = 0


def is_disk_full() -> bool:
    """Return whether there is too little room for the locks and databases that `garbage` opens."""
    try:
        with tempfile.TemporaryFile(dir=HERE.state()) as probe:
            probe.write(bytes(WORKING_BYTES))
    except OSError:
        return HERE.state().is_dir()
    return False


@contextmanager
def garbage_on_full_disk() -> Iterator[list[Removable]]:
    """Like `garbage`, for what can be found and removed without writing a byte."""
    with workspace_lock():
        paths = [*ready.unused(ready.index()), *filter(Path.exists, [HERE.cache])]
        yield [
            _removable_files(
                "the whole cache, since the disk is full; it is computed again when needed", paths
            )
        ]


@contextmanager
def garbage(*, spares_readers: bool = False) -> Iterator[list[Removable]]:
    """Yield what can be removed. No run can start until the block ends.

    With `spares_readers`, the models that the last run replaced stay, since a command may still be using one.
    """
    with workspace_lock(), unused_in_cache() as objects, ExitStack() as stack:
        groups = [Removable("DVC's cache lies outside the workspace and may be shared; use `dvc gc`")]
        if objects is not None:
            groups = [
                _removable_files(
                    f"{len(objects):,} files in DVC's cache that no commit or experiment names", objects
                )
            ]
        champions: list[Path] = []
        if stores.stamp() is None:
            groups.append(
                Removable("MLflow's store is not the workspace's own and may be shared, so it is left alone")
            )
        elif stores.stamp():
            client = stack.enter_context(stores.store())
            groups.append(_old_models(client))
            champions = _champions(client)
        yield [*groups, _leftovers(spares_readers), _abandoned(), _stale_cache(champions)]


def tidy() -> int:
    """Remove the garbage after a scheduled run, and return the bytes freed."""
    with garbage(spares_readers=True) as groups:
        return remove_all(groups)


def remove_all(groups: list[Removable]) -> int:
    """Remove these `groups`, and return the bytes freed."""
    freed = total_bytes(groups)
    for group in groups:
        group.remove()
    return freed


def total_bytes(groups: list[Removable]) -> int:
    """Return what removing all the `groups` frees. A file may have a name in each of several."""
    return _freed_bytes(path for group in groups for path in group.paths) + sum(g.other_bytes for g in groups)


def _old_models(client: Any) -> Removable:
    """Return the models of the MLflow runs that are not current, apart from those that are registered."""
    from mlflow.entities import ViewType

    versions = list(stores.all_pages(client.search_model_versions))
    is_registered = logged_models.registered_models(client)
    records = current_records()[0] if HERE.plan("report").exists() else []
    current = {record.fingerprint for record in records} | set(fingerprints_left_behind())
    experiments = [
        experiment.experiment_id for experiment in stores.all_pages(client.search_experiments, ViewType.ALL)
    ]
    logged = list(stores.all_pages(client.search_logged_models, experiments))
    folders_by_run: dict[str, list[Path]] = {}
    for run in stores.all_pages(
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
        folders_by_run |= {run_id: folders} if folders else {}

    def remove() -> None:
        for run_id, folders in folders_by_run.items():
            if client.get_run(run_id).info.lifecycle_stage == "active":
                client.set_tag(run_id, FREED, "true")  # first, so that a publish can bring the model back
            for model in logged:
                if stores.local_path(model.artifact_location) in folders:
                    client.delete_logged_model(model.model_id)
            _remove(folders)

    description = (
        f"the models of {len(folders_by_run):,} old MLflow runs; their scores and all "
        f"{len(versions):,} registered models stay"
    )
    return Removable(description, remove, list(chain(*folders_by_run.values())))


def _champions(client: Any) -> list[Path]:
    """Return the saved models that have an alias, whose routers and indexes are worth keeping."""
    aliased = (
        (model.name, version)
        for model in stores.all_pages(client.search_registered_models)
        for version in model.aliases.values()
    )
    places = (stores.local_path(client.get_model_version_download_uri(*pair)) for pair in aliased)
    return [header.parent for place in places if place for header in place.glob("data/*/model.json")]


def _leftovers(spares_readers: bool) -> Removable:
    """Return the checkpoints, ready models and former caches in .reprlab that nothing uses any more."""
    jobs = planned_jobs() if HERE.plan("report").exists() else {}
    planned = {job.lineage["fingerprint"] for job in jobs.values()}
    folders = [
        path for path in HERE.state("training").glob("*") if path.is_dir() and path.name not in planned
    ]
    folders += filter(Path.exists, map(HERE.state, FORMER_CACHES))
    folders += [] if spares_readers else ready.unused(ready.index())
    return _removable_files(f"{len(folders):,} superseded models and checkpoints in .reprlab", folders)


def _abandoned() -> Removable:
    """Return the outputs of runs and corpora that params.yaml no longer has, and what a kill left behind."""
    paths = outputs_without_plans()
    for top in (HERE.artifacts, HERE.results, HERE.reports, HERE.state(), HERE.home / "mlartifacts"):
        paths += (folder for folder in top.rglob(".partial-*") if not _is_being_written(folder))
    description = f"{len(paths):,} outputs that are half-written, or of runs that have left params.yaml"
    return _removable_files(description, paths)


def outputs_without_plans() -> list[Path]:
    """Return what our stages once wrote for runs and corpora that the plan stage last did not find."""
    if not HERE.plan("report").exists():
        return []
    paths: list[Path] = []
    for job in (Job(path.stem) for path in HERE.artifacts.glob("lineage/*.json")):
        if job.name != NO_PARENT and not HERE.plan("train", job.name).exists():
            paths += [job.trained, job.model, job.results, HERE.cooccurrence(job.name), job.lineage]
    for name in (path.stem for path in HERE.artifacts.glob("recipes/*.json")):
        if not HERE.plan("tokenize", name).exists():
            paths += [HERE.raw / name, HERE.corpora / name, HERE.recipe(name)]
    return list(filter(Path.exists, dict.fromkeys(paths)))


def _is_being_written(folder: Path) -> bool:
    writer = re.match(r"\.partial-(\d+)-", folder.name)
    return bool(writer and psutil.pid_exists(int(writer[1])))


def _stale_cache(champions: list[Path]) -> Removable:
    """Return the cache entries of models that are gone. Those of the `champions` stay."""
    index = ready.index()
    folders = [*champions, *(path.parent for path in HERE.models.glob("*/model.json"))]
    folders += [ready.kept(run, index)[0] for run in index["runs"]]
    needed = {read_json(path)["data_hash"] for path in HERE.artifacts.glob("recipes/*.json")}
    for identity, folder in {hash_path(folder): folder for folder in folders}.items():
        needed.add(identity)
        if not (folder / "code").exists():  # freeing space is no reason to run anyone's code
            needed |= {getattr(part, "files_hash", "") for part in load(folder).family()}
    stale = {owner: size for owner, size in cache.sizes().items() if owner not in needed}
    description = f"the cached routers, indexes and vectors of {len(stale):,} models that are gone"
    return Removable(description, partial(cache.free, stale), other_bytes=sum(stale.values()))


def _removable_files(description: str, paths: list[Path]) -> Removable:
    return Removable(description, partial(_remove, paths), paths)


def _freed_bytes(paths: Iterable[Path]) -> int:
    """Return the bytes freed, not counting files that have other hard links."""
    names = {file.absolute() for path in paths for file in (path.rglob("*") if path.is_dir() else [path])}
    files = [name.stat() for name in names if name.is_file()]
    links = Counter(file.st_ino for file in files)
    return sum({file.st_ino: file.st_size for file in files if links[file.st_ino] >= file.st_nlink}.values())


def _remove(paths: list[Path]) -> None:
    for path in filter(Path.exists, paths):  # one may have lain inside another
        shutil.rmtree(path) if path.is_dir() else path.unlink()
