"""A result's inputs, and the command line that makes it again."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

_INPUTS = {
    "--mapping": "Mapping",
    "--site": "Site",
    "--runbook": "Runbook",
    "--alerts": "Alert rules",
}


class Provenance(NamedTuple):
    inputs: Sequence[tuple[str, str]]
    """What each input is, and its name."""
    command: str


def in_seconds(length: float | None) -> str | None:
    """As a flag takes it."""
    return None if length is None else f"{np.format_float_positional(length, trim='-')}s"


def _words(value: object) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [
        f"./{each}" if isinstance(each, Path) and str(each).startswith("-") else str(each)
        for each in values
        if each is not None
    ]


def provenance_of(
    command: str, sources: Sequence[str | Path], flags: Mapping[str, object]
) -> Provenance:
    """Each flag has a value, a list of them, True or None."""
    given = {flag: words for flag, value in flags.items() if (words := _words(value))}
    line = ["aepo", command, *_words(sources)]
    for flag, words in given.items():
        if flags[flag] is True:
            line.append(flag)
        else:
            line += [f"{flag}={words[0]}"] if words[0].startswith("-") else [flag, *words]
    inputs = [("Recording", source) for source in _words(sources)]
    inputs += [(what, name) for flag, what in _INPUTS.items() for name in given.get(flag, ())]
    return Provenance(inputs, shlex.join(line))
