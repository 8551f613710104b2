"""What each command is told, once its flags are parsed. A field is named after its flag."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aepo.application.recordings.request import ReadRequest

DEFAULT_PORT = 7860


@dataclass(frozen=True)
class TaskChoice:
    env: str | None
    task: str | None
    scenario: str | None


@dataclass(frozen=True)
class ModelSettings:
    """For the `llm` policy."""

    timeout: float
    retries: int
    budget: float
    max_tokens: int | None
    temperature: float | None


@dataclass(frozen=True)
class RunSettings:
    """For a language model's run."""

    trials: int
    record: Path | None
    resume: bool


@dataclass(frozen=True)
class LearningSettings:
    """What `train` and `sweep` share."""

    choice: TaskChoice
    option: Sequence[tuple[str, object]]
    site: Path | None
    agent: str | None
    device: str
    set: Sequence[tuple[str, str]]
    episodes: int
    out: Path
    json: bool


@dataclass(frozen=True)
class TrainSettings(LearningSettings):
    seed: int
    resume: bool
    tensorboard: Path | None
    recording: str | None
    mapping: Path | None
    audit: Path | None


@dataclass(frozen=True)
class SweepSettings(LearningSettings):
    seeds: Sequence[int]
    workers: int | None
    ray_address: str | None


@dataclass(frozen=True)
class EvaluateSettings:
    choice: TaskChoice
    option: Sequence[tuple[str, object]]
    suite: bool
    policy: Sequence[str]
    iqm: bool
    episodes: int | None
    seed: int | None
    veto: str | None
    audit: Path | None
    model: ModelSettings
    run: RunSettings
    concurrency: int
    json: bool


@dataclass(frozen=True)
class InferSettings:
    choice: TaskChoice
    option: Sequence[tuple[str, object]]
    episodes: int
    seed: int | None
    veto: str | None
    audit: Path | None
    model: ModelSettings
    run: RunSettings


@dataclass(frozen=True)
class ExploitsSettings:
    choice: TaskChoice
    policy: str | None
    episodes: int
    effort: float
    json: bool


@dataclass(frozen=True)
class ScenarioSettings:
    choice: TaskChoice
    name: str | None


@dataclass(frozen=True)
class ReplaySettings:
    trail: Path
    json: bool


@dataclass(frozen=True)
class ReportSettings:
    file: Path
    out: Path | None
    episode: int | None
    name: str | None
    json: bool


@dataclass(frozen=True)
class ServeSettings:
    host: str
    port: Sequence[int] | None
    max_sessions: int
    idle_timeout: float
    max_case_memory: int
    grading: bool
    allow_origin: Sequence[str] | None
    audit: Path | None


@dataclass(frozen=True)
class ShadowSettings:
    recording: ReadRequest
    source: str
    file: str | None
    policy: str
    model: ModelSettings
    json: bool
    out: str | None
    port: int | None
    host: str
    allow_origin: Sequence[str] | None
    from_latest: bool


@dataclass(frozen=True)
class SiteShadowSettings(ShadowSettings):
    site: Path
    max_wait: float | None
    limits: Path | None
    min_consumers: int
    max_consumers: int | None
    allow_shedding: bool
    runbook: Path | None
    alerts: Sequence[Path]
    speed: float | None
