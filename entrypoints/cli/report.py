"""`aepo report`."""

from pathlib import Path

from aepo.adapters.storage.atomic import write_atomically
from aepo.adapters.storage.run_record import is_run, read_run
from aepo.adapters.storage.trail_reader import read_trail
from aepo.application.research.evaluation.recorded import Recorded, from_run, from_trail
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.output import console, print_json, say
from aepo.entrypoints.cli.overwriting import check_output
from aepo.entrypoints.cli.settings import ReportSettings
from aepo.entrypoints.registry import CATALOG


def _episodes(path: Path, name: str | None) -> list[Recorded]:
    if is_run(path):
        settings, records = read_run(path)
        episodes, name = from_run(records), name or (settings or {}).get("model")
    else:
        episodes = from_trail(read_trail(path))
    return [each._replace(policy=str(name or each.policy)) for each in episodes]


def run(settings: ReportSettings) -> int:
    if settings.out is None and not settings.json:
        raise InvalidInputError("give --out FILE for the page, or --json")
    if settings.out:
        check_output("--out", settings.out, settings.file)
    environment, load = next((each, each.publisher) for each in CATALOG if each.publisher)
    episodes = [e for e in _episodes(settings.file, settings.name) if e.env == environment.name]
    if not episodes:
        raise InvalidInputError(f"{settings.file} holds no episode of {environment.name}")
    if settings.episode is not None and not 1 <= settings.episode <= len(episodes):
        raise InvalidInputError(f"--episode must be from 1 to {len(episodes):,}")
    publisher, session = load(), cli_container().session(environment)
    with console(stderr=True).status("Playing the episodes again"):
        if settings.episode is None:
            document = publisher.summary(session, episodes)
        else:
            document = publisher.episode(session, episodes[settings.episode - 1])
    if settings.out:
        draw = publisher.episode_page if settings.episode else publisher.summary_page
        write_atomically(settings.out, draw(document).encode(errors="replace"))
        say(f"The report is {settings.out}.", stderr=True)
    if settings.json:
        print_json(document)
    return 0
