"""Routes for people who watch or learn. None is an MCP tool, so that no model is handed a tutor."""

from functools import partial
from typing import Any, cast

from fastapi import Request, Response
from pydantic import ConfigDict, Field

from aepo.adapters.fastapi.desk import Desk
from aepo.adapters.fastapi.documented import DocumentedApp
from aepo.adapters.fastapi.models import Grade, Message
from aepo.adapters.fastapi.operations import grade_of, outcome_of
from aepo.adapters.fastapi.routes import add_operation_route, unchanging
from aepo.adapters.fastapi.wire import json_response, read_json, validated
from aepo.adapters.schemas.rail import AEPOAction
from aepo.application.environment import Environment
from aepo.application.episodes import Episode
from aepo.application.operation import Operation
from aepo.application.seeds import SEED_LIMIT
from aepo.application.session import Session
from aepo.application.watching.agents import Agents
from aepo.application.watching.panel import panel_of
from aepo.application.watching.what_if import WhatIf
from aepo.domain.rail.task import RailTask


class Legend(Message):
    policies: list[str] = Field(description="The names that /rollout and /advice accept")
    rail: dict[str, Any] | None = Field(None, description="A rail's decisions and thresholds")
    fields: dict[str, Any] = Field({}, description="When an action's field applies, and its ids")
    graph: dict[str, Any] | None = Field(None, description="Which lists are nodes and edges")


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


class AdviceRequest(Message):
    policy: str = Field("pretrained", examples=["pretrained"])


class Advice(Message):
    action: AEPOAction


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


class RolloutRequest(Message):
    model_config = ConfigDict(json_schema_extra={"examples": [{"policy": "heuristic", "seed": 42}]})

    policy: str = "heuristic"
    task: str | None = Field(None, description="The first, if left out")
    seed: int | None = Field(None, ge=0, lt=SEED_LIMIT, description="The first graded, if left out")


class Frame(Message):
    action: dict[str, Any] | None = Field(description="What led here. Null in the first frame")
    observation: dict[str, Any]
    reward: float | None
    done: bool
    info: dict[str, Any]
    panel: Panel | None = Field(description="Null, except on the rails")


class Rollout(Message):
    frames: list[Frame]
    grade: Grade


def _panel(episode: Episode) -> dict[str, Any]:
    return panel_of(cast(RailTask, episode.setting.task), episode.now.state)


def _is_rail(environment: Environment) -> bool:
    return isinstance(environment.task(), RailTask)


def _rail_operations(desk: Desk, agents: Agents) -> tuple[Operation, ...]:
    codec, what_if = desk.environment.codec, WhatIf(agents.randomness)

    def panel(session: Session, _request: None) -> dict[str, Any]:
        return _panel(session.episode)

    def advise(session: Session, request: AdviceRequest) -> dict[str, Any]:
        return {"action": codec.action_json(agents.advise(session, request.policy))}

    def forecast(session: Session, request: Any) -> dict[str, Any]:
        setting, now, _ = session.running_episode
        decision = codec.parse_action(request.action, now.observation)
        return what_if(now.state.rail, decision, cast(RailTask, setting.task).scenario)

    step = desk.operations["step"].request_model
    return (
        Operation("panel", "See the rail's state, and why it paid", panel, Panel, method="GET"),
        Operation("advice", "Ask what a policy would do", advise, Advice, AdviceRequest, slow=True),
        Operation("what-if", "Try an action, taking no step", forecast, Forecast, step, slow=True),
    )


def _rollout(environment: Environment, agents: Agents, asked: RolloutRequest) -> dict[str, Any]:
    task, frames = environment.task(asked.task), []
    seed = task.first_graded_seed if asked.seed is None else asked.seed
    for action, episode in agents.play(environment, asked.policy, task, seed):
        outcome = outcome_of(environment, episode)
        frames.append(
            {
                "action": None if action is None else environment.codec.action_json(action),
                **{key: outcome[key] for key in ("observation", "reward", "done", "info")},
                "panel": _panel(episode) if _is_rail(environment) else None,
            }
        )
    return {"frames": frames, "grade": grade_of(episode)}


def add_watching_routes(app: DocumentedApp, desk: Desk, agents: Agents) -> None:
    environment = desk.environment

    def legend() -> dict[str, Any]:
        return Legend(policies=agents.names(environment), **environment.legend).model_dump()

    async def roll_out(request: Request) -> Response:
        asked = validated(RolloutRequest, await read_json(request))
        job = partial(_rollout, environment, agents, asked)
        return json_response(await desk.service.in_background(job))

    app.offer("GET", "/legend", "Get what a display needs to know", unchanging(legend), Legend)
    summary = "Watch a policy play one episode"
    app.offer("POST", "/rollout", summary, roll_out, Rollout, RolloutRequest, refusals=(429,))
    if _is_rail(environment):
        for operation in _rail_operations(desk, agents):
            add_operation_route(app, desk, operation)
