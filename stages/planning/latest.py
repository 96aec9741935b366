"""What an input that can change is today: the hash of a file or a download, or an encoder's commit."""

from contextlib import suppress
from typing import Any

from reprlab.data.download import hash_latest
from reprlab.errors import InputError

HUB = "hub://"


def hub_address(options: Any) -> str | None:
    """Return the address of the encoder on the hub that these `options` name, if they name one."""
    name = getattr(options, "encoder", None)
    if not isinstance(name, str) or name in ("auto", "none"):
        return None
    return f"{HUB}{name}@{getattr(options, 'revision', None) or 'main'}"


def latest(address: str) -> str:
    if not address.startswith(HUB):
        return hash_latest(address)
    from reprlab.nn.hub import locate

    name, _, revision = address.removeprefix(HUB).partition("@")
    with suppress(InputError):  # training says why it cannot be had, and stops no other run
        return str(locate(name, revision, ["config.json"])[1])
    return ""
