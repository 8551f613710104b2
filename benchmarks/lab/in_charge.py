"""Hands each group to what sizes it: a schedule, a manifest or a program."""

from functools import partial

from lab.bench import Bench
from lab.errors import LabError
from lab.manifests import read_manifest
from lab.plan import Plan
from lab.program import Advice, Program
from lab.stack.keda import has_keda
from lab.stack.kubernetes import HPAS
from lab.stand_ins.exporters import series
from lab.stand_ins.keda_values import ScaledObject


def check_manifests(plan: Plan) -> None:
    """Before anything is started."""
    for name, group in plan.groups.items():
        if not group.manifest:
            continue
        manifest = read_manifest(group.manifest, name)
        if manifest["kind"] == "HorizontalPodAutoscaler":
            if any(it.get("type") != "Resource" for it in manifest["spec"].get("metrics", ())):
                raise LabError(f"In {group.manifest}, only CPU is served. Use a ScaledObject.")
        elif not has_keda():
            try:
                ScaledObject(name, manifest["spec"]).hpa()
            except (LabError, KeyError, ValueError) as error:
                reason = f"{error} is missing." if isinstance(error, KeyError) else error
                raise LabError(f"In {group.manifest}: {reason}") from error


def start_programs(bench: Bench) -> dict[str, Program]:
    addresses = {"prometheus": bench.prometheus.url, "kafka": f"kafka://{bench.broker.address}"}
    programs = {
        name: Program(name, group.program, addresses, bench.others)
        for name, group in bench.plan.groups.items()
        if group.program
    }
    for name, program in programs.items():
        bench.tasks.after(0, partial(program.listen, partial(_obey, bench, name)))
        if program.wants_rows:
            bench.tasks.every(bench.plan.scrape_s, partial(_send_row, bench, name, program))
    return programs


def apply_schedules_and_manifests(bench: Bench) -> None:
    for name, group in bench.plan.groups.items():
        for second, pods in group.schedule:
            bench.tasks.at(bench.workload.begun + second, partial(bench.cluster.scale, name, pods))
        if group.manifest:
            servers = bench.broker.address, bench.prometheus.url
            manifest = read_manifest(group.manifest, name, *servers)
            if manifest["kind"] == "ScaledObject":
                bench.keda.create(manifest)
            else:
                bench.cluster.call("POST", HPAS, manifest)


def _obey(bench: Bench, name: str, advice: Advice) -> None:
    if advice.consumers is not None:
        bench.cluster.scale(name, advice.consumers)
    if advice.admit is not None:
        bench.workload.admit(name, advice.admit)


def _send_row(bench: Bench, name: str, program: Program) -> None:
    """The columns of a recording, less those of single pods."""
    offsets, row = bench.reader.read([name])[name], dict[str, float | str]()
    for topic, ends in offsets.end.items():
        for p, (end, commit) in enumerate(zip(ends, offsets.committed[topic], strict=True)):
            row[series("kafka_topic_partition_current_offset", topic=topic, partition=p)] = end
            labels = {"consumergroup": name, "topic": topic, "partition": p}
            row[series("kafka_consumergroup_current_offset", **labels)] = commit or 0
    members = bench.reader.members([name])[name]
    row[series("kafka_consumergroup_members", consumergroup=name)] = members
    _, replicas, ready = bench.kubelet.sizes[name][-1]
    for metric, pods in {"spec_replicas": replicas, "status_replicas_ready": ready}.items():
        row[series(f"kube_deployment_{metric}", deployment=name, namespace="default")] = pods
    program.send(row)
