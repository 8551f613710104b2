"""A Deployment or its like: its fixed size, its pods' requests, and the group that it names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.notes import Notes
from aepo.application.pipeline.runbooks import MAX_CONSUMERS, ParameterKind
from aepo.domain.pipeline.scaling.runbook import Runbook

WORKLOADS = ("Deployment", "StatefulSet", "Rollout", "DeploymentConfig")
GROUP_VARIABLE = re.compile(r"(?i)(?=.*(?:KAFKA|CONSUMER)).*GROUP(?:[_.]?ID|_NAME)?|GROUP[_.]?ID")
_KAFKA_NAME = re.compile(r"[\w.:@/+ -]{1,255}")


def plain_name(text: str) -> tuple[str, ...]:
    """Nothing for a placeholder, such as `${GROUP}`, that is filled in later."""
    return (text,) if _KAFKA_NAME.fullmatch(text) else ()


@dataclass(frozen=True)
class Workload:
    """What an autoscaler needs of its target. It is empty if that wasn't given."""

    found: bool = False
    cpu_requests: Mapping[str, float] = field(default_factory=dict)
    """Cores by container, and 0 for one that asks for none."""
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def groups(self) -> tuple[str, ...]:
        given = (it for key, it in self.environment.items() if GROUP_VARIABLE.fullmatch(key))
        return tuple(dict.fromkeys(name for it in given for name in plain_name(it)))


def _cpu_request(container: Fields) -> float:
    """A limit with no request is the request too."""
    resources = container.table("resources")
    requests, limits = resources.table("requests"), resources.table("limits")
    return (requests if "cpu" in requests.given else limits).quantity("cpu", "0")[0]


def _environment(container: Fields, config_maps: Mapping[str, Fields]) -> dict[str, str]:
    values: dict[str, str] = {}
    for source in container.tables("envFrom"):
        if data := config_maps.get(source.table("configMapRef").text("name")):
            values |= {source.text("prefix") + str(key): data.text(key) for key in data.given}
    for variable in container.tables("env"):
        reference = variable.table("valueFrom").table("configMapKeyRef")
        data = config_maps.get(reference.text("name"))
        value = data.text(reference.text("key")) if data else variable.text("value")
        values[variable.text("name")] = value
    return {key[:200]: value for key, value in values.items() if value}


def read_workload(top: Fields, config_maps: Mapping[str, Fields]) -> Workload:
    containers = top.table("spec").table("template").table("spec").tables("containers")
    environment: dict[str, str] = {}
    for container in reversed(containers):
        environment |= _environment(container, config_maps)
    return Workload(True, {it.text("name"): _cpu_request(it) for it in containers}, environment)


def read_fixed_size(top: Fields, _workload: Workload, notes: Notes) -> Runbook:
    size = notes.whole(top.table("spec"), "replicas", ParameterKind.REPLICAS, 1, 0, MAX_CONSUMERS)
    return Runbook(size, size)
