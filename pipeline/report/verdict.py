"""One corpus's standings in plain sentences."""

from pipeline.report.entries import Entry, headline_metrics
from reprlab.evaluation.assessment import NOVEL
from reprlab.evaluation.catalogue import find_metric, written
from reprlab.evaluation.ranking import Standing

MAX_NAMED_RUNS = 6


def verdict(entries: list[Entry]) -> list[str]:
    """Return sentences on which run of a leaderboard is first, and on whether test bears that out."""
    best, metric = entries[0], entries[0]["ranked_by"]
    if not metric:
        return ["No run has a validation score to be ranked by."]
    standing, title = best["figures"][metric], find_metric(metric).title
    field = field_of(best, metric, entries)
    place = f"ranks first of {len(field)}" if len(field) > 1 else "has nothing to be ranked against"
    sentences = [f"{best['run']} {place} {ranked_on(standing)} ({title})."]
    if "test" in standing:
        bounds = (
            f" (95% interval {_span(metric, standing['low'], standing['high'])})" if "low" in standing else ""
        )
        sentences[0] += f" On test it scores {written(metric, standing['test'])}{bounds}."
        sentences += on_novel_rows(best, metric)

    def with_standing(name: str) -> list[Entry]:
        return [entry for entry in field if entry["figures"][metric]["standing"] == name]

    if ahead := with_standing("ahead"):
        sentences.append(f"Test disagrees with validation: it puts {_names(ahead)} ahead.")
    if tied := with_standing("tied"):
        sentences.append(f"The test split cannot tell it from {_names(tied)}.")
    if behind := with_standing("behind"):
        nearest = min(behind, key=lambda entry: abs(entry["figures"][metric]["gap"]))
        gap, sign = nearest["figures"][metric], -find_metric(metric).sign
        span = _span(metric, *sorted((sign * gap["gap_low"], sign * gap["gap_high"])))
        others = f", and the other {len(behind) - 1} by at least as much" if len(behind) > 1 else ""
        sentences.append(
            f"On test it beats {nearest['run']} by {written(metric, sign * gap['gap'])} ({span}){others}."
        )
    if apart := len(entries) - len(field):
        sentences.append(
            f"{apart} more {'is' if apart == 1 else 'are'} ranked apart, for having seen "
            "labels or lacking a comparable score."
        )
    if leaders := _other_leaders(entries, metric):
        sentences.append(f"First on validation by other metrics: {'; '.join(leaders)}.")
    if all(len(entry["seeds"]) == 1 for entry in entries):
        sentences.append(
            "Each run has one seed, so the intervals leave out chance in training; see extra_seeds."
        )
    return sentences


def field_of(entry: Entry, metric: str, entries: list[Entry]) -> list[Entry]:
    """Return the `entries` that are ranked with this one by a `metric`, itself among them."""
    leader = entry["figures"][metric]["best"]
    return [other for other in entries if other["figures"].get(metric, {}).get("best") == leader]


def ranked_on(standing: Standing) -> str:
    """Return the words for what gave a run its rank."""
    return "by cross-validation" if "cross_validation" in standing else "on validation"


def on_novel_rows(entry: Entry, metric: str) -> list[str]:
    """Return a sentence on a run's score without the test rows that repeat earlier ones, if any do."""
    standing = entry["figures"].get(NOVEL + metric, {})
    if "test" not in standing:
        return []
    bounds = f" ({_span(metric, standing['low'], standing['high'])})" if "low" in standing else ""
    return [
        f"On the test rows that repeat no earlier row it scores {written(metric, standing['test'])}{bounds}."
    ]


def _other_leaders(entries: list[Entry], ranked_by: str) -> list[str]:
    leaders = []
    for metric in headline_metrics(entries):
        alike = [entry for entry in entries if entry["uses_labels"] == entries[0]["uses_labels"]]
        runners_up = (e["figures"][metric] for e in alike if e["figures"].get(metric, {}).get("rank") == 2)
        # Likelihoods of several kinds have several leaders, and none is named.
        if metric != ranked_by and len(winners := [standing["best"] for standing in runners_up]) == 1:
            leaders.append(f"{find_metric(metric).title}, {winners[0]}")
    return leaders


def _span(metric: str, low: float, high: float) -> str:
    return f"{written(metric, low)} to {written(metric, high)}"


def _names(entries: list[Entry]) -> str:
    names = [entry["run"] for entry in entries]
    if len(names) > MAX_NAMED_RUNS:
        names[MAX_NAMED_RUNS - 1 :] = [f"{len(names) - MAX_NAMED_RUNS + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
