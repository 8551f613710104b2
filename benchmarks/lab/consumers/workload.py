"""Starts the traffic, and starts and stops the consumers of each pod."""

import json
import math
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import httpx2
import msgspec

from lab.errors import LabError
from lab.plan import Group, Plan, by_second
from lab.stack.kubernetes import Json
from lab.stack.processes import HOST, Processes, free_port
from lab.stack.tools import SOURCES, compile_consumers, java


class Usage(NamedTuple):
    """A pod's totals since it started."""

    handled: float = 0
    work_s: float = 0
    late_s: float = 0
    cpu_s: float = 0


class Workload(Processes):
    def __init__(self, folder: Path, plan: Plan, broker: str) -> None:
        super().__init__(folder)
        self._plan, self._broker = plan, broker
        self.port, self.truth, self.begun = free_port(), folder / "truth.csv", math.inf
        self._client = httpx2.Client(base_url=f"http://{HOST}:{self.port}", trust_env=False)
        self._native: dict[str, subprocess.Popen[bytes]] = {}
        self._native_usage: dict[str, Usage] = {}

    def start(self) -> None:
        groups = {name: self._describe(name, group) for name, group in self._plan.groups.items()}
        for name, group in groups.items():
            (self.folder / f"group-{name}.json").write_text(json.dumps(group))
        plan = {"broker": self._broker, "port": self.port, "truth": str(self.truth)}
        (self.folder / "plan.json").write_text(json.dumps(plan | {"groups": groups}))
        compile_consumers(self.folder)
        command = java(self.folder, lasting=self._plan.is_long)
        self.serve("java", *command, "Workload", self.folder / "plan.json")
        self.until("the producers", lambda: self._ask("usage"))

    def check(self) -> None:
        super().check()
        if any(child.poll() is not None for child in list(self._native.values())):
            raise LabError(f"A librdkafka pod stopped:\n{self.log_end('librdkafka')}")

    @property
    def has_begun(self) -> bool:
        return self.begun < math.inf

    def begin(self, at: int) -> None:
        self.begun = at
        self._ask("begin", at * 1000)
        for child in list(self._native.values()):
            self._tell_start(child)

    def admit(self, group: str, share: float) -> None:
        self._ask("admit", group, share)

    def start_pod(self, group: str, pod: str, slot: int) -> None:
        if self._plan.groups[group].site.client == "java":
            self._ask("start", group, pod, slot)
            return
        file = self.folder / f"group-{group}.json"
        command = [sys.executable, SOURCES / "librdkafka_pod.py", file, pod, slot]
        child = self._native[pod] = self.spawn("librdkafka", command, {}, pipes=True)
        self._tell_start(child)
        Thread(target=self._follow, args=(pod, child), daemon=True).start()

    def stop_pod(self, pod: str, crash: bool = False) -> None:
        if child := self._native.pop(pod, None):
            (child.kill if crash else child.terminate)()
        else:
            self._ask("crash" if crash else "stop", pod)

    def usage(self) -> dict[str, Usage]:
        """Of each running pod."""
        threads = {pod: Usage(*sums) for pod, sums in json.loads(self._ask("usage")).items()}
        return threads | {pod: self._native_usage.get(pod, Usage()) for pod in list(self._native)}

    def _follow(self, pod: str, child: subprocess.Popen[bytes]) -> None:
        for line in child.stdout or ():
            self._native_usage[pod] = Usage(*json.loads(line))

    def _tell_start(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stdin
        with suppress(BrokenPipeError):  # `check` reports it, with the reason.
            child.stdin.write(f"{self.begun}\n".encode())
            child.stdin.flush()

    def _describe(self, name: str, group: Group) -> Json:
        seconds, shares = self._plan.seconds, group.shares()
        settings = {
            "bootstrap.servers": self._broker,
            "group.id": name,
            "auto.offset.reset": "earliest",
            "enable.auto.commit": group.site.commit == "auto",
        }
        return dict(msgspec.to_builtins(group)) | {
            "topics": group.topics(name),
            "rate": group.rates(seconds),
            "slow": by_second(group.slow, seconds),
            "hot": by_second(group.hot, seconds),
            "shares": shares,
            "even": len(set(shares)) == 1,
            "settings": settings | group.site.settings,
        }

    def _ask(self, *path: object) -> str:
        try:
            return self._client.get("/".join(map(str, path)), timeout=60).raise_for_status().text
        except httpx2.HTTPError as error:
            raise OSError(f"The Java workload: {error}") from error
