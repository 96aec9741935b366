"""Bring a workspace's copies of dvc.yaml and prefect.yaml up to this release."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from pipeline.workspace.causes import causes_of_work, described
from pipeline.workspace.layout import BUNDLED_NAMES, shipped
from reprlab.errors import InputError
from reprlab.files import write_text
from stages.plan import current_plans
from stages.workspace import HERE, WORKSPACE_FORMAT

# Each earlier format's files as `init` wrote them, to tell a user's edits from ours.
RELEASED = Path(__file__).with_name("released")
UPGRADED_FILES = ("prefect.yaml", "dvc.yaml")  # the one that states the format is written last


def upgrade(*, dry_run: bool = False) -> list[str]:
    """Upgrade the workspace in the current folder.

    Args:
        dry_run: Only say what would change.

    Returns:
        Sentences that say what changed, and what the next run will train.

    Raises:
        InputError: An edit of the user's clashes with this release. No file is changed then.
    """
    HERE.require()
    version, plans = HERE.check_format(), current_plans()
    if version == WORKSPACE_FORMAT:
        return [f"The workspace is already in format {version}.", *described(causes_of_work(plans))]
    merged = {name: _merged(name, version) for name in UPGRADED_FILES if Path(name).is_file()}
    changed = [name for name, text in merged.items() if text != _read(Path(name))]
    backups = HERE.state(f"format-{version}")
    consequences = described(causes_of_work(plans, moves_models=version < 3))
    if dry_run:
        return [f"Would rewrite {' and '.join(changed)}, keeping your edits.", *consequences]
    backups.mkdir(parents=True, exist_ok=True)
    for name in changed:
        shutil.copyfile(name, backups / f"{name}.old")
        write_text(Path(name), merged[name])
    return [
        f"Upgraded the workspace from format {version} to {WORKSPACE_FORMAT}: "
        f"rewrote {' and '.join(changed)}, keeping your edits. "
        f"What was there is in {backups.relative_to(HERE.home)}.",
        *consequences,
    ]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _merged(name: str, version: int) -> str:
    """Return this release's file `name`, with the user's edits of the one of format `version` applied."""
    base = RELEASED / str(version) / BUNDLED_NAMES.get(name, name)
    edited, released, latest = (_read(path) for path in (Path(name), base, shipped(name)))
    if released in (edited, latest):
        return latest if edited == released else edited
    if not shutil.which("git"):
        raise InputError(f"You have edited {name}, and keeping the edits needs git. Nothing was changed.")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, name).write_text(edited, encoding="utf-8")
        command = ["git", "merge-file", "--stdout", "-L", "yours", "-L", "old", "-L", "this release"]
        files = [str(Path(scratch, name)), str(base), str(shipped(name))]
        merge = subprocess.run([*command, *files], capture_output=True, encoding="utf-8", check=False)
    if merge.returncode:
        clash = merge.stdout[merge.stdout.find("<<<<<<<") : merge.stdout.rfind(">>>>>>>")] or merge.stderr
        raise InputError(
            f"An edit of yours in {name} clashes with this release, so nothing was changed. The workspace "
            "still runs as it is. To upgrade, undo this edit, run `reprlab upgrade`, and make it again:"
            f"\n{clash}"
        )
    return merge.stdout
