"""While the flow runs, send learning curves and finished results to MLflow.

Stages still only write files. Whatever is missed here, the publish stage logs.
"""

import json
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stages.workspace import HERE

LOOK_SECONDS, RETRY_SECONDS = 3, 15


@contextmanager
def following() -> Iterator[None]:
    """While the block runs, send new epochs and results to MLflow from a background thread."""
    done = threading.Event()
    thread = threading.Thread(target=_follow, args=(done,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
    thread.join()


def _follow(done: threading.Event) -> None:
    sent, pause = _stamps(), LOOK_SECONDS
    while not done.wait(pause):
        try:
            stamps = _stamps()
            if changed := {path for path, stamp in stamps.items() if sent.get(path) != stamp}:
                _send(changed)
            sent, pause = stamps, LOOK_SECONDS
        except Exception as error:  # a server that is down, or a file that DVC is just moving
            logging.getLogger("reprlab").debug("Not sent to MLflow yet: %s", error)
            pause = RETRY_SECONDS


def _stamps() -> dict[Path, int]:
    """Return when each learning curve and each result was last written."""
    files = [*HERE.state("training").glob("*/epochs.jsonl"), *Path("results").glob("[!.]*/metrics.json")]
    return {path: path.stat().st_mtime_ns for path in files}


def _send(changed: set[Path]) -> None:
    from pipeline import field
    from pipeline.records import current_records, planned_jobs
    from pipeline.tracking import logging_runs, publish, stores

    with stores.store() as client:
        jobs = planned_jobs()
        unscored = field.left(jobs)  # their runs would never finish
        for planned in (jobs[name] for name in jobs if name not in unscored):
            path = HERE.state("training", planned.lineage["fingerprint"], "epochs.jsonl")
            if path not in changed or not path.exists():
                continue
            # A resumed training repeats the epochs since its checkpoint, and a crash may cut a line short.
            lines = path.read_text(encoding="utf-8").splitlines()
            rows = [json.loads(line[line.rfind("{") :]) for line in lines if line.endswith("}")]
            history = list({(row["phase"], row["epoch"]): row for row in rows}.values())
            runs = stores.Runs(client, planned.plan["corpus"], logging_runs.FINGERPRINT)
            run_id = logging_runs.open_run(runs, planned).info.run_id
            points = logging_runs.unlogged(client, run_id, logging_runs.curves(history))
            # A parameter can never change, and training may yet choose those that are open.
            settled = {
                key: value for key, value in logging_runs.parameters(planned).items() if value is not None
            }
            logging_runs.log(client, run_id, points, settled, {})
        if any(path.name == "metrics.json" for path in changed):
            publish.publish(client, current_records()[0])
