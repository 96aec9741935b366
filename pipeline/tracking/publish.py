"""The publish stage: log to MLflow each current result that it lacks, write the report, give the advice.

A run is known by its fingerprint, so publishing twice adds nothing, and a publish that was cut off is
completed by the next.
"""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from pipeline import field, ready, themes
from pipeline.records import Record, by_run, current_records
from pipeline.report import page, standings, terminal
from pipeline.report.entries import Entry, by_leaderboard
from pipeline.report.jobs import advised_runs
from pipeline.report.news import data_news, write_news
from pipeline.report.ready_runs import make_ready
from pipeline.tracking import linking, logging_runs, stores, ui
from pipeline.tracking.describing import describe_runs
from reprlab import cache
from reprlab.files import hash_json, link_or_copy, read_json, read_versioned
from reprlab.models.registry import family_of
from stages.plan import stored_plans
from stages.workspace import HERE

ALL_LOGGED = "MLflow already has every run; `reprlab ui` shows them."


def run() -> None:
    """Make the current results ready, log them to MLflow, write the page, and print the advice."""
    records, missing = current_records()
    listed = read_versioned(HERE.standings, "report", standings.FORMAT_VERSION)["runs"]
    entries = [entry for entry in listed if entry["run"] in by_run(records)]
    if len(entries) < len(listed) or not any("jobs" in entry for entry in entries):  # they are out of date
        standings.rank_for_jobs(entries, records)
    news, is_first = data_news(records), not ready.index()["is_finished"]
    make_ready(records, entries, missing)
    left = field.left(missing)
    missing, scope = [job for job in missing if job not in left], _note_scope(len(records), left)
    news += themes.update(advised_runs(entries))
    try:
        stored = _update_store(records, entries)
    except stores.Unreachable as error:
        stored = StoreState({}, f"Warning: {error} Nothing is lost: the next run logs what it lacks.", [], {})
    failed = [f"No current result, so not ranked: {', '.join(missing)}"] if missing else []
    latest = write_news(records, news, stored.outcomes, failed, is_first=is_first)
    lasting = themes.listed(advised_runs(entries))
    page.write(
        entries, records, page.Night(missing, scope, latest, lasting, stored.run_ids, stored.champions)
    )
    cache.free([cache.PASSING])
    linking.link_equal_files()
    terminal.say(stored.note, *news, *stored.outcomes)
    terminal.show_advice(entries, by_run(records))
    terminal.say(
        scope, *failed, f"The report is {HERE.page}, and `reprlab leaderboard` prints every run's scores."
    )


def _note_scope(updated: int, left: list[str]) -> str:
    """Record a run of the whole field. If jobs were `left` behind, keep its page, and return a sentence."""
    last = field.read()
    if not (left and last):
        if HERE.home.resolve() == HERE.root.resolve():
            field.record_whole(stored_plans())
        HERE.field_page.unlink(missing_ok=True)
        return ""
    if HERE.page.exists() and not HERE.field_page.exists():
        link_or_copy(HERE.page, HERE.field_page)
    return (
        f"Only the {updated} runs in use were scored on today's data, and only they are ranked. "
        f"All {updated + len(left)} were last compared on {last['day']}; see {HERE.field_page}."
    )


class StoreState(NamedTuple):
    """What MLflow holds after a publish."""

    # Each job's run id.
    run_ids: dict[str, str]
    note: str
    # A sentence on each of today's contests; and for each corpus and job, the history of its champion.
    outcomes: list[str]
    champions: dict[str, dict[str, Any]]


def _update_store(records: list[Record], entries: list[Entry]) -> StoreState:
    """Log and describe the `records` in MLflow, and promote any that params.yaml asks for.

    MLflow is slow to load, so an untouched store is left shut.
    """
    experiment = os.environ.get("DVC_EXP_NAME")
    rule = None if experiment else read_json(HERE.plan("publish"))["promotion"]  # a trial deploys nothing
    fingerprints = [record.fingerprint for record in records]
    routers = HERE.router_index.exists() and read_json(HERE.router_index)
    content = hash_json([str(HERE.home), stores.FORMAT_VERSION, fingerprints, entries, routers, experiment])
    if not rule and stores.stamp() and (known_ids := cache.recall(["published", content, stores.stamp()])):
        return StoreState(known_ids, ALL_LOGGED, [], {})
    with stores.store() as client:
        run_ids, logged = publish(client, records)
        describe_runs(client, records, entries, run_ids)
        _group_seeds(client, records, entries, run_ids)
        _close_abandoned(client)
        ui.save_views(client, entries)
        outcomes, champions = [], {}
        if rule:
            from pipeline.tracking import promotion, registry

            outcomes = promotion.promote(client, records, entries, run_ids, rule)
            champions = {corpus: registry.history(client, corpus) for corpus in by_leaderboard(entries)}
        else:
            cache.remember(["published", content, stores.stamp()], run_ids)
    return StoreState(
        run_ids,
        f"Logged {logged} new runs to MLflow; `reprlab ui` shows them." if logged else ALL_LOGGED,
        outcomes,
        champions,
    )


def publish(client: Any, records: Sequence[Record]) -> tuple[dict[str, str], int]:
    """Log each of the `records` that MLflow lacks. Return each job's run id, and how many runs were new."""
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


def _group_seeds(client: Any, records: list[Record], entries: list[Entry], run_ids: dict[str, str]) -> None:
    """Give each run that has several seeds a parent in MLflow, with their mean and spread."""
    seeds = by_run(records)
    repeated, current = [entry for entry in entries if len(entry["seeds"]) > 1], set()
    for corpus in dict.fromkeys(entry["corpus"] for entry in repeated):
        members = [entry for entry in repeated if entry["corpus"] == corpus]
        groups = stores.Runs(client, corpus, "reprlab.seeds_of")
        for entry in members:
            first, children = seeds[entry["run"]][0], [run_ids[r.job.name] for r in seeds[entry["run"]]]
            parent = groups.ensure(
                first.fingerprint, f"{entry['run']} (seeds)", {"reprlab.workspace": stores.workspace_id()}
            )
            current.add(parent.info.run_id)
            if parent.data.tags.get("reprlab.children") == ",".join(children):
                continue
            names = {"validation": "validation_{}", "test": "test_{}", "spread": "test_{}_std"}
            names |= {"low": "test_{}_low", "high": "test_{}_high"}
            metrics: Any = entry["figures"].items()
            points = [
                (name.format(metric), standing[key], 0)
                for metric, standing in metrics
                for key, name in names.items()
                if key in standing
            ]
            parameters = logging_runs.parameters(first) | {"seed": "several"}
            tags = {
                "reprlab.seeds": entry["seeds"],
                "family": family_of(entry["model"]),
                "saw_labels": str(entry["uses_labels"]).lower(),
            }
            logging_runs.log(client, parent.info.run_id, points, parameters, tags)
            for child in children:
                client.set_tag(child, "mlflow.parentRunId", parent.info.run_id)
            client.set_terminated(parent.info.run_id)
            client.set_tag(parent.info.run_id, "reprlab.children", ",".join(children))
    experiments = [stores.experiment_id(client, corpus) for corpus in {entry["corpus"] for entry in entries}]
    query = "tags.`reprlab.seeds_of` != ''"
    for group in stores.all_pages(client.search_runs, experiments, query) if experiments else ():
        is_current = group.info.run_id in current
        tag = str(is_current).lower()
        if (is_current or stores.is_ours(group)) and group.data.tags.get("current") != tag:
            client.set_tag(group.info.run_id, "current", tag)


def _close_abandoned(client: Any) -> None:
    """Mark as killed the runs that the flow opened here, whose training then failed or was given up."""
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    query = f"tags.`reprlab.workspace` = '{stores.workspace_id()}' and attributes.status = 'RUNNING'"
    for abandoned in client.search_runs(experiments, query):
        client.set_terminated(abandoned.info.run_id, "KILLED")
