"""What to use for each job, by how much it beats the usual choices, and how to use it."""

from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.records import Record
from pipeline.report.standings import Entry, by_leaderboard
from pipeline.report.verdict import field_of, on_novel_rows, ranked_on
from reprlab.evaluation.assessment import NOVEL
from reprlab.evaluation.catalogue import find_metric, written
from reprlab.evaluation.ranking import merit


@dataclass(frozen=True)
class UseCase:
    """One thing that a run is wanted for."""

    title: str
    # The first of these that the runs have decides it.
    metrics: tuple[str, ...]
    command: str
    # Whether a run that learned labels may be advised. On the other jobs it would know the answers.
    allows_labels: bool


USE_CASES = {
    "search": UseCase("For search", ("ndcg_at_10",), 'reprlab search {} "your query"', True),
    "routing": UseCase("For classifying", ("f1_macro",), "reprlab predict {} new.csv -o routed.csv", True),
    "topics": UseCase(
        "For topics", ("topic_nmi", "topic_completion", "topic_quality", "npmi"), "reprlab topics {}", False
    ),
    "vectors": UseCase(
        "For vectors that put texts of one kind together",
        ("ir_precision",),
        "reprlab encode {} new.csv -o vectors.parquet",
        False,
    ),
}
SECONDS_WORTH_SAVING = 1
UNSCORED = (
    "No held-out row has a label, so its accuracy is unknown. To find out, label the rows that "
    "`reprlab suggest {} FILE -o next.xlsx` lists, and add them to the corpus."
)
# Where no query can test the runs, the first of these models that the field has is advised for search.
SEARCH_RULE = ("hybrid", "sentence_encoder", "bm25", "ngrams", "tfidf")
UNTESTED_SEARCH = {
    True: "That rests on the search study, where hybrid was behind no rival, and not on your corpus.",
    False: "That is a rule, and not a result on your corpus. The search study advises adding a hybrid run.",
}
UNTESTED_TOPICS = (
    "That rests on the study of themes, where clusters of a sentence encoder matched people's codes best. "
    "Your corpus has no labels to test it."
)
TESTING_SEARCH = (
    "To test it, type twenty real queries into a new column, each beside the row that answers it, and run "
    "`reprlab init DIR --corpus FILE --query COLUMN`."
)


@dataclass(frozen=True)
class Advice:
    """The run to use for one job, and why."""

    job: str
    run: str
    sentences: list[str]
    command: str
    # The sentences in a line or two.
    gist: str


def training_seconds(run: str, records: Mapping[str, list[Record]]) -> float | None:
    """Return what a `run` would take alone, or None if `records` lack some of that.

    That is the training of the run and of all that it builds on, and one encoding of the training texts by
    the slowest of them.
    """
    family = [run]
    for name in family:
        if name in records:
            family += [parent for parent in records[name][0].plan["parents"].values() if parent not in family]
    seconds = [records[name][0].costs.get("train_seconds") if name in records else None for name in family]
    if None in seconds:
        return None
    encoding = max(records[name][0].costs.get("encode_seconds", 0) for name in family)
    return round(sum(filter(None, seconds)) + encoding, 3)


def winners(entries: list[Entry]) -> dict[str, tuple[Entry, str]]:
    """Return the advised run among one leaderboard's `entries` for each job, and the metric that chose it.

    The metric is empty where nothing could score the job. A run that has failed is never advised.
    """
    advised, not_failed = {}, [entry for entry in entries if "failure" not in entry]
    for name, job in USE_CASES.items():
        for metric in reversed(job.metrics):
            scored = [
                entry for entry in not_failed if {"rank", "test"} <= set(entry["figures"].get(metric, {}))
            ]
            if scored := [entry for entry in scored if job.allows_labels or not entry["uses_labels"]]:
                by_rule = [entry for entry in scored if _is_advised_by_rule(entry, metric)]
                advised[name] = _best(by_rule or scored, metric), metric
        if (
            name == "routing"
            and name not in advised
            and (able := [e for e in not_failed if e.get("predicts")])
        ):
            advised[name] = able[0], ""
        if (
            name == "search"
            and name not in advised
            and (able := [e for e in not_failed if e.get("searches")])
        ):
            advised[name] = min(able, key=lambda entry: place_in_search_rule(entry["model"])), ""
    return advised


def _is_advised_by_rule(entry: Entry, metric: str) -> bool:
    """Return whether an `entry` goes first on a `metric` that would favour models of words unduly."""
    return metric == "topic_completion" and entry.get("usually_wins") == "topic_nmi"


def place_in_search_rule(model: str) -> int:
    """Return how far down SEARCH_RULE a `model` comes."""
    return SEARCH_RULE.index(model) if model in SEARCH_RULE else len(SEARCH_RULE)


def advise(entries: list[Entry], records: Mapping[str, list[Record]]) -> list[Advice]:
    """Return advice for each job that the `entries` of one leaderboard can do."""
    cards = []
    for name, (best, metric) in winners(entries).items():
        job, run = USE_CASES[name], best["run"]
        usable = records[run][0].summary["encodes_new_input"] or name == "topics"
        if _is_advised_by_rule(best, metric):
            sentences, gist = [UNTESTED_TOPICS], UNTESTED_TOPICS
        elif metric:
            sentences, gist = _reasons(best, metric, entries, records), _gist(best, metric)
        else:
            by_rule = [UNTESTED_SEARCH[best["model"] == SEARCH_RULE[0]], TESTING_SEARCH]
            sentences = by_rule if name == "search" else [UNSCORED.format(run)]
            gist = " ".join(sentences)
        command = job.command.format(run) if usable else ""
        cards.append(Advice(job.title, run, sentences, command, gist))
    return cards


def advised_runs(entries: list[Entry]) -> dict[str, dict[str, str]]:
    """Return the run that `best` stands for, for each leaderboard of `entries` and each job."""
    return {
        board: {job: best["run"] for job, (best, _) in winners(members).items()}
        for board, members in by_leaderboard(entries).items()
    }


def champion_name(corpus: str, job: str) -> str:
    """Return the name in MLflow's registry of a corpus's champion for a `job`."""
    return f"{corpus}.{job}" if job in ("search", "topics") else corpus


def _gist(best: Entry, metric: str) -> str:
    """Return the advice's reasons in short: the test score of `best`, and its margins over its rivals."""
    standing = best["figures"][metric]
    bounds = (
        f" ({written(metric, standing['low'])} to {written(metric, standing['high'])})"
        if "low" in standing
        else ""
    )
    novel = written(metric, best["figures"].get(NOVEL + metric, {}).get("test"))
    gaps = ", ".join(
        f"{gap:+.3f} on {run}" + " (a tie)" * (low <= 0 <= high)
        for run, gap, low, high in standing.get("margins", {}).values()
    )
    parts = [f"{find_metric(metric).title} on test: {written(metric, standing['test'])}{bounds}"]
    parts += [novel and f"{novel} without repeats", gaps]
    return "; ".join(filter(None, parts)) + "."


def _best(scored: list[Entry], metric: str) -> Entry:
    """Return the entry among `scored` to advise for a `metric`.

    Topics compete only at an equal number, so there the largest contest decides.
    """
    leaders = [entry["figures"][metric]["best"] for entry in scored]

    def strength(entry: Entry) -> tuple[int, bool, float, bool]:
        standing = entry["figures"][metric]
        field_size = leaders.count(entry["run"]) if find_metric(metric).compares_within else 0
        return field_size, standing["rank"] == 1, merit(metric, standing), not entry["uses_labels"]

    return max(scored, key=lambda entry: (*strength(entry), -entry["figures"][metric]["rank"]))


def _lead(best: Entry, metric: str, entries: list[Entry]) -> str:
    """Return the words for how `best` came first, and for why any run that scores higher did not."""
    standing, sign = best["figures"][metric], find_metric(metric).sign

    def score(entry: Entry) -> float:
        return sign * entry["figures"][metric].get("cross_validation", entry["figures"][metric]["validation"])

    highest = max(field_of(best, metric, entries), key=score)
    if score(highest) <= score(best):
        return f"It is first {ranked_on(standing)}"
    cause = "has failed" if "failure" in highest else "may owe its lead to the luck of those rows"
    return (
        f"It is ranked first, though {highest['run']} scores higher {ranked_on(standing)}: that run {cause}"
    )


def _reasons(
    best: Entry, metric: str, entries: list[Entry], records: Mapping[str, list[Record]]
) -> list[str]:
    """Return the sentences on why `best` is advised: its rank, its margins, and any cheaper tie."""
    standing = best["figures"][metric]
    bounds = (
        f" ({written(metric, standing['low'])} to {written(metric, standing['high'])})"
        if "low" in standing
        else ""
    )
    is_alone = len(field_of(best, metric, entries)) == 1 and not standing.get("margins")
    place = "No other run has a comparable score" if is_alone else _lead(best, metric, entries)
    sentences = [
        f"{place}. {find_metric(metric).title} on test: {written(metric, standing['test'])}{bounds}.",
        *on_novel_rows(best, metric),
    ]
    for name, (run, gap, low, high) in standing.get("margins", {}).items():
        outcome = "ahead of" if low > 0 else "behind" if high < 0 else "level with"
        span = f"{gap:+.3f}, from {low:+.3f} to {high:+.3f}"
        sentences.append(f"On test it is {outcome} {name} ({run}): {span}.")
    if metric == USE_CASES["routing"].metrics[0]:
        sentences += _what_views_add(best["run"], records)
    tied = [best["run"], *standing.get("ties", {})]
    costs = {run: seconds for run in tied if (seconds := training_seconds(run, records)) is not None}
    cheapest = min(costs, key=lambda run: costs[run], default="")
    if best["run"] in costs and costs[best["run"]] - costs[cheapest] >= SECONDS_WORTH_SAVING:
        gap, low, high = standing["ties"][cheapest]
        sentences.append(
            f"The cheapest run that ties with it {ranked_on(standing)} is {cheapest} "
            f"({gap:+.3f}, from {low:+.3f} to {high:+.3f}), "
            f"which trains in {costs[cheapest]:.1f} s against {costs[best['run']]:.1f} s."
        )
    return sentences


def _what_views_add(run: str, records: Mapping[str, list[Record]]) -> list[str]:
    """Return sentences on what each view adds to a `run`'s router, and on fine-tuning that did not pay."""
    summary, sentences = records[run][0].summary, []
    if views := sorted(summary.get("views", []), key=lambda view: -view["gain"]):
        gains = (f"{view['name']} {view['gain']:+.3f} ±{2 * view['gain_error']:.3f}" for view in views)
        sentences.append(f"The accuracy that each view adds to the others, out of fold: {', '.join(gains)}.")
    for name, (record, *_) in records.items():
        if (
            run in record.plan["parents"].values()
            and not record.summary.get("fine_tuning", {"pays": True})["pays"]
        ):
            sentences.append(f"Fine-tuning did not pay on its first fold, so {name} is the same router.")
    return sentences
