"""Manifests, written as briefly as they can be."""

import json
from pathlib import Path

from aepo.adapters.manifests.loader import Given, load_texts

LAG = 'sum(kafka_consumergroup_lag{consumergroup="billing"})'


def trigger(kind, name=None, metricType=None, **metadata):  # noqa: N803
    given = {"type": kind, "name": name, "metricType": metricType, "metadata": metadata}
    return {key: value for key, value in given.items() if value is not None}


def kafka(threshold=100, **metadata):
    return trigger("kafka", **{"consumerGroup": "billing", "lagThreshold": threshold} | metadata)


def prometheus(query=LAG, threshold=100, **metadata):
    return trigger("prometheus", query=query, threshold=threshold, **metadata)


def cron(start, end, size=5, timezone="UTC"):
    return trigger("cron", start=start, end=end, desiredReplicas=size, timezone=timezone)


def document(kind, name, spec, **metadata):
    whole = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}
    return "---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in whole.items())


def scaled(*triggers, name="app", least=1, most=12, annotations=None, **spec):
    spec |= {"scaleTargetRef": {"name": name}, "minReplicaCount": least, "maxReplicaCount": most}
    return document("ScaledObject", name, spec | {"triggers": triggers}, annotations=annotations)


def external(name="kafka_consumergroup_lag", kind="External", labels=None, **target):
    metric = {"name": name, "selector": {"matchLabels": labels}}
    return {"type": kind, kind.lower(): {"metric": metric, "target": target}}


def resource(name="cpu", **target):
    return {"type": "Resource", "resource": {"name": name, "target": target}}


def hpa(*metrics, name="app", least=1, most=12, annotations=None, **spec):
    spec |= {"scaleTargetRef": {"name": name}, "minReplicas": least, "maxReplicas": most}
    spec |= {"metrics": metrics}
    return document("HorizontalPodAutoscaler", name, spec, annotations=annotations)


def deployment(name="app", replicas=3, cpu="500m", **environment):
    variables = [{"name": key, "value": value} for key, value in environment.items()]
    container = {"name": "main", "env": variables, "resources": {"requests": {"cpu": cpu}}}
    spec = {"replicas": replicas, "template": {"spec": {"containers": [container]}}}
    return document("Deployment", name, spec)


def files_in(text, name="k.yaml"):
    return load_texts([(Given.of(Path(name)), text)])[0].playable()


def runbooks_in(text, name="k.yaml"):
    return [file.named for file in files_in(text, name)]


def runbook_in(text, name="k.yaml"):
    (named,) = runbooks_in(text, name)
    return named


def codes(named):
    return [each.code for each in named.diagnostics]
