"""One run's results over its seeds, as they are ranked and compared."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from reprlab.evaluation.assessment import CROSS_VALIDATED, FOLDS
from reprlab.evaluation.catalogue import METRICS, base_name, find_metric
from reprlab.evaluation.ranking import Standing
from reprlab.evaluation.resampling import Examples, scores_of
from reprlab.metrics.uncertainty import Scores, interval


class Outcome:
    """The results of one run. Each argument has an entry for every seed.

    Args:
        metrics: The metrics of each split.
        details: What the evaluation noted beside them.
        examples: Gives the per-document scores of a split.
    """

    def __init__(
        self,
        metrics: list[dict[str, dict[str, float]]],
        details: list[Mapping[str, Any]],
        examples: list[Callable[[str], Examples]],
    ) -> None:
        self.metrics, self.details = metrics, details
        self._examples = [cache(read) for read in examples]
        self._scores: dict[tuple[str, str], Scores] = {}

    def names(self, split: str) -> list[str]:
        """Return the metrics of a `split` that every seed has."""
        return [
            name
            for name in self.metrics[0][split]
            if all(name in by_split[split] for by_split in self.metrics)
        ]

    def mean(self, split: str, metric: str) -> float:
        """Return the mean over the seeds of a metric of a `split`."""
        return float(np.mean([by_split[split][metric] for by_split in self.metrics]))

    def scores(self, split: str, metric: str) -> Scores:
        """Return a metric of a `split`, for every seed and every resample."""
        if (split, metric) not in self._scores:
            table = FOLDS if metric.startswith(CROSS_VALIDATED) and metric not in METRICS else split
            values = [by_split[split][metric] for by_split in self.metrics]
            tables = (read(table) for read in self._examples)
            error = self.metrics[0][split].get(f"{metric}_error", 0.0)
            self._scores[split, metric] = scores_of(metric, values, tables, error)
        return self._scores[split, metric]

    def choosing_name(self, metric: str) -> str:
        """Return the validation metric that stands for `metric` when a choice is made."""
        return CROSS_VALIDATED + metric if CROSS_VALIDATED + metric in self.names("validation") else metric

    def standings(self) -> dict[str, Standing]:
        """Return each metric's values and interval, before any run is ranked against another."""
        standings: dict[str, Standing] = {}
        for metric in self.names("validation"):
            standings[metric] = {"validation": self.mean("validation", metric)}
        for metric in [name for name in standings if base_name(name) in METRICS]:
            if (name := self.choosing_name(metric)) != metric:
                standings[metric]["cross_validation"] = standings.pop(name)["validation"]
            elif optimism := self._optimism(metric):
                standings[metric]["optimism"] = optimism
        for metric in self.names("test"):
            standing, scores = standings.setdefault(metric, {}), self.scores("test", metric)
            standing["test"] = self.mean("test", metric)
            if bounds := interval(scores):
                standing |= {"low": bounds.low, "high": bounds.high}
            if len(scores.values) > 1:
                standing["spread"] = float(scores.values.std(ddof=1))
        return standings

    def _optimism(self, metric: str) -> float:
        """Return how much of the validation score may be luck that other runs' scores do not have."""
        task = find_metric(metric).measure
        if task in self.details[0].get("thin_validation", []):  # the others were cross-validated
            bounds = interval(self.scores("validation", metric))
            return bounds.value - bounds.low if bounds else self.mean("validation", metric)
        by_task = (details.get("selection", {}).get("optimism", {}) for details in self.details)
        return float(np.mean([optimism.get(task, 0.0) for optimism in by_task]))
