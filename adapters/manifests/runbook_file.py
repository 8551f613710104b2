"""One runbook in a user's file, which can be written back with new numbers."""

from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aepo.adapters.manifests.objects import KubernetesObject, objects_in, parsed
from aepo.adapters.manifests.parsed_runbook import Edits, ParsedRunbook, edited
from aepo.adapters.manifests.rule_parameters import read_rules
from aepo.adapters.manifests.workloads import Workload
from aepo.adapters.storage.atomic import write_atomically
from aepo.adapters.storage.toml_file import MAX_CHARACTERS, read_small_text
from aepo.application.pipeline.runbooks import Origin
from aepo.domain.errors import AepoError, InvalidInputError
from aepo.domain.pipeline.scaling.runbook import Runbook


def is_manifest(path: Path, text: str) -> bool:
    suffix = path.suffix.lower()
    return suffix in (".yaml", ".yml") or (suffix != ".toml" and "apiVersion" in text)


def write_like(original: Path, text: str, out: Path) -> None:
    """With a byte order mark if the original has one."""
    has_mark = original.is_file() and original.read_bytes().startswith(BOM_UTF8)
    write_atomically(out, text.encode("utf-8-sig" if has_mark else "utf-8"))
    if read_small_text(out, len(text)) != text:
        raise AepoError(f"{out} does not hold what was written to it")


class RunbookFile:
    """`parse` finds the same runbook in the text once its numbers have changed."""

    def __init__(
        self, path: Path, text: str, source: ParsedRunbook, parse: Callable[[str], Runbook]
    ) -> None:
        self.path, self._text, self._source, self._parse = path, text, source, parse
        self.named = source.named
        self.parameters = tuple(written.parameter for written in source.parameters)

    @classmethod
    def of_rules(cls, path: Path, text: str) -> "RunbookFile":
        if len(text) > MAX_CHARACTERS:
            raise InvalidInputError(f"it is longer than {MAX_CHARACTERS:,} characters")
        source = read_rules(text, path.stem)
        source = replace(source, named=replace(source.named, origin=Origin(str(path))))
        return cls(path, text, source, lambda new: read_rules(new, path.stem).named.runbook)

    @classmethod
    def of_object(cls, it: KubernetesObject, workload: Workload, text: str) -> "RunbookFile":
        def parse(new: str) -> Runbook:
            place = it.table.line, it.kind, it.name
            found = objects_in(it.file, new)
            same = next(each for each in found if (each.table.line, each.kind, each.name) == place)
            return parsed(same, workload, new).named.runbook

        return cls(Path(it.file), text, parsed(it, workload, text), parse)

    def with_values(self, values: Sequence[float]) -> Runbook:
        return self._source.reread(self._edits(values))

    def rewritten(self, values: Sequence[float]) -> str:
        """Changes only digits, and makes sure that the result means what was simulated."""
        text = edited(self._text, self._edits(values))
        if self._parse(text) != self.with_values(values):
            raise AepoError(f"the new numbers could not be put into {self.path}'s text")
        return text

    def refuse_other_format(self, out: Path) -> None:
        """A name such as tuned.toml would have a manifest read back as something else."""
        if is_manifest(out, self._text) != (is_yaml := is_manifest(self.path, self._text)):
            suffix = ".yaml" if is_yaml else ".toml"
            raise InvalidInputError(f"{out} will be a copy of {self.path}: end it in {suffix}")

    def write(self, values: Sequence[float], out: Path) -> None:
        write_like(self.path, self.rewritten(values), out)

    def _edits(self, values: Sequence[float]) -> Edits:
        # A sign is no part of a span, and tuning never changes one.
        return {
            (start, end): np.format_float_positional(
                abs(value) / unit, precision=9, trim="0" if "." in self._text[start:end] else "-"
            )
            for (parameter, (start, end), unit), value in zip(
                self._source.parameters, values, strict=True
            )
            if value != parameter.value
        }
