"""The tags and descriptions that make a run worth opening in MLflow's UI.

Some of them change with the other runs, so every publish brings them up to date.
"""

import json
import os
import re
from datetime import date
from typing import Any

from pipeline.ready import Setting
from pipeline.records import Record
from pipeline.report.entries import Entry
from pipeline.report.jobs import USE_CASES
from pipeline.report.verdict import ranked_on
from pipeline.tracking import logged_models, logging_runs, stores
from reprlab.data.sources import File
from reprlab.evaluation.catalogue import METRICS, find_metric, written
from reprlab.evaluation.ranking import Standing
from reprlab.models.registry import family_of

VERSION_TAG = "reprlab.format_version"
# The DVC experiments that a run was part of, and the mark of one whose model `reprlab gc` has removed.
EXPERIMENTS, FREED = "dvc_experiments", "reprlab.freed"
# The description that the UI shows and people edit, and our own part of it as we last wrote it.
NOTE, OUR_NOTE = "mlflow.note.content", "reprlab.description"
OUTDATED = "It is no longer a current result, and has no rank."
# The tags that say where a run stands among today's.
PLACES = ("rank", "standing", *(f"{job}{end}" for job in USE_CASES for end in ("", "_rank")))
OUTCOMES = {
    "best": "it is advised",
    "tied": "test cannot tell it from the advised run",
    "ahead": "test puts it ahead of the advised run",
    "behind": "it is behind the advised run",
    "untested": "nothing has tested it",
}
# MLflow cuts a longer tag short, and so would cut the end off what a person wrote.
MAX_TAG_CHARACTERS = 8000
# Format 2 kept no record of our part, which was made of these lines.
_FORMAT_2_LINE = re.compile(
    r"`[^`]+` on [\w-]+, with seed \d+\."
    r"|\*\*It was trained on labels\*\*, so it does not compete with the runs that were not\."
    r"|Rank \d+ on validation by [^.]+\. On test: [-\d.]+(, from [-\d.]+ to [-\d.]+)?\."
    r"|Its `\w+` is \[[\w-]+\]\(#/experiments/\w+/runs/\w+\)\."
)


def describe_runs(client: Any, records: list[Record], entries: list[Entry], run_ids: dict[str, str]) -> None:
    """Bring the tags of the current `records`' runs up to date with `entries`, and mark the others as old."""
    by_name = {entry["run"]: entry for entry in entries}
    experiments = [experiment.experiment_id for experiment in stores.all_pages(client.search_experiments)]
    logged = stores.all_pages(client.search_runs, experiments, f"tags.`{logging_runs.FINGERPRINT}` != ''")
    known = {run.info.run_id: run for run in logged}
    for record in records:
        run, entry = known.pop(run_ids[record.job.name]), by_name.get(record.job.run)
        tags = _tags(client, record, entry, run_ids, run.data.tags)
        if run.info.run_name == _dated(run, record.job.name):  # it is current again
            client.update_run(run.info.run_id, name=record.job.name)
        if "current" not in run.data.tags:  # it is new, or an earlier release logged it
            _add_once(client, run, record, entry)
        if FREED in run.data.tags:
            logging_runs.log_model(client, run.info.run_id, record)
        if record.summary["encodes_new_input"]:
            tags[logged_models.PART] = _log_model_entry(client, run, record, tags)
        # Experiments share the runs that they leave alone.
        if dvc_experiment := os.environ.get("DVC_EXP_NAME"):
            tags[EXPERIMENTS] = " ".join(
                dict.fromkeys([*run.data.tags.get(EXPERIMENTS, "").split(), dvc_experiment])
            )
        _retag(client, run, tags | {FREED: ""})
    for run in filter(stores.is_ours, known.values()):
        name, before = run.info.run_name, run.data.tags
        if name in run_ids:  # so that a name alone means today's run
            client.update_run(run.info.run_id, name=_dated(run, name))
        lines = before.get(OUR_NOTE, f"`{run.data.params.get('model')}` on {run.data.params.get('corpus')}.")
        lasting = [line for line in lines.split("\n\n") if not line.startswith(("Rank ", OUTDATED))]
        note = "\n\n".join([*lasting, OUTDATED])
        _retag(client, run, dict.fromkeys(PLACES, "") | {"current": "false", OUR_NOTE: note})
    logged_models.remove_orphans(client, experiments)


def _dated(run: Any, name: str) -> str:
    """Return the name that tells an earlier run of the job `name` from today's."""
    rows = f", {int(run.data.tags['rows']):,} rows" if "rows" in run.data.tags else ""
    return f"{name} ({date.fromtimestamp(run.info.start_time / 1000)}{rows})"


def _part(record: Record, before: dict[str, str]) -> str:
    """Return which artifact is a run's entry under Models. One that is no longer advised keeps its router."""
    logged = "model" if FREED in before else before.get(logged_models.PART, "model")
    return "router" if Setting.of(record.job).router else logged


def _what_it_does(record: Record, entry: Entry | None, part: str) -> str:
    """Return sentences on what a run's registered model does, for each job that it is ranked for."""
    summary, jobs = record.summary, entry.get("jobs", {}) if entry else {}
    if not summary["encodes_new_input"]:
        return "It has no model to register, since it cannot take new text."
    routes, gives_vectors = part == "router" or summary.get("predicts"), "vector_width" in summary
    sentences = [f"Its model {'routes' if routes else 'gives vectors' if gives_vectors else 'searches'}."]
    if "routing" in jobs and not routes:
        sentences.append(
            f"**It gives no labels.** For that, add `routers: [{record.job.run}]` to params.yaml."
        )
    if "search" in jobs and gives_vectors:
        sentences.append("With the parameter `hits`, it searches.")
    if "topics" in jobs:
        where = "this run's artifact `model`" if routes else "it"
        sentences.append(f"Over HTTP it gives no topics; give the address of {where} to `reprlab topics`.")
    return " ".join(sentences)


def _log_model_entry(client: Any, run: Any, record: Record, tags: dict[str, str]) -> str:
    """Bring a run's entry under the Models tab up to date, and return which of its artifacts that is."""
    before = run.data.tags
    logged, part = before.get(logged_models.PART, "model"), _part(record, before)
    if (
        FREED in before
        or "current" not in before
        or (before.get(VERSION_TAG), logged) != (tags[VERSION_TAG], part)
    ):
        if part == "router":
            logging_runs.log_router(client, run.info.run_id, record)
        logged_models.log(
            client, run, record, part, " ".join(tags[OUR_NOTE].split("\n\n")[:2]), _dataset(record)
        )
    return part


def _retag(client: Any, run: Any, tags: dict[str, str]) -> None:
    """Set those of a run's `tags` that have changed, and remove the empty ones.

    A filter such as `tags.standing != 'behind'` would match an empty tag.
    """
    tags = tags | _note(run.data.tags, tags[OUR_NOTE])
    if changed := {key: value for key, value in tags.items() if value and run.data.tags.get(key) != value}:
        logging_runs.log(client, run.info.run_id, [], {}, changed)
    for key in (key for key, value in tags.items() if not value and key in run.data.tags):
        client.delete_tag(run.info.run_id, key)


def _tags(
    client: Any, record: Record, entry: Entry | None, run_ids: dict[str, str], before: dict[str, str]
) -> dict[str, str]:
    """Return the tags of a current run: its ranks, its rows, its parents, and our part of its description."""
    plan, saw_labels = record.plan, record.summary["uses_labels"]
    metric = entry["ranked_by"] if entry else ""
    standing: Standing = entry["figures"][metric] if entry and metric else {}
    rows, corrections = (
        sum(logging_runs.split_sizes(record).values()),
        logging_runs.data_report(record).get("corrections"),
    )
    corrected = sum(corrections[kind]["count"] for kind in ("added", "relabelled")) if corrections else 0
    origin = f", {corrected:,} of them from corrections" if corrected else ""
    lines = [
        f"`{plan['model']}` on {plan['corpus']}, with seed {plan['seed']}. It had {rows:,} rows{origin}.",
        _what_it_does(record, entry, _part(record, before)),
    ]
    tags = dict.fromkeys(PLACES, "") | {"rows": str(rows), "corrected_rows": str(corrected)}
    tags["failed"] = str(bool(entry and "failure" in entry)).lower()
    for job, place in (entry.get("jobs", {}) if entry else {}).items():
        tags |= {job: place["standing"], f"{job}_rank": f"{place['rank']:03}"}
        lines.append(f"Rank {place['rank']} for {job}: {OUTCOMES[place['standing']]}.")
    if entry and "failure" in entry:
        lines.append(f"**It has failed.** {entry['failure']}")
    if saw_labels:
        lines.append(
            "**It was trained on labels**, so the leaderboard ranks it apart from the runs that were not."
        )
    if "test" in standing:
        bounds = (
            f", from {written(metric, standing['low'])} to {written(metric, standing['high'])}"
            if "low" in standing
            else ""
        )
        lines.append(
            f"Rank {standing['rank']} {ranked_on(standing)} in {find_metric(metric).title}. On test: "
            f"{written(metric, standing['test'])}{bounds}."
        )
    tags |= {"family": family_of(plan["model"]), "saw_labels": str(saw_labels).lower(), "ranked_by": metric}
    for key, parent in plan["parents"].items():
        if parent not in run_ids:  # a night trains it, and does not score it
            lines.append(f"Its `{key}` is {parent}.")
            continue
        info = client.get_run(run_ids[parent]).info
        tags[f"reprlab.{key}_run_id"] = info.run_id
        lines.append(f"Its `{key}` is [{parent}](#/experiments/{info.experiment_id}/runs/{info.run_id}).")
    tags |= {
        "rank": f"{standing['rank']:03}" if standing else "",
        "standing": standing.get("standing") or "best" * (standing.get("rank") == 1),
    }
    return tags | {
        OUR_NOTE: "\n\n".join(lines),
        VERSION_TAG: str(stores.FORMAT_VERSION),
        "current": "true",
    }


def _note(tags: dict[str, str], ours: str) -> dict[str, str]:
    """Put `ours` in the place of the lines that we wrote before. Every line that a person wrote stays."""
    before = tags.get(OUR_NOTE)
    if before == ours:
        return {}
    is_ours = (
        _FORMAT_2_LINE.fullmatch if before is None else set(filter(None, before.split("\n"))).__contains__
    )
    user_text = "\n".join(line for line in tags.get(NOTE, "").split("\n") if not is_ours(line)).strip("\n")
    note = "\n\n".join(filter(None, [ours, user_text]))
    return {NOTE: note} if len(note) <= MAX_TAG_CHARACTERS else {}


def _add_once(client: Any, run: Any, record: Record, entry: Entry | None) -> None:
    """Log a new run's intervals, family, dataset and duration.

    Each step may be repeated, in case a publish is cut off.
    """
    run_id = run.info.run_id
    bounds = [
        (f"test_{metric}_{end}", standing[end], 0)
        for metric, standing in (entry["figures"] if entry and len(entry["seeds"]) == 1 else {}).items()
        for end in ("low", "high")
        if end in standing and metric in METRICS and f"test_{metric}_{end}" not in run.data.metrics
    ]
    logging_runs.log(client, run_id, bounds, {"family": family_of(record.plan["model"])}, {})
    client.log_inputs(run_id, [_dataset(record)])
    if seconds := record.costs.get("train_seconds"):
        client.set_terminated(run_id, end_time=run.info.start_time + round(1000 * seconds))


def _dataset(record: Record) -> Any:
    """Return a record's corpus as an MLflow dataset input."""
    from mlflow.entities import Dataset, DatasetInput, InputTag

    name, sources = record.plan["corpus"], record.recipe["options"]["source"].values()
    sizes = {f"{split}_rows": rows for split, rows in logging_runs.split_sizes(record).items()}
    origin = ", ".join(dict.fromkeys(File(**file).origin for file in sources))
    profile = json.dumps({"num_rows": sum(sizes.values()), **sizes, "width": record.recipe["width"]})
    dataset = Dataset(
        name, record.lineage["data_hash"][:32], "local", json.dumps({"uri": origin}), None, profile
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])
