"""A plain HorizontalPodAutoscaler, in any version of its API, as a runbook."""

from aepo.adapters.manifests.behavior import read_behavior
from aepo.adapters.manifests.cpu_metrics import add_cores, add_utilization
from aepo.adapters.manifests.lag_queries import add_named_metric, add_query
from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.notes import MAX_TRIGGERS, Notes
from aepo.adapters.manifests.workloads import Workload
from aepo.application.pipeline.runbooks import MAX_CONSUMERS, ParameterKind
from aepo.domain.pipeline.scaling.autoscaler import Autoscaler
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.scaling.triggers import Trigger

_V1_TARGET = "targetCPUUtilizationPercentage"
_SPEC = ("scaleTargetRef", "minReplicas", "maxReplicas", "metrics", "behavior", _V1_TARGET)
_TYPES = ("External", "Object", "Pods", "Resource", "ContainerResource")
_V1_METRICS = "autoscaling.alpha.kubernetes.io/metrics"


def _target(source: Fields, *keys: str) -> tuple[Fields, str]:
    """The first of these that it has. `v2beta1` has `targetValue` for `target.value`."""
    for key in keys:
        old = f"target{key[0].upper()}{key[1:]}"
        for holder, name in ((source.table("target"), key), (source, old), (source, key)):
            if name in holder.given:
                return holder, name
    return source.refuse("target", f"must have {' or '.join(keys)}")


def _add_resource(source: Fields, workload: Workload, line: int, notes: Notes) -> None:
    name = source.text("name")
    place = f"the {name if name in ('cpu', 'memory') else 'resource'} metric at line {line}"
    holder, key = _target(source, "averageValue", "averageUtilization")
    if name != "cpu":
        notes.leave_out(place, "reads what is not simulated")
    elif key.endswith("Value"):
        add_cores(holder, key, place, notes)
    else:
        add_utilization(holder, key, source.text("container"), workload, place, notes)


def _query_annotation(annotations: Fields, name: str, query_name: str) -> str | None:
    """Zalando's adapter takes the query from an annotation."""
    start = f"metric-config.external.{name}.prometheus/"
    return next(
        (start + it for it in (query_name, "query") if start + it in annotations.given), None
    )


def _add_metric(fields: Fields, annotations: Fields, workload: Workload, notes: Notes) -> None:
    kind = fields.choice("type", _TYPES, "")
    source = fields.table(kind[0].lower() + kind[1:])
    if kind.endswith("Resource"):
        return _add_resource(source, workload, fields.line, notes)
    metric = source.table("metric")
    if not (name := metric.text("name") or source.text("metricName")):
        metric.refuse("name", "is missing")
    holder, key = _target(source, "averageValue", "value")
    selectors = metric.table("selector"), source.table("metricSelector"), source.table("selector")
    labels: dict[str, tuple[str, ...]] = {}
    for selector in selectors:
        exact = selector.table("matchLabels")
        labels |= {str(label): (exact.text(label),) for label in exact.given}
        for each in selector.tables("matchExpressions"):
            if each.text("operator") != "In" or not isinstance(each.given.get("values"), list):
                each.refuse("operator", "is simulated only as In, with a list of values")
            labels[each.text("key")] = tuple(map(str, each.given["values"]))

    def trigger() -> Trigger:
        return Trigger(target=notes.target(holder, key), per_pod=key.endswith("verageValue"))

    place = f"the {kind} metric at line {fields.line}"
    if query := _query_annotation(annotations, name, "".join(labels.get("query-name", ()))):
        return add_query(annotations, query, trigger, place, notes)
    return add_named_metric(name, labels, kind == "Pods", trigger, place, notes)


def read_hpa(top: Fields, workload: Workload, notes: Notes) -> Runbook:
    spec = notes.known(top.table("spec"), _SPEC)
    if _V1_METRICS in (annotations := top.table("metadata").table("annotations")).given:
        annotations.refuse(_V1_METRICS, "hides its metrics: get it as autoscaling/v2")
    least = notes.whole(spec, "minReplicas", ParameterKind.LEAST, 1, 1, MAX_CONSUMERS)
    most = notes.whole(spec, "maxReplicas", ParameterKind.MOST, None, 1, MAX_CONSUMERS)
    if least > most:
        spec.refuse("minReplicas", f"({least}) is above maxReplicas ({most})")
    if len(metrics := spec.tables("metrics")) > MAX_TRIGGERS:
        spec.refuse("metrics", f"has more than {MAX_TRIGGERS} entries")
    for at, metric in enumerate(metrics):
        notes.prefix = f"metrics[{at}]." if len(metrics) > 1 else ""
        _add_metric(metric, annotations, workload, notes)
    if not metrics:
        place = f"the cpu metric at line {spec.line_of(_V1_TARGET)}"
        add_utilization(spec, _V1_TARGET, "", workload, place, notes)
    notes.refuse_if_all_left_out()
    behavior = read_behavior(spec, notes)
    scaler = Autoscaler(tuple(notes.triggers), behavior, least_active=least, polling_interval=0.0)
    return Runbook(least, most, autoscaled=True, autoscaler=scaler)
