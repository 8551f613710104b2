"""The rail's shadow mode, against loops that only read and parse the same readings."""

import csv
import gc
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import NewTopic
from threadpoolctl import threadpool_limits

from aepo.adapters.environments.rail.telemetry.kafka import KafkaSource
from aepo.adapters.environments.rail.telemetry.mapping import TelemetryMapping
from aepo.adapters.environments.rail.telemetry.support import EXAMPLE
from aepo.adapters.environments.rail.telemetry.vocabulary import VOCABULARY
from aepo.adapters.sources.kafka.client import Address
from aepo.adapters.storage.advice_file import appending_to
from aepo.application.recordings.times import iso_times
from aepo.domain.environments.rail.signals import Signals
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.following import OBJECTS_BETWEEN_COLLECTIONS
from aepo.entrypoints.shadow.container import ShadowContainer
from lab.stack.broker import Broker

MESSAGES, RAILS, ROUNDS = 200_000, 16, 5
FILE_ROWS = (100_000, 1_000_000)
# A child's peak memory starts at its parent's size, so a small process has to be the parent.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class DoneError(Exception):
    pass


def rows(count: int) -> Iterator[dict[str, Any]]:
    """The example incident over and over, with all ten signals."""
    incident = list(csv.DictReader(EXAMPLE.read_text().splitlines()[1:]))
    for number, stamp in enumerate(iso_times(1.77e9 + np.arange(count, dtype=np.float64))):
        row = incident[number % len(incident)]
        yield {"time": stamp, **{name: float(row[name]) for name in Signals._fields}}


def stopwatch() -> tuple[Callable[[int], None], list[float]]:
    """Times from the first batch, so that joining the group is left out, to the last."""
    marks: list[tuple[float, int]] = []
    rates: list[float] = []

    def handled(count: int) -> None:
        if count:
            marks.append((time.perf_counter(), count + (marks[-1][1] if marks else 0)))
        if marks and marks[-1][1] == MESSAGES:
            rates.append((MESSAGES - marks[0][1]) / (marks[-1][0] - marks[0][0]))
            raise DoneError

    return handled, rates


def bare_rate(address: Address) -> float:
    handled, rates = stopwatch()
    settings = {"bootstrap.servers": address.brokers, "group.id": address.group}
    settings |= {"auto.offset.reset": "earliest", "fetch.queue.backoff.ms": "10"}
    with closing(Consumer(settings)) as consumer, suppress(DoneError):
        consumer.subscribe([address.topic])
        while True:
            handled(len([json.loads(each.value()) for each in consumer.consume(2000, 0.1)]))
    return rates[0]


def shadow_rate(address: Address) -> float:
    handled, rates = stopwatch()
    container, rail = ShadowContainer(), cli_container()
    follower = container.follower(rail.telemetry().advisor(rail.choose_policy("pretrained")))
    with (
        TemporaryDirectory() as scratch,
        appending_to(Path(scratch, "advice.jsonl")) as sink,
        closing(
            KafkaSource(address, TelemetryMapping(vocabulary=VOCABULARY), {}, container.log())
        ) as source,
        suppress(DoneError),
    ):

        class Counting:
            def write(self, advice: list[Any]) -> None:
                sink.write(advice)
                handled(len(advice))

        follower.run(source, Counting())
    return rates[0]


def kafka() -> None:
    # As the command sets them. They hold for the bare loop too.
    threadpool_limits(1, "blas")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    with TemporaryDirectory() as scratch, Broker(Path(scratch)) as broker:
        broker.admin.create_topics([NewTopic("lag", 4)])["lag"].result()
        producer = Producer(broker.client() | {"compression.type": "lz4", "linger.ms": 200})
        for number, row in enumerate(rows(MESSAGES)):
            producer.produce("lag", json.dumps(row), f"rail-{number % RAILS}")
            if number % 20_000 == 0:
                producer.flush()
        producer.flush()
        group = partial(Address, broker.address, "lag")
        pairs = [
            (shadow_rate(group(f"ours{n}")), bare_rate(group(f"bare{n}"))) for n in range(ROUNDS)
        ]
    ours, bare = map(median, zip(*pairs, strict=True))
    print("| Readings a second | The bare loop's | Ratio |\n|---|---|---|")
    print(f"| {ours:,.0f} | {bare:,.0f} | {median(a / b for a, b in pairs):.2f} |")


def cost(*command: object) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    launch = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, command)]
    seconds, kilobytes = map(float, subprocess.check_output(launch).split())
    return seconds, kilobytes / 1024


def files() -> None:
    parse = "import csv, sys; rows = csv.reader(open(sys.argv[1])); next(rows)\n"
    parse += "for row in rows: list(map(float, row[1:]))"
    cost("-m", "aepo", "shadow", "example")
    print("| Command | Rows | CPU seconds | Times parsing alone | Peak MB |\n|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for count in FILE_ROWS:
            with (path := Path(scratch, "recording.csv")).open("w", newline="") as file:
                out = csv.DictWriter(file, ["time", *Signals._fields])
                out.writeheader()
                out.writerows(rows(count))
            baseline, _ = cost("-c", parse, path)
            seconds, peak = cost("-m", "aepo", "shadow", path)
            figures = f"{seconds:.1f} | {seconds / baseline:.0f} | {peak:.0f}"
            print(f"| `shadow` | {count:,} | {figures} |", flush=True)
