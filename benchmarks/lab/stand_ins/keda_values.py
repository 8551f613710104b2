"""The values that KEDA serves. This checks the product's reading of KEDA, so it uses none of it."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lab.errors import LabError
from lab.stack.kubernetes import Json
from lab.stand_ins.offsets import Offsets

IDLE, WITH_LAG = "allowIdleConsumers", "limitToPartitionsWithLag"
EVEN = "ensureEvenDistributionOfPartitions"
COMPOSITE = "composite-metric"
OPERATIONS: dict[object, Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, "min": min, "max": max},
}


class Value(NamedTuple):
    value: float
    active: bool


class KafkaTrigger:
    def __init__(self, metadata: Mapping[str, str]) -> None:
        self._options, self._topic = metadata, metadata.get("topic")
        self._on = {key for key, value in metadata.items() if str(value).lower() == "true"}
        for pair in ((IDLE, WITH_LAG), (WITH_LAG, EVEN)):
            if self._on.issuperset(pair):
                raise LabError(f"KEDA refuses {pair[0]} and {pair[1]} together.")
        for option in (WITH_LAG, EVEN):
            if option in self._on and not self._topic:
                raise LabError(f"KEDA refuses {option} without a topic.")
        self.target = int(metadata.get("lagThreshold", 10))
        self.name = f"kafka-{self._topic or metadata['consumerGroup'] + '-topics'}"
        self._seen: dict[tuple[str, int], int] = {}

    def read(self, offsets: Offsets, _: Callable[[str], float]) -> Value:
        committed_to = [topic for topic, it in offsets.committed.items() if {*it} != {None}]
        lags = [
            self._lag(topic, p, end, offsets.committed[topic][p])
            for topic in ([self._topic] if self._topic else committed_to)
            for p, end in enumerate(offsets.end[topic])
            if self._includes(p)
        ]
        counted = [lag for lag, persistent in lags if not persistent]
        total, most = sum(counted), len(lags)
        if EVEN in self._on:
            sizes = (n for n in range(1, most + 1) if most % n == 0 and n * self.target >= total)
            total = next(sizes, most) * self.target
        if WITH_LAG in self._on:
            most = sum(lag > 0 for lag in counted)
        if IDLE not in self._on and total // self.target > most:
            total = most * self.target
        activation = int(self._options.get("activationLagThreshold", 0))
        return Value(total, sum(lag for lag, _ in lags) > activation)

    def _includes(self, partition: int) -> bool:
        spans = [it.split("-") for it in self._options.get("partitionLimitation", "").split(",")]
        if not self._topic or spans == [[""]]:
            return True
        return any(int(span[0]) <= partition <= int(span[-1]) for span in spans)

    def _lag(self, topic: str, p: int, end: int, committed: int | None) -> tuple[int, bool]:
        if committed is None:
            if "scaleToZeroOnInvalidOffset" in self._on:
                return 0, False
            return (end if self._options.get("offsetResetPolicy") == "earliest" else 1), False
        stood = self._seen.get((topic, p)) == committed
        self._seen[topic, p] = committed
        return end - committed, stood and "excludePersistentLag" in self._on


class PrometheusTrigger:
    name = "prometheus"

    def __init__(self, metadata: Mapping[str, str]) -> None:
        self.target, self._query = float(metadata["threshold"]), metadata["query"]
        self._activation = float(metadata.get("activationThreshold", 0))

    def read(self, _: Offsets, ask: Callable[[str], float]) -> Value:
        value = ask(self._query)
        return Value(value, value > self._activation)


TRIGGERS: dict[str, Callable[[Json], KafkaTrigger | PrometheusTrigger]] = {
    "kafka": KafkaTrigger,
    "prometheus": PrometheusTrigger,
}


class ScaledObject:
    def __init__(self, name: str, spec: Json) -> None:
        self.name, self.spec = name, spec
        self._modifiers = spec.get("advanced", {}).get("scalingModifiers")
        self._triggers: dict[str, tuple[Json, KafkaTrigger | PrometheusTrigger]] = {}
        for number, given in enumerate(spec["triggers"]):
            if make := TRIGGERS.get(given["type"]):
                trigger = make(given["metadata"])
                self._triggers[f"s{number}-{trigger.name}"] = given, trigger
            elif given["type"] != "cpu":
                raise LabError(f"A {given['type']} trigger needs KEDA itself on PATH.")

    def hpa(self) -> Json:
        if self._modifiers:
            metrics = [self._external(COMPOSITE, self._modifiers, self._modifiers["target"])]
        else:
            metrics = [
                self._external(name, it, of.target) for name, (it, of) in self._triggers.items()
            ]
        metrics += [_cpu(given) for given in self.spec["triggers"] if given["type"] == "cpu"]
        config = self.spec.get("advanced", {}).get("horizontalPodAutoscalerConfig", {})
        return {
            "scaleTargetRef": {"kind": "Deployment", "name": self.name, "apiVersion": "apps/v1"},
            "minReplicas": max(1, self.spec.get("minReplicaCount", 0)),
            "maxReplicas": self.spec.get("maxReplicaCount", 100),
            "metrics": metrics,
        } | {key: config[key] for key in config.keys() & {"behavior"}}

    def read(
        self, offsets: Offsets, ask: Callable[[str], float], only: str = COMPOSITE
    ) -> dict[str, Value]:
        """By metric. A trigger remembers being asked, so `only` leaves the others alone."""
        values = {
            name: trigger.read(offsets, ask)
            for name, (_, trigger) in self._triggers.items()
            if only in (name, COMPOSITE)
        }
        if not self._modifiers:
            return values
        named = {self._triggers[name][0].get("name", ""): it.value for name, it in values.items()}
        formula = re.sub(
            r"^(.*?)\?(.*?):(.*)$", r"(\2) if (\1) else (\3)", self._modifiers["formula"]
        )
        value = _evaluate(ast.parse(formula.strip(), mode="eval").body, named)
        return {COMPOSITE: Value(value, value > float(self._modifiers.get("activationTarget", 0)))}

    def _external(self, metric: str, given: Json, target: object) -> Json:
        kind = given.get("metricType", "AverageValue")
        selector = {"matchLabels": {"scaledobject.keda.sh/name": self.name}}
        goal = {"type": kind, "value" if kind == "Value" else "averageValue": str(target)}
        external = {"metric": {"name": metric, "selector": selector}, "target": goal}
        return {"type": "External", "external": external}


def _cpu(given: Json) -> Json:
    kind, value = given.get("metricType", "Utilization"), given["metadata"]["value"]
    goal = {"averageUtilization": int(value)} if kind == "Utilization" else {"averageValue": value}
    return {"type": "Resource", "resource": {"name": "cpu", "target": {"type": kind} | goal}}


def _evaluate(node: ast.expr, named: Mapping[str, float]) -> float:
    def apply(key: object, *operands: ast.expr) -> float:
        return float(OPERATIONS[key](*(_evaluate(it, named) for it in operands)))

    match node:
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.Name(id=name) if name in named:
            return named[name]
        case ast.IfExp(test, yes, no):
            return _evaluate(yes if _evaluate(test, named) else no, named)
        case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in OPERATIONS:
            return apply(type(op), a, b)
        case ast.Call(ast.Name(id=name), operands) if name in OPERATIONS:
            return apply(name, *operands)
    raise LabError(f"`{ast.unparse(node)}` in a formula needs KEDA itself on PATH.")
