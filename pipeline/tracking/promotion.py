"""Keep the MLflow registry's alias `champion` on the best model so far, for each corpus and job."""

import json
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline import holding, label_history
from pipeline.records import Record, by_run
from pipeline.report.advice import score_with_interval
from pipeline.report.entries import Entry, by_leaderboard
from pipeline.report.jobs import champion_name, place_in_search_rule, winners
from pipeline.report.standings import best_retrieval
from pipeline.tracking import addresses, logging_runs, registry
from pipeline.tracking.registry import ALIAS, LEARNED, PROMOTED
from pipeline.trained import TrainedRun
from reprlab import cache
from reprlab.data.words import normalise
from reprlab.errors import InputError
from reprlab.evaluation import contest
from reprlab.evaluation.catalogue import find_metric, written
from reprlab.evaluation.contest import Entrant, Verdict
from reprlab.evaluation.ranking import merit
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.files import hash_path, read_json, read_versioned
from reprlab.loading import load
from reprlab.routing.probe import RoutingModel
from stages.workspace import HERE


def promote(
    client: Any, records: list[Record], entries: list[Entry], run_ids: dict[str, str], rule: dict[str, Any]
) -> list[str]:
    """Hold each contest that the `rule` of params.yaml asks for, and return a sentence on each outcome.

    Args:
        client: An MLflow client.
        records: The finished runs.
        entries: Their standings.
        run_ids: Their ids in MLflow, by their names.
        rule: The `promotion` section.
    """
    sentences, firsts = [], {run: seeds[0] for run, seeds in by_run(records).items()}
    usable = [e for e in entries if "failure" not in e and firsts[e["run"]].summary["encodes_new_input"]]
    usable = [e for e in usable if not rule["runs"] or e["run"] in rule["runs"]]
    for corpus, job, found in _challengers(entries, usable, firsts, rule):
        name = champion_name(corpus, job)
        try:
            if isinstance(found, str):
                raise InputError(found)
            entry, metric = found
            field = {run_ids[e["run"]]: e for e in entries if e.get("board") == entry.get("board")}
            outcome = _Contest(
                client, name, job, firsts[entry["run"]], entry, metric, run_ids[entry["run"]], field
            ).hold(rule["margin"])
        except InputError as error:
            outcome = f"nothing is promoted. {error}"
        registry.note_contest(
            client, name, "" if isinstance(found, str) else run_ids[found[0]["run"]], outcome
        )
        sentences.append(f"models:/{name}@{ALIAS}: {outcome}")
    return sentences


def _challengers(
    entries: list[Entry], usable: list[Entry], firsts: dict[str, Record], rule: dict[str, Any]
) -> list[tuple[str, str, tuple[Entry, str] | str]]:
    """Return for each corpus and job its challenger and metric, or the reason why it has none."""
    if not (metric := rule["metric"]):
        boards = {corpus: winners(members) for corpus, members in by_leaderboard(usable).items()}
        return [(c, job, won[job]) for c, won in boards.items() for job in rule["jobs"] if job in won]
    found: list[tuple[str, str, tuple[Entry, str] | str]] = []
    for corpus in dict.fromkeys(entry["corpus"] for entry in entries):
        field = [e for e in usable if e["corpus"] == corpus and "validation" in e["figures"].get(metric, {})]
        field = [e for e in field if rule["runs"] or not e["uses_labels"]]
        if len({firsts[e["run"]].summary.get(find_metric(metric).compares_within or "") for e in field}) > 1:
            found.append(
                (corpus, "", f"The runs' {metric} is of several kinds. Name one kind in promotion.runs.")
            )
        elif field:
            field.sort(key=lambda e: list(firsts).index(e["run"]))  # of equals, the first in params.yaml
            found.append(
                (corpus, "", (max(field, key=lambda e: merit(metric, e["figures"][metric])), metric))
            )
        else:
            found.append((corpus, "", f"No candidate has a validation {metric}."))
    return found


@dataclass
class _Contest:
    """For the registered model `name`. Without a `job`, the run's own model competes on the `metric`."""

    client: Any
    name: str
    job: str
    record: Record
    entry: Entry
    metric: str
    run_id: str
    # Today's runs on the same rows, by their ids in MLflow.
    field: dict[str, Entry]

    def hold(self, margin: float) -> str:
        """Hold the contest, move the alias if the challenger wins by `margin`, and say what happened."""
        run, holder = self.record.job.name, registry.holder(self.client, self.name)
        if not holder:
            return self._crown(self._first())
        stays = f"version {holder.version} stays the {ALIAS}"
        later = (v for v in registry.versions(self.client, self.name) if int(v.version) > int(holder.version))
        undone = [other for other in later if other.tags.get(PROMOTED) == "true"]
        is_by_hand = bool(undone) or PROMOTED not in holder.tags
        if self.job == "routing" and holder.tags.get("job", "") != self.job and not self._routes(holder):
            if not is_by_hand:
                return self._crown(f"Version {holder.version} gives vectors, and no labels.")
            return (
                f"{stays}, because it was chosen by hand. But it gives vectors, and no labels. Name its run "
                "under `routers` in params.yaml and register it again, or remove the alias."
            )
        if holder.run_id == self.run_id:
            return f"{run} is the {ALIAS}, as version {holder.version}."
        if fault := self._fault(holder):
            return self._crown(f"Version {holder.version} {fault}")
        if same := [other.version for other in undone if other.run_id == self.run_id]:
            return (
                f"{stays}, because the alias was moved back from version {same[0]}, which is today's {run}."
            )
        if self.job == "search" and not self.metric:
            model = self.client.get_run(holder.run_id).data.params.get("model") if holder.run_id else None
            if is_by_hand or place_in_search_rule(self.entry["model"]) >= place_in_search_rule(model or ""):
                return f"{stays}, because the corpus has no queries to test it on."
            return self._crown("Without queries to test on, the champion follows the advice.")
        try:
            verdict = self._against(holder, margin)
            if verdict.wins and undone and not self._against(undone[-1], margin).wins:
                version = self._register(self._figures(verdict, holder))
                return (
                    f"{stays}, because the alias was moved back from version "
                    f"{undone[-1].version}, and {run} is "
                    f"no better than that. It beats the {ALIAS}, and waits as version {version}."
                )
        except InputError as error:
            return f"{stays}, because it cannot be compared with {run}. {error}"
        if verdict.wins:
            return self._crown(self._figures(verdict, holder))
        why = (
            "is worse"
            if verdict.high < 0
            else "leads by too little"
            if verdict.low > 0
            else "is not surely better"
        )
        return f"{stays}, because {run} {why}. {self._figures(verdict, holder)}"

    def _first(self) -> str:
        """Return what is known of a first champion, which has no rival."""
        rows = sum(logging_runs.split_sizes(self.record).values())
        is_tested = "test" in self.entry["figures"].get(self.metric, {})
        title = is_tested and find_metric(self.metric).title
        score = f" {title} on test: {score_with_interval(self.entry, self.metric)}." if is_tested else ""
        return f"It is the first, from a corpus of {rows:,} rows.{score}"

    def _fault(self, version: Any) -> str:
        """Return why a champion must go without a contest, as the end of a sentence, or ""."""
        if entry := self.field.get(version.run_id):
            return f"has failed. {entry['failure']}" if "failure" in entry else ""
        corpus_name = self.record.plan["corpus"]
        plan = read_json(HERE.plan("tokenize", corpus_name))
        if version.creation_timestamp / 1000 < label_history.last_forgetting(plan):
            return "may have learned from a row that is forgotten."
        accepted = holding.retired_classes(corpus_name)
        key = ["fault", self.record.fingerprint, self.job, version.source, version.run_id, sorted(accepted)]
        if (fault := cache.recall(key)) is None:
            fault = ""
            with suppress(InputError):  # the contest will say why it cannot be compared
                fault = self._retired(version, accepted) if self.job == "routing" else self._failure(version)
            cache.remember(key, fault)
        return fault

    def _retired(self, version: Any, accepted: set[str]) -> str:
        """Return a version's classes that are retired: lost and `accepted`, mapped away, or relabelled."""
        champion = self._entrant(version)
        meant = {*accepted, *self.record.recipe["options"]["label_map"]}
        meant = set(map(normalise, meant | champion.relabelled_classes(self._run.corpus())))
        today = {task.column: task.classes for task in self._challenger.tasks}
        retired = [
            name
            for task in champion.tasks
            for name in task.classes
            if normalise(name) in meant - set(map(normalise, today.get(task.column, ())))
        ]
        return f"gives classes that are retired: {', '.join(retired)}." if retired else ""

    def _failure(self, version: Any) -> str:
        best = best_retrieval(list(self.field.values()))
        failure = contest.failure_of(self._model(version), self._run.corpus(), self._protocol, best)
        return failure and f"has failed. {failure}"

    @cached_property
    def _protocol(self) -> EvaluationSettings:
        return EvaluationSettings(**self._run.within().plan["protocol"])

    def _figures(self, verdict: Verdict, holder: Any) -> str:
        digits = find_metric(self.metric).digits
        return (
            f"{find_metric(self.metric).title} is {written(self.metric, verdict.challenger)} against "
            f"{written(self.metric, verdict.champion)} for version {holder.version}, "
            f"on {verdict.rows:,} texts that "
            f"neither has learned from: a lead of {verdict.lead:+.{digits}f} ({verdict.low:+.{digits}f} to "
            f"{verdict.high:+.{digits}f})."
        )

    @cached_property
    def _run(self) -> TrainedRun:
        return TrainedRun.of(self.record.job)

    @cached_property
    def _challenger(self) -> Entrant:
        return Entrant.of(
            self._run.routing_model() if self.job == "routing" else self._run.model, self._run.corpus()
        )

    def _against(self, version: Any, margin: float) -> Verdict:
        key = ["contest", self.record.fingerprint, self.metric, margin, version.source, version.run_id]
        if kept := cache.recall(key):
            return Verdict(**kept)
        if not self.metric:
            raise InputError("No held-out row has a label.")
        rival, corpus = self._entrant(version), self._run.corpus()
        if self.job == "routing":
            scores = contest.compare_routers(self._challenger, rival, corpus)
        else:
            scores = contest.compare_on_validation(
                self._challenger, rival, corpus, self.metric, self._protocol
            )
        contenders = 1 + len(self.entry["figures"][self.metric].get("ties", {}))
        cache.remember(key, asdict(verdict := contest.judge(scores, self.metric, margin, contenders)))
        return verdict

    def _model(self, version: Any) -> Any:
        uri = self.client.get_model_version_download_uri(self.name, version.version)
        folder = addresses.saved_model(uri, f"Version {version.version}")
        code = [
            hash_path(f) if f.exists() else None for f in (folder / "code", self.record.job.model / "code")
        ]
        # Its code is run only if this workspace has just run the very same.
        return load(folder, trust_code=code[0] is not None and code[0] == code[1])

    def _routes(self, version: Any) -> bool:
        return isinstance(self._model(version), RoutingModel)

    def _entrant(self, version: Any) -> Entrant:
        """Return a registered version with its record. Without one, today's validation can only favour it."""
        # A version that was registered by hand has no tags of ours, but its run has its router's record.
        name = version.tags.get(LEARNED) or (logging_runs.ROUTER_RECORD if self.job == "routing" else "")
        if (
            name
            and version.run_id
            and name in {f.path for f in self.client.list_artifacts(version.run_id, "learned")}
        ):
            with tempfile.TemporaryDirectory() as scratch:
                path = Path(self.client.download_artifacts(version.run_id, name, scratch))
                found = read_versioned(path, "record of a champion", contest.FORMAT_VERSION)
            return Entrant(self._model(version), found["learned"], found["guesses"])
        if self.job == "routing":
            raise InputError("It has no record of the rows that it learned from. Remove its alias to go on.")
        return Entrant(self._model(version), {}, {})

    def _crown(self, why: str) -> str:
        version = self._register(why)
        self.client.set_registered_model_alias(self.name, ALIAS, version)
        # Only now, since a promoted version without the alias is taken for one that was rolled back.
        self.client.set_model_version_tag(self.name, version, PROMOTED, "true")
        return f"{self.record.job.name} is the new {ALIAS}, as version {version}. {why}"

    def _register(self, why: str) -> str:
        """Register the challenger and return its version, which a publish that was cut off may have made."""
        if not self.client.search_registered_models(f"name = '{self.name}'"):
            self.client.create_registered_model(self.name)
        versions = registry.versions(self.client, self.name)
        if same := [
            other
            for other in versions
            if (other.run_id, other.tags.get("job", "")) == (self.run_id, self.job)
        ]:
            return same[0].version
        part, learned = "router" if self.job == "routing" else "model", f"learned/{self.job or 'model'}.json"
        self.client.log_text(self.run_id, json.dumps(self._challenger.record()), learned)
        if part == "router":
            logging_runs.log_router(self.client, self.run_id, self.record)
        found: Any = self.entry["figures"].get(self.metric, {})
        names = {
            "validation": "validation_{}",
            "test": "test_{}",
            "low": "test_{}_low",
            "high": "test_{}_high",
        }
        tags = {
            name.format(self.metric): written(self.metric, found[k])
            for k, name in names.items()
            if k in found
        }
        tags |= {"run": self.record.job.name, "job": self.job, LEARNED: learned}
        tags |= {"reprlab.data_hash": self.record.lineage["data_hash"]}
        source = f"{self.client.get_run(self.run_id).info.artifact_uri}/{part}"
        tags = {key: value for key, value in tags.items() if value}
        return self.client.create_model_version(self.name, source, self.run_id, tags, description=why).version
