"""The real `dvc` and `reprlab` commands, forked from a process that has imported their libraries.

Importing them anew for each command would take most of the tests' time.
"""

import os
import sys
import tempfile
from functools import cache
from pathlib import Path

ENTRIES = {"dvc": "dvc.cli:main", "reprlab": "pipeline.main:run_here"}
LIBRARIES = (
    "dvc.cli.parser", "dvc.repo", "dvc.repo.reproduce", "dvc.repo.index", "dvc.parsing", "dvc.stage.cache",
    "dvc.scm", "networkx", "gensim", "jinja2", "matplotlib.backends.backend_agg", "matplotlib.figure",
    "mlflow.pyfunc", "mlflow.store.model_registry.sqlalchemy_store", "mlflow.store.tracking.sqlalchemy_store",
    "optuna", "pandas", "plotly.offline", "ruamel.yaml", "typer",
)  # fmt: skip
# A test that edits a copy of our code puts that on PYTHONPATH, and must have it imported anew.
OUR_MODULES = (
    "pipeline.cli", "pipeline.execution.repro", "pipeline.report.first_advice", "pipeline.report.stage",
    "pipeline.tracking.charts", "pipeline.tracking.promotion", "pipeline.tracking.publish",
    "pipeline.tuning.trial", "pipeline.routers", "pipeline.planning",
    "reprlab.models.nade.docnade", "stages.cooccur", "stages.download",
    "stages.evaluate", "stages.plan", "stages.planning.planner", "stages.tokenize", "stages.topics",
    "stages.train",
)  # fmt: skip
SCRIPT = """#!{python} -P
import os, sys
from pkgutil import resolve_name
from pipeline.execution import warm
ours = () if "PYTHONPATH" in os.environ else {ours!r}
code = warm.delegate({entry!r}, (*warm.LIBRARIES, *{libraries!r}, *ours))
sys.exit(resolve_name({entry!r})() if code is None else code)
"""
_FOLDER = tempfile.TemporaryDirectory()


@cache
def commands():
    """A folder to put first on PATH."""
    for name, entry in ENTRIES.items():
        path = Path(_FOLDER.name, name)
        path.write_text(
            SCRIPT.format(python=sys.executable, entry=entry, libraries=LIBRARIES, ours=OUR_MODULES)
        )
        path.chmod(0o755)
    return os.fspath(_FOLDER.name)
