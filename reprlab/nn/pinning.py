"""The commits that stand for the hub's branches while a model trains.

It is apart from hub.py because every training imports it, and editing that file should retrain only encoders.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_commits: ContextVar[Mapping[str, str]] = ContextVar("pinned_commits")


def address_of(name: str, revision: str | None) -> str:
    """Return the key under which a branch or tag of an encoder is pinned."""
    return f"hub://{name}@{revision or 'main'}"


def name_and_revision(address: str) -> tuple[str, str]:
    """Return what `address_of` was given."""
    name, _, revision = address.removeprefix("hub://").partition("@")
    return name, revision


@contextmanager
def pinned(commits: Mapping[str, str]) -> Iterator[None]:
    """Inside, an encoder whose address is in `commits` is read at that commit, however deep in a model."""
    outer = _commits.set(commits)
    try:
        yield
    finally:
        _commits.reset(outer)


def pinned_commit(name: str, revision: str | None) -> str | None:
    """Return the commit that this branch or tag is pinned to, if it is."""
    return _commits.get({}).get(address_of(name, revision))
