import os

import pytest
from filelock import FileLock

from tests.pipeline import browsing
from tests.pipeline.workspace import CHAIN, QUICK, Workspace


def shared(tmp_path_factory, name, make):
    """A workspace that is made once for all test processes. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    path = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            make(path)
    return Workspace(path)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """After one `reprlab repro`."""
    return shared(tmp_path_factory, "finished", lambda path: Workspace.create(path, **CHAIN).repro())


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    return shared(tmp_path_factory, "reported", browsing.make_reported)


@pytest.fixture
def desk(tmp_path_factory, tmp_path):
    """A copy of a workspace with one run, `words`, which is its champion."""

    def make(path):
        runs = {"words": {"model": "tfidf", "corpus": "themes"}}
        Workspace.create(path, runs=runs, promotion={"jobs": ["routing"]}, evaluation=QUICK).repro()
        (path / "new.txt").write_text("hammer drill spade")

    return shared(tmp_path_factory, "promoted", make).copy(tmp_path / "desk")


@pytest.fixture
def workspace(finished, tmp_path):
    """A copy to change."""
    return finished.copy(tmp_path / "work space")


@pytest.fixture(scope="module")
def browser():
    if not (opened := browsing.chromium()):
        pytest.skip("needs chromium and chromedriver")
    with opened:
        yield opened
