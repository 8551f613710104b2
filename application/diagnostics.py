"""What a result has to say about itself, as data. Each front end words it for its own controls."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Severity(StrEnum):
    INFO = "info"
    """Something was chosen or repaired, and the result stands."""
    WARNING = "warning"
    """The result leans on something that the data didn't show."""
    ERROR = "error"
    """There is no result for the subject, or none to rely on."""


@dataclass(frozen=True)
class Diagnostic:
    code: str
    """Stable, so that programs can match on it."""
    severity: Severity = Severity.WARNING
    subject: str = ""
    """The group, file or runbook that it is about."""
    figures: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Numbers, names and lists of them, as JSON can hold them."""
