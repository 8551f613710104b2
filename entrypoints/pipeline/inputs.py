"""Opens the recordings, sites and runbooks that a job names. `example` is the shipped one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from aepo.adapters import example
from aepo.adapters.manifests.alert_file import AlertFile
from aepo.adapters.manifests.alert_rules import RuleReader, read_rule_files
from aepo.adapters.manifests.limits_file import read_limits
from aepo.adapters.manifests.loader import Given, load, playable
from aepo.adapters.manifests.runbook_file import RunbookFile
from aepo.adapters.sources.opening import read_histories
from aepo.adapters.storage.site_file import read_sites
from aepo.application.pipeline.fit.results import FitResult
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.recordings.history import History
from aepo.application.recordings.request import ReadRequest

EXAMPLE = Path("example")
File = str | PathLike[str]
Recordings = ReadRequest | Sequence[History]


class _ExampleHistories(list[History]):
    """The example once it is read, so that it still comes with its numbers and runbooks."""


def _names_the_example(given: object) -> bool:
    return given in (str(EXAMPLE), EXAMPLE) and not EXAMPLE.is_file()


def is_the_example(recordings: Recordings) -> bool:
    if not isinstance(recordings, ReadRequest):
        return isinstance(recordings, _ExampleHistories)
    return all(isinstance(it, str | Path) and _names_the_example(it) for it in recordings.sources)


def open_recordings(given: Recordings) -> Sequence[History]:
    if not isinstance(given, ReadRequest):
        return given
    histories = read_histories(given)
    return _ExampleHistories(histories) if is_the_example(given) else histories


def site_path(given: File) -> Path:
    return example.SITE if _names_the_example(given) else Path(given)


def open_sites(given: File | FitResult) -> list[FittedSite]:
    return given.sites if isinstance(given, FitResult) else read_sites(site_path(given))


def wait_limits(given: File | None, max_wait: float | None) -> WaitLimits | None:
    """`max_wait` is for the groups that the file leaves out. None if neither is given."""
    if given is not None:
        return read_limits(Path(given), max_wait)
    return None if max_wait is None else WaitLimits(max_wait)


def runbook_path(given: File) -> Path:
    """`example/keda.yaml` is the shipped one, unless the user has such a file."""
    it, shipped = Given.of(Path(given)), {EXAMPLE / it.name: it for it in example.SHIPPED}
    return Path(f"{it.path if it.path.exists() else shipped.get(it.path, it.path)}{it.choice}")


def runbook_files(given: Iterable[File]) -> list[RunbookFile]:
    """All that these files and folders hold, for whichever group."""
    return playable(load([runbook_path(it) for it in dict.fromkeys(map(Path, given))]))


def alert_rules(given: Iterable[File]) -> RuleReader:
    return read_rule_files([runbook_path(it) for it in given])


def alert_file(given: File) -> AlertFile:
    return AlertFile.open(runbook_path(given))


def open_runbooks(given: Iterable[File]) -> list[NamedRunbook]:
    """A runbook goes by its path, and then its line, where its name would be another row's."""
    runbooks = [file.named for file in runbook_files(given)]
    for longer in ("{0.file}", "{0.file}#{0.name}", "{0.file}:{0.line}", "{0.given}"):
        uses = Counter(["recorded", "replayed", *(named.name for named in runbooks)])
        runbooks = [
            named if uses[named.name] == 1 else replace(named, name=longer.format(named.origin))
            for named in runbooks
        ]
    return runbooks
