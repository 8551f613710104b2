"""Finds which exporter a Prometheus scrapes, and words the queries for its groups and pods."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from aepo.adapters.sources.mappings.known_names import OF_WORKLOADS, KnownNames, sources_of
from aepo.adapters.sources.mappings.labelled import POD_SUFFIX
from aepo.adapters.sources.mappings.mapping import Source
from aepo.adapters.sources.prometheus.client import PrometheusClient
from aepo.adapters.sources.prometheus.queries import labels_of, most_of_each
from aepo.application.arrays import Floats
from aepo.application.recordings.pairing import bare
from aepo.application.recordings.selection import GroupSelection, regex_of
from aepo.application.recordings.time_series import OWN
from aepo.domain.pipeline.monitoring import exporter_names as names
from aepo.domain.pipeline.monitoring.exporter_names import Exporter

_LOOKBACK_SECONDS = 240.0
"""A query sees a sample for five minutes, so points this far apart miss no series."""


def _matcher(label: str, operator: str, text: str) -> str:
    return f"{label}{operator}{json.dumps(text, ensure_ascii=False)}"


def _selector(metric: object, matchers: Iterable[str]) -> str:
    return f"{metric}{{{inner}}}" if (inner := ",".join(matchers)) else str(metric)


def _of_groups(exporter: Exporter, selection: GroupSelection) -> list[str]:
    patterns = {"=~": selection.include, "!~": selection.exclude}
    return [_matcher(exporter.group_label, op, regex_of(it)) for op, it in patterns.items() if it]


class Found:
    """An exporter, and what it has of the groups that were asked for."""

    def __init__(self, exporter: Exporter, series: Sequence[Mapping[str, str]]) -> None:
        self.exporter = exporter
        self.partitions: dict[str, int] = {}
        """By group, at least one each."""
        for labels in series:
            group = labels.get(exporter.group_label, "")
            self.partitions[group] = self.partitions.get(group, 0) + int(labels["partitions"])
        self.topics = {labels.get(exporter.topic_label, "") for labels in series}


def find_exporter(
    client: PrometheusClient,
    mapping: KnownNames,
    selection: GroupSelection,
    times: Floats,
    step: float,
) -> Found | None:
    """The first that has a lag or a commit of one of those groups in that time."""
    every = max(int(_LOOKBACK_SECONDS / step), 1)
    for exporter in (it for it in mapping.exporters if "." not in it.lag):
        by = f"{exporter.group_label},{exporter.topic_label}"
        lags, commits = (sources_of(exporter)[measure] for measure in OWN)
        for source in (*lags[:1], *commits, *lags[1:]):
            query = f"count by ({by}) ({_selector(source.field, _of_groups(exporter, selection))})"
            # A server may move a range to multiples of its step, so these times aren't checked.
            counts = most_of_each(client, query, times, step * every)
            if series := [labels_of(it) | {"partitions": str(n)} for it, n in counts.items()]:
                return Found(exporter, series)
    return None


def _of_pods(metric: str, workloads: str) -> list[str]:
    if metric == names.CONTAINER_CPU_SECONDS:  # The others are the pod's total, and its sandbox.
        return [_matcher("pod", "=~", f"({workloads}){POD_SUFFIX}"), 'container!~"|POD"']
    kind = re.match("kube_([a-z]+)_", metric)
    return [_matcher(kind[1] if kind else "application", "=~", workloads)]


def queries_for(
    found: Found, mapping: KnownNames, selection: GroupSelection, *, lasting: bool
) -> dict[str, list[Source]]:
    """Each measure's, best first. `lasting` ones are also for topics yet to come."""
    exporter, pairing = found.exporter, mapping.pairing()
    known = sorted({bare(it) for group in found.partitions for it in pairing.names_for(group)})
    topics = [] if lasting or "" in found.topics else sorted(found.topics)

    def asked(measure: str, source: Source) -> Source:
        if measure in OF_WORKLOADS:
            matchers = _of_pods(str(source.field), regex_of(known))
        elif measure == "produced":
            matchers = [_matcher(exporter.topic_label, "=~", regex_of(topics))] * bool(topics)
        else:
            matchers = _of_groups(exporter, selection)
        return source.model_copy(update={"query": _selector(source.field, matchers)})

    sources = {**sources_of(exporter), **OF_WORKLOADS}
    if exporter.name == "burrow":  # It withholds a commit until that partition's window is full.
        sources["consumed"] = []
    built_in = {measure: [asked(measure, it) for it in own] for measure, own in sources.items()}
    return built_in | {measure: [source] for measure, source in mapping.measures.items()}
