"""`aepo serve --grading`: the client sees observations and each episode's final score, no more.

Every transport runs an environment's operations, so they are the one place to withhold things.
Replies are built from lists of what may be shown, so that a new field stays hidden.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response

from aepo.adapters.server.models import ResetRequest
from aepo.adapters.server.operations import briefed
from aepo.adapters.server.wire import ForbiddenError, error_response
from aepo.application.research.episodes.operation import Operation
from aepo.application.research.episodes.session import Session

_OF_AN_OUTCOME = ("observation", "done", "terminated", "truncated", "step_count", "score")
_OF_A_STATE = ("observation", "episode_id", "step_count", "task", "done", "score")

log = structlog.get_logger()


def _outcome(reply: Mapping[str, Any]) -> dict[str, Any]:
    return {key: reply[key] for key in _OF_AN_OUTCOME} | {
        "reward": None,
        "info": {},
        "metadata": {},
    }


def _step(step: Operation, session: Session, request: object) -> dict[str, Any]:
    return _outcome(step.run(session, request))


def _state(state: Operation, session: Session, request: object) -> dict[str, Any]:
    reply = state.run(session, request)
    # Even afterwards, since one seed gives the next away.
    return {key: reply[key] for key in _OF_A_STATE} | {"seed": None}


def _grade(grader: Operation, session: Session, request: object) -> Mapping[str, Any]:
    if session.running:
        raise ForbiddenError("this server is grading, and gives a score only at an episode's end")
    return grader.run(session, request)


class Grading:
    """Each task's episodes take consecutive seeds, whoever asks, so none can be played twice."""

    def __init__(self, first_seed: int) -> None:
        self._seeds: dict[tuple[str, str], Iterator[int]] = defaultdict(partial(count, first_seed))

    def operations(self, usual: Mapping[str, Operation]) -> dict[str, Operation]:
        guards = {"reset": self._reset, "step": _step, "state": _state, "grader": _grade}
        return {
            name: replace(usual[name], run=partial(guard, usual[name]))
            for name, guard in guards.items()
        }

    def _reset(self, reset: Operation, session: Session, request: ResetRequest) -> dict[str, Any]:
        if request.seed is not None or request.options or request.adaptive:
            raise ForbiddenError(
                "this server is grading: a reset takes no seed, options or adaptive"
            )
        task = session.environment.task(request.task)
        seed = next(self._seeds[task.env, task.name])
        reply = reset.run(session, request.model_copy(update={"task": task.name, "seed": seed}))
        # An episode that starts and never ends was abandoned, which whoever grades must know.
        episode_id = session.episode.setting.id
        log.info("episode started", env=task.env, task=task.name, episode_id=episode_id)
        return briefed(_outcome(reply), reply["briefing"])


def refuse_console(app: FastAPI) -> None:
    async def refuse(_request: Request) -> Response:
        return error_response(ForbiddenError("this server is grading, so it has no console"))

    app.add_route("/console", refuse, include_in_schema=False)
