"""A manifest's typed fields. An error names the field and its line, and never quotes its value."""

import re
from collections.abc import Collection
from typing import Any, NoReturn

from aepo.adapters.manifests.parsed_runbook import Edits
from aepo.adapters.manifests.yaml_documents import HELM, Scalar
from aepo.domain.errors import InvalidInputError

_FLAGS = dict.fromkeys(("true", "t", "1"), True) | dict.fromkeys(("false", "f", "0"), False)
_SUFFIXES = {"": 1.0, "n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_SUFFIXES |= {"Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
_QUANTITY = re.compile(
    rf"([+-]?(?:[0-9]{{1,18}}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{{1,2}})?)({'|'.join(_SUFFIXES)})"
)


class Fields:
    """A mapping at `path`, read as if `edits` had been made to the file. A null is left out."""

    def __init__(self, given: object, path: str, edits: Edits, line: int = 1) -> None:
        self.line: int = getattr(given, "line", line)
        if not isinstance(given, dict | None):
            why = f"line {self.line}: {path} must be a mapping"
            raise InvalidInputError(HELM if str(given).startswith("{{") else why)
        self.given: dict[str, Any] = {k: v for k, v in (given or {}).items() if v is not None}
        self.path, self._edits = path, edits

    def table(self, key: str) -> "Fields":
        path = f"{self.path}.{key}".lstrip(".")
        return Fields(self.given.get(key), path, self._edits, self.line_of(key))

    def line_of(self, key: str) -> int:
        return next((getattr(it, "line", self.line) for it in self.given if it == key), self.line)

    def tables(self, key: str) -> "list[Fields]":
        if not isinstance(items := self.given.get(key, []), list):
            self.refuse(key, "must be a list")
        path, line = f"{self.path}.{key}".lstrip("."), self.line_of(key)
        return [Fields(it, f"{path}[{at}]", self._edits, line) for at, it in enumerate(items)]

    def refuse(self, key: str, why: str) -> NoReturn:
        templated = isinstance(value := self.given.get(key), str) and "{{" in value
        what = f"{self.path}.{key} {why}".lstrip(".")
        raise InvalidInputError(f"line {self.line_of(key)}: {HELM if templated else what}")

    def text(self, key: str, default: str = "") -> str:
        if (value := self.given.get(key)) is None:
            return default
        if not isinstance(value, Scalar):
            self.refuse(key, "must be a single value")
        return self._edits.get(value.span, value).strip() or default

    def whole(self, key: str, default: int | None, low: int, high: int) -> int:
        text = self.text(key, str(default))
        if not re.fullmatch("0|[1-9][0-9]{0,17}", text) or not low <= int(text) <= high:
            self.refuse(key, f"must be a whole number from {low:,} to {high:,}, in plain digits")
        return int(text)

    def quantity(self, key: str, default: str = "", *, signed: bool = False) -> tuple[float, float]:
        """A number as Kubernetes writes it, such as `500m`, and what its suffix is worth."""
        found = _QUANTITY.fullmatch(self.text(key, default))
        if not found or (found[1][0] == "-" and not signed):
            self.refuse(key, "must be a number, such as 100, 0.5 or 500m")
        unit = _SUFFIXES[found[2] or ""]
        return round(float(found[1]) * unit, 12), unit

    def flag(self, key: str, default: bool = False) -> bool:
        return _FLAGS[self.choice(key, _FLAGS, str(default), "must be true or false")]

    def choice(self, key: str, choices: Collection[str], default: str, why: str = "") -> str:
        spellings = {choice.lower(): choice for choice in choices}
        if (given := self.text(key, default).lower()) not in spellings:
            self.refuse(key, why or f"must be one of {', '.join(choices)}")
        return spellings[given]
