"""What a person who takes the page in the console is given: the tools' forms, and plots."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from aepo.adapters.schemas.base import Message
from aepo.adapters.schemas.board_operations import panel_operation
from aepo.adapters.schemas.tools import arguments_schema
from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.operation import Operation
from aepo.application.research.registration import Board, PanelReader
from aepo.domain.environments.on_call.plant.records import STEP_SECONDS
from aepo.domain.environments.on_call.tools.toolbox import TOOLS
from aepo.domain.environments.on_call.world.paging import clock


class Line(Message):
    name: str
    values: list[float | None]


class Panel(Message):
    time: str
    minutes_left: float
    minutes: list[float] = Field(description="Before now, if the last call was a query")
    lines: list[Line] = Field(description="That query's series, at every scrape")


def _panel(episode: Episode) -> dict[str, Any]:
    task: Any = episode.setting.task
    shift = episode.now.state
    minutes, lines = task.plot(shift)
    return {
        "time": clock(shift.incident.system, shift.run.step),
        "minutes_left": (shift.end - shift.run.step) * STEP_SECONDS / 60,
        "minutes": minutes,
        "lines": [{"name": name, "values": values} for name, values in lines],
    }


_PANEL = PanelReader(Panel, _panel)


def _operations(*_: object) -> list[Operation]:
    return [replace(panel_operation(_PANEL, "Plot the last query"), slow=True)]


BOARD = Board(
    {"tools": {tool.name: arguments_schema(tool) for tool in TOOLS}},
    panel=_PANEL,
    operations=_operations,
    script=Path(__file__).parent / "console" / "board.js",
)
