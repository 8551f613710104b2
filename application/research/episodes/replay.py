"""Re-runs an audit trail and finds the first thing that comes out differently."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from aepo.application.research.episodes.environment import Catalog, Environment
from aepo.application.research.episodes.episode import ApplyDecision, Episode, ResetEpisode
from aepo.application.research.episodes.ports import JsonCodec
from aepo.domain.errors import AepoError, InvalidInputError

# Another platform's sine may differ in its last digit.
TOLERANCE = 1e-9


class Opening(NamedTuple):
    env: str
    task: str
    options: Mapping[str, Any]
    seed: int


class Entry(NamedTuple):
    """One line of a trail: a reset has an opening, a step has an action, a close has neither."""

    line: int
    episode_id: str
    facts: Mapping[str, Any]
    opening: Opening | None = None
    action: Mapping[str, Any] | None = None


class Difference(NamedTuple):
    line: int
    episode_id: str
    step: int
    field: str
    recorded: Any
    replayed: Any


class Finding(NamedTuple):
    episodes: int
    steps: int
    unfinished: int
    difference: Difference | None = None


def opening_facts(episode: Episode, codec: JsonCodec) -> dict[str, Any]:
    return {"observation": codec.observation_json(episode.now.observation)}


def step_facts(episode: Episode, codec: JsonCodec) -> dict[str, Any]:
    return {
        "step": episode.steps_taken,
        "observation": codec.observation_json(episode.now.observation),
        "reward": episode.now.reward,
        "reward_breakdown": episode.info().get("reward_breakdown"),
        "done": episode.done,
    }


def closing_facts(episode: Episode) -> dict[str, Any]:
    return {"steps": episode.steps_taken, "score": episode.score}


def first_mismatch(
    recorded: Any, replayed: Any, path: str = "", cosmetic: frozenset[str] = frozenset()
) -> tuple[str, Any, Any] | None:
    if isinstance(recorded, list) and isinstance(replayed, list) and len(recorded) == len(replayed):
        recorded, replayed = dict(enumerate(recorded)), dict(enumerate(replayed))
    if isinstance(recorded, Mapping) and isinstance(replayed, Mapping):
        found = (
            first_mismatch(recorded.get(key), value, f"{path}.{key}".lstrip("."), cosmetic)
            for key, value in replayed.items()
            if key not in cosmetic
        )
        return next(filter(None, found), None)
    if isinstance(recorded, float) and isinstance(replayed, float):
        same = math.isclose(recorded, replayed, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    else:
        same = recorded == replayed
    return None if same else (path, recorded, replayed)


class _Redone(NamedTuple):
    episode: Episode
    mismatch: tuple[str, Any, Any] | None


@dataclass(frozen=True)
class Replay:
    catalog: Catalog[Environment]
    reset_episode: ResetEpisode
    apply_decision: ApplyDecision

    def __call__(self, entries: Iterable[Entry]) -> Finding:
        running: dict[tuple[str, str], list[Episode]] = {}
        episodes = steps = closed = 0
        for entry in entries:
            name = entry.episode_id, str(entry.facts.get("episode_key"))
            namesakes = running.setdefault(name, [])
            try:
                episode, mismatch = (
                    self._open(entry, entry.opening)
                    if entry.opening
                    else self._continue(entry, namesakes)
                )
            except AepoError as error:
                raise InvalidInputError(f"line {entry.line}: {error}") from None
            if mismatch:
                difference = Difference(
                    entry.line, entry.episode_id, episode.steps_taken, *mismatch
                )
                return Finding(episodes, steps, episodes - closed, difference)
            episodes += entry.opening is not None
            steps += entry.action is not None
            if entry.opening or entry.action is not None:
                namesakes.append(episode)
            else:
                closed += 1
            if not namesakes:
                del running[name]
        if not episodes:
            raise InvalidInputError("the trail holds no episode")
        return Finding(episodes, steps, episodes - closed)

    def _open(self, entry: Entry, opening: Opening) -> _Redone:
        task = self.catalog.named(opening.env).task(opening.task, opening.options)
        episode = self.reset_episode(task, opening.seed, "replay", entry.episode_id)
        return self._compared(entry, episode, opening_facts(episode, self._codec(episode)))

    def _continue(self, entry: Entry, namesakes: list[Episode]) -> _Redone:
        """Takes out the episode that the line belongs to. Where lines have no key, several may
        share an id: it is then the latest of them that the line agrees with."""
        failures: list[_Redone | AepoError] = []
        for at in _likely(entry, namesakes):
            try:
                redone = self._redo(entry, namesakes[at])
            except AepoError as error:
                failures.append(error)
                continue
            if not redone.mismatch:
                del namesakes[at]
                return redone
            failures.append(redone)
        if not failures:
            raise InvalidInputError(f"episode {entry.episode_id!r} has no reset before this line")
        if isinstance(failures[0], AepoError):
            raise failures[0]
        return failures[0]

    def _redo(self, entry: Entry, episode: Episode) -> _Redone:
        if entry.action is None:
            return self._compared(entry, episode, closing_facts(episode))
        codec = self._codec(episode)
        after = self.apply_decision(
            episode, codec.parse_action(entry.action, episode.now.observation)
        )
        return self._compared(entry, after, step_facts(after, codec))

    def _compared(self, entry: Entry, episode: Episode, facts: dict[str, Any]) -> _Redone:
        cosmetic = self._codec(episode).cosmetic_fields
        return _Redone(episode, first_mismatch(entry.facts, facts, cosmetic=cosmetic))

    def _codec(self, episode: Episode) -> JsonCodec:
        return self.catalog.named(episode.setting.task.env).codec


def _likely(entry: Entry, namesakes: list[Episode]) -> Iterator[int]:
    """The places of those with the line's seed and step, latest first; or else of the latest."""
    is_step, found = entry.action is not None, False
    wanted = entry.facts.get("seed"), entry.facts.get("step" if is_step else "steps")
    for at in reversed(range(len(namesakes))):
        if (namesakes[at].setting.seed, namesakes[at].steps_taken + is_step) == wanted:
            found = True
            yield at
    if namesakes and not found:
        yield len(namesakes) - 1
