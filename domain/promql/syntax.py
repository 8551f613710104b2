"""A parsed PromQL expression. Durations are milliseconds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

NAME = "__name__"


@dataclass(frozen=True)
class Matcher:
    label: str
    op: str
    value: str
    fullmatch: Callable[[str], object] | None = field(default=None, compare=False, repr=False)
    """For `=~` and `!~`."""

    def accepts(self, value: str) -> bool:
        found = bool(self.fullmatch(value)) if self.fullmatch else value == self.value
        return found != self.op.startswith("!")

    def __str__(self) -> str:
        return f'{self.label}{self.op}"{self.value}"'


@dataclass(frozen=True)
class Selector:
    matchers: tuple[Matcher, ...]
    """The metric's name is one of them."""
    offset: int = 0
    window: int = 0
    """0 for an instant vector."""

    @property
    def name(self) -> str:
        """Empty unless it names one metric."""
        return next((it.value for it in self.matchers if (it.label, it.op) == (NAME, "=")), "")

    def takes(self, name: str) -> bool:
        return all(it.accepts(name) for it in self.matchers if it.label == NAME)


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Text:
    value: str
    groups: Callable[[str], dict[str, str] | None] | None = field(
        default=None, compare=False, repr=False
    )
    """For `label_replace`'s pattern: what it captures in a value, by number and by name."""


@dataclass(frozen=True)
class Subquery:
    of: "Expr"
    window: int
    step: int = 0
    offset: int = 0


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple["Expr", ...]


@dataclass(frozen=True)
class Grouping:
    """`by` and `on` keep their labels; `without` and `ignoring` keep the others."""

    labels: tuple[str, ...] = ()
    keeps: bool = True


@dataclass(frozen=True)
class Aggregate:
    name: str
    of: "Expr"
    grouping: Grouping = Grouping()
    parameter: "Expr | None" = None


@dataclass(frozen=True)
class Binary:
    op: str
    left: "Expr"
    right: "Expr"
    as_bool: bool = False
    matching: Grouping = Grouping(keeps=False)
    many: str = ""
    """`left` for `group_left`, and `right` for `group_right`."""
    copied: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unsupported:
    """Valid PromQL that is refused only if it has to be evaluated."""

    what: str
    of: "Expr"


Expr = Selector | Number | Text | Subquery | Call | Aggregate | Binary | Unsupported


def nodes_in(expr: Expr) -> Iterator[Expr]:
    yield expr
    match expr:
        case Call():
            for argument in expr.arguments:
                yield from nodes_in(argument)
        case Binary():
            yield from nodes_in(expr.left)
            yield from nodes_in(expr.right)
        case Aggregate(parameter=parameter) if parameter is not None:
            yield from nodes_in(parameter)
            yield from nodes_in(expr.of)
        case Subquery() | Aggregate() | Unsupported():
            yield from nodes_in(expr.of)


def selectors_in(expr: Expr) -> Iterator[Selector]:
    return (node for node in nodes_in(expr) if isinstance(node, Selector))
