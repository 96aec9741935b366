"""A run's stored results under each of its seeds."""

from pipeline.records import Record
from reprlab.evaluation.outcome import Outcome
from reprlab.evaluation.ranking import kind_of


class Seeds(Outcome):
    """The results of one run, from a record for each of its seeds."""

    def __init__(self, records: list[Record]) -> None:
        super().__init__(
            [r.metrics for r in records], [r.summary for r in records], [r.examples for r in records]
        )
        self.records, self.first = records, records[0]

    @property
    def vocabulary(self) -> str:
        """A name that two runs share only if they have the same vocabulary."""
        return self.first.lineage["data_hash"][:6]

    def kind(self, metric: str) -> str:
        """Return what runs must share to compare on `metric`."""
        return kind_of(metric, self.first.summary, self.vocabulary)
