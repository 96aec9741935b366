import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.records import Record, by_run
from pipeline.report.advice import advise
from pipeline.report.jobs import advised_runs, field_for
from pipeline.report.standings import standings
from pipeline.report.verdict import verdict
from stages.workspace import Job

NOISE = np.random.default_rng(0).normal(0, 1, (8, 300))
NOISE -= NOISE.mean(axis=1, keepdims=True)


@pytest.fixture(autouse=True)
def in_a_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(number, validation, test, kind="exact", corpus="c", uses_labels=False, **summary):
    job = Job(f"run{number}")
    (job.results / "details").mkdir(parents=True)
    for split, nll in (("validation", validation), ("test", test)):
        pq.write_table(
            pa.table({"log_likelihood": NOISE[number] - nll}), job.results / f"details/{split}.parquet"
        )
    plan = {"corpus": corpus, "model": "m", "seed": 0, "parents": {}}
    lineage = {"data_hash": corpus, "fingerprint": job.run, "plan": plan}
    metrics = {"validation": {"nll": validation}, "test": {"nll": test}}
    return Record(
        job,
        lineage,
        {"data_hash": corpus},
        "",
        metrics,
        {"uses_labels": uses_labels, "likelihood_kind": kind, **summary},
    )


def outcome(*records):
    return [
        (e["run"], e["figures"]["nll"]["rank"], e["figures"]["nll"]["standing"])
        for e in standings(list(records), None)
    ]


def test_validation_ranks_and_test_judges():
    records = record(0, 3, 9.0), record(1, 1, 10.0), record(2, 2, 10.05), record(3, 4, 11.0)
    assert outcome(*records) == [
        ("run1", 1, "best"),
        ("run2", 2, "tied"),
        ("run0", 3, "ahead"),
        ("run3", 4, "behind"),
    ]
    text = " ".join(verdict(standings(list(records), None)))
    assert "puts run0 ahead" in text and "cannot tell it from run2" in text and "beats run3 by 1.00" in text


def test_a_gap_that_would_count_alone_is_a_tie_among_many():
    best, near = record(0, 1, 10.0), record(1, 2, 10.19)
    assert outcome(best, near)[1][2] == "behind"
    assert outcome(best, near, *(record(number, 3, 10.0) for number in range(2, 8)))[1][2] == "tied"


@pytest.mark.parametrize("other", [{"kind": "ais"}, {"corpus": "d"}, {"uses_labels": True}])
def test_figures_that_do_not_compare_are_never_ranked_together(other):
    assert {rank for _, rank, _ in outcome(record(0, 1, 1), record(1, 2, 2, **other))} == {1}


def test_what_a_run_gained_by_choosing_on_validation_does_not_lift_its_rank():
    chose = record(0, 1.0, 1, selection={"optimism": {"likelihood": 0.3}})
    assert [name for name, *_ in outcome(chose, record(1, 1.2, 1), record(2, 1.4, 1))] == [
        "run1",
        "run0",
        "run2",
    ]


def test_the_ties_that_the_advice_chooses_from_come_from_validation():
    best, *_ = standings([record(0, 1, 5.0), record(1, 1.02, 9.0), record(2, 3, 5.0)], None)
    assert list(best["figures"]["nll"]["ties"]) == ["run1"]
    flattered = record(4, 1.02, 9.0, selection={"optimism": {"likelihood": 2.0}})
    assert "ties" not in standings([record(3, 1, 5.0), flattered], None)[0]["figures"]["nll"]


def scored(number, model="m", **validation):
    """A run with these metrics and no per-row scores, where chance in retrieval is 0.1."""
    curve = [{"split": "validation", "fraction": 1, "precision": 0.1}]
    found = record(number, 1, 1, retrieval_curve=curve, encodes_new_input=True, searches=True)
    found.lineage["plan"]["model"] = model
    found.metrics.update(validation=validation, test=validation)
    return found


def test_a_run_that_has_failed_is_never_advised():
    failed, sound = scored(0, ir_precision=0.11, npmi=0.3), scored(1, ir_precision=0.8, npmi=0.1)
    entries = standings([failed, sound], None)
    assert [entry["run"] for entry in entries if "failure" in entry] == ["run0"]
    assert set(advised_runs(entries)["c"].values()) == {"run1"} and "topics" in advised_runs(entries)["c"]
    assert advised_runs(standings([scored(2, ir_precision=0.1, npmi=0.3)], None)).get("c", {}) == {}


def test_made_queries_rank_nothing_and_hybrid_is_advised_as_a_rule():
    records = [scored(0, "bm25", search_ndcg=0.99), scored(1, "hybrid", search_ndcg=0.5)]
    entries = standings(records, None)
    (card,) = advise(entries, by_run(records))
    assert card.run == "run1" and not any("rank" in entry["figures"]["search_ndcg"] for entry in entries)
    assert "search study" in card.headline and "twenty" in card.headline and not card.details
    assert card.standing == "Next by that rule: run0."


@pytest.mark.parametrize(("recall", "said"), [(0.994, "99%"), (0.998, "over 99%"), (1.0, "100%")])
def test_the_advice_never_rounds_a_share_up_to_all(recall, said):
    records = [scored(0, "hybrid", ndcg_at_10=0.9, recall_at_10=recall)]
    (card,) = advise(standings(records, None), by_run(records))
    assert card.headline.startswith(f"It puts {said} of")


def router(number, wrong, **summary):
    gold = [["ab"[n % 2]] for n in range(300)]
    found = record(number, 0, 0, encodes_new_input=True, **summary)
    predicted = [["ba"[n % 2]] if n in wrong else labels for n, labels in enumerate(gold)]
    for split in ("validation", "test"):
        table = pa.table({"labels": gold, "predicted": predicted})
        pq.write_table(table, found.job.results / f"details/{split}.parquet")
        found.metrics[split] = {"f1_macro": 1 - len(wrong) / 300}
    return found


@pytest.mark.parametrize(("mistakes", "advised"), [(36, "run1"), (90, "run0")])
def test_an_ensemble_is_advised_unless_validation_surely_puts_it_behind(mistakes, advised):
    records = [router(0, range(30)), router(1, range(300 - mistakes, 300), usually_wins="f1_macro")]
    assert advised_runs(standings(records, None))["c"]["routing"] == advised


def test_a_weak_run_that_saw_labels_is_listed_after_better_rivals():
    records = [router(0, range(30)), router(1, range(60)), router(2, range(120), uses_labels=True)]
    assert [e["run"] for e in field_for("routing", standings(records, None))] == ["run0", "run1", "run2"]
