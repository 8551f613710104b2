"""The requests and replies that every environment shares."""

from collections.abc import Iterable
from typing import Any

from pydantic import ConfigDict, Field, create_model

from aepo.adapters.schemas.base import Message
from aepo.application.research.episodes.seeds import SEED_LIMIT
from aepo.application.research.evaluation.evaluate import GRADED_EPISODES

MAX_BASELINE_EPISODES = 200
_CONSTANT_POLICY = r"constant:[0-9]{1,9}(,[0-9]{1,9}){0,31}"


class ResetRequest(Message):
    task: str | None = Field(None, description="The first task, or the curriculum's, if left out")
    seed: int | None = Field(None, ge=0, lt=SEED_LIMIT, description="Fixes the episode")
    adaptive: bool = Field(False, description="Keep the curriculum and adversary in the session")
    episode_id: str | None = Field(None, min_length=1, max_length=255)
    options: dict[str, Any] = Field({}, description="The task's options, as in Python")


class _BaselineRequest(Message):
    model_config = ConfigDict(json_schema_extra={"examples": [{"policy": "heuristic"}]})

    task: str | None = Field(None, description="Every task, if left out")
    episodes: int = Field(GRADED_EPISODES, ge=1, le=MAX_BASELINE_EPISODES)
    seed: int | None = Field(None, ge=0, description="The first; the task's graded one by default")


def baseline_request(rules: Iterable[str]) -> Any:
    # No directory and no module:callable: a request never names anything to load.
    names = "|".join(["random", "heuristic", *rules, "pretrained", _CONSTANT_POLICY])
    policy = Field("heuristic", pattern=f"^({names})$")
    return create_model("BaselineRequest", __base__=_BaselineRequest, policy=(str, policy))


class Problem(Message):
    detail: str = Field(examples=["action.risk_decision: Field required"])
    code: str = Field(examples=["VALIDATION_ERROR"])


class Outcome(Message):
    observation: Any
    reward: float | None = Field(description="Null after a reset")
    done: bool
    terminated: bool
    truncated: bool
    step_count: int
    score: float | None = Field(description="Null until the episode is done")
    info: dict[str, Any]
    metadata: dict[str, Any] = Field(description="`info` again, where OpenEnv's client looks")


class State(Message):
    observation: Any
    episode_id: str
    step_count: int
    task: str
    done: bool
    score: float | None = Field(description="Null until the episode is done")
    seed: int | None = Field(description="Null until the episode is done: it foretells the luck")


class Grade(Message):
    task: str
    score: float = Field(ge=0, le=1, description="So far, if the episode is still running")
    done: bool
    pass_mark: float
    passed: bool = Field(description="Only a finished episode can pass")
    measures: dict[str, float | None] = Field(description="Empty until the episode is done")


class Rendering(Message):
    text: str


class TaskSummary(Message):
    name: str
    summary: str
    max_steps: int
    pass_mark: float
    first_graded_seed: int


class Tasks(Message):
    tasks: list[TaskSummary]


class Scores(Message):
    results: list[dict[str, Any]] = Field(description="As `aepo evaluate --json` prints them")


class Health(Message):
    status: str = Field(examples=["healthy"])
    version: str
    env: str
    environments: dict[str, str] = Field(description="Each one's path on this server")


class Metadata(Message):
    name: str
    description: str
    version: str


class Schemas(Message):
    action: dict[str, Any]
    observation: dict[str, Any]
    state: dict[str, Any]


class NewSession(Message):
    session_id: str
    idle_seconds: float = Field(description="It expires after this long without a request")


class RpcRequest(Message):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}]}
    )

    jsonrpc: str = Field(pattern=r"^2\.0$")
    method: str
    id: int | str | None = None
    params: dict[str, Any] = Field({})


class RpcReply(Message):
    jsonrpc: str
    id: int | str | None
    result: dict[str, Any] | None = None
    error: dict[str, Any] | None = None
