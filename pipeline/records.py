"""The results made from today's plans, data and parents. Nothing else is ranked or logged."""

from dataclasses import dataclass
from typing import Any

from reprlab.files import hash_json, read_json, read_versioned
from stages import lineage, paths
from stages.paths import Job

# The newest format of `results/` that is read here; stages/evaluate.py writes it.
RESULTS_VERSION = 1


@dataclass(frozen=True)
class Record:
    job: Job
    lineage: dict[str, Any]
    recipe: dict[str, Any]
    metrics: dict[str, dict[str, float]]
    summary: dict[str, Any]

    @property
    def plan(self) -> dict[str, Any]:
        return self.lineage["plan"]

    def pictures(self) -> dict[str, Any]:
        from safetensors.numpy import load_file

        return load_file(self.job.results / "details/pictures.safetensors")

    def examples(self, split: str) -> dict[str, list[Any]]:
        """Each held-out example's id and scores."""
        from pyarrow.parquet import ParquetFile

        path = self.job.results / f"details/{split}.parquet"
        return ParquetFile(path).read().to_pydict() if path.exists() else {}

    @property
    def fingerprint(self) -> str:
        """Of the model and of how it was scored."""
        return hash_json([self.lineage["fingerprint"], self.summary["plan"]])


def current_records() -> tuple[list[Record], list[str]]:
    """The records, parents first, and the names of the runs that have none."""
    names = read_json(paths.plan("report"))["runs"]
    expected = expected_lineages()
    records = [record for name in names if name in expected and (record := _read(Job(name), expected[name]))]
    return records, [name for name in names if all(record.job.run != name for record in records)]


def expected_lineages() -> dict[str, dict[str, Any]]:
    """What each run's lineage is or will be, for the runs whose corpus is up to date."""
    expected: dict[str, dict[str, Any]] = {}
    for name in read_json(paths.plan("report"))["runs"]:
        plan = read_json(paths.plan("train", name))
        recipe = paths.RECIPES / f"{plan['corpus']}.json"
        if not recipe.exists() or not set(plan["parents"].values()) <= set(expected):
            continue
        made = read_json(recipe)
        if made["plan"] == hash_json(read_json(paths.plan("tokenize", plan["corpus"]))):
            parents = {key: expected[parent] for key, parent in plan["parents"].items()}
            expected[name] = lineage.describe(name, plan, made["data_hash"], parents)
    return expected


def _read(job: Job, expected: dict[str, Any]) -> Record | None:
    summary_file = job.results / "details/summary.json"
    if not (job.lineage.exists() and summary_file.exists() and (job.results / "metrics.json").exists()):
        return None
    actual = read_versioned(job.lineage, "lineage record", lineage.FORMAT_VERSION)
    summary = read_versioned(summary_file, "result", RESULTS_VERSION)
    if not actual["fingerprint"] == summary["model_fingerprint"] == expected["fingerprint"]:
        return None
    if summary["plan"] != hash_json(read_json(paths.plan("evaluate"))):
        return None
    recipe = read_json(paths.RECIPES / f"{actual['plan']['corpus']}.json")
    return Record(job, actual, recipe, read_json(job.results / "metrics.json"), summary)
