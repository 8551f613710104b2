"""One pod of librdkafka consumers, as a process: python librdkafka_pod.py GROUP.json POD SLOT

It reads the time at which the traffic began from its input, and prints its usage five times a
second. SIGTERM stops it in good order.
"""

import json
import math
import random
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition

REPORT_EVERY_S = 0.2
MENDED_BATCH = 20


class Pod:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan, self.site, self.fault = plan, plan["site"], plan["fault"] or {}
        self.begun = math.inf
        self.stopping = threading.Event()
        self.handled, self.work_s, self.late_s = 0, 0.0, 0.0

    def now(self) -> float:
        return max(0, time.time() - self.begun)

    def suffers(self, kind: str) -> bool:
        return self.fault.get("kind") == kind and self.fault["start"] <= self.now() < self.end

    @property
    def end(self) -> float:
        return float(self.fault.get("end", math.inf))

    def learn_start(self) -> None:
        self.begun = float(sys.stdin.readline() or "inf")


class Member(threading.Thread):
    def __init__(self, pod: Pod, name: str, instance: str) -> None:
        super().__init__()
        self.pod, settings = pod, dict(pod.plan["settings"])
        # librdkafka has no such setting: its users choose how many messages to ask for.
        self.batch = int(settings.pop("max.poll.records", 1))
        if pod.fault.get("kind") == "livelock" and pod.now() >= pod.end:
            self.batch = MENDED_BATCH
        if pod.site["static"]:
            settings["group.instance.id"] = instance
        self.consumer = Consumer({"client.id": name, "enable.auto.offset.store": False} | settings)
        self.paused: list[TopicPartition] = []
        self.replayed = pod.suffers("replay")

    def run(self) -> None:
        self.consumer.subscribe(self.pod.plan["topics"])
        while not self.pod.stopping.is_set():
            try:
                self.poll()
            except KafkaException as error:
                print(f"{self.pod.now():.0f} s: {error}", file=sys.stderr)
        self.consumer.close()

    def poll(self) -> None:
        pod, consumer = self.pod, self.consumer
        if self.paused and not pod.suffers("poison"):
            consumer.resume(self.paused)
            self.paused = []
        if pod.suffers("replay") and not self.replayed:
            self.replayed = True
            for at in consumer.position(consumer.assignment()):
                back = TopicPartition(at.topic, at.partition, max(0, at.offset) // 2)
                consumer.seek(back)
                consumer.commit(offsets=[back], asynchronous=False)  # It never goes back unasked.
        if (first := consumer.poll(1)) is None:
            return
        batch = [first, *(consumer.consume(self.batch - 1, 0) if self.batch > 1 else [])]
        done = [message for message in batch if not message.error() and self.handle(message)]
        time.sleep(pod.site["poll_ms"] / 1e3)
        for message in done:
            consumer.store_offsets(message)
        if done and pod.site["commit"] == "sync":
            consumer.commit(asynchronous=False)

    def handle(self, message: Message) -> bool:
        pod, site = self.pod, self.pod.site
        topic, partition = str(message.topic()), message.partition() or 0
        index = pod.plan["topics"].index(topic) * site["partitions"] + partition
        victim = index == pod.plan["victim"]
        if victim and (self.paused or pod.suffers("poison")):
            if not self.paused:
                self.paused = [TopicPartition(topic, partition, message.offset() or 0)]
                self.consumer.pause(self.paused)
                self.consumer.seek(self.paused[0])
            return False
        start, burnt = time.monotonic(), time.thread_time() + site["cpu_ms"] / 1e3
        while victim and pod.suffers("blocked"):
            time.sleep(0.2)
        while time.thread_time() < burnt:
            pass
        slow = pod.plan["slow"][min(int(pod.now()), len(pod.plan["slow"]) - 1)]
        call_s = site["call_ms"] / 1e3 * slow * random.lognormvariate(-0.125, 0.5)
        called = time.monotonic()
        time.sleep(call_s)
        pod.late_s += time.monotonic() - called - call_s
        pod.work_s += time.monotonic() - start
        pod.handled += 1
        return True


def main(file: str, name: str, slot: str) -> None:
    pod = Pod(json.loads(Path(file).read_text()))
    signal.signal(signal.SIGTERM, lambda *_: pod.stopping.set())
    if (begun := float(sys.stdin.readline())) < math.inf:
        pod.begun = begun
    else:
        threading.Thread(target=pod.learn_start, daemon=True).start()
    group = pod.plan["settings"]["group.id"]
    numbers = range(pod.site["members_per_pod"])
    members = [Member(pod, f"{name}-{n}", f"{group}-{slot}-{n}") for n in numbers]
    for member in members:
        member.start()
    while all(member.is_alive() for member in members):
        print(json.dumps([pod.handled, pod.work_s, pod.late_s, time.process_time()]), flush=True)
        time.sleep(REPORT_EVERY_S)
    if not pod.stopping.is_set():
        pod.stopping.set()
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
