"""The forms of table that the studies share. Each turns a study's results into rows of text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from benchmarks.studies.results import Figure, Results
from reprlab.evaluation.catalogue import find_metric, written

Rows = Iterator[list[str]]
Table = Callable[[Results], Iterable[list[str]]]
# Each maps a part of a run's name to its title in a table.
Titles = Mapping[str, str]

VERDICTS = {"ahead": "held", "tie": "no clear difference", "behind": "the opposite held"}


def runs(*names: str) -> Titles:
    """Return `names` as their own titles."""
    return {name: f"`{name}`" for name in names}


def _lead(lead: Figure) -> str:
    return f"{lead:+}{' (tie)' * (lead.against(0) == 'tie')}"


def grid(metric: str, columns: Titles, rows: Titles, leads: Mapping[str, tuple[str, str]] = {}) -> Table:
    """One metric, with a column for each corpus. `leads` adds rows of paired differences."""

    def table(results: Results) -> Rows:
        yield [find_metric(metric).title, *columns.values()]
        for run, title in rows.items():
            yield [title, *(f"{results.score(f'{column}_{run}', metric)}" for column in columns)]
        for title, (first, second) in leads.items():
            found = (results.lead(f"{c}_{first}", f"{c}_{second}", metric) for c in columns)
            yield [title, *map(_lead, found)]

    return table


def scores(metrics: Sequence[str], rows: Titles, prefix: str = "") -> Table:
    """Several metrics, with a row for each run."""

    def table(results: Results) -> Rows:
        yield ["Run", *(find_metric(metric).title for metric in metrics)]
        for run, title in rows.items():
            yield [title, *(f"{results.score(prefix + run, metric)}" for metric in metrics)]

    return table


def claim(*tests: tuple[str, str, str, str]) -> Table:
    """Tests of a claim. Each has the data, the run that should be better, the other run, and the metric."""

    def table(results: Results) -> Rows:
        yield ["Data", "Measure", "Run", "Score", "Against", "Score", "The claim"]
        for data, first, second, metric in tests:
            cells = (
                cell for run in (first, second) for cell in (f"`{run}`", f"{results.score(run, metric)}")
            )
            verdict = VERDICTS[results.lead(first, second, metric).against(0)]
            yield [data, find_metric(metric).title, *cells, verdict]

    return table


@dataclass(frozen=True)
class Contest:
    """One of our runs against its `rivals`, on each corpus of `columns`.

    The best rival is picked on test, which can only favour the rivals.
    """

    metric: str
    columns: Titles
    ours: Titles
    rivals: Titles

    @property
    def contender(self) -> str:
        """The first of `ours`. The others are shown only for comparison."""
        return next(iter(self.ours))

    def __call__(self, results: Results) -> Rows:
        """Yield every run's scores, and the contender's lead over each corpus's best rival."""
        yield from grid(self.metric, self.columns, {**self.ours, **self.rivals})(results)
        yield [f"The lead of {self.ours[self.contender]}", *map(_lead, self._leads(results))]

    def headline(self, results: Results) -> list[str]:
        """Return our mean score, that of the best rival, its title, and how the leads came out."""
        ours, rival = self.contender, self._best_rival(results, self.columns)
        means = (written(self.metric, self._mean(results, run, self.columns)) for run in (ours, rival))
        counts = Counter(lead.against(0) for lead in self._leads(results))
        words = {"ahead": "ahead", "tie": "tied", "behind": "behind"}
        outcome = ", ".join(f"{word} on {counts[key]}" for key, word in words.items() if counts[key])
        return [*means, self.rivals[rival], outcome]

    def _mean(self, results: Results, run: str, columns: Iterable[str]) -> float:
        return fmean(results.score(f"{column}_{run}", self.metric).value for column in columns)

    def _best_rival(self, results: Results, columns: Iterable[str]) -> str:
        sign = find_metric(self.metric).sign
        return max(self.rivals, key=lambda run: sign * self._mean(results, run, columns))

    def _leads(self, results: Results) -> Iterator[Figure]:
        for column in self.columns:
            rival = self._best_rival(results, [column])
            yield results.lead(f"{column}_{self.contender}", f"{column}_{rival}", self.metric)
