"""Child processes that never outlive the lab, however it ends."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from lab.errors import LabError

HOST = "127.0.0.1"
_given: set[int] = set()


def free_port() -> int:
    while True:
        with socket.create_server((HOST, 0)) as probe:
            port: int = probe.getsockname()[1]
        if port not in _given:
            _given.add(port)
            return port


class Processes:
    """One process group. Its leader kills it when our end of a pipe closes, as on a SIGKILL."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._servers: dict[str, subprocess.Popen[bytes]] = {}
        self._children: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        leader = ["/bin/sh", "-c", "read _; kill -9 0"]
        self._leader = subprocess.Popen(leader, stdin=subprocess.PIPE, process_group=0)
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._leader.communicate()
        for child in self._children:
            child.kill()
            child.wait()

    def start(self) -> None:
        """What a subclass runs."""

    def spawn(
        self, name: str, command: Sequence[object], env: dict[str, str], pipes: bool = False
    ) -> subprocess.Popen[bytes]:
        with (self.folder / f"{name}.log").open("a") as log:
            child = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE if pipes else subprocess.DEVNULL,
                stdout=subprocess.PIPE if pipes else log,
                stderr=log,
                env=env,
                process_group=self._leader.pid,
            )
        self._children.append(child)
        return child

    def serve(self, name: str, *command: object, **env: str) -> None:
        """It must run until it is stopped. It inherits no proxy and no credentials."""
        self._servers[name] = self.spawn(name, command, {"PATH": os.environ["PATH"], **env})

    def stop(self, name: str, gently: bool = False) -> None:
        server = self._servers.pop(name)
        (server.terminate if gently else server.kill)()
        server.wait()

    def check(self) -> None:
        for name, server in self._servers.items():
            if server.poll() is not None:
                raise LabError(f"{name} stopped. Its log ends:\n{self.log_end(name)}")

    def log_end(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")[-1500:]

    def until(self, what: str, done: Callable[[], object], seconds: float = 180) -> None:
        why = ""
        for _ in range(int(seconds / 0.2)):  # Counted, so that a suspended run doesn't time out.
            self.check()
            try:
                if done():
                    return
            except OSError as error:
                why = f" ({error})"
            time.sleep(0.2)
        raise LabError(f"Waited {seconds:.0f} s for {what}{why}.")
