"""Optuna's side of a sweep. A trial follows from the trials before it alone, so a sweep resumes anywhere."""

from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from stages.planning.sections import Range, Space

RANDOM_TRIALS = 5
# No trial is pruned before this many have finished, nor in the first third of its epochs.
UNPRUNED_TRIALS = 3
_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED}

optuna.logging.set_verbosity(optuna.logging.WARNING)


def propose(space: Space, earlier: Sequence[Mapping[str, Any]], seed: int) -> dict[str, Any]:
    """Return the next trial's value for each option of `space`, drawn by TPE from the `earlier` trials."""
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
    drawn = _study(space, earlier, sampler=sampler).ask(_distributions(space)).params

    def value(values: Any, choice: Any) -> Any:
        if not isinstance(values, Range):
            return values[choice]
        # Three digits are plenty, and they end up in params.yaml.
        return (
            choice if isinstance(choice, int) else min(max(float(f"{choice:.3g}"), values.low), values.high)
        )

    return {key: value(values, drawn[key]) for key, values in space.items()}


def watched_trial(earlier: Sequence[Mapping[str, Any]], epochs: int) -> optuna.Trial:
    """Return an Optuna trial that says when it is behind the median of the `earlier` ones.

    Report each score to it, lower being better.
    """
    pruner = optuna.pruners.MedianPruner(n_startup_trials=UNPRUNED_TRIALS, n_warmup_steps=epochs // 3)
    return _study({}, earlier, pruner=pruner).ask()


def _distributions(space: Space) -> dict[str, BaseDistribution]:
    def distribution(values: Any) -> BaseDistribution:
        if not isinstance(values, Range):
            return CategoricalDistribution(range(len(values)))  # by place, since a choice may be a list
        if isinstance(values.low, int) and isinstance(values.high, int):
            return IntDistribution(values.low, values.high, values.log)
        return FloatDistribution(values.low, values.high, values.log)

    return {key: distribution(values) for key, values in space.items()}


def _study(space: Space, earlier: Sequence[Mapping[str, Any]], **settings: Any) -> optuna.Study:
    """Return an Optuna study that holds the `earlier` trials."""
    study, distributions = optuna.create_study(direction="minimize", **settings), _distributions(space)
    for trial in earlier:
        if trial["state"] not in _STATES:
            continue
        # The first trial changes no option, and so teaches the pruner but not the sampler.
        drawn = {
            key: trial["changes"][key] if isinstance(values, Range) else values.index(trial["changes"][key])
            for key, values in space.items()
            if key in trial["changes"]
        }
        finished = optuna.trial.create_trial(
            state=_STATES[trial["state"]],
            value=trial.get("objective"),
            params=drawn,
            distributions={key: distributions[key] for key in drawn},
            intermediate_values=dict(trial["curve"]),
        )
        study.add_trial(finished)
    return study
