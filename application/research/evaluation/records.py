"""What is kept of a language model's episodes, and how a run picks up from them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.ports import JsonCodec
from aepo.application.research.evaluation.passing import episode_passes
from aepo.application.research.policies.base import FALLBACK
from aepo.application.research.policies.language import Call, Turn, is_outage
from aepo.domain.errors import InvalidInputError


class Attempt(NamedTuple):
    """What tells one episode of a run from every other."""

    env: str
    task: str
    policy: str
    seed: int
    trial: int


@dataclass(frozen=True)
class CallRecord:
    sent: list[int]
    """Positions in the episode's `messages`. Each call repeats most of the one before."""
    reply: str | None
    failure: str | None
    seconds: float
    input_tokens: int | None
    output_tokens: int | None


@dataclass(frozen=True)
class StepRecord:
    action: dict[str, Any]
    flags: tuple[str, ...]
    reward: float
    calls: list[CallRecord]


@dataclass(frozen=True)
class EpisodeRecord:
    env: str
    task: str
    policy: str
    seed: int
    trial: int
    score: float
    success: bool
    """It passed, with no fallback."""
    measures: dict[str, tuple[float, float]]
    answered_as: dict[str, Any]
    """The last reply's model, as its server named it, and the settings that it was really sent."""
    messages: list[dict[str, Any]]
    steps: list[StepRecord]

    @property
    def attempt(self) -> Attempt:
        return Attempt(self.env, self.task, self.policy, self.seed, self.trial)

    @property
    def flags(self) -> Counter[str]:
        return Counter(flag for step in self.steps for flag in step.flags)

    @property
    def calls(self) -> list[CallRecord]:
        return [call for step in self.steps for call in step.calls]

    def without_text(self) -> "EpisodeRecord":
        """All that a run's results need, in a fraction of the memory."""
        steps = [
            replace(step, calls=[replace(call, sent=[], reply=None) for call in step.calls])
            for step in self.steps
        ]
        return replace(self, messages=[], steps=steps)


@dataclass
class Transcriber:
    """Listens to one episode."""

    codec: JsonCodec
    _positions: dict[Turn, int] = field(default_factory=dict)
    _calls: list[CallRecord] = field(default_factory=list)
    _steps: list[StepRecord] = field(default_factory=list)
    _answered_as: Mapping[str, Any] = field(default_factory=dict)

    def called(self, call: Call) -> None:
        sent = [self._positions.setdefault(turn, len(self._positions)) for turn in call.sent]
        tokens: tuple[int | None, int | None]
        text, tokens = None, (None, None)
        if reply := call.reply:
            text, tokens = reply.text, (reply.input_tokens, reply.output_tokens)
            self._answered_as = reply.answered_as
        self._calls.append(CallRecord(sent, text, call.failure, call.seconds, *tokens))

    def stepped(self, episode: Episode, action: Any, flags: Sequence[str]) -> StepRecord:
        written = self.codec.action_json(action)
        self._steps.append(StepRecord(written, tuple(flags), episode.now.reward, self._calls))
        self._calls = []
        return self._steps[-1]

    def record(self, attempt: Attempt, episode: Episode) -> EpisodeRecord:
        measures = episode.setting.task.measures(episode.now.state)
        return EpisodeRecord(
            *attempt,
            score=float(episode.score),
            success=episode_passes(episode) and all(FALLBACK not in s.flags for s in self._steps),
            measures={
                name: (float(part), float(whole)) for name, (part, whole) in measures.items()
            },
            answered_as=dict(self._answered_as),
            messages=[turn.message() for turn in self._positions],
            steps=self._steps,
        )


class RecordStore(Protocol):
    def add(self, episode: EpisodeRecord) -> None:
        """Once it returns, the episode outlasts a crash."""


class Run:
    """A run's finished episodes, so that none is paid for twice. Threads may share it."""

    def __init__(
        self, store: RecordStore | None = None, earlier: Iterable[EpisodeRecord] = ()
    ) -> None:
        self._store = store
        latest = {each.attempt: each.without_text() for each in earlier}
        # An episode that met an outage says little of the model, so it is played again.
        self.finished = {
            attempt: each
            for attempt, each in latest.items()
            if not any(is_outage(call.failure) for call in each.calls)
        }
        self.spoilt = len(latest) - len(self.finished)

    def add(self, episode: EpisodeRecord) -> None:
        if self._store is not None:
            self._store.add(episode)
        self.finished[episode.attempt] = episode.without_text()


def check_same_settings(recorded: Mapping[str, Any], given: Mapping[str, Any], name: str) -> None:
    changes = [
        f"{key} was {_briefly(recorded.get(key))} and is now {_briefly(given.get(key))}"
        for key in {**recorded, **given}
        if recorded.get(key) != given.get(key)
    ]
    if changes:
        raise InvalidInputError(f"cannot resume {name} under other settings: {'; '.join(changes)}")


def _briefly(value: object, longest: int = 120) -> str:
    text = repr(value)
    return text if len(text) <= longest else text[:longest] + "..."
