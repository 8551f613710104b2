"""Routes for people who watch or learn. None is an MCP tool, so that no model is handed a tutor."""

from functools import partial
from types import GenericAlias
from typing import Any

from fastapi import Request, Response
from pydantic import ConfigDict, Field, create_model

from aepo.adapters.schemas.base import Message
from aepo.adapters.server.documented import DocumentedApp
from aepo.adapters.server.jobs.threads import ThreadJob
from aepo.adapters.server.models import Grade
from aepo.adapters.server.operations import grade_of, outcome_of
from aepo.adapters.server.routes import add_operation_route, unchanging
from aepo.adapters.server.served import ServedEnvironment
from aepo.adapters.server.wire import read_json, validated
from aepo.application.research.episodes.seeds import SEED_LIMIT
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.application.research.registration import Board


class Legend(Message):
    policies: list[str] = Field(description="The names that /rollout and /advice accept")
    script: str | None = Field(description="The module that draws its board, under /console/")
    has_panel: bool = Field(description="Whether /panel is served")
    rail: dict[str, Any] | None = Field(None, description="A rail's decisions and thresholds")
    decisions: list[dict[str, Any]] = Field([], description="Each decision's options, in words")
    fields: dict[str, Any] = Field({}, description="When an action's field applies, and its ids")
    graph: dict[str, Any] | None = Field(None, description="Which lists are nodes and edges")
    tools: dict[str, Any] = Field({}, description="By name, the schema of each tool's arguments")
    rules: dict[str, Any] = Field({}, description="By task, its rules and its options' effects")


class RolloutRequest(Message):
    model_config = ConfigDict(json_schema_extra={"examples": [{"policy": "heuristic", "seed": 42}]})

    policy: str = "heuristic"
    task: str | None = Field(None, description="The first, if left out")
    seed: int | None = Field(None, ge=0, lt=SEED_LIMIT, description="The first graded, if left out")


class _Frame(Message):
    action: dict[str, Any] | None = Field(description="What led here. Null in the first frame")
    observation: dict[str, Any]
    reward: float | None
    done: bool
    info: dict[str, Any]


def _rollout_model(board: Board) -> Any:
    panel: Any = board.panel.model if board.panel else None
    frame = create_model("Frame", __base__=_Frame, panel=(panel, ...))
    frames: Any = GenericAlias(list, frame)
    return create_model("Rollout", __base__=Message, frames=(frames, ...), grade=(Grade, ...))


def _rollout(env: str, asked: RolloutRequest, job: ThreadJob) -> dict[str, Any]:
    environment = job.tools.catalog.named(env)
    task, panel, frames = environment.task(asked.task), environment.board.panel, []
    seed = task.first_graded_seed if asked.seed is None else asked.seed
    for action, episode in job.tools.policies.play(environment, asked.policy, task, seed):
        outcome = outcome_of(environment, episode)
        frames.append(
            {
                "action": None if action is None else environment.codec.action_json(action),
                **{key: outcome[key] for key in ("observation", "reward", "done", "info")},
                "panel": panel.read(episode) if panel else None,
            }
        )
    return {"frames": frames, "grade": grade_of(episode)}


def add_board_routes(
    app: DocumentedApp, served: ServedEnvironment, policies: BuiltInPolicies
) -> None:
    environment, board = served.environment, served.environment.board

    def legend() -> dict[str, Any]:
        return Legend(
            policies=policies.names(environment),
            script=f"{environment.name}/{board.script.name}" if board.script else None,
            has_panel=board.panel is not None,
            **board.legend,
        ).model_dump()

    async def roll_out(request: Request) -> Response:
        asked = validated(RolloutRequest, await read_json(request))
        job = partial(_rollout, environment.name, asked)
        return await served.service.in_background(job)

    app.offer("GET", "/legend", "Get what a display needs to know", unchanging(legend), Legend)
    summary = "Watch a policy play one episode"
    app.offer(
        "POST",
        "/rollout",
        summary,
        roll_out,
        _rollout_model(board),
        RolloutRequest,
        refusals=(429,),
    )
    if board.operations:
        for operation in board.operations(
            policies, served.operations["step"].request_model or Message
        ):
            add_operation_route(app, served, operation)
