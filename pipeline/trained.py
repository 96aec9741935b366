"""A trained run with what its workspace has around it: its corpus, its router and its last audit."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.ready import Setting
from reprlab import cache
from reprlab.errors import InputError
from reprlab.files import hash_path, read_json, write_json
from reprlab.models.base import Model
from reprlab.models.capabilities import Vectors
from reprlab.privacy import withheld_bits, withhold
from stages.planning.code_hash import code_hash
from stages.workspace import Job, copies_in

if TYPE_CHECKING:
    from reprlab.data.corpus import Corpus
    from reprlab.data.documents import Documents
    from reprlab.data.new_rows import NewRows
    from reprlab.routing.drift import DriftCheck
    from reprlab.routing.offering import Offering
    from reprlab.routing.probe import RoutingModel
    from reprlab.routing.router import Router

AUDIT_ROWS = 20


class TrainedRun:
    """A saved `model`, the `folder` that it came from, and its `setting` if it lies in a workspace."""

    def __init__(self, model: Model, folder: Path, setting: Setting | None) -> None:
        self.model, self.folder, self.setting = model, folder.resolve(), setting
        is_writable = setting and os.access(setting.workspace.root, os.W_OK)
        cache.use(setting.workspace.cache if setting and is_writable else cache.shared_folder() / "computed")

    @classmethod
    def of(cls, job: Job) -> "TrainedRun":
        """Open a `job` among DVC's outputs. This workspace has trained it, so its code is trusted."""
        from reprlab.loading import load

        return cls(load(job.model, trust_code=True), job.model, Setting.of(job))

    @cached_property
    def identity(self) -> str:
        """A hash of the model, under which what is computed from it is cached."""
        return hash_path(self.folder)

    def within(self, advice: str = "its corpus is not at hand") -> Setting:
        """Return its setting. Outside a workspace, raise InputError with that `advice`."""
        if not self.setting:
            raise InputError(f"This model is outside its workspace, so {advice}.")
        return self.setting

    def columns(self) -> list[str]:
        """Return the columns that it reads. A model of format 1 names none, but its workspace does."""
        if self.model.schema.columns or not self.setting:
            return self.model.schema.columns
        options = read_json(self.setting.recipe)["options"]
        return [*options.get("title", []), options["text"]]

    def corpus(self) -> "Corpus":
        """Return its corpus, as it reads that."""
        from reprlab.data.corpus import Corpus

        return Corpus.load(self.within().corpus).read_by(self.model.schema)

    def documents(self) -> "Documents":
        """Return its corpus's documents, with every column that they have in the source."""
        from reprlab.data.corpus_options import CorpusOptions
        from reprlab.data.documents import Documents

        setting = self.within()
        recipe = read_json(setting.recipe)
        options = CorpusOptions.parse(recipe["options"], setting.corpus_name)
        if options.score or not setting.raw.is_dir():
            return Documents.of(self.corpus())
        if kept := cache.recall(key := ["documents", recipe["plan"], recipe["sources"]]):
            return Documents(*kept)
        found = Documents.in_files(options, copies_in(setting.raw, options.files))
        found = found.corrected_as(self.corpus()) if options.corrections else found
        kept = json.loads(json.dumps([found.ids, found.texts, found.cells], default=str))
        cache.remember(key, kept, owner=recipe["data_hash"])
        return Documents(*kept)

    def routing_model(self) -> "RoutingModel":
        """Return the model with its router: its own, or the route stage's, or else one that is fitted now."""
        from reprlab.routing.probe import Probe, RoutingModel
        from reprlab.routing.storage import load_router

        if isinstance(self.model, RoutingModel):
            return self.model
        setting = self.within("it cannot be fitted to labels. Use a probe, which carries its own router")
        return Probe.on(self.model, load_router(setting.router) if setting.router else self.fit_router())

    def fit_router(self) -> "Router":
        """Return the router that the leaderboard scored, fitted again to every label. It is cached."""
        from reprlab.routing.fitting import fit_to_every_label
        from reprlab.routing.storage import load_router, save_router

        setting, threads = self.within(), os.environ.get("OMP_NUM_THREADS")
        data = read_json(setting.recipe)["data_hash"]
        key = ["router", self.identity, data, setting.plan, code_hash("reprlab.routing.fitting")]
        # The threads can move its last digits. The stages of a small corpus have one.
        if kept := cache.file_of([*key, threads]) or cache.file_of([*key, "1"]):
            return load_router(kept)
        corpus = self.corpus()
        scored = load_router(setting.classifier) if setting.classifier else self._scored_router(corpus)
        splits = [split for split in (corpus.train, corpus.validation, corpus.spare_labels) if len(split)]
        vectors, strengths = (
            list(map(self.model.encode_split, splits)),
            setting.plan["protocol"]["probe_strengths"],
        )
        router = fit_to_every_label(
            self.model, scored, splits, vectors, strengths, by_time=corpus.is_split_by_time
        )
        cache.keep_file([*key, threads], partial(save_router, router), owner=self.identity)
        return router

    def _scored_router(self, corpus: "Corpus") -> "Router":
        """Fit the router as the evaluation would, for a run whose results lack it."""
        from reprlab.evaluation.assessment import Assessment
        from reprlab.evaluation.probing import scored_router
        from reprlab.evaluation.settings import EvaluationSettings
        from reprlab.routing.tasks import label_tasks

        self.model.require(Vectors)
        if len(label_tasks(corpus.train, "probe")[0].classes) < 2:
            raise InputError("The training rows have fewer than two classes, so there is nothing to predict.")
        protocol = EvaluationSettings(**self.within().plan["protocol"])
        return scored_router(Assessment(self.model, corpus, protocol, ("validation",)))

    def drift_check(self) -> "DriftCheck":
        """Return the test of drift against its corpus. Its router, if any, says what is unfamiliar."""
        from reprlab.routing.drift import DriftCheck

        router = None
        with suppress(InputError):
            router = self.routing_model().router
        return DriftCheck(self.model, self.corpus(), router)

    def offering(self, rows: "NewRows", columns: Sequence[str]) -> "Offering":
        """Return the user's `rows` as this model offers labels for them, in these label `columns`."""
        from reprlab.routing.offering import Offering

        options = read_json(self.setting.recipe)["options"] if self.setting else {}
        name = f"{self.setting.run if self.setting else self.folder.name}:{self.identity[:8]}"
        id_column = {"auto": "id", None: ""}.get(named := options.get("id", "auto"), named)
        return Offering(rows, name, columns, id_column, options.get("label_separator"))

    def remember_audit(self, tables: dict[str, Any]) -> None:
        """Keep the sizes and the first rows of an audit's `tables`, which the next report shows."""
        setting = self.within()
        found = {
            name: {"count": len(table), "rows": json.loads(table.head(AUDIT_ROWS).to_json(orient="records"))}
            for name, table in tables.items()
        }
        place = setting.workspace.audit(setting.corpus)
        write_json(place, {"format_version": 1, "run": setting.run, "tables": found})
        withhold(withheld_bits([setting.corpus], place), place)
