from pipeline.tuning import search
from stages.planning.sections import Range

SPACE = {"rate": Range(low=0.001, high=1.0, log=True), "hidden": [4, [8, 4]]}


def finished(changes, objective, curve=()):
    return {"state": "complete", "changes": changes, "objective": objective, "curve": list(curve)}


def test_proposals_follow_from_earlier_trials_and_close_in_on_the_best():
    trials = []
    for number in range(30):
        changes = search.propose(SPACE, trials, number)
        assert changes == search.propose(SPACE, trials, number)
        trials.append(finished(changes, abs(changes["rate"] - 0.3) + (changes["hidden"] == 4)))
    late = sorted(trial["objective"] for trial in trials[-10:])
    assert late[5] < 0.2


def test_only_a_trial_behind_the_median_is_pruned():
    earlier = [finished({}, loss, [(5, loss)]) for loss in (1.0, 2.0, 3.0)]
    for loss, is_pruned in ((1.5, False), (2.5, True)):
        trial = search.watched_trial(earlier, epochs=9)
        trial.report(loss, 5)
        assert trial.should_prune() == is_pruned
