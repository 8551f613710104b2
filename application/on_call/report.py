"""Recorded shifts by cause, beside the baselines on the same seeds, and one shift in full."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.passing import episode_passes
from aepo.application.research.evaluation.recorded import Recorded
from aepo.application.research.evaluation.reliability import pass_k
from aepo.application.research.evaluation.statistics import estimate
from aepo.domain.environments.on_call.verdict import Verdict
from aepo.domain.errors import InvalidInputError


class _Graded(NamedTuple):
    task: str
    seed: int
    causes: list[str]
    verdict: Verdict
    passed: bool
    tokens: int | None


def _replayed(session: Session, recorded: Recorded) -> Iterator[Episode]:
    """After the reset and each call. One that was left is played out."""
    environment = session.environment
    yield session.reset(environment.task(recorded.task), recorded.seed)
    for action in recorded.actions:
        yield session.step(environment.codec.parse_action(action, None))
    if session.running:
        yield session.leave()
    score = session.episode.score
    if recorded.score is not None and not math.isclose(score, recorded.score, abs_tol=1e-6):
        raise InvalidInputError(
            f"seed {recorded.seed} of {recorded.task} was recorded with {recorded.score:.6f}, and"
            f" now scores {score:.6f}: report with the version of aepo that played it"
        )


def _graded(episode: Episode, tokens: int | None = None, fell_back: bool = False) -> _Graded:
    setting, shift = episode.setting, episode.now.state
    causes = [fault.cause.value for fault in shift.incident.faults]
    passed = episode_passes(episode) and not fell_back
    return _Graded(setting.task.name, setting.seed, causes, shift.verdict, passed, tokens)


def _baseline(session: Session, policy: str, task_name: str, seed: int) -> _Graded:
    environment = session.environment
    task = environment.task(task_name)
    rule = environment.other_baselines.get(policy, environment.heuristic)(task)
    episode = session.reset(task, seed)
    while not episode.done:
        episode = session.step(rule(episode.now.observation))
    return _graded(episode)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [each for each in values if each is not None]
    return sum(known) / len(known) if known else None


def _figures(shifts: Sequence[_Graded]) -> dict[str, Any]:
    trials: defaultdict[tuple[str, int], list[_Graded]] = defaultdict(list)
    for each in shifts:
        trials[each.task, each.seed].append(each)
    # Trials of one seed share their luck, so the interval is over seeds.
    scores = [np.mean([each.verdict.score for each in same]) for same in trials.values()]
    score, *bounds = estimate(np.array(scores))
    tokens, minutes = [e.tokens for e in shifts], [e.verdict.minutes_to_mitigate for e in shifts]
    return {
        "episodes": len(shifts),
        "score": score,
        "ci95": bounds,
        "diagnosis": _mean(each.verdict.diagnosis for each in shifts),
        "harm": _mean(each.verdict.harm for each in shifts),
        "mitigated": sum(each is not None for each in minutes),
        "minutes_to_mitigate": _mean(minutes),
        "tokens": None if None in tokens else _mean(tokens),
        "pass_k": pass_k([[each.passed for each in same] for same in trials.values()]),
    }


def summary(session: Session, episodes: Sequence[Recorded]) -> dict[str, Any]:
    """A shift with two causes counts under each."""
    shifts = [
        _graded([*_replayed(session, each)][-1], each.tokens, each.fell_back) for each in episodes
    ]
    players: dict[str, list[_Graded]] = defaultdict(list)
    for recorded, shift in zip(episodes, shifts, strict=True):
        players[recorded.policy].append(shift)
    seeds = [*dict.fromkeys((each.task, each.seed) for each in shifts)]
    if any({(each.task, each.seed) for each in own} != {*seeds} for own in players.values()):
        raise InvalidInputError("its players met different seeds: report on each by itself")
    recorded_players = [*players]
    baselines = ["heuristic", *session.environment.other_baselines]
    for policy, (task, seed) in product([b for b in baselines if b not in players], seeds):
        players[policy].append(_baseline(session, policy, task, seed))

    def rows(task: str = "", cause: str = "") -> dict[str, Any]:
        return {
            policy: _figures([e for e in own if task in ("", e.task) and cause in ("", *e.causes)])
            for policy, own in players.items()
        }

    causes = sorted({cause for each in shifts for cause in each.causes})
    return {
        "players": recorded_players,
        "all": rows(),
        "by_task": {task: rows(task=task) for task in dict(seeds)},
        "by_cause": {cause: rows(cause=cause) for cause in causes},
        "episodes": [
            {"policy": recorded.policy, "task": each.task, "seed": each.seed, "causes": each.causes}
            | {name: getattr(each.verdict, name) for name in ("score", "diagnosis", "harm")}
            for recorded, each in zip(episodes, shifts, strict=True)
        ],
    }


def one_shift(session: Session, recorded: Recorded) -> dict[str, Any]:
    opening, *steps = _replayed(session, recorded)
    calls = [
        session.environment.codec.action_json(action)
        | {"text": episode.now.observation.text, "failed": episode.now.observation.failed}
        for action, episode in zip(session.actions, steps, strict=True)
    ]
    about = {"policy": recorded.policy, "task": recorded.task, "seed": recorded.seed}
    return about | {"page": opening.now.observation.text, "calls": calls, **steps[-1].truth()}
