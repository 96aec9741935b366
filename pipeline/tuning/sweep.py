"""Tune runs on validation, each with the same number of trials."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from pipeline.execution.cluster import executor_for
from pipeline.execution.executor import Executor
from pipeline.execution.graph import Graph
from pipeline.execution.scheduler import run_stages, workspace_lock
from pipeline.records import Planned, planned_jobs
from pipeline.tracking import logging_runs, stores
from pipeline.tuning import search
from pipeline.workspace.yaml_text import inline, to_yaml
from reprlab.errors import InputError, suggest
from reprlab.evaluation.catalogue import written
from reprlab.evaluation.cross_validation import choosing_score
from reprlab.files import hash_json, read_versioned, replacing, write_json
from stages.planning.params import parse_params, read_yaml
from stages.planning.sections import Sweep
from stages.workspace import HERE

FORMAT_VERSION = 1
TrialResult = dict[str, Any]


@dataclass(frozen=True)
class RunSweep:
    """One run's trials. Each is a file, so a sweep that is stopped loses only those under way."""

    planned: Planned
    settings: Sweep
    ancestors: list[str]

    @property
    def name(self) -> str:
        """The name of the run that is tuned."""
        return self.planned.job.name

    @property
    def key(self) -> str:
        """The hash of all the settings that decide a trial.

        The budget is no part of it, so a larger one adds trials.
        """
        settings = self.settings.model_dump(exclude={"trials"})
        return hash_json(
            [self.planned.fingerprint, settings | {"spaces": list(settings["spaces"][self.name].items())}]
        )

    def path(self, number: int) -> Path:
        """Return the file that holds the result of the trial with this `number`."""
        return HERE.state("sweeps", self.key, f"{number}.json")

    def trials(self, count: int) -> list[TrialResult]:
        """Return the results of the first `count` trials."""
        return [read_versioned(self.path(number), "sweep", FORMAT_VERSION) for number in range(count)]

    def request(self, number: int) -> dict[str, Any]:
        """Return the request that runs the trial with this `number`.

        The first trial is the run as it stands, so the winner is never worse than that.
        """
        earlier = self.trials(number - number % self.settings.parallel)
        seed = (self.planned.plan["seed"] * 100_003 + number) % 2**32
        changes = search.propose(self.settings.spaces[self.name], earlier, seed) if number else {}
        shared = self.settings.model_dump(include={"metric", "prune"})
        return {"run": self.name, "changes": changes, "earlier": earlier, **shared}


def sweep(
    names: list[str] | None, trials: int | None, jobs: int | None, dask: str | None
) -> dict[str, TrialResult]:
    """Return the best trial of each run in `names`, or of all that have a space."""
    params = parse_params(read_yaml(HERE.params))
    if (settings := params.sweep) is None:
        raise InputError("params.yaml has no `sweep` section, which names a metric and a space for each run.")
    for name in names or []:
        if name not in settings.spaces:
            raise InputError(f"sweep.spaces has no run {name!r}. {suggest(name, settings.spaces)}")
    names = list(dict.fromkeys(names or settings.spaces))
    with workspace_lock(), closing(executor_for(jobs, dask)) as executor, Graph() as graph:
        trainings = {
            name: f"train_{params.runs[name].section}".removesuffix("_runs") + f"@{name}" for name in names
        }
        needs = {name: graph.ancestors(training) for name, training in trainings.items()}
        run_stages(graph, executor, chain(*needs.values()))
        planned = planned_jobs()
        searches = [RunSweep(planned[name], settings, needs[name]) for name in names]
        _run_trials(graph, executor, searches, budget := trials or settings.trials)
    return {run_search.name: _best(run_search.trials(budget)) for run_search in searches}


def _run_trials(graph: Graph, executor: Executor, searches: list[RunSweep], budget: int) -> None:
    """Run each run's missing trials up to the `budget`, in rounds, and log each round to MLflow."""
    settings, reachable = searches[0].settings, True

    def attempt(run_search: RunSweep, number: int, request: dict[str, Any]) -> None:
        trial = executor.trial(graph, request, run_search.ancestors)
        write_json(run_search.path(number), {"format_version": FORMAT_VERSION, "number": number, **trial})
        score = "metrics" in trial and written(
            settings.metric, choosing_score(trial["metrics"], settings.metric)
        )
        outcome = score or f"{trial['state']}. {trial.get('error', '')}".strip()
        print(
            f"{run_search.name}, trial {number}: {trial['changes'] or 'as it stands'}: {outcome}", flush=True
        )

    pool = ThreadPoolExecutor(executor.slots)
    for start in range(0, budget, settings.parallel):
        end = min(start + settings.parallel, budget)
        due = [
            (run_search, number)
            for run_search in searches
            for number in range(start, end)
            if not run_search.path(number).exists()
        ]
        for future in [
            pool.submit(attempt, run_search, number, run_search.request(number)) for run_search, number in due
        ]:
            future.result()
        if (due and reachable) or end == budget:
            try:
                _publish(searches, end)
            except stores.Unreachable as error:
                print(f"Warning: {error} The next sweep logs these trials.")
                reachable = False
    pool.shutdown()


def _best(trials: list[TrialResult]) -> TrialResult:
    return min(
        (trial for trial in trials if trial["state"] == "complete"), key=lambda trial: trial["objective"]
    )


def _publish(searches: list[RunSweep], count: int) -> None:
    """Log the first `count` trials of each run to MLflow, under a parent that has the best scores."""
    statuses = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
    with stores.store() as client:
        for run_search in searches:
            runs = stores.Runs(client, run_search.planned.plan["corpus"], "reprlab.sweep")
            trials = run_search.trials(count)
            parent = runs.ensure(run_search.key, f"{run_search.name} (sweep)", {}).info.run_id
            for trial in trials:
                tags = {"mlflow.parentRunId": parent, "reprlab.trial_state": trial["state"]}
                name = f"{run_search.name} trial {trial['number']}"
                child = runs.ensure(f"{run_search.key}/{trial['number']}", name, tags).info
                if child.status == "RUNNING":
                    losses = [("validation_loss", loss, step) for step, loss in trial["curve"]]
                    parameters = logging_runs.parameters(run_search.planned) | trial["changes"]
                    points = logging_runs.unlogged(client, child.run_id, losses + _metric_points(trial))
                    logging_runs.log(client, child.run_id, points, parameters, {})
                    client.set_terminated(child.run_id, statuses[trial["state"]])
            best = _best(trials)
            best_points = [(key, value, count) for key, value, _ in _metric_points(best)]
            points = logging_runs.unlogged(client, parent, best_points)
            logging_runs.log(client, parent, points, {}, {"reprlab.best_trial": best["number"]})
            client.set_terminated(parent)


def _metric_points(trial: TrialResult) -> list[logging_runs.Point]:
    return [(f"validation_{key}", value, 0) for key, value in trial.get("metrics", {}).items()]


def entries(winners: dict[str, TrialResult], *, write: bool) -> str:
    """Return the winners as they would stand in params.yaml. With `write`, they are put there."""
    params, editor = parse_params(read_yaml(HERE.params)), YAML()
    editor.width, editor.preserve_quotes = 1000, True
    document, sections = editor.load(HERE.params), dict[str, Any]()
    for name, trial in winners.items():
        section = params.runs[name].section
        document[section][name].update(trial["changes"])
        sections.setdefault(section, {})[name] = inline(dict(document[section][name]))
    if write:
        with replacing(HERE.params) as fresh:
            editor.dump(document, fresh)
    return to_yaml(sections)
