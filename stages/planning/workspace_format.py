"""The version of the files that `reprlab init` copies into a workspace. dvc.yaml states it."""

import re
from pathlib import Path

from reprlab.errors import InputError

WORKSPACE_FORMAT = 2


def check_workspace_format() -> int:
    """Return the format of the workspace in the current folder, and refuse one from a later release."""
    graph = Path("dvc.yaml")
    text = graph.read_text(encoding="utf-8") if graph.is_file() else ""
    stated = re.search(r"^[^#\n]*\bworkspace_format: *(\d+)", text, re.MULTILINE)
    found = int(stated[1]) if stated else 1  # the first format stated none
    if found > WORKSPACE_FORMAT:
        raise InputError(
            f"This workspace is in format {found}, but this release reads up to {WORKSPACE_FORMAT}. "
            "Upgrade reprlab."
        )
    return found
