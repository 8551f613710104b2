"""Refuses an output that can't be written, or that is one of the inputs."""

import os
from pathlib import Path

from aepo.adapters.sources.content import without_password
from aepo.domain.errors import InvalidInputError


def check_output(flag: str, path: Path, *inputs: object) -> None:
    """Before the work, so that none is wasted. An input that names no file is passed over."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        shown = without_password(str(path))
        raise InvalidInputError(f"{flag}: {shown} is no file in an existing directory")
    for each in map(str, filter(None, inputs)):
        if path.exists() and os.path.isfile(each) and path.samefile(each):  # noqa: PTH113
            raise InvalidInputError(f"{flag} would overwrite {each}, which is an input")
