"""A runbook's file, TOML rules or a KEDA ScaledObject: read, and written back with new numbers."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aepo.adapters.manifests.keda import read_scaled_object
from aepo.adapters.manifests.parsed_runbook import Edits, ParsedRunbook, edited
from aepo.adapters.manifests.rule_parameters import read_rules
from aepo.adapters.storage.atomic import write_atomically
from aepo.adapters.storage.toml_file import read_small_text
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.domain.errors import AepoError, InvalidInputError
from aepo.domain.pipeline.scaling.runbook import Runbook


def _is_manifest(path: Path, text: str) -> bool:
    suffix = path.suffix.lower()
    return suffix in (".yaml", ".yml") or (suffix != ".toml" and "apiVersion" in text)


class RunbookText:
    """`path` only names it, and is never opened. `wanted` chooses one of several ScaledObjects."""

    def __init__(self, path: Path, text: str, wanted: str | None = None) -> None:
        self.path, self._text, self._wanted = path, text, wanted
        try:
            self._source = self._parsed(self._text)
        except InvalidInputError as error:
            raise InvalidInputError(f"{path}: {error}") from None
        self.named = self._source.named
        self.parameters = tuple(written.parameter for written in self._source.parameters)

    def with_values(self, values: Sequence[float]) -> Runbook:
        return self._source.reread(self._edits(values))

    def rewritten(self, values: Sequence[float]) -> str:
        """Changes only digits, and makes sure that the result means what was simulated."""
        text, meant = edited(self._text, self._edits(values)), self.with_values(values)
        if self._parsed(text).named.runbook != meant:
            raise AepoError(f"the new numbers could not be put into {self.path}'s text")
        return text

    def refuse_other_format(self, out: Path) -> None:
        """A name such as tuned.toml would have a ScaledObject read back as something else."""
        if _is_manifest(out, self._text) != _is_manifest(self.path, self._text):
            suffix = ".yaml" if self.named.runbook.autoscaled else ".toml"
            raise InvalidInputError(f"{out} will be a copy of {self.path}: end it in {suffix}")

    def _parsed(self, text: str) -> ParsedRunbook:
        name = self._wanted or self.path.stem
        if _is_manifest(self.path, text):
            return read_scaled_object(text, name, self._wanted)
        return read_rules(text, name)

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


class RunbookFile(RunbookText):
    """`keda.yaml#switch` chooses one of several ScaledObjects."""

    def __init__(self, path: Path) -> None:
        wanted = None
        if "#" in path.name[1:] and not path.exists():
            file, _, wanted = path.name.rpartition("#")
            path = path.with_name(file)
        super().__init__(path, read_small_text(path), wanted)

    def write(self, values: Sequence[float], out: Path) -> None:
        text = self.rewritten(values)
        has_mark = self.path.is_file() and self.path.read_bytes().startswith(BOM_UTF8)
        write_atomically(out, text.encode("utf-8-sig" if has_mark else "utf-8"))
        if read_small_text(out) != text:
            raise AepoError(f"{out} does not hold what was written to it")


def read_runbook(path: Path) -> NamedRunbook:
    return RunbookFile(path).named
