"""The plan stage, with what a workspace does around it: guard git, hold, and record labels."""

from typing import Any

from pipeline import holding, label_history, sharing
from stages import plan
from stages.workspace import HERE


def run() -> None:
    HERE.check_format()
    sharing.restore_sources()
    plan.run()
    plans = plan.stored_plans()
    sharing.ignore_sources(plans)
    holding.check(plans)
    if label_history.update(plans):
        plan.run()


def checked_plans() -> dict[str, Any]:
    """Return the plans that the stage would write, or raise InputError."""
    sharing.restore_sources()
    return plan.current_plans()


def accept_losses() -> None:
    """Let the next run go on, whatever rows or classes today's exports lack."""
    holding.check(checked_plans(), accept=True)
