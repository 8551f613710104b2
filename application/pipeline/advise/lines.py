"""An outlook as the line of JSON that `aepo shadow --site` writes."""

from typing import Any, Final
from urllib.parse import quote

from aepo.application.diagnostics import documented
from aepo.application.pipeline.advise.outlook import Forecast, Outlook, Record
from aepo.application.pipeline.incidents.wording import (
    incident_document,
    iso_time,
    partition_document,
)
from aepo.application.recordings.readings.ports import Advice
from aepo.application.recordings.time_series import Labels
from aepo.application.shadow.ports import ABSTAIN, OK
from aepo.domain.pipeline.monitoring.incidents import Incident

FORMAT_VERSION: Final = 1
UNLABELLED = "pipeline"


def key_of(labels: Labels) -> str:
    """Such as `consumergroup=switch`. Different labels never share one."""
    pairs = (f"{quote(name, safe='')}={quote(value, safe='')}" for name, value in labels)
    return ",".join(pairs) or UNLABELLED


def _tenths(value: float | None) -> float | None:
    return None if value is None else round(float(value), 1)


def _forecast(forecast: Forecast) -> dict[str, Any]:
    return {
        "horizon_s": round(forecast.horizon_s),
        "lag": round(forecast.lag),
        "interval": [round(end) for end in forecast.interval],
        "breach_in_s": _tenths(forecast.breach_in_s),
        "drained_in_s": _tenths(forecast.drained_in_s),
        "method": forecast.method.value,
    }


def _score(record: Record) -> dict[str, Any]:
    return {
        "forecasts": record.forecasts,
        "error": _tenths(record.error),
        "no_change_error": _tenths(record.no_change_error),
        "straight_line_error": _tenths(record.straight_line_error),
        "inside_interval": round(float(record.inside_interval), 3),
    }


def _incident(key: str, incident: Incident) -> dict[str, Any]:
    known = incident_document(incident)
    del known["closed"]
    return {"id": f"{key}@{known['opened']}", "event": incident.event, "why": incident.why, **known}


def line_of(key: str, labels: Labels, max_wait: float, outlook: Outlook) -> Advice:
    time, advice, read = iso_time(outlook.time), outlook.advice, outlook.snapshot
    return {
        "id": f"{key}@{time}",
        "key": key,
        "time": time,
        "series": dict(labels),
        "status": OK if advice else ABSTAIN,
        "state": outlook.state and outlook.state.value,
        "lag": None if outlook.lag is None else round(outlook.lag),
        "wait_s": _tenths(outlook.wait_s),
        "wait_is_estimate": None if read is None else not read.by_partition,
        "partition": partition_document(read.slowest if read else None),
        "max_wait_s": max_wait,
        "produced_per_s": _tenths(outlook.produced_per_s),
        "consumed_per_s": _tenths(outlook.consumed_per_s),
        "consumers": outlook.consumers,
        "members": read.members if read else None,
        "forecast": outlook.forecast and _forecast(outlook.forecast),
        "advice": advice
        and {
            "consumers": int(advice.consumers),
            "admit": round(float(advice.admit), 3),
            "reasons": list(advice.reasons),
            "pages": list(advice.pages),
        },
        "reasons": list(outlook.abstentions),
        **({} if outlook.alerts is None else {"alerts": list(outlook.alerts)}),
        "incident": outlook.incident and _incident(key, outlook.incident),
        "score": outlook.record and _score(outlook.record),
        "site_fits": None if outlook.site_fits is None else bool(outlook.site_fits),
        **documented(outlook.diagnostics),
        "version": FORMAT_VERSION,
    }
