"""What the flags of a source ask for."""

import os
from pathlib import Path

from aepo.adapters.sources.content import without_password
from aepo.adapters.sources.tables.text_tables import JOIN_PANELS
from aepo.application.recordings.request import ReadRequest
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.settings import ShadowSettings


def read_request(settings: ShadowSettings, group: str | None = None) -> ReadRequest:
    flags = settings.prometheus
    span = flags.start, flags.end, flags.step, flags.header or ()
    return ReadRequest([settings.source], settings.mapping, group, *span, settings.kafka_config)


def refuse_second_source(second: str | None) -> None:
    if second is not None:
        shown = without_password(second)
        raise InvalidInputError(f"give one source, not also {shown!r}: {JOIN_PANELS}")


def check_output(flag: str, path: Path, *inputs: str | Path | None) -> None:
    """Before the work, so that none is wasted and no input is overwritten."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        shown = without_password(str(path))
        raise InvalidInputError(f"{flag}: {shown} is no file in an existing directory")
    for each in filter(None, inputs):
        if path.exists() and os.path.isfile(each) and path.samefile(each):  # noqa: PTH113
            raise InvalidInputError(f"{flag} would overwrite {each}, which is an input")
