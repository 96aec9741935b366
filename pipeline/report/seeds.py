"""A run's stored results under each of its seeds."""

from pipeline.records import Record
from reprlab.evaluation.catalogue import find_metric
from reprlab.evaluation.outcome import Outcome


class Seeds(Outcome):
    def __init__(self, records: list[Record]) -> None:
        super().__init__(
            [r.metrics for r in records], [r.summary for r in records], [r.examples for r in records]
        )
        self.records, self.first = records, records[0]

    def kind(self, metric: str) -> str:
        """Return what runs must share to compare on `metric`: for a likelihood, its kind and vocabulary."""
        key = find_metric(metric).compares_within
        vocabulary = f" over the words {self.first.lineage['data_hash'][:6]}" * (key == "likelihood_kind")
        return f"{self.first.summary.get(key, '')}{vocabulary}" if key else ""
