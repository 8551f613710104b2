"""Runs operations on sessions, whichever transport asked, so that none holds up another."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import structlog
from anyio import CancelScope
from fastapi import Response
from pydantic_core import to_json

from aepo.adapters.schemas.base import Message
from aepo.adapters.server.deadlines import Deadlines
from aepo.adapters.server.fair_executor import CapacityLimit, FairExecutor
from aepo.adapters.server.jobs.threads import JobRunner, Work, result_of
from aepo.adapters.server.large_cases import LARGE_BYTES, LargeCases
from aepo.adapters.server.metrics import Metrics
from aepo.adapters.server.models import ResetRequest
from aepo.adapters.server.paces import Paces
from aepo.adapters.server.turns import Turns
from aepo.adapters.server.turnstile import Turnstile
from aepo.adapters.server.wire import (
    BUSY_PAUSE_SECONDS,
    SMALL_REQUEST_BYTES,
    refusal_for,
    validated,
)
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.operation import Operation
from aepo.application.research.episodes.session import Session
from aepo.application.research.episodes.session_pool import SessionPool
from aepo.domain.errors import BusyError

MAX_WAITING_JOBS = 8
MAX_WAITING_REQUEST_BYTES = 8 * 2**20

Result = TypeVar("Result")
log = structlog.get_logger()


class Player:
    """What a session id stands for: an episode in each environment, and the sockets on them."""

    def __init__(self, make_session: Callable[[Environment], Session]) -> None:
        self.turn = asyncio.Lock()
        self.sockets: set[CancelScope] = set()
        self.on_close: dict[str, Callable[[], None]] = {}
        self.closed = False
        self._make_session = make_session
        self._sessions: dict[str, Session] = {}

    def session(self, environment: Environment) -> Session:
        if environment.name not in self._sessions:
            self._sessions[environment.name] = self._make_session(environment)
        return self._sessions[environment.name]

    def close(self) -> None:
        self.closed = True
        for let_go in self.on_close.values():
            let_go()
        self._sessions.clear()
        for socket in self.sockets:
            socket.cancel()


def _without_metadata(environment: Environment, given: object) -> object:
    """OpenEnv's actions all carry this field. Unless the rules keep it, it is ignored."""
    if (
        isinstance(given, dict)
        and isinstance(action := given.get("action"), dict)
        and isinstance(action.get("metadata"), dict)
        and "metadata" not in environment.codec.action_model.model_fields
    ):
        return given | {"action": {k: v for k, v in action.items() if k != "metadata"}}
    return given


def _bytes_wanted(environment: Environment, request: object) -> int:
    if environment.case_bytes and isinstance(request, ResetRequest) and request.options:
        return environment.case_bytes(environment.task(request.task, request.options))
    return 0


class Service:
    """Each weight of work has its own executor, so that none waits behind a heavier kind."""

    def __init__(self, pool: SessionPool[Player], runner: JobRunner, case_megabytes: int) -> None:
        self.pool, self._runner = pool, runner
        self.metrics = Metrics(pool)
        self.turnstile, self.deadlines = Turnstile(), Deadlines()
        self._large_cases = LargeCases(case_megabytes)
        unbounded = CapacityLimit(math.inf, "")
        requests = CapacityLimit(MAX_WAITING_REQUEST_BYTES, "too many slow requests are waiting")
        jobs = CapacityLimit(
            MAX_WAITING_JOBS, f"{MAX_WAITING_JOBS} long requests are already waiting"
        )
        self._stepping = FairExecutor(2, unbounded)
        turns = Turns()
        self._resetting = FairExecutor(1, unbounded, turns)
        self._slow = FairExecutor(1, requests, turns)
        self._jobs = FairExecutor(1, jobs)
        self._executors = self._stepping, self._resetting, self._slow, self._jobs
        self._paces = Paces()

    @property
    def busy(self) -> bool:
        return any(executor.busy for executor in self._executors)

    def stop(self, grace_seconds: float) -> None:
        self.deadlines.stop(grace_seconds)
        for executor in self._executors:
            executor.stop(grace_seconds)

    async def perform(
        self, environment: Environment, operation: Operation, key: str | None, given: object
    ) -> Mapping[str, Any]:
        started = time.perf_counter()
        player = self.pool.visit(key)
        given = _without_metadata(environment, given)
        size = max(len(to_json(given)), SMALL_REQUEST_BYTES)
        check = partial(validated, operation.request_model or Message, given)
        if is_bulky := size > SMALL_REQUEST_BYTES:
            with self._slow.room.place(size):
                request = await self._slow.run(check, player)
        else:
            request = check()
        session = player.session(environment)
        work: Callable[[], Mapping[str, Any]] = partial(self._run, operation, session, request)

        if isinstance(request, ResetRequest) and request.options:
            await self.turnstile.go_through()
        if (wanted := _bytes_wanted(environment, request)) > LARGE_BYTES:
            # One turn builds it whole, since each environment's options bound a case's size.
            with self._holding(player, session, wanted):
                work = partial(self._build, work, wanted)
                reply = await self._in_turn(player, self._slow, size, work)
        elif (player, environment.name) in self._large_cases:
            with self._holding(player, session, 0):
                reply = await self._in_turn(player, self._slow, size, work)
        elif is_bulky or operation.slow or (isinstance(request, ResetRequest) and request.options):
            reply = await self._in_turn(player, self._slow, size, work)
        elif environment.batch:
            # Rules that compile take microseconds: less than handing them to a thread would.
            async with player.turn:
                reply = work()
        elif self._paces.is_quick(kind := (environment.name, operation.name)):
            async with player.turn:
                reply = self._paces.timed(kind, work)
        else:
            executor = self._resetting if isinstance(request, ResetRequest) else self._stepping
            reply = await self._in_turn(
                player, executor, size, partial(self._paces.timed, kind, work)
            )
        self.metrics.seconds(environment.name, operation.name).observe(
            time.perf_counter() - started
        )
        return reply

    async def in_background(self, work: Work) -> Response:
        """For work of seconds that belongs to no session. Jobs run one at a time."""
        with self._jobs.room.place():
            reply = await self._jobs.run(partial(result_of, self._runner, work))
        return Response(reply, media_type="application/json")

    async def pause_if_busy(self, error: Exception) -> None:
        if isinstance(error, BusyError):
            await asyncio.sleep(BUSY_PAUSE_SECONDS)
            await self.turnstile.go_through()

    def refused(self, error: Exception) -> str:
        """Counts and logs the refusal, and returns its code."""
        code = refusal_for(error).code
        self.metrics.refusals.labels(code).inc()
        log.info("refused", code=code, detail=str(error))
        return code

    async def _in_turn(
        self, player: Player, executor: FairExecutor, size: int, work: Callable[[], Result]
    ) -> Result:
        with executor.room.place(size):
            async with player.turn:
                return await executor.run(work, player)

    @contextmanager
    def _holding(self, player: Player, session: Session, wanted: int) -> Iterator[None]:
        """Sets memory aside for the case that is wanted, then counts the one that is there."""
        environment, cases = session.environment, self._large_cases
        holder = player, environment.name
        cases.reserve(holder, wanted)
        player.on_close[environment.name] = partial(cases.record, holder, 0)
        try:
            yield
        finally:
            measure, is_kept = environment.case_bytes, session.started and not player.closed
            cases.record(
                holder, measure(session.episode.setting.task) if measure and is_kept else 0
            )

    def _build(self, work: Callable[[], Result], size: int) -> Result:
        reply = work()
        self._large_cases.settle(size)
        return reply

    def _run(self, operation: Operation, session: Session, request: Any) -> Mapping[str, Any]:
        was_running = session.running
        reply = operation.run(session, request)
        if was_running and not session.running:
            self._episode_ended(session)
        return reply

    def _episode_ended(self, session: Session) -> None:
        episode = session.episode
        task = episode.setting.task
        is_ours = any(task.name == each.name for each in session.environment.tasks)
        self.metrics.episodes.labels(task.env, task.name if is_ours else "custom").inc()
        log.info(
            "episode ended",
            env=task.env,
            task=task.name,
            episode_id=episode.setting.id,
            steps=episode.steps_taken,
            score=episode.score,
        )
