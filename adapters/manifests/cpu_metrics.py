"""A target for the pods' CPU, whether a ScaledObject or a plain autoscaler sets it."""

from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.notes import Notes
from aepo.adapters.manifests.workloads import Workload
from aepo.application.pipeline.runbooks import Metric, ParameterKind
from aepo.domain.pipeline.scaling.triggers import CpuUse, Source, Trigger

_MOST_PER_CENT = 100_000


def add_utilization(
    fields: Fields, key: str, container: str, workload: Workload, place: str, notes: Notes
) -> None:
    """`key` holds a per cent of what the pod, or that container of it, requests."""
    requests = [it for name, it in workload.cpu_requests.items() if container in ("", name)]
    if not requests or not all(requests):
        fields.whole(key, 80, 1, _MOST_PER_CENT)
        lack = "and a container requests none" if requests else "so give the Deployment too"
        notes.leave_out(place, f"is a share of the CPU that the pods request, {lack}")
        return
    target = notes.whole(fields, key, ParameterKind.THRESHOLD, 80, 1, _MOST_PER_CENT, 100)
    notes.add(Trigger(Source.CPU, float(target), cpu=CpuUse(sum(requests))), Metric(place))


def add_cores(fields: Fields, key: str, place: str, notes: Notes) -> None:
    notes.add(Trigger(Source.CPU, notes.target(fields, key)), Metric(place))
