"""Runs an exported model. Copy its folder anywhere, install requirements.txt, and then:

from model import Model
Model().encode(["some text"])
Model().predict(["some text"], precision=0.95)
Model().route(Path("new.xlsx"))
Model().search("a query", Path("documents.csv"))

Texts are a list, a DataFrame with the columns that training read, or the Path of a file.
"""

import os
import sys
from pathlib import Path
from typing import Any


class Model:
    """The exported model in `folder`, which by default is the one that holds this file."""

    def __init__(self, folder: str | Path = Path(__file__).parent) -> None:
        # It decides with the very code that decided in the workspace, of which the folder has a copy.
        sys.path.insert(0, library := str(Path(folder, "library").resolve()))
        try:
            from reprlab.loading import load
        finally:
            sys.path.remove(library)
        self.model: Any = load(Path(folder, "saved"))

    def encode(self, texts: Any) -> Any:
        """Return a float32 row for each of `texts`."""
        return self.model.encode(self._texts(texts))

    def predict_proba(self, texts: Any, label: str | None = None) -> Any:
        """Return each text's probability for each class of the column `label`, by default the first."""
        return self.model.predict_proba(self._texts(texts), label).to_numpy()

    def predict(self, texts: Any, **promise: float) -> dict[str, list[list[str]]]:
        """Return, for each label column, each text's labels. `promise` takes `precision` and `confidence`."""
        return self.model.predict(self._texts(texts), **promise) if hasattr(self.model, "decisions") else {}

    def route(self, texts: Any, **promise: Any) -> Any:
        """Return each text's prediction as a table of `label`, `confidence`, `runner_up` and `reason`."""
        from reprlab.routing.predict import route

        return route(self.model, self._texts(texts), **promise)

    def explain(self, texts: Any, documents: Any = None) -> Any:
        """Return a table of each text's deciding words, and its nearest rows among labelled `documents`."""
        from reprlab.routing.explaining import explain, labelled_documents

        labelled = None if documents is None else labelled_documents(self.model, documents)
        return explain(self.model, self._texts(texts), labelled)

    def shares(self, texts: Any) -> Any:
        """Return a table of each class's share of `texts`, with its interval."""
        from reprlab.routing.predict import route_file

        return route_file(self.model, self._texts(texts)).columns[0].shares()

    def assign(self, texts: Any) -> Any:
        """Return a table of each text's main `topic`, `name` and `strength`, and all its `themes`."""
        return self.model.assign(self._texts(texts))

    def theme_report(self, source: Any, **options: Any) -> Any:
        """Return a report on the themes of a file or a DataFrame. `options` are `by`, `time` and `tone`."""
        from reprlab.topics.report import theme_report

        return theme_report(self.model, source, **options)

    def search(self, queries: Any, documents: Any, n: int = 10) -> Any:
        """Return a table of each query's first `n` hits among `documents`."""
        from reprlab.search.index import Index

        return Index(self.model, documents).search(queries, n)

    def _texts(self, texts: Any) -> Any:
        if not isinstance(texts, os.PathLike):
            return texts
        from reprlab.data.new_rows import NewRows, as_in_training

        return as_in_training(NewRows.read, Path(texts), self.model.schema.columns, {}).texts
