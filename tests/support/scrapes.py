"""A small consumer group whose truth is known, as kafka_exporter would show it. No AEPO in here."""

import csv
from pathlib import Path

START = 1_790_000_100
LAG, COMMIT = "kafka_consumergroup_lag", "kafka_consumergroup_current_offset"
END, MEMBERS = "kafka_topic_partition_current_offset", "kafka_consumergroup_members"


def named(metric, **labels):
    return metric + "{" + ",".join(f'{label}="{value}"' for label, value in labels.items()) + "}"


def surge(second):
    """With two members, a backlog of about 3,000 whose oldest message waits for 75 s."""
    return 60 if 300 <= second < 450 else 20


def states(seconds=900, rate=surge, members=lambda _: 2, partitions=4, stuck=None, commit=5):
    """Each 15 s: the time, the ends, the commits and the members, who each handle 20 a second.

    `stuck` is the second from which the last partition stands.
    """
    ends = [500_000.0] * partitions
    done, commits = list(ends), list(ends)
    for second in range(seconds + 1):
        for at in range(partitions):
            ends[at] += rate(second) / partitions
            if stuck is None or second < stuck or at < partitions - 1:
                done[at] = min(done[at] + 20 * members(second) / partitions, ends[at])
        if second % commit == 0:
            commits = list(done)
        if second % 15 == 2:
            yield second, [*map(int, ends)], [*map(int, commits)], members(second)


def scrape(state, group="billing", topic="orders", **more):
    _, ends, commits, members = state
    found = {named(MEMBERS, consumergroup=group, **more): members}
    for at, (end, commit) in enumerate(zip(ends, commits, strict=True)):
        labels = {"consumergroup": group, "topic": topic, "partition": at, **more}
        found |= {named(COMMIT, **labels): commit, named(LAG, **labels): end - commit}
    return found


def scrape_of(exporter, state, group="billing", topic="orders"):
    """Under another exporter's names, with each of its series that is by partition or by group."""
    _, ends, commits, members = state
    own = {exporter.group_label: group}
    found = {named(exporter.members, **own): members}
    for at, (end, commit) in enumerate(zip(ends, commits, strict=True)):
        part = {exporter.topic_label: topic, exporter.partition_label: at}
        found[named(exporter.lag, **own, **part)] = end - commit
        found[named(exporter.committed, **own, **part)] = commit
        found[named(exporter.end, **part)] = end
    return {name: value for name, value in found.items() if not name.startswith("{")}


def pods(ready, desired=None, deployment="billing", namespace="shop"):
    labels = {"deployment": deployment, "namespace": namespace}
    return {
        named("kube_deployment_status_replicas_ready", **labels): ready,
        named("kube_deployment_spec_replicas", **labels): desired or ready,
    }


def listeners(second, application="billing"):
    """Two members in a pod of half a core, who each handle 10 a second in half their time."""
    pod = f"{application}-7d4b9c6f5d-x2k9p"
    found = {
        named(
            "container_cpu_usage_seconds_total", container="app", namespace="shop", pod=pod
        ): second / 2
    }
    for member in "ab":
        labels = {"application": application, "pod": pod}
        timer = labels | {"name": member}
        found[named("spring_kafka_listener_seconds_sum", **timer, result="success")] = second * 0.4
        found[named("spring_kafka_listener_seconds_sum", **timer, result="failure")] = second * 0.1
        found[named("spring_kafka_listener_seconds_count", **timer)] = second * 10
        idle = named("kafka_consumer_io_wait_time_ns_total", **labels, client_id=member)
        found[idle] = 3e15 + second * 0.25e9
    return found


def written(path, scrapes):
    """`scrapes` are pairs of a second and its values by series."""
    rows = [{"Time": START + second, **values} for second, values in scrapes]
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path
