"""encoders.lock: the commit of each encoder from the hub. A pin moves only through `update`."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from operator import itemgetter
from pathlib import Path

from reprlab.errors import InputError
from reprlab.files import read_json, read_versioned, write_json
from reprlab.nn.pinning import address_of, name_and_revision
from stages.workspace import HERE

FORMAT_VERSION = 1
FILE_NAME = "encoders.lock"

# A commit by address. None is for an encoder that `auto` may choose, that the hub could not give, and that no
# run has used. The hub is not asked for it again, since its answer would change the plans of good models.
Pins = dict[str, str | None]


def read() -> Pins:
    """Return the workspace's pins. An experiment's temporary copy lacks the file until git tracks it."""
    path = next(filter(Path.is_file, (HERE.root / FILE_NAME, HERE.home / FILE_NAME)), None)
    if path is None:
        return {}
    commits = read_versioned(path, "workspace with pinned encoders", FORMAT_VERSION).get("commits")
    if not isinstance(commits, dict) or not all(isinstance(value, str | None) for value in commits.values()):
        raise InputError(f"{path} is damaged: `commits` must give a commit for each encoder.")
    return commits


def record(pins: Mapping[str, str | None]) -> None:
    """Write `pins` into the file. Its others stay, so that going back to an encoder retrains nothing."""
    if (merged := (before := read()) | dict(pins)) != before:
        content = {"format_version": FORMAT_VERSION, "commits": dict(sorted(merged.items()))}
        write_json(HERE.root / FILE_NAME, content)


def known(addresses: Collection[str]) -> Pins:
    """Return the pins of those `addresses` that the file has, or that a model here was trained with."""
    pins = read() if addresses else {}
    if not all(map(pins.get, addresses)):
        pins |= {address: commit for address, commit in _trained_with().items() if not pins.get(address)}
    return {address: pins[address] for address in addresses if address in pins}


def choose(needed: Collection[str], possible: Collection[str]) -> Pins:
    """Return pins for encoders that are `needed`, and for those that `auto` may choose.

    A new pin is the commit in the hub's cache, or else the hub's newest. One that is needed and cannot be had
    is left out: its training says why, and stops no other run.
    """
    from reprlab.nn import hub

    pins = {key: commit for key, commit in known({*needed, *possible}).items() if commit or key not in needed}
    for address in {*needed, *possible} - set(pins):
        if commit := hub.cached_commit(*name_and_revision(address)):
            pins[address] = commit
    pins |= _newest({*needed, *possible} - set(pins))[0]
    if pins.get(address_of(hub.DEFAULT_ENCODER, None)):  # `auto` can choose, so a run may train on this plan
        pins = dict.fromkeys(set(possible) - set(needed)) | pins
    return pins


def update(addresses: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Pin `addresses` at the hub's newest commits. Return those, and why any other pin has stayed."""
    commits, failures = _newest(addresses)
    record(commits)
    return commits, failures


def _newest(addresses: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Return the hub's commits, and its errors. All are asked at once, so a silent hub costs one wait."""
    from reprlab.nn import hub

    commits, failures = {}, []
    with ThreadPoolExecutor(len(addresses) or 1) as pool:
        answers = {key: pool.submit(hub.newest_commit, *name_and_revision(key)) for key in sorted(addresses)}
    for address, answer in answers.items():
        try:
            commits[address] = answer.result()
        except InputError as error:
            failures.append(str(error).removeprefix("encoder: "))
    return commits, failures


def _trained_with() -> dict[str, str]:
    """Return the commit that the newest saved model of each encoder records."""
    commits = {}
    folders = (HERE.home / HERE.artifacts / "trained", HERE.home / HERE.models)
    headers = [path for folder in folders for path in folder.rglob("model.json")]
    for path in sorted(headers, key=lambda path: path.stat().st_mtime_ns):
        with suppress(InputError, KeyError):  # it is damaged, or has no encoder
            options, facts = itemgetter("options", "facts")(read_json(path))
            if isinstance(name := facts.get("encoder") or options["encoder"], str) and facts["revision"]:
                commits[address_of(name, options.get("revision"))] = facts["revision"]
    return commits
