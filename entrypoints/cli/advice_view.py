"""Prints advice for a person at a terminal. The words are the environment's `AdviceWording`."""

from collections.abc import Sequence
from typing import TextIO

from rich.text import Text

from aepo.application.recordings.readings.ports import Advice
from aepo.application.shadow.ports import AdviceWording
from aepo.entrypoints.cli.output import console


def _printable(text: str) -> str:
    """Keys come from the stream, and must not be able to steer the terminal."""
    return text if text.isprintable() else ascii(text)


class TerminalView:
    def __init__(self, terminal: TextIO, wording: AdviceWording) -> None:
        self._console, self._wording = console(), wording
        self._console.file = terminal

    def write(self, advice: Sequence[Advice]) -> None:
        lines = [
            Text.assemble(*((_printable(text), style) for text, style in line))
            for each in advice
            for line in self._wording.lines(each)
        ]
        self._console.print(Text("\n").join(lines), soft_wrap=True)
