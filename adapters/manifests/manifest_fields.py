"""Typed access to a manifest's fields. An error names the field, and never quotes its value."""

import re
from collections.abc import Collection
from typing import Any, NoReturn

from aepo.adapters.manifests.parsed_runbook import Edits
from aepo.adapters.manifests.yaml_documents import HELM, Scalar
from aepo.adapters.schemas.tables import checked_table
from aepo.domain.errors import InvalidInputError

_FLAGS = dict.fromkeys(("true", "t", "1"), True) | dict.fromkeys(("false", "f", "0"), False)


class Fields:
    """A mapping at `path`, read as if `edits` had been made to the file. A null is left out."""

    def __init__(self, given: object, path: str, edits: Edits) -> None:
        if not isinstance(given, dict | None):
            raise InvalidInputError(f"{path} must be a mapping")
        self.given: dict[str, Any] = {k: v for k, v in (given or {}).items() if v is not None}
        self.path, self._edits = path, edits

    def only(self, keys: Collection[str]) -> "Fields":
        checked_table(self.given, keys, self.path)
        return self

    def table(self, key: str) -> "Fields":
        return Fields(self.given.get(key), f"{self.path}.{key}".lstrip("."), self._edits)

    def tables(self, key: str) -> "list[Fields]":
        if not isinstance(items := self.given.get(key, []), list):
            self.refuse(key, "must be a list")
        return [Fields(it, f"{self.path}.{key}[{at}]", self._edits) for at, it in enumerate(items)]

    def refuse(self, key: str, why: str) -> NoReturn:
        templated = isinstance(value := self.given.get(key), str) and "{{" in value
        raise InvalidInputError(HELM if templated else f"{self.path}.{key} {why}".lstrip("."))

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

    def flag(self, key: str) -> bool:
        return _FLAGS[self.choice(key, _FLAGS, "false", "must be true or false")]

    def choice(self, key: str, choices: Collection[str], default: str, why: str = "") -> str:
        spellings = {choice.lower(): choice for choice in choices}
        if (given := self.text(key, default).lower()) not in spellings:
            self.refuse(key, why or f"must be one of {', '.join(choices)}")
        return spellings[given]
