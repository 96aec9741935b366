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
from reprlab.files import hash_json, hash_path, read_json, write_json
from reprlab.models.base import Model
from reprlab.models.capabilities import Probabilities
from reprlab.privacy import withheld_bits, withhold
from stages.workspace import Job, Workspace

AUDIT_ROWS = 20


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

    def text_column(self) -> str | None:
        """Return the name of its corpus's column of texts, if it lies in a workspace."""
        if not self.home:
            return None
        return read_json(self.home.recipe(self.corpus_folder().name))["options"]["text"]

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
        """Return the model if it predicts labels, and otherwise the probe that the leaderboard scored."""
        from reprlab.routing.heads import load_head

        if isinstance(self.model, Probabilities):
            return self.model
        job = self.job("it cannot be fitted to labels. Use a probe, which carries its own head")
        if job.classifier.exists():
            scored = read_json(job.results / "details/summary.json")["model_fingerprint"]
            if scored == read_json(job.lineage)["fingerprint"]:
                return load_head(self.model, job.classifier)
        return self._unscored_probe(job)

    def _unscored_probe(self, job: Job) -> Model:
        """Fit the probe as the evaluation would, for a run whose results lack it."""
        from reprlab.evaluation.assessment import Assessment
        from reprlab.evaluation.probing import fitted_probe
        from reprlab.evaluation.settings import EvaluationSettings
        from reprlab.loading import load
        from reprlab.models.predicting import label_tasks
        from reprlab.routing.heads import load_head, save_head

        protocol = read_json(job.workspace.plan("evaluate"))["protocol"]
        corpus_hash = hash_path(self.corpus_folder())
        # Before format 3, `predict` kept its probe in the workspace.
        old = job.workspace.state(
            "probes", self.identity, hash_json([corpus_hash, protocol["probe_strengths"]])
        )
        if old.exists():
            stored = load(old)
            stored.parts, stored.schema = {"parent": self.model}, self.model.schema
            return stored
        key = ["probe", self.identity, corpus_hash, protocol]
        if kept := cache.file_of(key):
            return load_head(self.model, kept)
        label_tasks((corpus := self.corpus()).train, "probe")  # which says why there is nothing to learn
        probe = fitted_probe(Assessment(self.model, corpus, EvaluationSettings(**protocol), ("validation",)))
        if not probe.label_tasks:
            raise InputError("The training rows have fewer than two classes, so there is nothing to predict.")
        cache.keep_file(key, partial(save_head, probe))
        return probe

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
