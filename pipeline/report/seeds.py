"""A run's figures over its seeds and its held-out documents."""

from typing import Any

import numpy as np

from pipeline.records import Record
from reprlab.evaluation.catalogue import find_metric
from reprlab.evaluation.resampling import resample
from reprlab.metrics.uncertainty import Scores


class Seeds:
    def __init__(self, records: list[Record]) -> None:
        self.records, self.first = records, records[0]

    def metrics(self, split: str) -> list[str]:
        """Those that every seed has."""
        return [
            name for name in self.first.metrics[split] if all(name in r.metrics[split] for r in self.records)
        ]

    def values(self, split: str, metric: str) -> np.ndarray:
        return np.array([record.metrics[split][metric] for record in self.records])

    def scores(self, split: str, only: list[str] | None = None) -> dict[str, Scores]:
        """Return each metric of a `split`, or `only` these, for every seed and every resample."""
        tables, found = [record.examples(split) for record in self.records], {}
        for metric in (name for name in self.metrics(split) if only is None or name in only):
            resampled: list[Any] = [resample(metric, table) for table in tables]
            rows, documents = zip(*resampled, strict=True)
            error = self.first.metrics[split].get(f"{metric}_error", 0.0)
            found[metric] = Scores(
                self.values(split, metric), np.array(rows) if documents[0] else None, documents[0], error
            )
        return found

    def kind(self, metric: str) -> str:
        """Return what runs must share to compare on `metric`: for a likelihood, its kind and vocabulary."""
        key = find_metric(metric).compares_within
        vocabulary = f" over the words {self.first.lineage['data_hash'][:6]}" * (key == "likelihood_kind")
        return f"{self.first.summary.get(key, '')}{vocabulary}" if key else ""

    def optimism(self, metric: str) -> float:
        """Return by how much choosing on validation has flattered the run's validation `metric`."""
        found = (record.summary.get("selection", {}).get("optimism", {}) for record in self.records)
        return float(np.mean([by_task.get(find_metric(metric).measure, 0.0) for by_task in found]))
