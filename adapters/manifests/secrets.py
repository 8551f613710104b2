"""A manifest as it may be handed on: the same runbooks, and nothing that could be a secret.

A secret can stand anywhere, so a value stays only if its key is known to hold none.
"""

import re
from collections.abc import Iterator
from typing import Any

from aepo.adapters.manifests.objects import KINDS, SIZERS
from aepo.adapters.manifests.parsed_runbook import Span, edited
from aepo.adapters.manifests.workloads import GROUP_VARIABLE
from aepo.adapters.manifests.yaml_documents import Scalar, documents_in, manifests_in
from aepo.domain.errors import InvalidInputError

REDACTED = '"redacted"'
_HARMLESS = re.compile(
    r"apiVersion|kind|name|namespace|type|app|image|containerPort|cpu|memory|replicas|\w+FromEnv"
    r"|\w+ReplicaCount|m(in|ax)Replicas|desiredReplicas|pollingInterval|\w*[cC]ooldownPeriod"
    r"|\w*[tT]hreshold|\w+Seconds|selectPolicy|tolerance|metricType|metricName|useCachedMetrics"
    r"|consumerGroup|topic|offsetResetPolicy|partitionLimitation|allowIdleConsumers|sasl|tls"
    r"|excludePersistentLag|scaleToZeroOnInvalidOffset|limitToPartitionsWithLag|version|query"
    r"|ensureEvenDistributionOfPartitions|ignoreNullValues|start|end|timezone|formula|target"
    r"|activationTarget|(target)?[aA]verage(Value|Utilization)|targetValue|container(Name)?"
    r"|targetCPUUtilizationPercentage|deploymentName|prefix"
    r"|scaledobject\.keda\.sh/name"
)
_ADDRESSES = ("bootstrapServers", "brokerList", "serverAddress")
_ANNOTATIONS = re.compile(r"autoscaling\.keda\.sh/.*|metric-config\.external\..*/(?!.*server).*")
_SELECTORS = {"matchLabels", "matchExpressions", "configMapKeyRef"}
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_TELLING = re.compile(r"(?i)pass|pwd|secret|token|key|cred|auth|[@=]|\w:\s*\S+\s*$|\S{24}")


def _is_harmless(path: tuple[str, ...], value: Scalar) -> bool:
    key = path[-1] if path else ""
    if key in _ADDRESSES:
        return not re.search(r"[@?]", value)
    if key == "value":
        return bool({"triggers", "metrics", "policies"} & set(path))
    if "annotations" in path:
        return bool(_ANNOTATIONS.fullmatch(key))
    return bool(_HARMLESS.fullmatch(key) or _SELECTORS & set(path))


def _scalars(
    node: Any, path: tuple[str, ...], of_sizer: bool, needed: set[str]
) -> Iterator[tuple[Scalar, bool]]:
    """Each key and value, and whether it may stay. `needed` are variables that triggers name."""

    def names_group(variable: object) -> bool:
        return isinstance(variable, str) and (
            variable in needed or bool(GROUP_VARIABLE.fullmatch(variable[:200]))
        )

    if isinstance(node, Scalar):
        yield node, _is_harmless(path, node) if of_sizer else path in (("kind",), ("apiVersion",))
    for item in node if isinstance(node, list) else ():
        yield from _scalars(item, path, of_sizer, needed)
    for key, value in node.items() if isinstance(node, dict) else ():
        if isinstance(key, Scalar):
            yield key, True
        variable = node.get("name") if key == "value" else key if path == ("data",) else None
        if isinstance(value, Scalar) and (
            names_group(variable) or (path, key) == (("metadata",), "name")
        ):
            yield value, True
        else:
            yield from _scalars(value, (*path, str(key)), of_sizer, needed)


def _redacted(text: str, needed: set[str]) -> str:
    found = manifests_in(text)
    if not any(str(it.get("kind")) in KINDS for it in found):
        return ""
    stays: dict[Span, bool] = {}
    for it in found:
        for scalar, may in _scalars(it, (), str(it.get("kind")) in SIZERS, needed):
            stays[scalar.span] = may and stays.get(scalar.span, True)
    edits = {}
    for (start, end), may in stays.items():
        if not may:  # Its anchor stays, and so does the line break that ends a block.
            written = text[start:end]
            anchor = re.match(r"(?:&\S+\s+)?", written)
            edits[start + len(anchor[0] if anchor else ""), start + len(written.rstrip())] = (
                REDACTED
            )
    spans = sorted([*stays, (len(text), len(text))])
    for (_, after), (before, _) in zip([(0, 0), *spans], spans, strict=False):
        for comment in _COMMENT.finditer(text, after, before):
            if _TELLING.search(comment[0]):
                edits[comment.span()] = ""
    return edited(text, edits)


def without_secrets(text: str) -> str:
    """Other kinds of object go whole, and so does a document that can't be parsed."""
    needed = set(re.findall(r"(?:consumerGroup|topic)FromEnv[\"']?:\s*[\"']?([\w.-]+)", text))
    parts = []
    for _, _, part, kind in documents_in(text):
        try:
            if not kind or kind in KINDS or kind.endswith("List"):
                parts.append(_redacted(part, needed))
        except InvalidInputError:
            continue
    return "".join(parts)
