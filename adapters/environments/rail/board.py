"""What the console shows and offers beside an episode of the rail."""

from pathlib import Path
from typing import Any, cast

from pydantic import Field

from aepo.adapters.environments.rail.codec import AEPOAction
from aepo.adapters.environments.rail.legend import rail_legend
from aepo.adapters.schemas.base import Message
from aepo.adapters.schemas.board_operations import advice_operation, panel_operation
from aepo.application.rail.forecast import Forecaster
from aepo.application.rail.panel import panel_of
from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.operation import Operation
from aepo.application.research.episodes.session import Session
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.application.research.registration import Board, PanelReader
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.task import RailTask


class Reason(Message):
    text: str
    amount: float


class Panel(Message):
    phase: str = Field(description="Of the waiting payment")
    breaker: str = Field(description="closed, open or half-open")
    bank: str = Field(description="healthy, degraded or down")
    pool: str = Field(description="idle, normal or saturated")
    backlog: float
    score: float = Field(description="So far")
    reasons: list[Reason] = Field(description="They add up to the last step's reward")


class Spread(Message):
    low: float = Field(description="The 5th percentile")
    median: float
    high: float = Field(description="The 95th percentile")


class Forecast(Message):
    trials: int
    reward: float = Field(description="The mean")
    crash_chance: float
    fraud_chance: float
    kafka_lag: Spread
    rolling_p99: Spread


def _read_panel(episode: Episode) -> dict[str, Any]:
    return panel_of(cast(RailTask, episode.setting.task), episode.now.state)


_PANEL = PanelReader(Panel, _read_panel)


def _operations(policies: BuiltInPolicies, step: type[Any]) -> tuple[Operation, ...]:
    forecaster = Forecaster(policies.randomness)

    def forecast(session: Session, request: Any) -> dict[str, Any]:
        setting, now, _ = session.running_episode
        decision = session.environment.codec.parse_action(request.action, now.observation)
        return forecaster(now.state.rail, decision, cast(RailTask, setting.task).scenario)

    return (
        panel_operation(_PANEL, "See the rail's state, and why it paid"),
        advice_operation(policies, AEPOAction, "pretrained"),
        Operation("what-if", "Try an action, taking no step", forecast, Forecast, step, slow=True),
    )


def rail_board(rules: Rules) -> Board:
    script = Path(__file__).parent / "console" / "board.js"
    return Board(rail_legend(rules), _PANEL, _operations, script)
