"""What the page shows of each run beyond its figures, as JSON for its script."""

from collections import Counter
from typing import Any

from pipeline.records import Record
from reprlab.data.corpus import Corpus
from reprlab.files import read_json
from stages import paths

SHOWN_CHARACTERS = 300
CONFUSED_CLASSES = 30


class Details:
    """Of one corpus. Its runs share one table of the documents that they show."""

    def __init__(self, corpus: Corpus, protocol: dict[str, Any]) -> None:
        self.corpus, self.protocol = corpus, protocol
        # A row's id, labels and the start of its text.
        self.documents: dict[int, list[str]] = {}
        self._columns: list[list[Any]] = []

    def of(self, record: Record) -> dict[str, Any]:
        pictures, summary = record.pictures(), record.summary
        details = {
            "retrieval": [point for point in summary["retrieval_curve"] if point["split"] == "test"],
            "learning": read_json(record.job.model / "history.json"),
            "topics": [dict(topic) for topic in summary.get("topics", [])],
            "confusion": _confusion(record.examples("test")),
        }
        if "typical" in pictures:
            for topic, rows in zip(details["topics"], pictures["typical"].tolist(), strict=False):
                topic["documents"] = self._shown(summary["pictured_split"], rows)
        if "neighbours" in pictures:
            words = Corpus.load(paths.CORPORA / record.plan["corpus"]).vocabulary
            details["neighbours"] = [[words[w] for w in row] for row in pictures["neighbours"]]
        if "map" in pictures:
            x, y = pictures["map"].astype(float).round(3).T.tolist()
            rows = self._shown(summary["pictured_split"], pictures["map_rows"].tolist())
            details["map"] = {"x": x, "y": y, "documents": rows}
        return details

    def _shown(self, name: str, rows: list[int]) -> list[int]:
        if not self._columns:
            split = self.corpus.splits[name].sample(self.protocol["max_held_out"], self.protocol["seed"])
            texts = split.texts if self.corpus.schema.kind == "text" else [""] * len(split)
            self._columns = [split.ids, split.labels(), texts]
        for row in rows:
            id_, labels, text = (column[row] for column in self._columns)
            self.documents[row] = [
                id_,
                ", ".join(labels),
                text[:SHOWN_CHARACTERS] + "…" * (len(text) > SHOWN_CHARACTERS),
            ]
        return rows


def _confusion(examples: dict[str, list[Any]]) -> dict[str, Any] | None:
    """Of the largest classes, and the rest as one. A set of several labels counts as a class."""
    rows = zip(examples.get("labels", []), examples.get("predicted", []), strict=True)
    pairs = Counter((", ".join(gold), ", ".join(guess)) for gold, guess in rows if gold)
    sizes = Counter(gold for gold, _ in pairs.elements())
    places = {name: place for place, (name, _) in enumerate(sizes.most_common(CONFUSED_CLASSES))}
    classes = [*places, *["(others)"] * any(name not in places for pair in pairs for name in pair)]
    counts = [[0] * len(classes) for _ in classes]
    for (gold, guess), count in pairs.items():
        counts[places.get(gold, -1)][places.get(guess, -1)] += count
    return {"classes": classes, "counts": counts} if pairs else None
