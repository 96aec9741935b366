import os
import sys

import pytest
from hypothesis import HealthCheck, settings

import reprlab
from pipeline import environment
from pipeline.main import main
from tests.samples import write_csv

# Test processes run side by side.
os.environ.setdefault("OMP_NUM_THREADS", "1")
for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "REPRLAB_MIRROR", "DVC_ROOT", "REPRLAB_VECTORS"):
    os.environ.pop(name, None)
os.environ["COLUMNS"] = "1000"  # no sentence that a test looks for is wrapped
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": os.devnull}  # no test needs the hub
environment.prepare()

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI, a test that lacks a program fails."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_homes(tmp_path_factory):
    """No test reads or writes the developer's own caches and servers."""
    home = tmp_path_factory.mktemp("home")
    os.environ["REPRLAB_CACHE"] = str(home / "cache")
    os.environ["PREFECT_HOME"] = str(home / "prefect")
    os.environ["DVC_SITE_CACHE_DIR"] = str(home / "dvc")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = write_csv(tmp_path_factory.mktemp("corpus") / "themes.csv")
    return reprlab.read_corpus(path, text="text", label="label")


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run the real entry point in an empty folder. Gives the output, or the message of an expected error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["reprlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == code, printed
        return printed.err if code else printed.out

    return run
