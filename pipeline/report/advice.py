"""What to use for each job, by how much it beats the usual choices, and how to use it."""

from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.records import Record
from pipeline.report.entries import Entry
from pipeline.report.jobs import SEARCH_RULE, USE_CASES, field_for, is_advised_by_rule
from pipeline.report.verdict import field_of, on_novel_rows, ranked_on
from reprlab.evaluation.assessment import NOVEL
from reprlab.evaluation.catalogue import find_metric, written

NAMED_RIVALS = 2
# The advice shows the highest precision up to this that the router can promise.
USUAL_PRECISION = 0.95
OUTCOMES = {"tied": "a tie", "ahead": "ahead on test", "behind": "behind"}
SECONDS_WORTH_SAVING = 1
UNSCORED = (
    "No held-out row has a label, so its accuracy is unknown. To find out, label the rows that "
    "`reprlab suggest {} FILE -o next.xlsx` lists, and add them to the corpus."
)
UNTESTED_SEARCH = {
    True: "That rests on the search study, where hybrid was behind no rival, and not on your corpus.",
    False: "That is a rule, and not a result on your corpus. The search study advises adding a hybrid run.",
}
UNTESTED_TOPICS = (
    "That rests on the study of themes, where clusters of a sentence encoder matched people's codes best. "
    "Your corpus has no labels to test it."
)
TESTING_SEARCH = (
    "To test it, type twenty real queries beside the rows that answer them, and give that column to "
    "`reprlab init` as --query."
)


@dataclass(frozen=True)
class Advice:
    """The run to use for one job, and why."""

    job: str
    run: str
    # What it achieves, in plain words.
    headline: str
    # The score that chose it, and its nearest rivals.
    standing: str
    # How it came first, and its margins over the usual choices.
    details: list[str]
    command: str

    @property
    def title(self) -> str:
        """The job's name in a heading."""
        return USE_CASES[self.job].title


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


def advise(
    entries: list[Entry], records: Mapping[str, list[Record]], promises: list[list[float]] | None = None
) -> list[Advice]:
    """Return advice for each job that the `entries` of one leaderboard can do.

    `promises` has each precision that the advised router can promise, with its coverage, if that is known.
    """
    cards = []
    for job, use_case in USE_CASES.items():
        if not (field := field_for(job, entries)):
            continue
        best, metric, run = field[0], field[0]["jobs"][job]["metric"], field[0]["run"]
        usable = records[run][0].summary["encodes_new_input"] or job == "topics"
        command, details = use_case.command.format(run) if usable else "", list[str]()
        if is_advised_by_rule(best, metric):
            headline = UNTESTED_TOPICS
        elif metric:
            headline, details = _in_plain_words(best, metric), _reasons(best, metric, entries, records)
        elif job == "search":
            headline = f"{UNTESTED_SEARCH[best['model'] == SEARCH_RULE[0]]} {TESTING_SEARCH}"
        else:
            headline = UNSCORED.format(run)
        if job == "routing" and metric and promises is not None:
            headline += f" {_unread(promises)}"
            command += f" --precision {_usual(promises)[0]}" if promises and command else ""
        cards.append(Advice(job, run, headline, _standing(job, field), details, command))
    return cards


def _in_plain_words(best: Entry, metric: str) -> str:
    """Return a sentence on what the `best` run achieves on test, for a reader who knows no metric."""
    scores = {name: standing["test"] for name, standing in best["figures"].items() if "test" in standing}
    if metric == "f1_macro":
        novel = (
            f", and {_share(scores[key])} of those that repeat no earlier row"
            if (key := f"{NOVEL}accuracy") in scores
            else ""
        )
        return f"It gets {_share(scores['accuracy'])} of the test rows right{novel}."
    if metric == "ndcg_at_10":
        return f"It puts {_share(scores['recall_at_10'])} of a test query's answers among the first ten hits."
    if metric == "ir_precision":
        share = _share(scores[metric])
        return f"Of the texts that it puts nearest to a test row, {share} have the same label."
    if metric == "topic_nmi":
        return f"Its themes match your labels by {scores[metric]:.2f}, on a scale from 0 (not at all) to 1."
    return f"It is chosen by this measure: {find_metric(metric).definition}"


def _share(value: float) -> str:
    """Return a share as a whole percentage, which is 100% only if nothing is missing."""
    return "over 99%" if 0.995 <= value < 1 else f"{value:.0%}"


def _usual(promises: list[list[float]]) -> list[float]:
    return [promises[0], *(level for level in promises if level[0] <= USUAL_PRECISION)][-1]


def _unread(promises: list[list[float]]) -> str:
    """Return a sentence on how many rows a router can take off a person."""
    if not promises:
        return "It can promise no precision yet, so a person should read its labels."
    precision, coverage = _usual(promises)
    unread = _share(coverage)
    return f"On text like yours, {unread} can go unread, with at least {precision:.0%} of those right."


def _standing(job: str, field: list[Entry]) -> str:
    """Return the score of the first of a job's `field`, and how its nearest rivals stand."""
    metric, rivals = (
        field[0]["jobs"][job]["metric"],
        [e for e in field[1:] if "failure" not in e][:NAMED_RIVALS],
    )
    if not metric:
        return f"Next by that rule: {', '.join(entry['run'] for entry in rivals)}." if rivals else ""

    def described(entry: Entry) -> str:
        outcome = OUTCOMES.get(entry["jobs"][job]["standing"])
        return f"{entry['run']} {written(metric, entry['figures'][metric]['test'])}" + f" ({outcome})" * bool(
            outcome
        )

    others = (
        f"Next: {', '.join(map(described, rivals))}." if rivals else "No other run has a comparable score."
    )
    return f"{find_metric(metric).title} on test: {score_with_interval(field[0], metric)}. {others}"


def score_with_interval(entry: Entry, metric: str) -> str:
    """Return a run's test score on a `metric`, followed by its 95% interval if it has one."""
    test, low, high = (written(metric, entry["figures"][metric].get(key)) for key in ("test", "low", "high"))  # type: ignore[arg-type]
    return f"{test} ({low} to {high})" if low else test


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
    is_alone = len(field_of(best, metric, entries)) == 1
    sentences = [*([] if is_alone else [f"{_lead(best, metric, entries)}."]), *on_novel_rows(best, metric)]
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
