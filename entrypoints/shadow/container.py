"""The sidecar's wiring."""

import sys

import structlog
from dependency_injector import containers, providers

from aepo.application.shadow.advise import Advise
from aepo.application.shadow.ports import Alarm
from aepo.application.shadow.watch import Watch
from aepo.domain.rail.priced import PRICED_RULES
from aepo.entrypoints.core import CoreContainer as Core
from aepo.entrypoints.core import on_demand
from aepo.entrypoints.policy_names import PolicyNames


def _log() -> Alarm:
    """Plain lines for a person, JSON for a log collector."""
    render: structlog.typing.Processor = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    stamps: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso", key="time"),
    ]
    log: Alarm = structlog.wrap_logger(structlog.WriteLogger(sys.stderr), [*stamps, render])
    return log


@containers.copy(Core)
class ShadowContainer(Core):
    log = providers.Singleton(_log)
    policies = providers.Factory(PolicyNames, Core.randomness, Core.catalog)
    what_if = providers.Factory(on_demand("numba.what_if:CompiledWhatIf"), PRICED_RULES)
    advise = providers.Factory(Advise, what_if=what_if)
    watch = providers.Factory(Watch, clock=Core.clock, alarm=log)

    kafka_source = providers.Factory(on_demand("kafka.source:KafkaSource"), alarm=log)
    kafka_sink = providers.Factory(on_demand("kafka.sink:KafkaSink"), alarm=log)
    live_prometheus = providers.Factory(on_demand("prometheus.source:LivePrometheus"), alarm=log)
    app = providers.Factory(on_demand("fastapi.sidecar:sidecar_app"))
