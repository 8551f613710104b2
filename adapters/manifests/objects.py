"""Finds the runbooks among Kubernetes objects: autoscalers, and workloads that have none."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from aepo.adapters.manifests.hpa import read_hpa
from aepo.adapters.manifests.keda import read_scaled_object
from aepo.adapters.manifests.keda_triggers import KAFKA, groups_named
from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.notes import Notes
from aepo.adapters.manifests.parsed_runbook import Edits, ParsedRunbook, Span, WrittenParameter
from aepo.adapters.manifests.workloads import WORKLOADS, Workload, read_fixed_size, read_workload
from aepo.adapters.manifests.yaml_documents import Table, manifests_in
from aepo.application.pipeline.runbooks import NamedRunbook, Origin, Refusal
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.runbook import Runbook

HPA, SCALED_OBJECT, SCALED_JOB = "HorizontalPodAutoscaler", "ScaledObject", "ScaledJob"
SIZERS = (SCALED_OBJECT, HPA, SCALED_JOB, *WORKLOADS)
KINDS = (*SIZERS, "ConfigMap")
_READERS = {SCALED_OBJECT: read_scaled_object, HPA: read_hpa}
# A scalar's span takes in its anchor, tag and quotes. Only its digits are ever rewritten.
_DIGITS = re.compile(r"(?<![\w\\.+-])([0-9]+(?:\.[0-9]+)?)[a-zA-Z]{0,2}\s*[\"']?\s*\Z")


def _text(table: object, *keys: str) -> str:
    """For an object that may not be ours to judge, so nothing is wrong but only absent."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table.strip()[:253] if isinstance(table, str) else ""


@dataclass(frozen=True, eq=False)
class KubernetesObject:
    file: str
    table: Table

    @property
    def kind(self) -> str:
        return _text(self.table, "kind")

    @property
    def name(self) -> str:
        return _text(self.table, "metadata", "name")

    @property
    def namespace(self) -> str:
        return _text(self.table, "metadata", "namespace")

    @property
    def workload(self) -> str:
        if self.kind in WORKLOADS:
            return self.name
        target = self.table.get("spec"), "scaleTargetRef"
        return _text(*target, "name") or _text(*target, "deploymentName")

    @property
    def states_replicas(self) -> bool:
        return bool(_text(self.table, "spec", "replicas"))

    @property
    def made_by(self) -> str:
        """The ScaledObject that KEDA made it of."""
        label = _text(self.table, "metadata", "labels", "scaledobject.keda.sh/name")
        is_kedas = self.kind == HPA and (label or self.name.startswith("keda-hpa-"))
        return (label or self.name.removeprefix("keda-hpa-")) if is_kedas else ""

    def is_near(self, other: "KubernetesObject") -> bool:
        return self.namespace == other.namespace or not (self.namespace and other.namespace)


def objects_in(file: str, text: str) -> list[KubernetesObject]:
    found = (KubernetesObject(file, table) for table in manifests_in(text, KINDS))
    return [it for it in found if it.kind in KINDS]


class Cluster:
    """Objects that were given together, and may refer to each other."""

    def __init__(self, objects: Iterable[KubernetesObject]) -> None:
        self._by_name: dict[tuple[str, str], list[KubernetesObject]] = {}
        self._scalers: dict[str, list[KubernetesObject]] = {}
        self._config_maps: dict[str, Fields] = {}
        for it in objects:
            kind = "workload" if it.kind in WORKLOADS else it.kind
            self._by_name.setdefault((kind, it.name), []).append(it)
            if it.kind in _READERS:
                self._scalers.setdefault(it.workload, []).append(it)
            elif it.kind == "ConfigMap" and it.name and isinstance(it.table.get("data"), dict):
                self._config_maps[it.name] = Fields(it.table["data"], "data", {})

    def _named(self, kind: str, name: str, near: KubernetesObject) -> list[KubernetesObject]:
        """The nearest first: those in its own file, and then in its folder."""
        found = (it for it in self._by_name.get((kind, name), ()) if it.is_near(near))
        folder = near.file.rpartition("/")[0]
        return sorted(found, key=lambda it: (it.file != near.file, not it.file.startswith(folder)))

    def is_overruled(self, it: KubernetesObject) -> bool:
        """A workload that has an autoscaler, or the autoscaler that KEDA made of a ScaledObject."""
        if it.kind in WORKLOADS:
            return any(map(it.is_near, self._scalers.get(it.name, ())))
        return bool(it.made_by and self._named(SCALED_OBJECT, it.made_by, it))

    def workload_of(self, it: KubernetesObject) -> Workload:
        targets = [it] if it.kind in WORKLOADS else self._named("workload", it.workload, it)
        try:
            return read_workload(Fields(targets[0].table, "", {}), self._config_maps)
        except (IndexError, InvalidInputError):
            return Workload()


def _read(it: KubernetesObject, workload: Workload, edits: Edits) -> tuple[Runbook, Notes]:
    if it.kind == SCALED_JOB:
        raise InvalidInputError(
            f"line {it.table.line}: a ScaledJob starts jobs, and only a group of pods is simulated"
        )
    read, notes = _READERS.get(it.kind, read_fixed_size), Notes()
    return read(Fields(it.table, "", edits), workload, notes), notes


def parsed(it: KubernetesObject, workload: Workload, text: str) -> ParsedRunbook:
    runbook, notes = _read(it, workload, {})
    metrics = tuple(notes.metrics) if runbook.autoscaled else ()
    groups = tuple(dict.fromkeys(name for each in notes.metrics for name in each.groups))
    topics = tuple(dict.fromkeys(name for each in notes.metrics for name in each.topics))
    origin = Origin(it.file, it.table.line, it.kind, it.name, it.workload, groups, topics)
    about_kafka = any(each.about_kafka for each in notes.metrics) or bool(workload.groups)
    origin = replace(origin, groups=groups or workload.groups, about_kafka=about_kafka)
    scalars: dict[Span, Span] = {}
    parameters = []
    for parameter, (start, end), unit in notes.parameters if metrics or not notes.metrics else ():
        digits = _DIGITS.search(text, start, end)
        if digits and round(float(digits[1]) * unit, 12) == parameter.value:
            scalars[digits.span(1)] = start, end
            parameters.append(WrittenParameter(parameter, digits.span(1), unit))

    def reread(edits: Edits) -> Runbook:
        suffixed = {
            scalars[span]: new + text[span[1] : scalars[span][1]].strip("\"' \t\r\n")
            for span, new in edits.items()
        }
        return _read(it, workload, suffixed)[0]

    named = NamedRunbook(it.name, runbook, (), tuple(notes.diagnostics), metrics, origin)
    return ParsedRunbook(named, tuple(parameters), reread)


def refusal_of(it: KubernetesObject, workload: Workload, error: InvalidInputError) -> Refusal:
    try:
        triggers = Fields(it.table, "", {}).table("spec").tables("triggers")
        kafka = [each for each in triggers if each.text("type") in KAFKA]
        groups = tuple(name for each in kafka for name in groups_named(each, workload))
    except InvalidInputError:
        groups = ()
    about_kafka = bool(re.search(r"(?i)kafka|lag(?![a-z])", str(it.table.get("spec"))))
    groups = groups or workload.groups
    return Refusal(it.file, it.table.line, str(error), groups, about_kafka, it.name)
