"""Find a pre-trained encoder on the Hugging Face hub or in a folder, and read what its files declare."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from reprlab.data.sources import File
from reprlab.errors import InputError
from reprlab.files import read_json, write_text
from reprlab.nn.pinning import pinned_commit

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SEARCH_ENCODER = "ibm-granite/granite-embedding-small-english-r2"
MULTILINGUAL_ENCODER = "ibm-granite/granite-embedding-97m-multilingual-r2"
# Other weight files are pickles.
FETCHED = ["*.json", "*.safetensors", "*.txt", "*.model", "*.codes"]
USUAL_FILES = ["config.json", "model.safetensors", "tokenizer.json", "modules.json"]
# Other runtimes' copies of the weights.
IGNORED = ["onnx/*", "openvino/*"]
# How many seconds the hub may stay silent. Its client allows as many for a file, and sets no limit elsewhere.
TIMEOUT = 10
# These ask for their prompts on their model cards, and not in their files.
_E5 = re.compile(r"\be5-(small|base|large)(-v2|-unsupervised)?$", re.IGNORECASE)

# A name on the hub, or a local folder. As a File, a folder is hashed into the run's plan.
EncoderName = Annotated[
    str | File,
    Field(union_mode="left_to_right"),
    BeforeValidator(
        lambda name: File(path=str(name)) if isinstance(name, str | Path) and Path(name).is_dir() else name
    ),
]


def locate(name: str | File, revision: str | None, files: Sequence[str] = FETCHED) -> tuple[Path, str | None]:
    """Fetch an encoder, unless it is a folder or the hub's cache has it.

    The hub is not asked for a commit, or a pinned branch, whose files are in its cache. Any other branch is
    looked up on the hub, or in the cache if the hub does not answer.

    Args:
        name: A name on the hub, or a folder.
        revision: A branch, tag or commit; by default, the main branch.
        files: Patterns of the files to fetch.

    Returns:
        Its folder, and the commit that `revision` stands for. A local folder has none.
    """
    if isinstance(name, File):
        return name.local_path(), None
    # A saved model's copy was whole when it was trained, so opening it spares the import of the hub's client.
    if revision and is_commit(revision):
        snapshot = _cache_of(name) / "snapshots" / revision
        if _has_files(snapshot, USUAL_FILES):
            return snapshot, revision
    commit = revision if is_commit(revision) else pinned_commit(name, revision)
    if commit and (folder := _cached_copy(name, commit, files)):
        return folder, commit
    try:
        # Unlike a download, this gives up at the first silence.
        resolved = newest_commit(name, commit or revision)
        folder = _cached_copy(name, resolved, files) or _download(name, resolved, files)
    except InputError:
        resolved = commit or cached_commit(name, revision) or ""
        folder = _cached_copy(name, resolved, files, trusting=True) if resolved else None
        if folder is None:
            raise
    # The client notes a branch's commit only when it is asked for the branch. A pin moves no such note.
    noted = cached_commit(name, revision)
    if not is_commit(revision) and noted != resolved and not (commit and noted):
        with suppress(OSError):
            write_text(_cache_of(name) / "refs" / (revision or "main"), resolved)
    return folder, resolved


def is_commit(revision: str | None) -> bool:
    """Return whether `revision` is a whole commit hash, which cannot move as a branch or a tag can."""
    return bool(re.fullmatch(r"[0-9a-f]{40}", revision or ""))


def newest_commit(name: str, revision: str | None) -> str:
    """Ask the hub which commit `revision` stands for. Raise InputError if it does not say so in time."""
    from huggingface_hub import HfApi

    with _explaining(name):
        return str(HfApi().repo_info(name, revision=revision, timeout=TIMEOUT).sha)


def cached_commit(name: str, revision: str | None) -> str | None:
    """Return the commit that a branch or tag stood for when it was last fetched on this machine."""
    with suppress(OSError):
        return (_cache_of(name) / "refs" / (revision or "main")).read_text(encoding="utf-8").strip() or None
    return None


def _cache_of(name: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")


def _has_files(folder: Path, files: Iterable[str]) -> bool:
    return all((folder / file).is_file() for file in files)


def _cached_copy(name: str, commit: str, files: Sequence[str], *, trusting: bool = False) -> Path | None:
    """Return the folder of a commit in the hub's cache, if it has these `files`.

    Other programs fetch some files and leave no list of the rest. If `trusting`, weights are then enough.
    """
    from huggingface_hub import errors, get_cached_repo_tree
    from huggingface_hub.utils import filter_repo_objects

    folder = _cache_of(name) / "snapshots" / commit
    try:
        listed = [file.path for file in get_cached_repo_tree(name, revision=commit)]
    except (errors.CachedRepoTreeNotFoundError, errors.HFValidationError):
        has_weights = files is FETCHED and any(folder.rglob("*.safetensors"))
        required = USUAL_FILES if files is FETCHED else files
        is_whole = _has_files(folder, required) or (trusting and has_weights)
    else:
        wanted = filter_repo_objects(listed, allow_patterns=list(files), ignore_patterns=IGNORED)
        is_whole = folder.is_dir() and _has_files(folder, wanted)
    return folder if is_whole else None


def _download(name: str, commit: str, files: Sequence[str]) -> Path:
    from huggingface_hub import get_session, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    def limit_wait(request: Any) -> None:
        """Give a `request` a timeout. The client lists a commit's files without one, and accepts none."""
        waits = request.extensions["timeout"]
        request.extensions["timeout"] = {step: seconds or TIMEOUT for step, seconds in waits.items()}

    disable_progress_bars()
    hooks = get_session().event_hooks["request"]
    hooks.append(limit_wait)
    try:
        with _explaining(name):
            place = snapshot_download(
                name, revision=commit, allow_patterns=list(files), ignore_patterns=IGNORED
            )
    finally:
        hooks.remove(limit_wait)
    return Path(place)


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    """Turn any failure of the hub into an InputError about the encoder `name`."""
    try:
        yield
    except Exception as error:  # the hub's client raises its own errors, and those of its HTTP library
        cause = str(error).strip().partition("\n")[0]
        if any("Timeout" in type(link).__name__ for link in (error, error.__cause__)):
            cause = f"The hub did not answer within {TIMEOUT} seconds."
        raise InputError(
            f"encoder: {name} is no folder, and cannot be fetched from the hub. {cause}"
        ) from None


def declared(folder: Path, file: str) -> Any:
    """Return the content of one of an encoder's JSON files, or an empty dict if it has none."""
    with suppress(InputError):
        return read_json(folder / file)
    return {}


def prompts(name: str | File, folder: Path) -> dict[str, str]:
    """Return what goes before any text (`prompt`), before a query, and before a document that is searched."""
    settings = declared(folder, "config_sentence_transformers.json")
    known = {key: text for key, text in settings.get("prompts", {}).items() if text}
    if not known and _E5.search(str(name)):
        return {"prompt": "query: ", "query_prompt": "query: ", "document_prompt": "passage: "}
    default = known.get(settings.get("default_prompt_name"), "")
    document = next((known[key] for key in ("document", "passage", "corpus") if key in known), default)
    return {"prompt": default, "query_prompt": known.get("query", default), "document_prompt": document}
