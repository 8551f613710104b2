"""How a scripted player calls the tools, and reads their text as anyone would have to."""

import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from aepo.domain.environments.core.tools import ToolCall, ToolResult
from aepo.domain.environments.on_call.tools.toolbox import TOOLBOX
from aepo.domain.environments.on_call.world.faults import Cause

Found = TypeVar("Found")
Calls = Generator[ToolCall, ToolResult, Found]
"""A procedure that makes calls, is sent their results, and in the end returns something."""

_DAY = 86_400
_LIFT = {"action": "shed", "value": "0"}


class Finding(NamedTuple):
    cause: Cause
    service: str
    detail: str = ""
    """A partition, or the query that shows what a deploy did."""
    line: float = 0.0
    """What that query passed."""


class Series(NamedTuple):
    labels: dict[str, str]
    values: list[float | None]

    @property
    def usual(self) -> float:
        return next((each for each in self.values if each is not None), 0.0)

    @property
    def now(self) -> float:
        return self.values[-1] or 0.0

    @property
    def growth(self) -> float:
        return self.now / self.usual if self.usual else 0.0


def _labels(text: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=([^,]*)", text))


def series_in(table: str) -> Iterator[Series]:
    rows = [line.split(" | ") for line in table.splitlines() if " | " in line]
    for labels, values in rows[1:]:
        figures = [None if each in ("-", "NaN") else float(each) for each in values.split()]
        yield Series(_labels(rows[0][0]) | _labels(labels), figures)


def seconds_between(earlier: str, later: str) -> int:
    """Of two times of day."""
    (h, m, s), (hours, minutes, seconds) = (map(int, each.split(":")) for each in (earlier, later))
    return (3600 * (hours - h) + 60 * (minutes - m) + seconds - s) % _DAY


@dataclass
class Desk:
    """The tools, with a memory of what they said, so that nothing is asked twice."""

    without: str = ""
    """A tool that has been taken away."""
    time: str = "00:00:00"
    is_late: bool = False
    """Whether there is time only to stop shedding and to resolve."""
    said: dict[str, str] = field(default_factory=dict)
    scaled: set[str] = field(default_factory=set)

    def call(self, tool: str, **arguments: Any) -> Calls[str]:
        if tool == self.without:
            return ""
        if self.is_late and tool != "resolve" and arguments != _LIFT:
            return ""
        result = yield ToolCall(tool, arguments)
        self.is_late = bool(re.search(r"\n([01] min .*|.* [12] calls) are left.$", result.text))
        self.time = result.text[1:9]
        return "" if result.failed else result.text[11:]

    def read(self, tool: str, **arguments: Any) -> Calls[str]:
        if (key := f"{tool}{arguments}") not in self.said:
            self.said[key] = yield from self.call(tool, **arguments)
        return self.said[key]

    def query(self, promql: str, **minutes: float) -> Calls[list[Series]]:
        return [*series_in((yield from self.read("query", promql=promql, **minutes)))]

    def by(self, label: str, promql: str) -> Calls[dict[str, Series]]:
        return {each.labels.get(label, ""): each for each in (yield from self.query(promql))}

    def describe(self, subject: str) -> Calls[str]:
        return (yield from self.read("describe", subject=subject))

    def chain(self) -> Calls[list[str]]:
        """The services, in order."""
        return (yield from self.describe("topology")).partition("\n")[0].split(" -> ")[1:]

    def act(self, action: str, target: str = "", value: object = "") -> Calls[str]:
        given = {"action": action, "target": target, "value": str(value)}
        return (yield from self.call("act", **{k: v for k, v in given.items() if v}))

    def resolve(self, findings: list[Finding]) -> Calls[None]:
        named = {"cause": Cause.FALSE_PAGE.value}
        for prefix, finding in zip(("", "second_"), findings, strict=False):
            named |= {f"{prefix}service": finding.service, f"{prefix}cause": finding.cause.value}
        yield from self.call("resolve", **named)


Procedure = Callable[[Desk, str], Calls[None]]
"""From the tools and the page."""


class _Player:
    def __init__(self, procedure: Procedure, without: str) -> None:
        self._procedure, self._desk = procedure, Desk(without)
        self._calls: Calls[None] | None = None

    def __call__(self, result: ToolResult) -> ToolCall:
        if self._calls is None:
            self._calls = self._procedure(self._desk, result.text)
            return next(self._calls, TOOLBOX.stop)
        try:
            return self._calls.send(result)
        except StopIteration:
            return TOOLBOX.stop


@dataclass(frozen=True)
class Following:
    """Makes a rule of a procedure, afresh for each episode. It is not told the task."""

    procedure: Procedure
    without: str = ""

    def __call__(self, _task: object) -> Callable[[ToolResult], ToolCall]:
        return _Player(self.procedure, self.without)
