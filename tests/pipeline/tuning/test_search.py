from pipeline.tuning import search, trial
from reprlab.files import read_json, write_json
from stages.planning.sections import Range

SPACE = {"rate": Range(low=0.001, high=1.0, log=True), "hidden": [4, [8, 4]]}


def done(changes, objective, curve=()):
    return {"state": "complete", "changes": changes, "objective": objective, "curve": list(curve)}


def test_proposals_follow_from_earlier_trials_and_close_in_on_the_best():
    trials = []
    for number in range(30):
        changes = search.propose(SPACE, trials, number)
        assert changes == search.propose(SPACE, trials, number)
        trials.append(done(changes, abs(changes["rate"] - 0.3) + (changes["hidden"] == 4)))
    late = sorted(one["objective"] for one in trials[-10:])
    assert late[5] < 0.2


def test_only_a_trial_behind_the_median_is_pruned():
    earlier = [done({}, loss, [(5, loss)]) for loss in (1.0, 2.0, 3.0)]
    for loss, is_pruned in ((1.5, False), (2.5, True)):
        watched = search.watched_trial(earlier, epochs=9)
        watched.report(loss, 5)
        assert watched.should_prune() == is_pruned


def test_a_trial_is_pruned_on_its_metric_and_not_on_its_loss(finished, monkeypatch, tmp_path):
    """The earlier trials have a far better loss. They retrieve either worse than any model, or better."""
    monkeypatch.chdir(finished.path)
    for objective, state in ((0.0, "complete"), (-2.0, "pruned")):
        earlier = [
            done({}, objective, [(1, -9), (2, -9)]) | {"scores": [(n, objective) for n in trial.CHECKS]}
        ] * 3
        request = {
            "run": "nade",
            "changes": {"epochs": 4},
            "earlier": earlier,
            "metric": "ir_precision",
            "prune": True,
        }
        write_json(tmp_path / "request.json", request)
        trial.run(str(tmp_path / "request.json"), str(tmp_path / "result.json"))
        assert read_json(tmp_path / "result.json")["state"] == state
