"""Writes a command's report, with its inputs and the command line that makes it again."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np

from aepo.adapters.reports.provenance import Provenance, provenance_of
from aepo.adapters.storage.atomic import write_atomically
from aepo.application.recordings.history import History
from aepo.application.recordings.times import iso_times
from aepo.entrypoints.cli.output import console, say
from aepo.entrypoints.cli.settings import RecordingSettings


def _without_secrets(source: str) -> str:
    if "://" not in source:
        return source
    url = urlsplit(source)
    query = urlencode([pair for pair in parse_qsl(url.query) if pair[0] == "group"])
    return url._replace(netloc=url.netloc.rpartition("@")[2], query=query, fragment="").geturl()


def provenance(
    command: str,
    recording: RecordingSettings,
    histories: Sequence[History],
    flags: Mapping[str, object],
) -> Provenance:
    """`flags` are the command's own, each with a value, a list of them, True or None."""
    sources = list(map(_without_secrets, recording.sources))
    start = end = None
    if recording.prometheus.start:
        # "2h" would mean another range tomorrow.
        ends = np.concatenate([history.times[[0, -1]] for history in histories])
        start, end = iso_times(np.array([ends.min(), ends.max()]))
    shared = {"--mapping": recording.mapping, "--group": recording.group}
    shared |= {"--kafka-config": recording.kafka_config}
    shared |= {"--start": start, "--end": end, "--step": recording.prometheus.step}
    # A header's value may be a secret, though secrets belong in the environment.
    headers = [f"{it.partition(':')[0]}: ..." for it in recording.prometheus.header or ()]
    made = provenance_of(command, sources, {**shared, **flags})
    words = [word for header in headers for word in ("--header", header)]
    return made._replace(command=f"{made.command} {shlex.join(words)}".rstrip())


def write_report(path: Path, draw: Callable[[], str]) -> None:
    with console(stderr=True).status("Drawing the report"):
        write_atomically(path, draw().encode(errors="replace"))
    say(f"The report is {path}.", stderr=True)
