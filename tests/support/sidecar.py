"""A real `aepo shadow` process."""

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

import httpx2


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


def limit_file_size(process, size):
    """To that process alone, the disk is full once a file has this size. None lifts the limit."""
    most = resource.RLIM_INFINITY
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (most if size is None else size, most))
