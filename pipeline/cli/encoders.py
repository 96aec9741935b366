"""The command that moves the commits at which encoders are pinned."""

from typing import Annotated

import typer

from reprlab.errors import InputError, suggest

commands = typer.Typer()


@commands.command()
def update_encoders(
    names: Annotated[list[str] | None, typer.Argument(help="Names on the hub.", show_default="all")] = None,
) -> None:
    """Pin this workspace's encoders at their newest commits on the hub. Runs whose encoder moves retrain."""
    from reprlab.nn.pinning import name_and_revision
    from stages.plan import current_pins
    from stages.planning import pins
    from stages.workspace import HERE

    HERE.require()
    before = pins.read() | current_pins()
    in_use = sorted({name_and_revision(address)[0] for address in before})
    for name in names or ():
        if name not in in_use:
            raise InputError(f"No encoder here is called {name!r}. {suggest(name, in_use)}")
    before = {key: commit for key, commit in before.items() if name_and_revision(key)[0] in (names or in_use)}
    commits, failures = pins.update(before)
    moved = {address: commit for address, commit in commits.items() if commit != before[address]}
    for address, commit in moved.items():
        print(f"{name_and_revision(address)[0]}: {(before[address] or 'not pinned')[:12]} -> {commit[:12]}")
    if moved:
        print(f"`reprlab repro` retrains the runs that may use these. Commit {pins.FILE_NAME} with them.")
    if failures:
        raise InputError("These stay as they were:\n" + "\n".join(failures))
    if not moved:
        print("Every encoder is at its newest commit." if before else "No run has an encoder from the hub.")
