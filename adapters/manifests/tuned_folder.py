"""Writes a fleet's tuned files into a folder, laid out as they were."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from aepo.adapters.storage.atomic import write_atomically
from aepo.application.pipeline.scan.results import TunedFile
from aepo.domain.errors import InvalidInputError


def _merged(tunings: Sequence[TunedFile]) -> str:
    """One file may size several groups. Tuning changes only digits, so each line stays in place."""
    before = tunings[0].before.split("\n")
    lines = list(before)
    for tuning in tunings:
        for at, (old, new) in enumerate(zip(before, tuning.after.split("\n"), strict=True)):
            if new != old and lines[at] not in (old, new):
                raise InvalidInputError(
                    f"line {at + 1} of {tuning.file} sizes several groups: tune them one at a time"
                )
            lines[at] = lines[at] if new == old else new
    return "\n".join(lines)


def write_tuned(tunings: Iterable[TunedFile], given: Sequence[Path], out: Path) -> list[Path]:
    """`given` are the files and folders that they came from. Only what changed is written."""
    by_file: dict[Path, list[TunedFile]] = {}
    for tuning in (it for it in tunings if it.after != it.before):
        by_file.setdefault(Path(tuning.file).absolute(), []).append(tuning)
    folders = [it.absolute() if it.is_dir() else it.absolute().parent for it in given]
    root = Path(os.path.commonpath(folders))
    texts = {out / file.relative_to(root): _merged(own) for file, own in by_file.items()}
    for path, text in texts.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text.encode())
        except OSError as error:
            raise InvalidInputError(f"cannot write {path}: {error.strerror}") from None
    return list(texts)
