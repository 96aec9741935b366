"""What a workspace has around a trained run: its corpus, its classifier and its last audit."""

import json
import os
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from reprlab import cache
from reprlab.data.corpus import Corpus
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.documents import Documents
from reprlab.errors import InputError
from reprlab.files import hash_path, read_json, write_json
from reprlab.models.base import Model
from reprlab.models.capabilities import Probabilities, Vectors
from reprlab.privacy import withheld_bits, withhold
from stages.workspace import Job, Workspace

AUDIT_ROWS = 20
# Part of the key of a cached router. Raise it when a change in reprlab.routing moves a decision.
ROUTER_VERSION = 1


class TrainedRun:
    """A saved `model` and the `folder` that it came from. `home` is its workspace, if it lies in one."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.model, self.folder = model, folder.resolve()
        around = Workspace.around(self.folder)
        is_a_run = around and Job(self.folder.name, around).model.resolve() == self.folder
        self.home = around if is_a_run else None
        is_writable = self.home and os.access(self.home.root, os.W_OK)
        cache.use(self.home.cache if self.home and is_writable else cache.shared_folder() / "computed")

    @cached_property
    def identity(self) -> str:
        """A hash of the model, under which what is computed from it is cached."""
        return hash_path(self.folder)

    def job(self, advice: str = "its corpus is not at hand") -> Job:
        """Return its place in the workspace. Outside one, raise InputError with that `advice`."""
        if not self.home:
            raise InputError(f"This model is outside its workspace, so {advice}.")
        return Job(self.folder.name, self.home)

    def corpus_folder(self, advice: str = "its corpus is not at hand") -> Path:
        """Return the folder of its packed corpus. `advice` is as for `job`."""
        job = self.job(advice)
        return job.workspace.corpora / read_json(job.lineage)["plan"]["corpus"]

    def columns(self) -> list[str]:
        """Return the columns that it reads. A model of format 1 names none, but its workspace does."""
        if self.model.schema.columns or not self.home:
            return self.model.schema.columns
        options = read_json(self.home.recipe(self.corpus_folder().name))["options"]
        return [*options.get("title", []), options["text"]]

    def corpus(self) -> Corpus:
        """Return the corpus that it was trained on."""
        return Corpus.load(self.corpus_folder())

    def documents(self) -> Documents:
        """Return its corpus's documents, with every column that they have in the source."""
        name, home = self.corpus_folder().name, self.job().workspace
        recipe = read_json(home.recipe(name))
        options = CorpusOptions.parse(recipe["options"], name)
        if options.score or not (home.raw / name).is_dir():
            return Documents.of(self.corpus())
        if kept := cache.recall(key := ["documents", recipe["plan"], recipe["sources"]]):
            return Documents(*kept)
        found = Documents.in_files(options, home.copies(name, options.files))
        cache.remember(
            key, kept := json.loads(json.dumps([found.ids, found.texts, found.cells], default=str))
        )
        return Documents(*kept)

    def predictor(self) -> Model:
        """Return the model if it predicts labels, and otherwise its router, which is cached.

        That is the probe that the leaderboard scored, fitted again to every label.
        """
        from reprlab.routing.heads import load_head, save_head

        if isinstance(self.model, Probabilities):
            return self.model
        job = self.job("it cannot be fitted to labels. Use a probe, which carries its own head")
        protocol = read_json(job.workspace.plan("evaluate"))["protocol"]
        data_hash = read_json(job.workspace.recipe(self.corpus_folder().name))["data_hash"]
        if kept := cache.file_of(key := ["router", ROUTER_VERSION, self.identity, data_hash, protocol]):
            return load_head(self.model, kept)
        corpus = self.corpus()
        router = self._scored_probe(job, corpus, protocol)
        router.learn_every_label(corpus.train, [corpus.validation, corpus.spare_labels])
        cache.keep_file(key, partial(save_head, router))
        return router

    def _scored_probe(self, job: Job, corpus: Corpus, protocol: dict[str, Any]) -> Any:
        """Return the probe from the run's results. If they lack it, fit it as the evaluation would."""
        from reprlab.evaluation.assessment import Assessment
        from reprlab.evaluation.probing import fitted_probe
        from reprlab.evaluation.settings import EvaluationSettings
        from reprlab.models.predicting import label_tasks
        from reprlab.routing.heads import load_head

        self.model.require(Vectors)
        if job.classifier.exists():
            scored = read_json(job.results / "details/summary.json")["model_fingerprint"]
            if scored == read_json(job.lineage)["fingerprint"]:
                return load_head(self.model, job.classifier)
        if len(label_tasks(corpus.train, "probe")[0]["classes"]) < 2:
            raise InputError("The training rows have fewer than two classes, so there is nothing to predict.")
        return fitted_probe(Assessment(self.model, corpus, EvaluationSettings(**protocol), ("validation",)))

    def remember_audit(self, tables: dict[str, Any]) -> None:
        """Keep the sizes and the first rows of an audit's `tables`, which the next report shows."""
        corpus = self.corpus_folder()
        found = {
            name: {"count": len(table), "rows": json.loads(table.head(AUDIT_ROWS).to_json(orient="records"))}
            for name, table in tables.items()
        }
        place = self.job().workspace.audit(corpus.name)
        write_json(place, {"format_version": 1, "run": self.folder.name, "tables": found})
        withhold(withheld_bits([corpus], place), place)
