"""`aepo shadow --site` on a terminal: incidents as they happen, above a table of the groups."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from rich import box
from rich.console import Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from aepo.application.pipeline.advise.fleet_status import FleetStatus, Standing, counts_of
from aepo.application.recordings.readings.ports import Advice, AdviceSink
from aepo.application.words import counted
from aepo.entrypoints.cli.output import console, printable

_EVENTS = {"opened": "bold red", "updated": "yellow", "closed": "green"}
_STATES = {"stalled": "bold red", "growing": "yellow", "draining": "cyan", "steady": "green"}
_NUMBERS = ("lag", "wait", "in/s", "out/s", "breach", "drained", "size")
_RATES, _ROOM_FOR_RATES = ("in/s", "out/s"), 90
_OTHER_LINES, _LEAST_ROWS = 17, 3
_OLD_SECONDS = 180.0


def _text(words: str, style: str = "") -> Text:
    """Labels come from the stream, and must not be able to steer the terminal."""
    return Text(" ".join(printable(words).split()), style)


def _name(line: Advice) -> str:
    return " ".join(line["series"].values()) or line["key"]


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}"


def _seconds(value: float | None) -> str:
    if value is None:
        return "-"
    if value < 120:
        return f"{value:.0f} s"
    if value < 7200:
        return f"{value / 60:.0f} min"
    return f"{value / 3600:.0f} h" if value < 172_800 else f"{value / 86_400:,.0f} days"


def _size(line: Advice) -> Text:
    now, advice = line["consumers"], line["advice"]
    if advice is None:
        return Text(f"{_number(now)} > ?", "dim")
    shedding = f" at {advice['admit']:.0%}" if advice["admit"] < 1 else ""
    if advice["consumers"] == now and not shedding:
        return Text(_number(now))
    return Text(f"{_number(now)} > {advice['consumers']:,}{shedding}", "bold")


def _where(line: Advice) -> str:
    """The partition in trouble."""
    where = line["incident"].get("partition")
    return f"#{where['partition']}" if where else ""


def _cause_in_words(incident: Advice) -> str:
    if not incident.get("evidence"):
        return ""
    return " ".join([f"Cause: {incident['cause']}.", *incident["evidence"]])


def _cells(standing: Standing, otherwise: float) -> dict[str, Text]:
    line = standing.line
    limit = line.get("max_wait_s", otherwise)
    cells = {
        "": Text("!" if standing.has_incident else "", "bold red"),
        "group": _text(_name(line)),
    }
    if standing.stale:
        return cells | {"state": Text(f"silent {_seconds(standing.age_s)}", "magenta")}
    forecast = line["forecast"] or {}
    breach, drained = forecast.get("breach_in_s"), forecast.get("drained_in_s")
    return cells | {
        "state": Text(line["state"] or "unknown", _STATES.get(line["state"], "")),
        "where": Text(_where(line) if standing.has_incident else ""),
        "lag": Text(_number(line["lag"])),
        "wait": Text(_seconds(line["wait_s"]), "red" if (line["wait_s"] or 0) > limit else ""),
        "in/s": Text(_number(line["produced_per_s"])),
        "out/s": Text(_number(line["consumed_per_s"])),
        "breach": Text("now" if breach == 0 else _seconds(breach), "" if breach is None else "red"),
        "drained": Text(_seconds(drained or None)),
        "size": _size(line),
    }


def _advice_in_words(line: Advice) -> str:
    advice = line["advice"] or {"reasons": ["No advice.", *line["reasons"]], "pages": []}
    pages = *advice["pages"], *line.get("alerts", ())
    return " ".join([*advice["reasons"], *(f"Would page: {it}." for it in pages)])


def _footnotes(standing: Standing) -> Iterator[Text]:
    line = standing.line
    yield Text.assemble(_text(f"{_name(line)}:", "bold"), " ", _text(_advice_in_words(line)))
    if standing.has_incident:
        yield _text(f"{line['incident']['why']} {_cause_in_words(line['incident'])}", "red")
    if line["warnings"]:
        yield _text(" ".join(line["warnings"][:2]), "yellow")
    if score := line["score"]:
        yield Text(
            f'Its forecasts have been off by {score["error"]:,.0f} messages; "no change" by'
            f" {score['no_change_error']:,.0f}, a straight line by"
            f" {score['straight_line_error']:,.0f}.",
            "dim",
        )


class LiveView:
    """An advice sink that prints incidents, and can draw the board."""

    def __init__(self, board: FleetStatus, zone: tzinfo, *, live: bool) -> None:
        self._board, self._zone, self._live = board, zone, live
        self.console = console()
        self.console.file = sys.stdout

    def write(self, advice: Sequence[Advice]) -> None:
        told = [it for it in advice if it["incident"] and it["incident"]["event"] in _EVENTS]
        if told:
            self.console.print(Text("\n").join(map(self._event, told)))

    def after(self, sink: AdviceSink) -> AdviceSink:
        return _Both(sink, self)

    def table(self) -> RenderableType:
        if not (standings := self._board.worst_first()):
            return Text("Waiting for the first readings.", "dim")
        shown = standings[: max(_LEAST_ROWS, self.console.height - _OTHER_LINES)]
        narrow = self.console.width < _ROOM_FOR_RATES
        numbers = [name for name in _NUMBERS if not (narrow and name in _RATES)]
        rows = [_cells(standing, self._board.max_wait) for standing in shown]
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        where = ["where"] * any(row.get("where") for row in rows)
        names = ["", "group", "state", *where, *numbers]
        widths = {it: max(len(it), *(len(row.get(it, "")) for row in rows)) for it in names}
        # Only a long name gives way, so that no number is cut.
        room = self.console.width - sum(widths.values()) + widths["group"] - 2 * len(names)
        for name in names:
            table.add_column(
                name,
                justify="right" if name in numbers else "left",
                no_wrap=True,
                max_width=max(room, 8) if name == "group" else None,
            )
        for row in rows:
            table.add_row(*(row.get(name, "") for name in names))
        hidden = len(standings) - len(shown)
        more = [Text(f"and {hidden:,} more, none of them worse", "dim")] if hidden else []
        notes = [] if standings[0].stale else list(_footnotes(standings[0]))
        return Group("", self._heading(standings), table, *more, "", *notes)

    def _heading(self, standings: Sequence[Standing]) -> Text:
        count, troubled, silent, slipping = counts_of(standings).values()
        newest = max(it.time for it in standings)
        age = time.time() - newest if self._live else 0.0
        when = f"{datetime.fromtimestamp(newest, self._zone):%Y-%m-%d %H:%M:%S %Z}"
        when += f" ({_seconds(age)} ago)" if age > _OLD_SECONDS else ""
        if silent == count:
            return Text(
                f"{when}   no readings since then, of {counted(count, 'group')}", "bold red"
            )
        said = [counted(count, "group"), f"{troubled:,} in an incident (!)"]
        said += [f"{silent:,} silent"] * bool(silent) + [f"{slipping:,} slipping"] * bool(slipping)
        limits = {it.line.get("max_wait_s", self._board.max_wait) for it in standings}
        limit = f"   limit {limits.pop():g} s" if len(limits) == 1 else ""
        return Text(f"{when}   {', '.join(said)}{limit}", "bold")

    def _event(self, line: Advice) -> Text:
        incident, when = line["incident"], datetime.fromisoformat(line["time"])
        if incident["event"] == "closed":
            more = (
                f"The lag peaked at {incident['peak_lag']:,} and the wait at"
                f" {_seconds(incident['longest_wait_s'])}. {_cause_in_words(incident)}"
            )
        else:
            more = f"{_cause_in_words(incident)} {_advice_in_words(line)}"
        return Text(" ").join(
            [
                Text(f"{when.astimezone(self._zone):%H:%M:%S}", "dim"),
                Text(f"{incident['event']:7}", _EVENTS[incident["event"]]),
                _text(f"{_name(line)}:", "bold"),
                _text(f"{incident['why']} {more}"),
            ]
        )


@dataclass(frozen=True)
class _Both:
    first: AdviceSink
    second: AdviceSink

    def write(self, advice: Sequence[Advice]) -> None:
        self.first.write(advice)
        self.second.write(advice)


@contextmanager
def showing(board: FleetStatus, timezone: str | None, *, live: bool) -> Iterator[LiveView]:
    """A recording's table is drawn once, at its end."""
    view = LiveView(board, ZoneInfo(timezone) if timezone else UTC, live=live)
    if live:
        with Live(
            console=view.console,
            get_renderable=view.table,
            refresh_per_second=1,
            transient=True,
            redirect_stderr=sys.stderr.isatty(),
        ):
            yield view
    else:
        yield view
    if board.worst_first():
        view.console.print(view.table())
