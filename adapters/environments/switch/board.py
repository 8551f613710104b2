"""What the console shows and offers beside an episode of the pipeline."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from pydantic import ConfigDict, Field

from aepo.adapters.environments.switch.codec import PipelineAction
from aepo.adapters.environments.switch.legend import DECISIONS, rules_in_words
from aepo.adapters.schemas.base import Message
from aepo.adapters.schemas.board_operations import advice_operation, panel_operation
from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.operation import Operation
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.application.research.registration import Board, PanelReader
from aepo.application.switch.panel import panel_of
from aepo.domain.environments.switch.task import PipelineTask


class PipelinePanel(Message):
    model_config = ConfigDict(defer_build=True)

    score: float = Field(description="So far")
    usual_fees: float = Field(description="The fees that a reward of 1 stands for")
    customers: float = Field(description="Those who came to pay in the last step")
    profit: float = Field(description="So far, in fees")
    untended_profit: float = Field(description="What doing nothing would have made so far")
    incidents: list[str] = Field(description="Those that were under way in the last step")
    steps_late: int = Field(description="How far the observation is behind")
    retry_storm: bool = Field(description="Whether the observation shows one")
    sizes: list[int] = Field(description="The consumers that each option would ask for")


def _read_panel(episode: Episode) -> dict[str, Any]:
    return panel_of(cast(PipelineTask, episode.setting.task), episode.now.state)


_PANEL = PanelReader(PipelinePanel, _read_panel)


def _operations(policies: BuiltInPolicies, _step: type[Any]) -> tuple[Operation, ...]:
    return (
        panel_operation(_PANEL, "See what has happened, and the profit so far"),
        advice_operation(policies, PipelineAction, "heuristic"),
    )


def pipeline_board(tasks: Iterable[PipelineTask]) -> Board:
    legend = {"decisions": DECISIONS, "rules": {task.name: rules_in_words(task) for task in tasks}}
    return Board(legend, _PANEL, _operations, Path(__file__).parent / "console" / "board.js")
