"""The sidecar's wiring. It knows no environment."""

import sys
from functools import cache
from typing import Any

import structlog
from dependency_injector import containers, providers

from aepo.adapters.simulation.clock import MonotonicClock
from aepo.adapters.sources.kafka.sink import KafkaSink
from aepo.application.pipeline.advise.model import Model
from aepo.application.pipeline.advise.use_case import Advise
from aepo.application.recordings.readings.ports import Log
from aepo.application.shadow.follow import Follower
from aepo.domain.pipeline.site import Site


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


def _compiled_model(site: Site) -> Model:
    from aepo.adapters.simulation.pipeline.compiled_model import CompiledModel

    return CompiledModel(site)


def _app(follower: Follower[Any]) -> Any:
    from aepo.adapters.server.sidecar import sidecar_app

    return sidecar_app(follower)


class ShadowContainer(containers.DeclarativeContainer):
    clock = providers.Singleton(MonotonicClock)
    log = providers.Factory(_log)
    follower = providers.Factory(Follower, clock=clock, log=log)

    advise = providers.Factory(Advise, _compiled_model, clock, log)

    kafka_sink = providers.Factory(KafkaSink, log=log)
    app = providers.Factory(_app)


@cache
def shadow_container() -> ShadowContainer:
    return ShadowContainer()
