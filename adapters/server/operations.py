"""What a session can be asked, and the one way an episode is written for every transport."""

from typing import Any

from pydantic import ConfigDict, Field, create_model

from aepo.adapters.schemas.base import Message
from aepo.adapters.schemas.briefing import instructions_for
from aepo.adapters.server.models import Grade, Outcome, Rendering, ResetRequest, State
from aepo.adapters.simulation.randomness import SeededDice
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.operation import Operation
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.passing import episode_passes
from aepo.application.research.registration import Registration

_EXAMPLE_SEED = 42


def outcome_of(environment: Environment, episode: Episode) -> dict[str, Any]:
    now, done, info = episode.now, episode.done, episode.info()
    return {
        "observation": environment.codec.observation_json(now.observation),
        "reward": now.reward if episode.steps_taken else None,
        "done": done,
        "terminated": now.terminated,
        "truncated": now.truncated,
        "step_count": episode.steps_taken,
        "score": episode.score if done else None,
        "info": info,
        "metadata": info,
    }


def briefed(reply: dict[str, Any], briefing: str) -> dict[str, Any]:
    """OpenEnv's client keeps nothing of a reply's own but its metadata."""
    return reply | {"briefing": briefing, "metadata": reply["metadata"] | {"briefing": briefing}}


def _reset(session: Session, request: ResetRequest) -> dict[str, Any]:
    named = request.task is not None or request.options
    task = session.environment.task(request.task, request.options) if named else None
    session.reset(task, request.seed, adaptive=request.adaptive, episode_id=request.episode_id)
    reply = outcome_of(session.environment, session.episode)
    return briefed(reply, instructions_for(session.environment, session.episode.setting.task))


def _step(session: Session, request: Any) -> dict[str, Any]:
    codec = session.environment.codec
    session.step(codec.parse_action(request.action, session.episode.now.observation))
    return outcome_of(session.environment, session.episode)


def _state(session: Session, _request: None) -> dict[str, Any]:
    episode = session.episode
    return {
        "observation": session.environment.codec.observation_json(episode.now.observation),
        "episode_id": episode.setting.id,
        "step_count": episode.steps_taken,
        "task": episode.setting.task.name,
        "done": episode.done,
        "score": episode.score if episode.done else None,
        "seed": episode.setting.seed if episode.done else None,
    }


def grade_of(episode: Episode) -> dict[str, Any]:
    task = episode.setting.task
    measures = task.measures(episode.now.state) if episode.done else {}
    return {
        "task": task.name,
        "score": episode.score,
        "done": episode.done,
        "pass_mark": task.pass_mark,
        "passed": episode_passes(episode),
        "measures": {
            name: part / whole if whole else None for name, (part, whole) in measures.items()
        },
    }


def _grade(session: Session, _request: None) -> dict[str, Any]:
    return grade_of(session.episode)


def _render(session: Session, _request: None) -> dict[str, Any]:
    episode = session.episode
    return {"text": episode.setting.task.render(episode.now.state)}


def _model(name: str, base: type[Message], config: ConfigDict | None = None, **fields: Any) -> Any:
    return create_model(name, __base__=base, __config__=config, **fields)


def _reward(environment: Environment, *default: None) -> Any:
    low, high = environment.reward_range or (None, None)
    return float | None, Field(*default, ge=low, le=high, description="Null after a reset")


def _step_request(environment: Environment) -> Any:
    def add_example(schema: dict[str, Any]) -> None:
        task, action = environment.task(), environment.toolbox and environment.toolbox.stop
        if not action:
            action = environment.heuristic(task)(task.start(SeededDice(_EXAMPLE_SEED)).observation)
        schema["examples"] = [{"action": environment.codec.action_json(action)}]

    action = environment.codec.action_model
    return _model("StepRequest", Message, ConfigDict(json_schema_extra=add_example), action=action)


def _reset_request(environment: Environment) -> Any:
    names: list[Any] = [task.name for task in environment.tasks]

    def list_tasks(schema: dict[str, Any]) -> None:
        schema["properties"]["task"]["anyOf"][0]["enum"] = names
        schema["examples"] = [{"task": names[0], "seed": _EXAMPLE_SEED}]

    return _model("ResetRequest", ResetRequest, ConfigDict(json_schema_extra=list_tasks))


def operations_of(environment: Registration) -> dict[str, Operation]:
    seen = environment.codec.observation_model
    outcome = _model("Outcome", Outcome, observation=seen, reward=_reward(environment))
    state = _model("State", State, observation=seen)
    opening = _model("Opening", outcome, briefing=(str, Field(description="The task's rules")))
    operations = (
        Operation(
            "reset",
            "Start an episode, and read its rules",
            _reset,
            opening,
            _reset_request(environment),
        ),
        Operation("step", "Take one action", _step, outcome, _step_request(environment)),
        Operation("state", "See where the episode stands", _state, state, method="GET"),
        Operation("grader", "Score the episode", _grade, Grade),
        Operation("render", "See the episode as text", _render, Rendering, method="GET"),
        *environment.operations,
    )
    return {operation.name: operation for operation in operations}


def openenv_schemas(environment: Environment, state_model: type[Any]) -> dict[str, Any]:
    """OpenEnv checks an observation with its reward and `done` merged in."""
    codec = environment.codec
    observation = _model(
        codec.observation_model.__name__,
        codec.observation_model,
        __doc__=codec.observation_model.__doc__,
        reward=_reward(environment, None),
        done=(bool, False),
        metadata=(dict[str, Any], {}),
    )
    return {
        "action": codec.action_model.model_json_schema(),
        "observation": observation.model_json_schema(),
        "state": state_model.model_json_schema(),
    }
