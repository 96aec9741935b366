"""`reprlab forget`: keep rows out for good, train again without them, and remove every older copy."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipeline import label_history, ready, themes
from pipeline.execution.graph import unused_in_cache
from pipeline.execution.repro import repro
from pipeline.execution.scheduler import workspace_lock
from pipeline.guard import Failed
from pipeline.planning import checked_plans
from pipeline.records import current_records
from pipeline.sharing import git
from pipeline.tracking import purging, stores
from reprlab import cache
from reprlab.data.cells import cell_text
from reprlab.data.labels import scrubbing
from reprlab.data.labels.corrections import CorrectionReader
from reprlab.data.labels.history import History, timestamp
from reprlab.data.labels.keys import TEXT_PREFIX, text_key
from reprlab.data.readers.formats import SUFFIXES
from reprlab.data.readers.layout import source_documents
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.streams import Input
from reprlab.errors import InputError
from reprlab.files import visible_files
from stages.plan import stored_plans
from stages.workspace import HERE

# The folders of the workspace whose entries are named after a corpus, and after a run.
BY_CORPUS = ("artifacts/raw", "artifacts/corpora")
BY_RUN = ("artifacts/trained", "artifacts/models", "artifacts/cooccurrence", "artifacts/routers", "results")


def forget(ids: Sequence[str], corpus: str | None = None, *, force: bool = False) -> list[str]:
    """Take the rows with these `ids` out of the workspace in the current folder.

    Args:
        ids: As the corpus has them.
        corpus: The corpus that is meant, if several have other rows under these ids.
        force: Also take an id that nothing here knows any more.

    Returns:
        Sentences on what was done, and on what only the user can remove.
    """
    with workspace_lock():
        plans = checked_plans()
        found = _rows_named(ids, plans, corpus, force)
        for name, keys in found.items():
            with label_history.updating(name, plans[f"tokenize/{name}"]) as history:
                history.forget(keys, timestamp())
        texts = {name: themes.text_in_use(name) for name in found}
        cache.clear()  # first, so that the run fills it again
    try:
        repro()
    except (Failed, InputError) as error:
        raise InputError(
            f"The rows are kept out from now on, but the run failed, so older copies remain. {error} "
            "Mend that, and run `reprlab forget` again."
        ) from None
    with workspace_lock():
        plans = stored_plans()
        _remove_local_copies(plans)
        for name, before in texts.items():
            themes.scrub(HERE.themes(name)[0], before, themes.text_in_use(name))
        left_to_user = [place for name in found for place in _user_files(name, plans[f"tokenize/{name}"])]
        left_to_user += [*_purge_dvc(found, plans), *_purge_mlflow(found)]
    done = (
        f"{', '.join(ids)}: forgotten in {' and '.join(found)}. The models were trained again without them."
    )
    return [
        done,
        *["Only you can remove them from these:"] * bool(left_to_user),
        *(f"  {p}" for p in dict.fromkeys(left_to_user)),
    ]


def _rows_named(
    ids: Sequence[str], plans: Mapping[str, Any], corpus: str | None, force: bool
) -> dict[str, set[str]]:
    """Return, for each corpus that is meant, the keys of the rows with these `ids`."""
    names = label_history.corpus_names(plans)
    if corpus and corpus not in names:
        raise InputError(f"--corpus: there is no {corpus!r}. The corpora are {', '.join(names)}.")
    if not corpus and len(names) > 1:
        raise InputError(f"Say which corpus the ids are of: --corpus {' or '.join(names)}.")
    plan = plans[f"tokenize/{corpus or names[0]}"]
    keys = _keys_of(set(ids), corpus or names[0], plan)
    if (unknown := [id_ for id_ in ids if id_ not in keys]) and not force:
        raise InputError(
            f"No row, correction or label here has the id {unknown[0]!r}, so nothing was changed. "
            "If it was in an earlier export, add --force."
        )
    # Another corpus may read the same file.
    alike = (
        name for name in names if plans[f"tokenize/{name}"]["options"]["source"] == plan["options"]["source"]
    )
    return {name: {*unknown}.union(*keys.values()) for name in alike}


def _keys_of(ids: set[str], name: str, plan: Mapping[str, Any]) -> dict[str, set[str]]:
    """Return the keys that each of `ids` stands for, in today's files or in the history."""
    path, keys = label_history.path_of(name, plan), dict[str, set[str]]()
    with label_history.opened(name, plan) as (options, inputs):
        has_ids = False
        for split, number, row in source_documents(options, inputs, Rows()):
            given_id = cell_text(row.id, row.where)
            has_ids |= bool(given_id)
            if (id_ := row.id_in(split, number)) in ids:
                keys.setdefault(id_, set()).update(
                    {text_key(cell_text(row.text, row.where)), given_id} - {""}
                )
        for correction in CorrectionReader(options, inputs):
            made_up = text_key(correction.text).replace(TEXT_PREFIX, "corrected-")
            for id_ in (
                ids & {correction.id, made_up} if has_ids else (ids - set(keys)) & {correction.id, made_up}
            ):
                named = {correction.id * has_ids, text_key(correction.text) * bool(correction.text)}
                keys.setdefault(id_, set()).update(named - {""})
    waiting = HERE.given_labels(name).glob("*.jsonl")
    for file in filter(Path.exists, [path, *waiting]):
        for entry in History.read(file).entries:
            if entry.row in ids:
                keys.setdefault(entry.row, set()).update({entry.row, *entry.matches})
    return keys


def _remove_local_copies(plans: Mapping[str, Any]) -> None:
    """Remove the earlier models and corpora, and the outputs of runs that params.yaml no longer has."""
    stale = [
        *ready.unused(ready.index()),
        *map(HERE.state, ("audits", "training", "vectors", "search", "probes")),
    ]
    kept = {*label_history.corpus_names(plans), *plans["report"]["jobs"], "index"}
    for folder in map(Path, (*BY_CORPUS, *BY_RUN)):
        stale += [path for path in folder.glob("*") if path.name.partition(".")[0] not in kept]
    for path in filter(Path.exists, [*stale, HERE.reports / "audit.xlsx"]):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _user_files(name: str, plan: Mapping[str, Any]) -> Iterator[str]:
    """Yield the user's files that have a forgotten row: the export, corrections, and other tables here."""
    forgotten = History.read(label_history.path_of(name, plan)).forgotten
    with label_history.opened(name, plan) as (options, inputs):
        holders = [holder.file.path for holder in scrubbing.export_holders(options, inputs, forgotten)]
        reader = CorrectionReader(options, inputs)
        holders += [holder.file.path for holder in scrubbing.correction_holders(iter(reader), forgotten)]
        holders += [file.path for file in reader.left_out if file.path.stat().st_size]
        ours = ("artifacts", "results", "reports", "mlartifacts", "label_history")
        for path in (file for top in HERE.root.glob("[!.]*") if top.name not in ours for file in _files(top)):
            if path.suffix.lower() in SUFFIXES and path.resolve() not in map(Path.resolve, holders):
                holders += [path] * scrubbing.table_holds(Input(path, str(path)), options, forgotten)
        yield from map(str, holders)
    if any(git(HERE.root, "log", "--all", "--oneline", "--", str(path)) for path in holders):
        yield "git's history, to which one of those files was committed"
    if any(not file.path for file in options.source.values()):
        yield f"the download cache, {cache.shared_folder()}"
    yield "what you have exported or copied from the earlier models"


def _files(path: Path) -> list[Path]:
    return visible_files(path) if path.is_dir() else [path]


def _purge_dvc(corpora: Mapping[str, Any], plans: Mapping[str, Any]) -> Iterator[str]:
    """Remove the earlier outputs of these `corpora` from DVC's cache. Yield what is left to the user."""
    others = {name for name in label_history.corpus_names(plans) if name not in corpora}
    others |= {job for job in plans["report"]["jobs"] if plans[f"train/{job}"]["corpus"] in others}
    files = (file for name in corpora for file in plans[f"download/{name}"].values())
    sources = [Path(file["source"]["path"]) for file in files if "path" in file["source"]]

    def is_worth_keeping(name: str) -> bool:
        path = Path(name)
        for folder in filter(path.is_relative_to, (*BY_CORPUS, *BY_RUN)):
            return "".join(path.relative_to(folder).parts[:1]).partition(".")[0] in others
        return not any(map(path.is_relative_to, sources))

    with unused_in_cache(is_worth_keeping) as unused:
        for file in unused or ():
            file.unlink()
        if unused is None:
            yield "DVC's cache, which lies outside the workspace: `dvc gc --workspace`"
    for source in (path for path in sources if path.with_name(f"{path.name}.dvc").exists()):
        yield f"DVC's copy of {source}: take the rows out of that file, `dvc add` it, and forget them again"
    for config in (".dvc/config", ".dvc/config.local"):
        with suppress(OSError):
            if "remote " in Path(config).read_text(encoding="utf-8"):
                yield "DVC's remote, and other clones: `dvc push`, and then `dvc gc --workspace --cloud`"


def _purge_mlflow(corpora: Mapping[str, Any]) -> list[str]:
    """Remove the earlier models of these `corpora` from MLflow. Return what is left to the user."""
    if stores.is_shared():
        return [f"the earlier runs and registered models of {' and '.join(corpora)} in MLflow's shared store"]
    with stores.store() as client:
        return purging.purge(client, corpora, {record.fingerprint for record in current_records()[0]})
