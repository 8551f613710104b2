"""What `--policy` names: the planner, or a trained agent, which only then is loaded."""

from collections.abc import Callable

from aepo.application.pipeline.advise.goal import Goal, Policy

PLANNER = "planner"


def policy_named(name: str, warn: Callable[[str], object]) -> Callable[[Goal], Policy] | None:
    """None stands for the planner, as it does in a Goal."""
    if name == PLANNER:
        return None
    from aepo.entrypoints.switch import trained_agent

    return trained_agent(name, warn)
