"""Nothing that a release offered may disappear."""

import inspect
from importlib import import_module

import pytest

from tests.formats import surface
from tests.formats.make import FOLDER

SNAPSHOTS = sorted(FOLDER.glob("surface-*.txt"))


def lost_from_call(released, function):
    """Why a call that was written for the released arguments could now fail."""

    def by_place(words):
        return [word.rstrip("=") for word in words[: [*words, "*"].index("*")]]

    now = surface.arguments(function)
    if by_place(now)[: len(by_place(released))] != by_place(released):
        yield "its arguments have moved"
    yield from (f"{word} is gone" for word in released if word != "*" and not {word, f"{word}="} & set(now))
    yield from (f"{word} is now required" for word in now if word[-1] not in "=*" and word not in released)


def lost_from_python(module, name, *released):
    owner, _, member = name.partition(".")
    try:
        value = getattr(import_module(module), owner)
    except (ImportError, AttributeError):
        return ["it is gone"]
    if member and member not in surface.members(value):
        return ["it is gone"]
    value = getattr(value, member, None) if member else value
    # The package's own names are listed bare, and again with their arguments where they are defined.
    is_function = module != "reprlab" and callable(value) and inspect.isroutine(inspect.unwrap(value))
    return list(lost_from_call(released, value)) if released or is_function else []


def losses(lines):
    now = {(kind, name): words for kind, name, *words in surface.settings()}
    for kind, name, *words in map(str.split, lines):
        if kind == "python":
            yield from (f"{name}.{words[0]}: {why}" for why in lost_from_python(name, *words))
        elif (kind, name) not in now:
            yield f"{kind} {name} is gone"
        else:
            yield from (f"{kind} {name}: {word} is gone" for word in words if word not in now[kind, name])


@pytest.mark.parametrize("snapshot", SNAPSHOTS, ids=lambda path: path.stem)
def test_every_released_name_is_still_there(snapshot):
    assert list(losses(snapshot.read_text(encoding="utf-8").splitlines())) == []


@pytest.mark.parametrize(
    "line",
    [
        "command vanished",
        "command init --vanished",
        "model docnade vanished",
        "params corpus vanished",
        "python reprlab.vanished name",
        "python reprlab.models.base Model.vanished",
        "python reprlab.fitting fit corpus model",
        "python reprlab.fitting fit model corpus * vanished=",
        "python reprlab.fitting fit model",
    ],
)
def test_a_loss_is_noticed(line):
    assert SNAPSHOTS and list(losses([line]))
