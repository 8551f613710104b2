"""Opens the sites and runbooks that the pipeline's commands name, and guards their outputs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from aepo.adapters import example
from aepo.adapters.manifests.runbook_file import RunbookFile
from aepo.adapters.storage.site_file import read_sites
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.settings import RecordingSettings
from aepo.entrypoints.cli.telemetry import check_output

EXAMPLE = Path("example")


def _names_the_example(path: Path) -> bool:
    return path == EXAMPLE and not path.is_file()


def is_the_example(recording: RecordingSettings) -> bool:
    return all(_names_the_example(Path(source)) for source in recording.sources)


def site_path(given: Path) -> Path:
    return example.SITE if _names_the_example(given) else given


def open_sites(given: Path) -> list[FittedSite]:
    return read_sites(site_path(given))


def open_runbook(given: Path) -> RunbookFile:
    """`example/keda.yaml` is the shipped one, unless the user has such a file."""
    shipped = {EXAMPLE / path.name: path for path in example.RUNBOOKS}
    return RunbookFile(given if given.exists() else shipped.get(given, given))


def named_apart(files: Mapping[Path, RunbookFile]) -> list[NamedRunbook]:
    """A runbook goes by its path where its stem would be taken for another row's name."""
    uses = Counter(["recorded", "replayed", *(file.named.name for file in files.values())])
    return [
        file.named if uses[file.named.name] == 1 else replace(file.named, name=str(given))
        for given, file in files.items()
    ]


def check_outputs(
    outputs: Mapping[str, Path | None], recording: RecordingSettings, others: Sequence[Path] = ()
) -> None:
    """`outputs` are by flag. None may be an input, or another output."""
    inputs = (*recording.sources, recording.mapping, recording.kafka_config, *others)
    flags: dict[Path, str] = {}
    for flag, path in outputs.items():
        if path is not None:
            check_output(flag, path, *inputs)
            if (first := flags.setdefault(path.resolve(), flag)) != flag:
                raise InvalidInputError(f"{first} and {flag} both name {path}")
