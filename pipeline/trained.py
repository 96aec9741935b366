"""A trained run with what its workspace has around it: its corpus, its classifier and its last audit."""

import json
import os
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.ready import Setting
from reprlab import cache
from reprlab.errors import InputError
from reprlab.files import hash_path, read_json, write_json
from reprlab.models.base import Model
from reprlab.models.capabilities import Probabilities, Vectors
from reprlab.privacy import withheld_bits, withhold
from stages.workspace import copies_in

if TYPE_CHECKING:
    from reprlab.data.corpus import Corpus
    from reprlab.data.documents import Documents

AUDIT_ROWS = 20


class TrainedRun:
    """A saved `model`, the `folder` that it came from, and its `setting` if it lies in a workspace."""

    def __init__(self, model: Model, folder: Path, setting: Setting | None) -> None:
        self.model, self.folder, self.setting = model, folder.resolve(), setting
        is_writable = setting and os.access(setting.workspace.root, os.W_OK)
        cache.use(setting.workspace.cache if setting and is_writable else cache.shared_folder() / "computed")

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

    def predictor(self) -> Model:
        """Return the model if it predicts labels, and otherwise its router, which is cached.

        That is the probe that the leaderboard scored, fitted again to every label.
        """
        from reprlab.routing.heads import load_head, save_head

        if isinstance(self.model, Probabilities):
            return self.model
        setting = self.within("it cannot be fitted to labels. Use a probe, which carries its own head")
        key = ["router", self.identity, read_json(setting.recipe)["data_hash"], setting.plan]
        if kept := cache.file_of(key):
            return load_head(self.model, kept)
        corpus = self.corpus()
        router = self._scored_probe(setting, corpus)
        router.learn_every_label(corpus.train, [corpus.validation, corpus.spare_labels])
        cache.keep_file(key, partial(save_head, router), owner=self.identity)
        return router

    def _scored_probe(self, setting: Setting, corpus: "Corpus") -> Any:
        """Return the probe from the run's results. If they lack it, fit it as the evaluation would."""
        from reprlab.routing.heads import load_head

        self.model.require(Vectors)
        if setting.classifier:
            return load_head(self.model, setting.classifier)
        from reprlab.evaluation.assessment import Assessment
        from reprlab.evaluation.probing import fitted_probe
        from reprlab.evaluation.settings import EvaluationSettings
        from reprlab.models.predicting import label_tasks

        if len(label_tasks(corpus.train, "probe")[0]["classes"]) < 2:
            raise InputError("The training rows have fewer than two classes, so there is nothing to predict.")
        protocol = EvaluationSettings(**setting.plan["protocol"])
        return fitted_probe(Assessment(self.model, corpus, protocol, ("validation",)))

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
