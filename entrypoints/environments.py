"""The registration of every environment. Its Gymnasium id is in `library/__init__.py`."""

from aepo.adapters.schemas.rail import RailCodec
from aepo.adapters.schemas.rail_briefing import RailBriefing
from aepo.adapters.schemas.rail_options import configure_rail
from aepo.application.environment import Environment
from aepo.domain.rail.classic import CLASSIC_TASKS
from aepo.domain.rail.curriculum import RailCampaign
from aepo.domain.rail.heuristic import runbook_for

ENVIRONMENTS = (
    Environment(
        name="rail",
        summary="Run a payment rail: stop fraud without flooding the queue or breaking the SLA.",
        tasks=CLASSIC_TASKS,
        codec=RailCodec(),
        heuristic=runbook_for,
        configure=configure_rail,
        campaign=RailCampaign(CLASSIC_TASKS),
        compiled=True,
        reward_range=(0.0, 1.0),
        briefing=RailBriefing(),
        recall="rail",
    ),
)
