"""Runs an exported model. Copy its folder anywhere, install requirements.txt, and then:

from model import Model
Model().encode(["some text"])
Model().predict(["some text"])
"""

import json
import math
import runpy
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

FORMAT_VERSION = 1
BATCH_TEXTS = 64


class Model:
    """The exported model in `folder`, which by default is the one that holds this file."""

    def __init__(self, folder: str | Path = Path(__file__).parent, session: Any = None) -> None:
        folder = Path(folder)
        self.settings = json.loads((folder / "export.json").read_text(encoding="utf-8"))
        if self.settings["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{folder} is in a newer format. Use the model.py that lies in it.")
        if session is None:
            import onnxruntime

            session = onnxruntime.InferenceSession(str(folder / "model.onnx"))
        self.session = session
        if self.settings["tokenizer"] == "pieces":
            from tokenizers import Tokenizer

            pieces = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self.tokenize = lambda text: pieces.encode(text, add_special_tokens=False).ids
        else:
            self.tokenize = runpy.run_path(str(folder / "words.py"))["BUILT_IN"][self.settings["tokenizer"]]
        self.rows = {token: row for row, token in enumerate(self.settings["vocabulary"])}

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Return a float32 row for each of `texts`."""
        return self._run(texts, "vectors")

    def predict_proba(self, texts: Sequence[str], label: str | None = None) -> np.ndarray:
        """Return each text's probability for each class of the column `label`, by default the first."""
        columns = self.settings["labels"]
        if not columns:
            raise ValueError("This model predicts no labels. Export a probe on it.")
        return self._run(texts, columns[label or next(iter(columns))]["output"])

    def predict(self, texts: Sequence[str]) -> dict[str, list[list[str]]]:
        """Return, for each label column, a list of labels for each of `texts`."""
        found = {}
        for name, column in self.settings["labels"].items():
            chances = self.predict_proba(texts, name)
            chosen = (chances > 0.5) & column["several"]
            chosen[np.arange(len(chances)), chances.argmax(axis=1)] = True
            found[name] = [[column["classes"][place] for place in np.flatnonzero(row)] for row in chosen]
        return found

    def _run(self, texts: Sequence[str], output: str) -> np.ndarray:
        listed, results = [texts] if isinstance(texts, str) else list(texts), []
        caps: dict[str, Any] = {"raw": int, "sets": bool, "log": lambda count: round(math.log1p(count))}
        cap = caps[self.settings["counts"]]
        for start in range(0, max(1, len(listed)), BATCH_TEXTS):
            batch = listed[start : start + BATCH_TEXTS] or [""]
            bags = [Counter(self.rows[t] for t in self.tokenize(text) if t in self.rows) for text in batch]
            ids = np.zeros((len(bags), max(1, *map(len, bags))), np.int64)
            counts = np.zeros(ids.shape, np.float32)
            for row, bag in enumerate(bags):
                ids[row, : len(bag)], counts[row, : len(bag)] = list(bag), list(map(cap, bag.values()))
            results.append(self.session.run([output], {"ids": ids, "counts": counts})[0])
        return np.concatenate(results)[: len(listed)]
