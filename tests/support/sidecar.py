"""A real `aepo shadow` process, and a Kafka broker for it on loopback."""

import ctypes
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import confluent_kafka
import httpx2

FETCH, PRODUCE = 1, 0
QUICK_TO_NOTICE = """session.timeout.ms=3000
heartbeat.interval.ms=300
socket.timeout.ms=2000
reconnect.backoff.max.ms=500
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

    def url(self):
        return eventually(lambda: re.search(r'"url": "(.+?)"', self.log()))[1]

    def get(self, path, **headers):
        return httpx2.get(f"{self.url()}/{path}", headers=headers, timeout=60)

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


class Broker:
    """librdkafka's own mock broker, on a thread of this process. Python has no binding for it."""

    def __init__(self):
        self._library = library = ctypes.CDLL(confluent_kafka.cimpl.__file__)
        for name in ("conf_new", "new", "mock_cluster_new"):
            getattr(library, f"rd_kafka_{name}").restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        settings = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set(settings, b"log_level", b"0", None, ctypes.c_size_t(0))
        self._owner = ctypes.c_void_p(library.rd_kafka_new(0, settings, None, ctypes.c_size_t(0)))
        self._cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self._owner, 1))
        self.address = self._call("cluster_bootstraps").decode()
        self._call("group_initial_rebalance_delay_ms", 0)

    def _call(self, name, *arguments):
        return getattr(self._library, f"rd_kafka_mock_{name}")(self._cluster, *arguments)

    def down(self):
        self._call("broker_set_down", 1)

    def up(self):
        self._call("broker_set_up", 1)

    def refuse(self, request, code, times=1):
        codes = (ctypes.c_int * times)(*[code] * times)
        self._call("push_request_errors_array", request, ctypes.c_size_t(times), codes)

    def close(self):
        self._call("cluster_destroy")
        self._library.rd_kafka_destroy(self._owner)


def limit_file_size(process, size):
    """To that process alone, the disk is full once a file has this size. None lifts the limit."""
    most = resource.RLIM_INFINITY
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (most if size is None else size, most))
