"""What tested rows say about a router, and the promise that they allow for one file."""

from dataclasses import dataclass, field
from math import ceil, log

import numpy as np

from reprlab.errors import InputError
from reprlab.metrics import promise
from reprlab.metrics.promise import ANSWERED, THRESHOLD

# The columns of `Evidence.answers`.
LABEL, CONFIDENCE, FINER_CONFIDENCE, IS_RIGHT = range(4)
# The checks that are asked for at once, when a file has no promise.
FEWEST_CHECKS, MOST_CHECKS = 100, 300
# A class falls short, or checks are worse than the corpus's rows, if their mistakes have a chance below this.
RISK = 0.05


@dataclass(frozen=True)
class Evidence:
    """What labelled rows got from fits that lacked them."""

    # From `promise.tally`: for each threshold, how many rows reach it, and how many of those are wrong.
    tally: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    # Their number, with those that were refused.
    rows: int = 0
    # Each one's top probability times its familiarity. A file is compared with these.
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    # A row for each label that one could be given: its place, the highest threshold at which it is given,
    # that at which a finer one takes over, and whether it is right.
    answers: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    # From `shares.summary`.
    shares: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))

    def counts_at(self, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """Return how often each label is given at a `threshold`, and how often wrongly."""
        answers = self.answers
        given = answers[(answers[:, CONFIDENCE] >= threshold) & (answers[:, FINER_CONFIDENCE] < threshold)]
        labels = given[:, LABEL].astype(int)
        return np.bincount(labels), np.bincount(labels, 1 - given[:, IS_RIGHT]).astype(int)

    def short_labels(self, threshold: float, precision: float) -> list[tuple[int, int, int]]:
        """Return the place, right answers and all answers of each label that falls short, worst first."""
        given, wrong = self.counts_at(threshold)
        short = np.flatnonzero(promise.falls_short(wrong, given, precision, RISK)).tolist()
        return [(n, given[n] - wrong[n], given[n]) for n in sorted(short, key=lambda n: -wrong[n] / given[n])]

    def stranger_share(self, scores: np.ndarray) -> float:
        """Return the least share of the texts with these `scores` that are unlike its rows."""
        return promise.stranger_share(scores, self.scores)


@dataclass(frozen=True)
class Promise:
    """The threshold for one label column of one file, or why it has none."""

    precision: float
    confidence: float
    # The rows that it rests on, and whether those are checks of live text.
    evidence: Evidence
    rests_on_checks: bool = False
    threshold: float = np.inf
    # The share of those rows that get a label.
    coverage: float = 0.0
    # If it has no threshold: a sentence on why, and how many more checks may mend that.
    problem: str = ""
    checks_needed: int = 0


def make_promise(
    column: str, corpus: Evidence, checks: Evidence, scores: np.ndarray, precision: float, confidence: float
) -> Promise:
    """Return what can be promised for the texts with these `scores`.

    The `corpus`'s rows count unless the texts are plainly unlike them, or the `checks` contradict them. The
    checks count if the texts are like them. Where both count, the lower threshold is taken.
    """
    for name, value in (("precision", precision), ("confidence", confidence)):
        if not 0 < value < 1:
            raise InputError(f"{name}: give a share above 0 and below 1, such as 0.95, not {value:g}.")

    def resting_on(evidence: Evidence) -> Promise | None:
        if (found := promise.promised(evidence.tally, precision, confidence)) is None:
            return None
        coverage = found[ANSWERED] / evidence.rows
        return Promise(precision, confidence, evidence, evidence is checks, found[THRESHOLD], coverage)

    # So many strangers would break the promise by themselves.
    is_unlike = (strangers := corpus.stranger_share(scores)) > 1 - precision
    on_corpus, problem = resting_on(corpus), ""
    if is_unlike:
        problem = f"At least {strangers:.0%} of these texts are unlike the rows that tested {column}."
    elif on_corpus:
        problem = _contradiction(column, on_corpus, checks)
    if checks.stranger_share(scores) > (0 if is_unlike else 1 - precision):
        checks = Evidence()
    if held := list(filter(None, [None if problem else on_corpus, resting_on(checks)])):
        return min(held, key=lambda found: found.threshold)
    if not problem:
        return Promise(precision, confidence, corpus, problem=_too_few(column, corpus, precision, confidence))
    if checks.rows:
        best = promise.best_promise(checks.tally, confidence)
        problem += f" The {checks.rows:,} checks so far can promise {best:g}."
    needed = _checks_needed(checks, strangers, precision, confidence)
    return Promise(precision, confidence, checks, True, problem=problem, checks_needed=needed)


def _contradiction(column: str, on_corpus: Promise, checks: Evidence) -> str:
    """Return how the `checks` show that the corpus's rows do not speak for live text, or "" if they do not.

    Checks that are merely no worse than the precision are not enough, if they are worse than those rows.
    """
    corpus = on_corpus.evidence
    if corpus.stranger_share(checks.scores):
        return f"The checks of {column} are unlike the corpus's rows."
    (given, wrong), (tested, mistakes) = (
        [int(counts.sum()) for counts in evidence.counts_at(on_corpus.threshold)]
        for evidence in (checks, corpus)
    )
    is_worse = bool(wrong) and _more_mistakes_p(wrong, given, mistakes, tested) < RISK
    if is_worse or promise.falls_short(
        np.array(wrong), np.array(given), on_corpus.precision, 1 - on_corpus.confidence
    ):
        return f"At the corpus's threshold, only {given - wrong} of {given} checks of {column} are right."
    return ""


def _more_mistakes_p(wrong: int, given: int, other_wrong: int, other_given: int) -> float:
    """Return the one-sided p-value of Fisher's test that the first answers are wrong more often."""
    from scipy.stats import hypergeom

    return float(hypergeom.sf(wrong - 1, given + other_given, wrong + other_wrong, given))


def _checks_needed(checks: Evidence, strangers: float, precision: float, confidence: float) -> int:
    """Return about how many more random rows must be checked, in fifties."""
    if answered := promise.rows_needed(checks.tally, precision, confidence):
        needed = checks.rows * (answered / checks.tally[-1, ANSWERED] - 1)
    else:
        # Three times the answers that would pass without a mistake, among rows that are no strangers.
        faultless = log(promise.TESTED_RISK * (1 - confidence)) / log(precision)
        needed = max(FEWEST_CHECKS, 3 * faultless / (1 - strangers))
    return 50 * ceil(needed / 50)


def _too_few(column: str, corpus: Evidence, precision: float, confidence: float) -> str:
    """Return what a corpus's rows can promise instead, and what more it takes."""
    if not len(tally := corpus.tally):
        return (
            f"No labelled row has tested {column}, so it can promise nothing. "
            "`reprlab suggest` lists the rows to label first."
        )
    advice = "Even its surest answers fall short, so it needs cleaner labels, many more, or another run."
    if answered := promise.rows_needed(tally, precision, confidence):
        more = corpus.rows * (answered / tally[-1, ANSWERED] - 1)
        advice = f"About {float(f'{more:.2g}'):,.0f} more like them would do."
    return (
        f"{corpus.rows:,} labels of {column} cannot promise {precision:g} with {confidence:.0%} confidence. "
        f"They can promise {promise.best_promise(tally, confidence):g}. {advice}"
    )
