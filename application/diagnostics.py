"""What a result has to say about itself, as data. Each front end words it for its own controls.

An area declares its codes beside the code that finds them, or in a `codes.py` of its own:

    GAPS = Code("gaps-left-out", "The fit left out {gaps:count gap} in {subject}.")
    GAPS(history.name, gaps=3)          # a Diagnostic
    raise NO_PARTITIONS.error()         # an InvalidInputError that carries one
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from enum import Enum, StrEnum
from string import Formatter
from typing import Any

from aepo.application.words import between, counted, duration, figure, listed
from aepo.domain.errors import InvalidInputError


class Severity(StrEnum):
    INFO = "info"
    """Something was chosen or repaired, and the result stands."""
    WARNING = "warning"
    """The result leans on something that the data didn't show."""
    ERROR = "error"
    """There is no result for the subject, or none to rely on."""


class FrontEnd(Enum):
    COMMAND = "command"
    CONSOLE = "console"
    PYTHON = "python"

    def option(self, flag: str) -> str:
        """What the user of this front end knows `--start-delay` as."""
        words = flag.removeprefix("--").split("-")
        if self is FrontEnd.CONSOLE:
            return f"“{' '.join(words).capitalize()}”"
        return f"`{'_'.join(words)}=`" if self is FrontEnd.PYTHON else flag


STYLES: Mapping[str, Callable[[Any], str]] = {
    "figure": figure,
    "ms": lambda seconds: figure(seconds * 1000),
    "duration": duration,
    "list": listed,
    "range": lambda ends: between(*ends),
}
"""What may follow a colon in a wording, beside `count NOUN` and Python's own formats."""


class _Wording(Formatter):
    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end

    def get_value(self, key: int | str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        name = str(key)
        return self._front_end.option(name) if name.startswith("--") else kwargs[name]

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("count "):
            return counted(value, format_spec.removeprefix("count "))
        return STYLES[format_spec](value) if format_spec in STYLES else format(value, format_spec)


@dataclass(frozen=True)
class Code:
    """A kind of diagnostic. Its texts may hold `{subject}`, figures and `{--flags}`."""

    name: str
    """Stable, so that programs can match on it."""
    text: str
    severity: Severity = Severity.WARNING
    console: str = ""
    """The text for a page, if `text` speaks of what a page lacks, such as a mapping's keys."""
    control: str = ""
    """The page's control that puts it right."""

    def __post_init__(self) -> None:
        _DECLARED.setdefault(self, self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Like an enum's member, it is still itself when it comes to another process."""
        return _declared, astuple(self)

    def __call__(self, subject: str = "", /, **figures: Any) -> "Diagnostic":
        return Diagnostic(self, self.severity, subject, _plain(figures))

    def error(self, subject: str = "", /, **figures: Any) -> "DiagnosedError":
        return DiagnosedError(Diagnostic(self, Severity.ERROR, subject, _plain(figures)))


_DECLARED: dict[Code, Code] = {}


def _declared(*fields: Any) -> Code:
    return _DECLARED[Code(*fields)]


def _plain(value: Any) -> Any:
    """As JSON holds it: no tuples, and none of numpy's numbers."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


@dataclass(frozen=True)
class Diagnostic:
    kind: Code
    severity: Severity
    subject: str = ""
    """The group, file or runbook that it is about."""
    figures: Mapping[str, Any] = field(default_factory=dict, hash=False)
    heading: str = ""
    """What its message begins with, to tell it from its like in one list."""

    def under(self, heading: str) -> "Diagnostic":
        return replace(self, heading=": ".join(filter(None, (heading, self.heading))))

    def about(self, subject: str) -> "Diagnostic":
        """Unless it has a subject already."""
        return self if self.subject else replace(self, subject=subject)

    @property
    def code(self) -> str:
        return self.kind.name

    @property
    def message(self) -> str:
        return self.worded(FrontEnd.COMMAND)

    @property
    def control(self) -> str:
        return self._filled(self.kind.control, FrontEnd.CONSOLE)

    def worded(self, front_end: FrontEnd) -> str:
        own = self.kind.console if front_end is FrontEnd.CONSOLE else ""
        words = self._filled(own or self.kind.text, front_end)
        return f"{self.heading}: {words}" if self.heading else words

    def _filled(self, text: str, front_end: FrontEnd) -> str:
        return _Wording(front_end).vformat(text, (), {"subject": self.subject, **self.figures})

    def document(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": str(self.severity),
            "subject": self.subject,
            "message": self.message,
            "figures": dict(self.figures),
        }

    def __str__(self) -> str:
        return self.message


class DiagnosedError(InvalidInputError):
    """Wrong input that each front end can word, and point at, for itself."""

    def __init__(self, diagnostic: Diagnostic, front_end: FrontEnd = FrontEnd.COMMAND) -> None:
        super().__init__(diagnostic, front_end)
        self.diagnostic, self._front_end = diagnostic, front_end

    def __str__(self) -> str:
        return self.diagnostic.worded(self._front_end)


INVALID_INPUT = Code("invalid-input", "{reason}", Severity.ERROR)


def diagnosis(error: InvalidInputError, subject: str = "") -> Diagnostic:
    """Why `subject` was left out of a result."""
    if not isinstance(error, DiagnosedError):
        return INVALID_INPUT(subject, reason=str(error))
    return error.diagnostic.about(subject)


def messages(
    diagnostics: Iterable[Diagnostic], front_end: FrontEnd = FrontEnd.COMMAND
) -> list[str]:
    return [each.worded(front_end) for each in diagnostics]


def documented(diagnostics: Sequence[Diagnostic]) -> dict[str, Any]:
    """The two keys that every result's document has."""
    documents = [each.document() for each in diagnostics]
    return {"warnings": [each["message"] for each in documents], "diagnostics": documents}
