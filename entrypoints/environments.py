"""The registration of every environment. Its Gymnasium id is in `library/__init__.py`."""

from functools import partial

from aepo.adapters.schemas.legends import rail_legend
from aepo.adapters.schemas.rail import RailCodec
from aepo.adapters.schemas.rail_briefing import RailBriefing
from aepo.adapters.schemas.rail_options import configure_rail
from aepo.application.environment import Environment
from aepo.domain.rail.classic import CLASSIC_TASKS
from aepo.domain.rail.curriculum import RailCampaign
from aepo.domain.rail.heuristic import runbook_for
from aepo.domain.rail.priced import PRICED_TASKS
from aepo.domain.rail.task import RailTask
from aepo.entrypoints.desks import DESKS


def _rail(tasks: tuple[RailTask, ...], summary: str, recall: str) -> Environment:
    return Environment(
        name=tasks[0].env,
        summary=summary,
        tasks=tasks,
        codec=RailCodec(),
        heuristic=runbook_for,
        configure=partial(configure_rail, tasks),
        campaign=RailCampaign(tasks),
        compiled=True,
        reward_range=(0.0, 1.0),
        briefing=RailBriefing(),
        recall=recall,
        legend=rail_legend(tasks[0].scenario.rules),
    )


ENVIRONMENTS = (
    _rail(
        CLASSIC_TASKS,
        "Run a payment rail: stop fraud without flooding the queue or breaking the SLA.",
        recall="rail",
    ),
    # Its policies advise on endless streams and may be ignored, so they remember nothing.
    _rail(
        PRICED_TASKS, "The rail, with a price on lost customers and missed fraud.", recall="none"
    ),
    *DESKS,
)
