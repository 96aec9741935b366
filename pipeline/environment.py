"""Settings for the tools that we start. A value that the user has set wins."""

import os
import sys
from pathlib import Path

DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    # Idle threads sleep after a moment. By default they spin for milliseconds, and starve a busy machine.
    "GOMP_SPINCOUNT": "2000",
    "KMP_BLOCKTIME": "0",
    "OPENBLAS_THREAD_TIMEOUT": "16",
    # glibc keeps freed arrays of up to 32 MB for the next ones, and does not map and clear their pages anew.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    # With MLflow's own defaults, a dead server blocks each call for four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_UV_AUTO_DETECT": "false",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # The job runners of MLflow's server cost half a minute and gigabytes, and we use none.
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
}


def prepare() -> None:
    """Set the environment variables that the tools need, and put this Python's scripts first on PATH."""
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)
    # dvc.yaml finds `reprlab` through PATH, and it must be this one even if no environment is activated.
    scripts = str(Path(sys.executable).parent)
    if not os.environ.get("PATH", "").startswith(scripts + os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + os.environ.get("PATH", "")
    # A temporary copy for `dvc exp run --temp` lacks the data files that git ignores.
    if "DVC_ROOT" in os.environ:
        os.environ["REPRLAB_WORKSPACE"] = os.environ["DVC_ROOT"]


def pipeline_process() -> int | None:
    """Return the id of the `dvc repro` or flow that this stage belongs to, if there is one."""
    if owner := os.environ.get("REPRLAB_OWNER"):
        return int(owner)
    if "DVC_STAGE" not in os.environ:
        return None
    import psutil

    # DVC starts a stage through a shell, which may or may not still be there.
    parent = psutil.Process(os.getppid())
    return parent.ppid() if parent.name().endswith("sh") else parent.pid


def tool(module: str, *arguments: str) -> list[str]:
    """Return the command that runs `module` with `arguments` in this Python.

    It passes `-P`, so that a user's own `pipeline.py` cannot shadow this package.
    """
    return [sys.executable, "-P", "-m", module, *arguments]
