"""A recording with one false alarm and one real breach, and rules to play on it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pipelines import recording, steps

from aepo.adapters.manifests.alert_file import AlertFile
from aepo.adapters.manifests.loader import Given
from aepo.domain.pipeline.monitoring.waits import TopicPartition

LAG = "sum(kafka_consumergroup_lag)"


def incident(spacing=15):
    """40 messages a second. The lag is 800 from 300 s to 400 s, and from 1,200 s to 1,500 s the
    second partition is stuck, so that the wait passes 60 s at 1,260 s."""
    since = np.arange(0.0, 1801, spacing)
    ends = np.outer(since, [20.0, 20.0]) + 5000
    commits = ends - np.where((since >= 300) & (since <= 400), 400, 0)[:, None]
    commits[(since >= 1200) & (since <= 1500), 1] = 1200 * 20 + 5000
    return replace(
        recording(steps((1, 0)), 2),
        series={"consumergroup": "risk"},
        times=1.7e9 + since,
        produced=since * 40,
        lag=(ends - commits).sum(axis=1),
        **dict.fromkeys(("downstream", "wait"), since * np.nan),
        shed=since * 0,
        consumers=since * 0 + 2,
        partitions=2,
        topic_partitions=(TopicPartition("pay", 0), TopicPartition("pay", 1)),
        ends=ends,
        commits=commits,
        oldest_partition=(ends - commits).argmax(axis=1),
        oldest_wait=((ends - commits) / 20).max(axis=1),
    )


def rule(expr, name="Lag", **more):
    return "".join(f"\n    {key}: {it}" for key, it in {"expr": expr, **more}.items()).join(
        (f"  - {'record' if ':' in name else 'alert'}: {name}", "\n")
    )


def rule_file(*rules, interval="15s"):
    return f"groups:\n- name: kafka\n  interval: {interval}\n  rules:\n" + "".join(rules)


def opened(*rules, **group):
    return AlertFile(Given(Path("rules.yml")), rule_file(*rules, **group))
