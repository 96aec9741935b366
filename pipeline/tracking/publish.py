"""The publish stage: log to MLflow each current result that it lacks, write the report, show the leaderboard.

A run is known by its fingerprint, so publishing twice adds nothing, and a publish that was cut off is
completed by the next.
"""

from collections.abc import Sequence
from typing import Any

from pipeline.printing import print_rows
from pipeline.records import Record, by_run, current_records
from pipeline.report import page, standings, tables
from pipeline.report.advice import advise, winners
from pipeline.report.verdict import verdict
from pipeline.tracking import logging_runs, stores
from pipeline.tracking.describing import describe_runs
from reprlab import cache
from reprlab.files import hash_json, read_json, read_versioned
from reprlab.models.registry import family_of
from stages.workspace import HERE, Job

# With fewer training rows, a router is fitted in a moment when it is first asked for.
SLOW_ROUTER_ROWS = 1000


def run() -> None:
    records, missing = current_records()
    listed = read_versioned(HERE.standings, "report", standings.FORMAT_VERSION)["runs"]
    entries = [entry for entry in listed if entry["run"] in by_run(records)]
    try:
        run_ids, notes = _update_store(records, entries)
    except stores.Unreachable as error:
        run_ids, notes = {}, [f"Warning: {error} Nothing is lost: the next run logs what it lacks."]
    _prepare_routers(entries)
    page.write(entries, records, missing, run_ids)
    _show(entries, by_run(records))
    if missing:
        print(f"No current result, so not ranked: {', '.join(missing)}")
    print(*notes, f"The report is {HERE.page}.", sep="\n")


def _prepare_routers(entries: list[standings.Entry]) -> None:
    """Fit the router of each advised run now, so that her first `predict` is quick."""
    for members in standings.by_corpus(entries).values():
        if (best := winners(members).get("routing")) and not best[0].get("predicts"):
            job = Job(best[0]["run"])
            key = ["prepared", read_json(job.lineage), read_json(HERE.plan("evaluate"))]
            rows = read_json(HERE.corpora / best[0]["corpus"] / "report.json")["splits"]["train"]["rows"]
            if rows >= SLOW_ROUTER_ROWS and not cache.recall(key):
                from pipeline.trained import TrainedRun
                from reprlab.loading import load

                TrainedRun(load(job.model, trust_code=True), job.model).predictor()
                cache.remember(key, True)


def _update_store(records: list[Record], entries: list[standings.Entry]) -> tuple[dict[str, str], list[str]]:
    """Each job's run id, and what to tell. MLflow is slow to load, so an untouched store is left shut."""
    rule = read_json(HERE.plan("publish"))["promotion"]
    content = hash_json(
        [str(HERE.home), stores.FORMAT_VERSION, [record.fingerprint for record in records], entries]
    )
    if not rule and stores.stamp() and (run_ids := cache.recall(["published", content, stores.stamp()])):
        return run_ids, ["MLflow already has every run; `reprlab ui` shows them."]
    with stores.store() as client:
        run_ids, logged = publish(client, records)
        describe_runs(client, records, entries, run_ids)
        _group_seeds(client, records, entries, run_ids)
        _close_abandoned(client)
        notes = [f"Logged {logged} new runs to MLflow; `reprlab ui` shows them."]
        if rule:
            from pipeline.tracking import promotion

            notes += promotion.promote(client, records, run_ids, **rule)
        cache.remember(["published", content, stores.stamp()], run_ids)
    return run_ids, notes


def publish(client: Any, records: Sequence[Record]) -> tuple[dict[str, str], int]:
    """Each job's run id, and how many runs were new."""
    corpora = dict.fromkeys(record.plan["corpus"] for record in records)
    runs = {corpus: stores.Runs(client, corpus, logging_runs.FINGERPRINT) for corpus in corpora}
    run_ids: dict[str, str] = {}
    logged = 0
    for record in records:
        info = logging_runs.open_run(runs[record.plan["corpus"]], record).info
        if info.status != "FINISHED":
            logging_runs.complete(client, info.run_id, record, run_ids)
            logged += 1
        run_ids[record.job.name] = info.run_id
    return run_ids, logged


def _group_seeds(
    client: Any, records: list[Record], entries: list[standings.Entry], run_ids: dict[str, str]
) -> None:
    """A parent for each run that has several seeds, with their mean and spread."""
    seeds = by_run(records)
    repeated = [entry for entry in entries if len(entry["seeds"]) > 1]
    for corpus in dict.fromkeys(entry["corpus"] for entry in repeated):
        members = [entry for entry in repeated if entry["corpus"] == corpus]
        groups = stores.Runs(client, corpus, "reprlab.seeds_of")
        for entry in members:
            first, children = seeds[entry["run"]][0], [run_ids[r.job.name] for r in seeds[entry["run"]]]
            parent = groups.ensure(first.fingerprint, f"{entry['run']} (seeds)", {})
            if parent.data.tags.get("reprlab.children") == ",".join(children):
                continue
            names = {"validation": "validation_{}", "test": "test_{}", "spread": "test_{}_std"}
            names |= {"low": "test_{}_low", "high": "test_{}_high"}
            metrics: Any = entry["figures"].items()
            points = [
                (name.format(m), f[key], 0) for m, f in metrics for key, name in names.items() if key in f
            ]
            parameters = logging_runs.parameters(first) | {"seed": "several"}
            logging_runs.log(
                client,
                parent.info.run_id,
                points,
                parameters,
                {
                    "reprlab.seeds": entry["seeds"],
                    "family": family_of(entry["model"]),
                    "saw_labels": str(entry["uses_labels"]).lower(),
                },
            )
            for child in children:
                client.set_tag(child, "mlflow.parentRunId", parent.info.run_id)
            client.set_terminated(parent.info.run_id)
            client.set_tag(parent.info.run_id, "reprlab.children", ",".join(children))


def _close_abandoned(client: Any) -> None:
    """Runs that the flow opened here, whose training then failed or was given up."""
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    ours = f"tags.`reprlab.workspace` = '{stores.workspace_id()}' and attributes.status = 'RUNNING'"
    for abandoned in client.search_runs(experiments, ours):
        client.set_terminated(abandoned.info.run_id, "KILLED")


def _show(entries: list[standings.Entry], records: dict[str, list[Record]]) -> None:
    for corpus, members in standings.by_corpus(entries).items():
        print(f"\n{corpus}")
        print_rows(tables.rows(members))
        print("", *verdict(members), sep="\n")
        for card in advise(members, records):
            print(
                f"\n{card.job}, use {card.run}.", *card.sentences, *filter(None, [card.command]), sep="\n  "
            )
    print(f"\n{tables.legend(entries)}")
