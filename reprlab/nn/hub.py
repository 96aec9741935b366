"""Find a pre-trained encoder on the Hugging Face hub or in a folder, and read what its files declare."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from reprlab.data.sources import File
from reprlab.errors import InputError
from reprlab.files import read_json

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SEARCH_ENCODER = "ibm-granite/granite-embedding-small-english-r2"
MULTILINGUAL_ENCODER = "ibm-granite/granite-embedding-97m-multilingual-r2"
# Other weight files are pickles.
FETCHED = ["*.json", "*.safetensors", "*.txt", "*.model", "*.codes"]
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

    Args:
        name: A name on the hub, or a folder.
        revision: A branch, tag or commit; by default, the main branch.
        files: Patterns of the files to fetch.

    Returns:
        Its folder, and the commit that `revision` stands for. A local folder has none.
    """
    if isinstance(name, File):
        return name.local_path(), None
    from huggingface_hub import constants

    # A commit never changes, so a whole copy of one needs neither the network nor the hub's client.
    kept = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots", revision or "none")
    if all((kept / file).is_file() for file in ("model.safetensors", "tokenizer.json", "modules.json")):
        return kept, revision
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        place = snapshot_download(
            name, revision=revision, allow_patterns=list(files), ignore_patterns=["onnx/*", "openvino/*"]
        )
    except Exception as error:  # the hub's client raises its own errors, and those of its HTTP library
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"encoder: {name} is no folder, and cannot be fetched from the hub. {cause}"
        ) from None
    return Path(place), Path(place).name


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
    usual = known.get(settings.get("default_prompt_name"), "")
    document = next((known[key] for key in ("document", "passage", "corpus") if key in known), usual)
    return {"prompt": usual, "query_prompt": known.get("query", usual), "document_prompt": document}
