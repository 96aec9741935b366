"""The results made from today's plans, data and parents. Nothing else is ranked or logged."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline import field
from reprlab.files import hash_json, read_json, read_versioned
from stages import costs
from stages.planning import lineage
from stages.planning.records import Lineage, Recipe, Summary, TrainingPlan
from stages.workspace import HERE, Job

# The newest format of `results/` that is read here; stages/evaluate.py writes it.
RESULTS_VERSION = 2


@dataclass(frozen=True)
class Planned:
    """A training that is done, under way or still to come."""

    job: Job
    lineage: Lineage
    recipe: Recipe
    # The hash of the evaluation's settings and code.
    protocol: str

    @property
    def plan(self) -> TrainingPlan:
        """Return the settings and code hash that the job is trained with."""
        return self.lineage["plan"]

    @property
    def rows_hash(self) -> str:
        """The hash of the rows and splits, which is the same however they were tokenised."""
        return self.recipe.get("rows_hash", self.recipe["data_hash"])

    @property
    def fingerprint(self) -> str:
        """Return a hash of the model and of how it is scored."""
        return hash_json([self.lineage["fingerprint"], self.protocol])


@dataclass(frozen=True)
class Record(Planned):
    """A finished training, with its metrics by split and the summary of its evaluation."""

    metrics: dict[str, dict[str, float]]
    summary: Summary
    # Where its per-document scores lie, if not in this workspace's results.
    scores: Path | None = None

    @cached_property
    def costs(self) -> dict[str, Any]:
        """Return the training's time and memory, or an empty dict if it ran in another workspace."""
        return costs.read(self.lineage["fingerprint"])

    def pictures(self) -> dict[str, Any]:
        """Return the arrays that the evaluation saved for drawing, by name."""
        from safetensors.numpy import load_file

        return load_file(self.job.results / "details/pictures.safetensors")

    def examples(self, split: str) -> dict[str, list[Any]]:
        """Return the ids and scores of the examples of `split`, by column; empty if there are none."""
        from pyarrow.parquet import ParquetFile

        path = (self.scores or self.job.results / "details") / f"{split}.parquet"
        return ParquetFile(path).read().to_pydict() if path.exists() else {}


def current_records() -> tuple[list[Record], list[str]]:
    """Return the up-to-date records, parents first, and the names of the jobs that have none."""
    records = [record for planned in planned_jobs().values() if (record := read_record(planned))]
    done = {record.job.name for record in records}
    return records, [name for name in read_json(HERE.plan("report"))["jobs"] if name not in done]


def planned_jobs() -> dict[str, Planned]:
    """Return the jobs whose corpus is up to date, by name, each with the lineage it has or will have."""
    jobs: dict[str, Planned] = {}
    protocol = hash_json(read_json(HERE.plan("evaluate")))
    for name in read_json(HERE.plan("report"))["jobs"]:
        plan = read_json(HERE.plan("train", name))
        path = HERE.recipe(plan["corpus"])
        if not path.exists() or not set(plan["parents"].values()) <= set(jobs):
            continue
        recipe = read_json(path)
        if recipe["plan"] == hash_json(read_json(HERE.plan("tokenize", plan["corpus"]))):
            parents = {key: jobs[parent].lineage for key, parent in plan["parents"].items()}
            jobs[name] = Planned(
                Job(name), lineage.describe(name, plan, recipe["data_hash"], parents), recipe, protocol
            )
    return jobs


def read_record(planned: Planned) -> Record | None:
    """Return the stored result of `planned`, or None if it is missing or was made from another plan."""
    job = planned.job
    summary_file = job.results / "details/summary.json"
    if not all(path.exists() for path in (job.lineage, summary_file, job.results / "metrics.json")):
        return None
    if read_json(job.lineage).get("fingerprint") != planned.lineage["fingerprint"]:
        return None
    actual = read_versioned(job.lineage, "lineage record", lineage.FORMAT_VERSION)
    summary = read_versioned(summary_file, "result", RESULTS_VERSION)
    if (summary["model_fingerprint"], summary["plan"]) != (actual["fingerprint"], planned.protocol):
        return None
    return Record(
        job, actual, planned.recipe, planned.protocol, read_json(job.results / "metrics.json"), summary
    )


def fingerprints_left_behind() -> dict[str, str]:
    """Return, by its fingerprint, the job of each result of the whole field that a night has not updated."""
    last = field.read()
    paths = {name: Job(name).results / "details/summary.json" for name in (last["left"] if last else [])}
    summaries = {name: read_json(path) for name, path in paths.items() if path.exists()}
    return {hash_json([s["model_fingerprint"], s["plan"]]): name for name, s in summaries.items()}


def by_run(records: list[Record]) -> dict[str, list[Record]]:
    """Return `records` grouped by run. Their order is kept, so a run's own seed precedes its extra ones."""
    runs: dict[str, list[Record]] = {}
    for record in records:
        runs.setdefault(record.job.run, []).append(record)
    return runs
