"""Puts another program in charge. It is sent rows of CSV, and answers with lines of JSON."""

import csv
import io
import os
import shlex
import time
from collections.abc import Callable, Mapping
from typing import Annotated

import msgspec
from msgspec import Meta

from lab.errors import LabError
from lab.stack.processes import Processes


class Advice(msgspec.Struct):
    consumers: Annotated[int, Meta(ge=0, le=1000)] | None = None
    admit: Annotated[float, Meta(ge=0, le=1)] | None = None


class Answer(msgspec.Struct):
    advice: Advice | None


class Program:
    def __init__(
        self, group: str, command: str, addresses: Mapping[str, str], processes: Processes
    ) -> None:
        self._group, self._processes = group, processes
        self.wants_rows = not any(f"{{{name}}}" in command for name in addresses)
        for name, value in {**addresses, "group": group}.items():
            command = command.replace(f"{{{name}}}", value)
        try:
            words = shlex.split(command)
            self._child = processes.spawn(f"program-{group}", words, dict(os.environ), pipes=True)
        except (OSError, ValueError) as error:
            raise LabError(f"Cannot start {group}'s program: {error}") from error
        self.answers: list[bytes] = []
        self._has_header = False

    def send(self, row: Mapping[str, float | str]) -> None:
        assert self._child.stdin
        text = io.StringIO()
        header = [] if self._has_header else [["time", *row]]
        csv.writer(text, lineterminator="\n").writerows(
            [*header, [int(time.time()), *row.values()]]
        )
        self._has_header = True
        try:
            self._child.stdin.write(text.getvalue().encode())
            self._child.stdin.flush()
        except BrokenPipeError:
            raise self._ended() from None

    def listen(self, obey: Callable[[Advice], None]) -> None:
        for line in self._child.stdout or ():
            try:
                advice = msgspec.json.decode(line, type=Answer).advice
            except msgspec.DecodeError as error:
                raise LabError(f"{self._group}'s program answered {line[:80]!r}: {error}") from None
            self.answers.append(line)
            obey(advice or Advice())
        raise self._ended()

    def _ended(self) -> LabError:
        log = self._processes.log_end(f"program-{self._group}")
        return LabError(f"{self._group}'s program ended before the run did.\n{log}".strip())
