"""Holds the autoscaler against a real controller's decisions, and against what real KEDA served.

    python benchmarks/autoscalers.py FOLDER...

Each line of each .jsonl file in the folders is one autoscaler. A HorizontalPodAutoscaler has its
`spec`, and `syncs` of [seconds, each metric's value, spec.replicas, status.replicas, ready pods,
the size decided]. A failed metric is null, and CPU is a list of [pods, state, millicores each].
A ScaledObject has its `spec`, and either why KEDA `refused` it, or `states` with each topic's `end`
and `committed` offsets, the `values` served, and whether it was `active`.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from math import nan
from pathlib import Path
from typing import Any

from aepo.adapters.manifests.loader import Given, load_texts
from aepo.application.pipeline.binding import Binding
from aepo.application.pipeline.group_facts import GroupFacts
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.monitoring.waits import TopicPartition
from aepo.domain.pipeline.scaling import hpa
from aepo.domain.pipeline.scaling.autoscaler import served, value_served
from aepo.domain.pipeline.scaling.cpu import Pods, cpu_proposal
from aepo.domain.pipeline.scaling.runbook import first_orders, memory_cells
from aepo.domain.pipeline.scaling.triggers import Source, Trigger

ONE_CORE = {"containers": [{"name": "app", "resources": {"requests": {"cpu": "1"}}}]}


def read(kind: str, case: dict[str, Any]) -> NamedRunbook:
    name = {"name": case["name"]}
    workload = {"kind": "Deployment", "metadata": name, "spec": {"template": {"spec": ONE_CORE}}}
    text = json.dumps([{"kind": kind, "metadata": name, "spec": case["spec"]}, workload])
    (file,) = load_texts([(Given(Path("case.yaml")), text)])[0].playable()
    return file.named


def pods_of(groups: list[list[Any]]) -> Pods:
    measured = [(n, used) for n, state, used in groups if state == "ready" and used is not None]
    missing = sum(n for n, state, used in groups if state != "pending" and used is None)
    count, cores = sum(n for n, _ in measured), sum(n * used for n, used in measured) / 1000
    return Pods(count, cores, sum(group[0] for group in groups) - count - missing, missing)


def proposal(behavior: hpa.Behavior, trigger: Trigger, value: Any, sizes: list[int]) -> int:
    size, status, ready = sizes
    if value is None:
        return hpa.FAILED
    if trigger.source == Source.CPU:
        return cpu_proposal(behavior, pods_of(value), trigger.target, trigger.cpu.request, size)
    if trigger.per_pod:
        return hpa.average_proposal(behavior, value, trigger.target, status)
    return hpa.value_proposal(behavior, value, trigger.target, size, ready)


def decisions(case: dict[str, Any]) -> Iterable[tuple[str, bool]]:
    """Each is made from the real sizes so far, so that one miss isn't counted many times."""
    runbook = read("HorizontalPodAutoscaler", case).runbook
    triggers, behavior = runbook.autoscaler.triggers, runbook.autoscaler.behavior
    hpa.start_hpa(behavior, memory := [0.0] * hpa.hpa_cells(behavior))
    for now, values, *sizes, decided in case["syncs"]:
        each = [proposal(behavior, *it, sizes) for it in zip(triggers, values, strict=False)]
        each = each or [hpa.FAILED]
        asked = sizes[0], max(each), hpa.FAILED in each
        ours = hpa.decide(behavior, runbook.least, runbook.most, now, *asked, memory)
        hpa.note_change(behavior, now, decided - sizes[0], memory)
        yield f"decisions: {case['group']}", ours == decided
        yield "decisions", ours == decided


def values(case: dict[str, Any]) -> Iterable[tuple[str, bool]]:
    try:
        named = read("ScaledObject", case)
    except InvalidInputError:
        named = None
    yield "refused or accepted", (named is None) == ("refused" in case)
    if named is None or "refused" in case:
        return
    first = case["states"][0]["end"]
    names = [TopicPartition(topic, at) for topic in first for at in range(len(first[topic]))]
    runbook = Binding(named, GroupFacts(case["name"], names, [(0.0, 1.0)])).named.runbook
    scaler, memory = runbook.autoscaler, [0.0] * memory_cells(runbook)
    first_orders(runbook, 1, memory)
    for state in case["states"]:
        ends, commits = (
            [nan if (offset := state[key][topic][at]) is None else offset for topic, at in names]
            for key in ("end", "committed")
        )
        reading = Reading(0, nan, nan, nan, nan, 1, nan, 0, 0, ends=ends, commits=commits)
        for _ in range(2):  # KEDA had polled these offsets before.
            combined, active = served(scaler, reading, True, memory)
        each = [value_served(at, memory) for at in range(len(scaler.triggers))]
        for ours, real in zip(
            [combined] if scaler.formula.terms else each, state["values"], strict=True
        ):
            yield "values", ours == (int(real[:-1]) / 1000 if real[-1] == "m" else number(real))
        yield "active", active == state["active"]


def number(quantity: str) -> float:
    return float(quantity.replace("k", "e3"))


def matches(files: Iterable[Path]) -> dict[str, tuple[int, int]]:
    """For each kind of figure, how many match, and how many there are."""
    found: Counter[tuple[str, bool]] = Counter()
    for file in files:
        for case in map(json.loads, file.read_text("utf-8").splitlines()):
            found.update(decisions(case) if "syncs" in case else values(case))
    return {it: (found[it, True], found[it, True] + found[it, False]) for it, _ in sorted(found)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    files = [file for it in parser.parse_args().folders for file in sorted(it.glob("*.jsonl"))]
    for name, (matched, count) in matches(files).items():
        print(f"{name:28} {matched:6,} of {count:6,}  {matched / count:.2%}")


if __name__ == "__main__":
    main()
