"""The sidecar's wiring."""

import sys
from functools import cache
from typing import Any

import structlog
from dependency_injector import containers, providers

from aepo.adapters.sources.kafka.sink import KafkaSink
from aepo.application.recordings.readings.ports import Log
from aepo.application.shadow.follow import Follower
from aepo.entrypoints.wiring import CoreContainer as Core


def _as_text(_logger: object, _level: str, line: structlog.typing.EventDict) -> Any:
    """An event may quote a server or a message, which must not be able to steer the terminal."""
    spelt = (each if each.isprintable() else ascii(each)[1:-1] for each in line["event"])
    return {**line, "event": "".join(spelt)}


def _log() -> Log:
    """Plain lines for a person, JSON for a log collector."""
    render: structlog.typing.Processor = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    stamps: list[structlog.typing.Processor] = [
        _as_text,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso", key="time"),
    ]
    log: Log = structlog.wrap_logger(structlog.WriteLogger(sys.stderr), [*stamps, render])
    return log


def _app(follower: Follower[Any]) -> Any:
    from aepo.adapters.server.sidecar import sidecar_app

    return sidecar_app(follower)


@containers.copy(Core)
class ShadowContainer(Core):
    log = providers.Factory(_log)
    follower = providers.Factory(Follower, clock=Core.clock, log=log)

    kafka_sink = providers.Factory(KafkaSink, log=log)
    app = providers.Factory(_app)


@cache
def shadow_container() -> ShadowContainer:
    return ShadowContainer()
