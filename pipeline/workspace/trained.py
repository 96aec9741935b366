"""What a workspace has around a trained run: its corpus, a probe on it, and the vectors that it has made."""

import json
import os
from pathlib import Path
from typing import Any

from reprlab.data.corpus import Corpus
from reprlab.errors import InputError
from reprlab.files import hash_json, hash_path, read_json, write_json
from reprlab.models.base import Model
from reprlab.models.capabilities import Probabilities
from reprlab.privacy import withheld_bits, withhold
from stages import paths

AUDIT_ROWS = 20


class TrainedRun:
    """A saved `model` and the `folder` that it came from, which may or may not lie in a workspace."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.model, self.folder = model, folder.absolute()
        home = self.folder.parent.parent.parent
        self.home = home if (home / paths.Job(folder.name).lineage).is_file() else None
        if self.home and os.access(self.home, os.W_OK):
            os.environ.setdefault("REPRLAB_VECTORS", str(self.home / ".reprlab/vectors"))

    def corpus_folder(self, advice: str) -> Path:
        """Return the folder of its packed corpus.

        Outside a workspace, raise InputError with that `advice`.
        """
        if not self.home:
            raise InputError(f"This model is outside its workspace, so {advice}.")
        lineage = read_json(self.home / paths.Job(self.folder.name).lineage)
        return self.home / paths.CORPORA / lineage["plan"]["corpus"]

    def text_column(self) -> str | None:
        """Return the name of its corpus's column of texts, if it lies in a workspace."""
        if not self.home:
            return None
        return read_json(self.home / paths.RECIPES / f"{self.corpus_folder('').name}.json")["options"]["text"]

    def corpus(self) -> Corpus:
        """Return the corpus that it was trained on."""
        return Corpus.load(self.corpus_folder("its corpus is not at hand"))

    def kept(self, kind: str) -> Path:
        """Return a folder for this `kind` of thing that is slow to make from exactly this model."""
        from reprlab.data.download import cache_folder

        return (self.home / ".reprlab" if self.home else cache_folder()) / kind / hash_path(self.folder)

    def predictor(self) -> Model:
        """Return the model if it predicts labels, and otherwise a probe on it, which is fitted once."""
        from reprlab.fitting import fit
        from reprlab.loading import load

        if isinstance(self.model, Probabilities):
            return self.model
        corpus = self.corpus_folder("it cannot be fitted to labels. Use a probe, which carries its own head")
        settings = read_json(corpus.parent.parent / "plans/evaluate.json")["protocol"]
        place = self.kept("probes") / hash_json([hash_path(corpus), settings["probe_strengths"]])
        if not place.exists():
            probe = fit(
                "probe", Corpus.load(corpus), init_from=self.model, strengths=settings["probe_strengths"]
            )
            probe.parts = {}  # the run has its own folder
            probe.save(place)
        probe = load(place)
        probe.parts, probe.schema = {"parent": self.model}, self.model.schema
        return probe

    def remember_audit(self, tables: dict[str, Any]) -> None:
        """Keep the sizes and the first rows of an audit's `tables`, which the next report shows."""
        corpus = self.corpus_folder("its corpus is not at hand")
        found = {
            name: {"count": len(table), "rows": json.loads(table.head(AUDIT_ROWS).to_json(orient="records"))}
            for name, table in tables.items()
        }
        header = {"format_version": 1, "run": self.folder.name, "tables": found}
        write_json(place := corpus.parents[2] / ".reprlab/audits" / f"{hash_path(corpus)}.json", header)
        withhold(withheld_bits([corpus], place), place)
