"""Guards a command's outputs, and writes its report with the line that makes it again."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np

from aepo.adapters.manifests.loader import files_of
from aepo.adapters.reports.provenance import Provenance, in_seconds, provenance_of
from aepo.adapters.storage.atomic import write_atomically
from aepo.application.pipeline.scan.results import Chart
from aepo.application.recordings.history import History
from aepo.application.recordings.request import ReadRequest
from aepo.application.recordings.times import iso_times
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.output import console, say
from aepo.entrypoints.cli.overwriting import check_output
from aepo.entrypoints.pipeline.inputs import File, runbook_path, site_path
from aepo.entrypoints.pipeline.options import FitOptions


def check_outputs(
    outputs: Mapping[str, Path | None],
    recording: ReadRequest,
    site: object = None,
    runbooks: Sequence[File] = (),
) -> None:
    """`outputs` are by flag. None may be an input, or another output."""
    given = {flag: path for flag, path in outputs.items() if path is not None}
    flags: dict[Path, str] = {}
    for flag, path in given.items():
        check_output(flag, path, *recording.sources, recording.mapping, recording.kafka_config)
        check_output(flag, path, *(it for file in runbooks for it in files_of(runbook_path(file))))
        check_output(flag, path, site_path(site) if isinstance(site, Path) else None)
        if (first := flags.setdefault(path.resolve(), flag)) != flag:
            raise InvalidInputError(f"{first} and {flag} both name {path}")


def fit_flags(options: FitOptions) -> dict[str, object]:
    return {
        "--partitions": options.partitions,
        "--start-delay": in_seconds(options.start_delay),
        "--setting": [f"{name}={value}" for name, value in options.setting],
    }


def _without_secrets(source: str) -> str:
    if "://" not in source:
        return source
    url = urlsplit(source)
    query = urlencode([pair for pair in parse_qsl(url.query) if pair[0] == "group"])
    return url._replace(netloc=url.netloc.rpartition("@")[2], query=query, fragment="").geturl()


def provenance(
    command: str,
    recording: ReadRequest,
    histories: Sequence[History | Chart],
    flags: Mapping[str, object],
) -> Provenance:
    """`flags` are the command's own, each with a value, a list of them, True or None."""
    sources = [_without_secrets(str(source)) for source in recording.sources]
    start = end = None
    if recording.start and histories:
        # "2h" would mean another range tomorrow.
        ends = np.concatenate([history.times[[0, -1]] for history in histories])
        start, end = iso_times(np.array([ends.min(), ends.max()]))
    shared: dict[str, object] = {"--mapping": recording.mapping}
    shared |= {"--kafka-config": recording.kafka_config}
    shared |= {"--start": start, "--end": end, "--step": recording.step}
    # A header's value may be a secret, though secrets belong in the environment.
    headers = [f"{it.partition(':')[0]}: ..." for it in recording.headers]
    made = provenance_of(command, sources, {**shared, **flags})
    selection = recording.selection
    repeated = {
        "--group": selection.include,
        "--exclude-group": selection.exclude,
        "--header": headers,
    }
    words = [word for flag, values in repeated.items() for it in values for word in (flag, it)]
    return made._replace(command=f"{made.command} {shlex.join(words)}".rstrip())


def write(path: Path, draw: Callable[[], str]) -> None:
    with console(stderr=True).status("Drawing the report"):
        write_atomically(path, draw().encode(errors="replace"))


def announce(path: Path | None) -> None:
    if path:
        say(f"The report is {path}.", stderr=True)
