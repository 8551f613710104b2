"""Episodes that were played earlier, from a run's record or an audit trail, to report on."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from aepo.application.research.episodes.replay import Entry
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.records import EpisodeRecord
from aepo.application.research.evaluation.reliability import usage_json
from aepo.application.research.policies.base import FALLBACK


class Recorded(NamedTuple):
    env: str
    task: str
    seed: int
    policy: str
    actions: Sequence[Mapping[str, Any]]
    score: float | None = None
    """None if it was left unfinished."""
    tokens: int | None = None
    """Read and written, over all its calls."""
    fell_back: bool = False


class Publisher(Protocol):
    """An environment's report. Episodes are played again in the session."""

    def summary(self, session: Session, episodes: Sequence[Recorded]) -> dict[str, Any]: ...
    def summary_page(self, summary: Mapping[str, Any], /) -> str: ...
    def episode(self, session: Session, episode: Recorded) -> dict[str, Any]: ...
    def episode_page(self, episode: Mapping[str, Any], /) -> str: ...


def from_run(records: Iterable[EpisodeRecord]) -> list[Recorded]:
    """An attempt that was played again counts once."""
    latest = {}
    for each in records:
        usage = usage_json([each])
        counts = usage["input_tokens"], usage["output_tokens"]
        latest[each.attempt] = Recorded(
            *(each.env, each.task, each.seed, each.policy),
            actions=[step.action for step in each.steps],
            score=each.score,
            tokens=None if None in counts else sum(counts),
            fell_back=FALLBACK in each.flags,
        )
    return [*latest.values()]


def from_trail(entries: Iterable[Entry]) -> list[Recorded]:
    episodes: list[Recorded] = []
    running: dict[tuple[str, str], tuple[int, list[Mapping[str, Any]]]] = {}
    for _, episode_id, facts, opening, action in entries:
        name = episode_id, str(facts.get("episode_key"))
        if opening:
            running[name] = len(episodes), []
            policy, actions = str(facts.get("policy")), running[name][1]
            episodes.append(Recorded(opening.env, opening.task, opening.seed, policy, actions))
        elif name in running and action is not None:
            place, actions = running[name]
            actions.append(action)
            if FALLBACK in (facts.get("flags") or ()):
                episodes[place] = episodes[place]._replace(fell_back=True)
        elif name in running:
            place, _ = running.pop(name)
            episodes[place] = episodes[place]._replace(score=facts.get("score"))
    return episodes
