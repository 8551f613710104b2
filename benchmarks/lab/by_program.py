"""Puts another program in charge: it is sent the CSV rows, and answers with lines of JSON."""

import os
import shlex
import signal
import subprocess
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Annotated

import msgspec
from cluster import LabError
from in_charge import InCharge
from msgspec import Meta

from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.control import Orders

EXIT_LIMIT_S = 5


class Advice(msgspec.Struct):
    consumers: Annotated[int, Meta(ge=0)] | None = None
    admit: Annotated[float, Meta(ge=0, le=1)] | None = None


class Answer(msgspec.Struct):
    advice: Advice | None


class ByProgram(InCharge):
    """Threads carry both directions, so that a slow program never holds up the lab's clock."""

    def __init__(self, command: str, consumers: int) -> None:
        super().__init__(consumers)
        try:
            program, *arguments = shlex.split(command)
            self._program = subprocess.Popen(
                [program, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise InvalidInputError(f"Cannot start the program {command!r}: {error}") from error
        self._unsent: SimpleQueue[str | None] = SimpleQueue()
        self._failure = ""
        self._answers = self._lines = self._most_behind = 0
        for carry in (self._send, self._obey):
            threading.Thread(target=carry, daemon=True).start()

    def follow(self, line: str) -> None:
        if self._failure:
            raise LabError(self._failure)
        self._most_behind = max(self._most_behind, self._lines - 1 - self._answers)  # 1: the header
        self._lines += 1
        self._unsent.put(line)

    def outcomes(self) -> dict[str, float]:
        if not self._answers:
            raise LabError("The program in charge never answered. Does it flush each line?")
        return {"answers": self._answers, "most_rows_behind": self._most_behind}

    def close(self) -> None:
        self._unsent.put(None)
        with suppress(subprocess.TimeoutExpired):
            self._program.wait(EXIT_LIMIT_S)
        with suppress(ProcessLookupError):
            os.killpg(self._program.pid, signal.SIGKILL)
        self._program.wait()

    def _send(self) -> None:
        with suppress(BrokenPipeError), self._program.stdin as pipe:
            for line in iter(self._unsent.get, None):
                pipe.write(f"{line}\n".encode())
                pipe.flush()

    def _obey(self) -> None:
        for line in self._program.stdout:
            try:
                advice = msgspec.json.decode(line, type=Answer).advice or Advice()
            except msgspec.DecodeError as error:
                self._failure = f"The program in charge answered {line[:80]!r}: {error}"
                return
            self._answers += 1
            self.orders = Orders(
                self.orders.consumers if advice.consumers is None else advice.consumers,
                self.orders.admit if advice.admit is None else advice.admit,
            )
        self._failure = "The program in charge ended before the run did."
