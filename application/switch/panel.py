"""What a person is shown of a pipeline's episode beyond its dashboard. None of it looks ahead."""

from typing import Any

from aepo.domain.environments.switch.decisions import STEP_SECONDS, Resize, size_after
from aepo.domain.environments.switch.incidents import strength
from aepo.domain.environments.switch.money import usual_fees
from aepo.domain.environments.switch.task import PipelineTask, Progress

# Customers trying again make a storm once they are this share of the load, and still wait too long.
STORM_REPEATS = 0.25


def panel_of(task: PipelineTask, state: Progress) -> dict[str, Any]:
    game, fees = state.player.game, usual_fees(state.world)
    seen, middle = game.seen, game.switch.queues.time - STEP_SECONDS / 2
    return {
        "score": task.score(state),
        "usual_fees": fees,
        "customers": state.last_customers * fees,
        "profit": state.player.earned * fees,
        "untended_profit": state.twin.earned * fees,
        "incidents": [it.kind.name.lower() for it in game.weather[:3] if strength(it, middle) > 0],
        "steps_late": int(task.scenario.late),
        "retry_storm": seen.repeats >= STORM_REPEATS and seen.wait_s > seen.patience_s,
        "sizes": [size_after(move, int(seen.asked), int(seen.partitions)) for move in Resize],
    }
