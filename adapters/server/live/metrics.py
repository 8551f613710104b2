"""The board as Prometheus's metrics, by pipeline. A stale one keeps only those that say so."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from aepo.application.pipeline.advise.fleet_status import FleetStatus, Standing
from aepo.application.pipeline.advise.outlook import Condition
from aepo.application.shadow.ports import OK
from aepo.domain.pipeline.monitoring.causes import Cause
from aepo.domain.pipeline.monitoring.waits import TopicPartition

PREFIX = "aepo_pipeline_"
_OUR_LABELS = ("pipeline", "state", "cause", "where", "evidence", "job", "instance")

Value = Callable[[Standing], float | None]


def _at(*path: str | int) -> Value:
    def inside(holder: Any, key: str | int) -> Any:
        return None if holder is None else holder[key]

    def value(standing: Standing) -> float | None:
        found: Any = reduce(inside, path, standing.line)
        return None if found is None else float(found)

    return value


def _pages(standing: Standing) -> float | None:
    return standing.line["advice"] and len(standing.line["advice"]["pages"])


def _incident_open(standing: Standing) -> float | None:
    """A 0 from the warm-up would resolve an alert, which would then page a second time."""
    return None if standing.warming_up else standing.has_incident


_ALWAYS: dict[str, tuple[str, Value]] = {
    "stale": ("1 if its readings have stopped", lambda it: it.stale),
    "reading_age_seconds": ("Since its last reading", lambda it: round(it.age_s, 1)),
    "incident_open": ("1 until an incident closes, even while stale", _incident_open),
    "max_wait_seconds": ("The group's limit on the wait", lambda it: it.line.get("max_wait_s")),
}
_CURRENT: dict[str, tuple[str, Value]] = {
    "lag_messages": ("Produced and not yet committed", _at("lag")),
    "wait_seconds": ("The age of the oldest waiting message in any partition", _at("wait_s")),
    "produced_per_second": ("Messages written to the topic", _at("produced_per_s")),
    "consumed_per_second": ("Messages committed", _at("consumed_per_s")),
    "consumers": ("The group's size, in pods", _at("consumers")),
    "abstaining": ("1 if there is no advice", lambda it: it.line["status"] != OK),
    "advised_consumers": ("The size that is advised", _at("advice", "consumers")),
    "advised_admit_ratio": ("The share of messages to let in", _at("advice", "admit")),
    "runbook_pages": ("The runbook's page rules that hold", _pages),
    "forecast_lag_messages": ("A minute on, if nothing is done", _at("forecast", "lag")),
    "forecast_low_messages": (
        "The foot of the forecast's interval",
        _at("forecast", "interval", 0),
    ),
    "forecast_high_messages": ("The top of that interval", _at("forecast", "interval", 1)),
    "breach_in_seconds": ("Until the wait passes its limit", _at("forecast", "breach_in_s")),
    "drained_in_seconds": ("Until the backlog is gone", _at("forecast", "drained_in_s")),
    "forecast_error_messages": ("The forecasts' mean absolute error", _at("score", "error")),
    "no_change_error_messages": ("That of guessing no change", _at("score", "no_change_error")),
    "straight_line_error_messages": (
        "That of a straight line",
        _at("score", "straight_line_error"),
    ),
    "site_fits": ("0 if the site no longer explains the readings", _at("site_fits")),
}


def _labels(line: Mapping[str, Any]) -> dict[str, str]:
    """`pipeline` tells any two apart, whatever becomes of the other labels' names."""
    labels = {}
    for name, value in line["series"].items():
        name = re.sub(r"\W", "_", name, flags=re.ASCII)
        is_free = name[:1].isalpha() and name not in _OUR_LABELS
        labels[name if is_free else f"series_{name}"] = value
    return labels | {"pipeline": line["key"]}


def _cause(incident: Mapping[str, Any]) -> dict[str, str]:
    where = incident.get("partition")
    return {
        "cause": incident.get("cause", Cause.UNKNOWN.value),
        "where": str(TopicPartition(**where)) if where else "",
        "evidence": " ".join(incident.get("evidence", ())),
    }


@dataclass(frozen=True, eq=False)
class FleetMetrics(Collector):
    board: FleetStatus

    def collect(self) -> Iterator[GaugeMetricFamily]:
        every = [(_labels(standing.line), standing) for standing in self.board.worst_first()]
        current = [pair for pair in every if not (pair[1].stale or pair[1].warming_up)]
        for table, standings in ((_ALWAYS, every), (_CURRENT, current)):
            for name, (meaning, value_of) in table.items():
                family = GaugeMetricFamily(PREFIX + name, meaning)
                for labels, standing in standings:
                    if (value := value_of(standing)) is not None:
                        family.add_sample(family.name, labels, value)
                yield family
        family = GaugeMetricFamily(f"{PREFIX}state", "1 for the state that it is in")
        for labels, standing in current:
            for state in Condition if standing.line["state"] else ():
                is_in = standing.line["state"] == state
                family.add_sample(family.name, labels | {"state": state.value}, is_in)
        yield family
        family = GaugeMetricFamily(f"{PREFIX}incident_cause", "1 while an incident is open")
        for labels, standing in every:
            if standing.has_incident and not standing.warming_up:
                family.add_sample(family.name, labels | _cause(standing.line["incident"]), 1)
        yield family
