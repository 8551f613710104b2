"""A real `aepo shadow` process, and a Kafka cluster for it on loopback."""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx2

_CLUSTER = """
import sys, confluent_kafka
producer = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
(broker,) = producer.list_topics(timeout=30).brokers.values()
print(f"{broker.host}:{broker.port}", flush=True)
sys.stdin.read()
"""


def eventually(check, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Sidecar(NamedTuple):
    process: subprocess.Popen
    log_file: Path
    out: Path

    def log(self):
        return self.log_file.read_text()

    def advice(self):
        assert self.process.poll() in (None, 0, -9), self.log()
        lines = self.out.read_text().split("\n")[:-1] if self.out.exists() else []
        return [json.loads(line) for line in lines]

    def get(self, path):
        url = eventually(lambda: re.search(r'"url": "(.+?)"', self.log()))[1]
        return httpx2.get(f"{url}/{path}", timeout=60)

    def send(self, content):
        self.process.stdin.write(content)
        self.process.stdin.flush()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def running_sidecar(directory, source, *flags, out="advice.jsonl", first_input=b""):
    command = [sys.executable, "-m", "aepo", "shadow", source, "--port", "0", "--out", out, *flags]
    with (
        tempfile.NamedTemporaryFile("a") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, cwd=directory) as process,
    ):
        sidecar = Sidecar(process, Path(log.name), directory / out)
        try:
            sidecar.send(first_input)
            yield sidecar
        finally:
            process.kill()


@contextmanager
def kafka_cluster():
    """librdkafka's own mock broker, in a process that a test can pause. Gives both."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _CLUSTER], text=True, **pipes) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.kill()
