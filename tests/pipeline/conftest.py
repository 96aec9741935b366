import os

import pytest
from filelock import FileLock

from tests.pipeline.workspace import CHAIN, Workspace


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A workspace after one `reprlab repro`, shared by all test processes. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    path = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "finished"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            Workspace.create(path, **CHAIN).repro()
    return Workspace(path)


@pytest.fixture
def workspace(finished, tmp_path):
    """A copy to change."""
    return finished.copy(tmp_path / "work space")
