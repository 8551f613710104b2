"""Four sidecars run while a hundred seeded faults strike them and all that they talk to."""

import json
import random
import time
from collections import Counter
from contextlib import ExitStack, closing
from datetime import datetime
from itertools import count
from threading import Event, Thread

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from metrics_server import KINDS, MetricsServer, Proxy, clock_series
from real_kafka import QUICK_TO_NOTICE
from sidecar import eventually, limit_file_size, running_sidecar

pytestmark = pytest.mark.release

SEED = 13
FAULTS = {
    "broker_outage": 10,
    "metrics_outage": 22,
    "dropped_connections": 28,
    "full_disk": 28,
    "kill": 12,
}


class Site:
    def __init__(self, stack, kafka):
        work = kafka.directory
        self.work, self.random, self.sent = work, random.Random(SEED), {}
        self.kafka, self.client = kafka, kafka.client
        self.lag, self.advice = kafka.topic("lag"), kafka.topic("advice")
        self.servers = []
        for kind in KINDS:
            (work / kind).mkdir()
            server = MetricsServer(kind, work / kind, clock_series())
            self.servers.append(stack.enter_context(closing(server)))
        self.proxy = stack.enter_context(closing(Proxy(self.servers[1].url)))
        login = kafka.login("rail", QUICK_TO_NOTICE)
        (work / "m.toml").write_text("[signals.kafka_lag]\nquery = 'clock'\n")
        source, polling = f"{kafka.url}/{self.lag}", ("--mapping", "m.toml", "--step", "1s")
        self.commands = {
            "kafka.jsonl": (f"{source}?group=file", *login),
            f"{kafka.url}/{self.advice}": (f"{source}?group=topic", *login),
            "prometheus.jsonl": (self.servers[0].url, *polling),
            "victoria.jsonl": (self.proxy.url, *polling),
        }
        self.files = [out for out in self.commands if out.endswith(".jsonl")]
        self.lives = {out: stack.enter_context(ExitStack()) for out in self.commands}
        self.sidecars = {}
        for out in self.commands:
            self.start(out)

    def start(self, out):
        self.lives[out].close()
        life = running_sidecar(self.work, *self.commands[out], out=out)
        self.sidecars[out] = self.lives[out].enter_context(life)

    def flow(self, stop):
        def delivered(error, message):
            if error is None:
                name = f"{self.lag}:{message.partition()}:{message.offset()}"
                self.sent[name] = json.loads(message.value())["kafka_lag"]

        settings = {"enable.idempotence": True}
        producer = Producer({**self.client, **settings, "on_delivery": delivered})
        for number in count():
            if stop.wait(0.1):
                break
            producer.produce(self.lag, json.dumps({"kafka_lag": number}), f"rail-{number % 16}")
            producer.poll(0)
        producer.flush()

    def wait(self):
        time.sleep(self.random.uniform(0.5, 1.5))

    def broker_outage(self):
        with self.kafka.outage():
            self.wait()

    def metrics_outage(self):
        (server := self.random.choice(self.servers)).down()
        self.wait()
        server.up()

    def dropped_connections(self):
        self.proxy.dropping = True
        self.wait()
        self.proxy.dropping = False

    def full_disk(self):
        sidecar = self.sidecars[self.random.choice(self.files)]
        limit_file_size(sidecar.process, sidecar.out.stat().st_size + self.random.randrange(900))
        self.wait()
        limit_file_size(sidecar.process, None)

    def kill(self):
        self.start(out := self.random.choice(list(self.commands)))
        # So that the next fault strikes a sidecar that is connecting, not one still importing.
        eventually(lambda: self.check_alive() or "listening" in self.sidecars[out].log())

    def check_alive(self):
        for sidecar in self.sidecars.values():
            assert sidecar.process.poll() is None, sidecar.log()


def seconds(line):
    return int(datetime.fromisoformat(line["time"]).timestamp())


def judged(advice, truth):
    """`truth` has the right lag for each reading's id."""
    seen = {line["id"] for line in advice}
    ok = [line for line in advice if line["status"] == "ok"]
    return {
        "readings": len(truth),
        "repeated": len(advice) - len(seen),
        "abstained": len(advice) - len(ok),
        "lost": len(truth.keys() - seen),
        "wrong": sum(line["signals"]["kafka_lag"] != truth[line["id"]] for line in ok),
    }


def test_a_hundred_faults_lose_no_reading_falsify_none_and_stop_no_sidecar(kafka):
    with ExitStack() as stack:
        site, stop = Site(stack, kafka), Event()
        (flow := Thread(target=site.flow, args=(stop,))).start()
        stack.callback(flow.join)
        stack.callback(stop.set)
        eventually(lambda: all(site.sidecars[out].advice() for out in site.files))
        faults = [getattr(site, kind) for kind in Counter(FAULTS).elements()]
        site.random.shuffle(faults)
        for fault in faults:
            fault()
            time.sleep(site.random.uniform(0.2, 1))
            site.check_alive()
        stop.set()
        flow.join()
        ended, on_topic = time.time(), []

        reader = stack.enter_context(closing(Consumer({**site.client, "group.id": "reader"})))
        reader.assign([TopicPartition(site.advice, each, 0) for each in range(4)])

        def results():
            site.check_alive()
            on_topic.extend(json.loads(it.value()) for it in reader.consume(10_000, 1))
            found = {"to a topic": judged(on_topic, site.sent)}
            found["to a file"] = judged(site.sidecars["kafka.jsonl"].advice(), site.sent)
            for out in site.files[1:]:
                advice = site.sidecars[out].advice()
                due = range(seconds(advice[0]), max(int(ended), seconds(advice[-1])) + 1)
                found[out] = judged(advice, {iso(second): second % 1000 for second in due})
            return found

        # VictoriaMetrics withholds the last half minute.
        found = results()
        while any(it["lost"] for it in found.values()) and time.time() < ended + 90:
            found = results()
    print(FAULTS, *found.items(), sep="\n")
    assert {(it["lost"], it["wrong"], it["abstained"]) for it in found.values()} == {(0, 0, 0)}


def iso(second):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))
