"""Writes each group's recording, its truth, what was in charge, and how it was made."""

import csv
import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import msgspec

from lab.bench import Bench
from lab.manifests import manifest_text
from lab.meter import Meter
from lab.plan import OVERLOAD_SETTLES, Group
from lab.program import Program
from lab.stack.kubernetes import Json
from lab.stand_ins.exporters import series

MOST_LATE_SHARE, MOST_LATE_S = 0.03, 2
SUMMARY = ["longest_wait_s", "peak_lag", "mean_lag", "mean_pods", "mean_replicas"]
SUMMARY += ["member_speed", "late_share", "disturbed"]


class Second(NamedTuple):
    time: int
    wait_s: float
    lag: int
    replicas: int
    ready: int


def write_results(
    bench: Bench, meter: Meter, programs: Mapping[str, Program], folder: Path
) -> dict[str, Json]:
    plan, begun, outcomes = bench.plan, int(bench.workload.begun), {}
    truths, late_s = _read_truth(bench)
    for name, group in plan.groups.items():
        start, end = begun + min(2 * plan.scrape_s, group.seconds // 2), begun + group.seconds
        truth = [second for second in truths[name] if start <= second.time <= end]
        _write_csv(folder / f"{name}.truth.csv", [Second._fields, *truth])
        _write_csv(folder / f"{name}.csv", _recording(bench, name, group, start, end))
        _write_runbook(folder, name, group)
        if name in programs:
            (folder / f"{name}.advice.jsonl").write_bytes(b"".join(programs[name].answers))
        settled = group.seconds + OVERLOAD_SETTLES * (plan.seconds - group.seconds)
        speed = meter.pod_speed(name, settled) / group.site.members_per_pod
        outcomes[name] = {
            "longest_wait_s": max(second.wait_s for second in truth),
            "peak_lag": max(second.lag for second in truth),
            "mean_lag": round(mean(second.lag for second in truth)),
            "mean_pods": round(mean(second.ready for second in truth), 2),
            "mean_replicas": round(mean(second.replicas for second in truth), 2),
            "member_speed": round(speed, 1) if group.overload else None,
            "late_share": round(meter.late_share(name), 4),
            "disturbed": meter.late_share(name) > MOST_LATE_SHARE or late_s > MOST_LATE_S,
        }
        made = {"version": 1, "begun": begun, "served_by": bench.served_by, "late_max_s": late_s}
        made |= outcomes[name] | {"plan": _settings(group)}
        (folder / f"{name}.json").write_text(json.dumps(made) + "\n")
    rows = ([name, *(it[key] for key in SUMMARY)] for name, it in outcomes.items())
    _write_csv(folder / "truth.csv", [["group", *SUMMARY], *rows])
    return outcomes


def _settings(group: Group) -> Json:
    return dict(msgspec.to_builtins(group)) | {
        "manifest": group.manifest and Path(group.manifest).name
    }


def _read_truth(bench: Bench) -> tuple[dict[str, list[Second]], float]:
    truths, late_s = defaultdict(list), 0.0
    whole_lines = bench.workload.truth.read_text().split("\n")[:-1]
    for name, second, wait, lag, late in csv.reader(whole_lines):
        moment, sizes = int(bench.workload.begun) + int(second), bench.kubelet.sizes[name]
        _, replicas, ready = sizes[bisect_right(sizes, (moment,)) - 1]
        truths[name].append(Second(moment, float(wait), int(lag), replicas, ready))
        late_s = max(late_s, float(late))
    return truths, late_s


def _recording(bench: Bench, name: str, group: Group, start: int, end: int) -> list[list[object]]:
    """One column for each series, as a range query gives them."""
    pods = f'pod=~"{name}-[a-z0-9]+-[a-z0-9]{{5}}"'
    queries = [
        f'kafka_topic_partition_current_offset{{topic=~"{"|".join(group.topics(name))}"}}',
        f'kafka_consumergroup_current_offset{{consumergroup="{name}"}}',
        f'kafka_consumergroup_members{{consumergroup="{name}"}}',
        f'{{__name__=~"kube_deployment_(spec_replicas|status_replicas_ready)",deployment="{name}"}}',
        f'{{__name__=~"kafka_consumer_.*|spring_.*_(sum|count)",application="{name}"}}',
        f'{{__name__=~"container_cpu_.*|kube_pod_container_.*",{pods}}}',
    ]
    step, columns = bench.plan.scrape_s, {}
    for query in queries:
        for found in bench.prometheus.ask(
            "query_range", query=query, start=start, end=end, step=step
        ):
            labels = {k: v for k, v in found["metric"].items() if k not in ("job", "instance")}
            if "pod" in labels and labels["pod"].rsplit("-", 2)[0] != name:
                continue
            heading = series(labels.pop("__name__"), **labels)
            heading = heading.replace(f'="{name}', f'="{group.recorded_as or name}')
            columns[heading] = dict(found["values"])
    times = range(start, end + 1, step)
    return [["time", *columns], *([t, *(it.get(t, "") for it in columns.values())] for t in times)]


def _write_runbook(folder: Path, name: str, group: Group) -> None:
    if group.manifest:
        text = manifest_text(group.manifest, group.recorded_as or name)
        (folder / f"{name}.yaml").write_text(text)
    elif not (group.schedule or group.program):
        text = f"version = 1\n\n[consumers]\nmin = {group.pods}\nmax = {group.pods}\n"
        (folder / f"{name}.toml").write_text(text)


def _write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
