"""On call's report, and an episode's page, as HTML files that need nothing else."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import aepo.domain.environments.on_call
from aepo.adapters.reports.charts import WIDTH, Chart, svgs
from aepo.adapters.reports.page import render_page
from aepo.adapters.reports.style import COLOURS, GREY, stacked_axes
from aepo.application.on_call.report import one_shift, summary
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.recorded import Recorded
from aepo.domain.environments.on_call.players.reading import seconds_between

_RULES = (
    "environments/on_call/**/*.py",
    "environments/core/*.py",
    "pipeline/group/*.py",
    "pipeline/site.py",
    "pipeline/scaling/hpa.py",
    "promql/**/*.py",
)


def _rules_hash() -> str:
    """Of the source of the world, the tools, the score and the baselines."""
    domain = Path(aepo.domain.environments.on_call.__file__).parents[2]
    files = sorted(file.as_posix() for pattern in _RULES for file in domain.glob(pattern))
    text = "\0".join(Path(file).read_text(encoding="utf-8") for file in files)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _minute(shift: Mapping[str, Any], time: str) -> float:
    """Since the page was answered."""
    first = shift["timeline"]["time"][0]
    return (seconds_between(first, time) - seconds_between(first, shift["paged"])) / 60


def _chart(shift: Mapping[str, Any], title: str, series: Mapping[str, Sequence[float]]) -> Chart:
    figure, (axes,) = stacked_axes(WIDTH, 2.0, [1])
    minutes = [_minute(shift, time) for time in shift["timeline"]["time"]]
    for values, colour in zip(series.values(), COLOURS, strict=False):
        axes.plot(minutes, values, color=colour, linewidth=1.6)
    for call in shift["calls"]:
        if call["tool_name"] == "act" and not call["failed"]:
            axes.axvline(_minute(shift, call["text"][1:9]), color=GREY, linewidth=0.8, alpha=0.6)
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    axes.set_xlabel("minutes since the page", size=9, labelpad=1)
    drawn = svgs(figure, lambda ticks: axes.locator_params("x", nbins=ticks + 2))
    return Chart(title, drawn, [*zip(series, COLOURS, strict=False), ("a change was made", GREY)])


def _as_things_stood(shift: Mapping[str, Any], text: str) -> dict[str, Any] | None:
    """In the last whole minute before a reply."""
    if not text.startswith("["):
        return None
    timeline = shift["timeline"]
    at = seconds_between(timeline["time"][0], text[1:9]) // 60
    return {
        "unserved": _unserved(timeline)[at],
        "services": {
            name: (each["wait_s"][at], each["pods"][at])
            for name, each in timeline["services"].items()
        },
    }


def _unserved(timeline: Mapping[str, Any]) -> list[float]:
    shares = zip(timeline["timed_out"], timeline["failed"], strict=True)
    return [100 * (late + (1 - late) * failed) for late, failed in shares]


class OnCallPublisher:
    def summary(self, session: Session, episodes: Sequence[Recorded]) -> dict[str, Any]:
        return {"aepo": version("aepo"), "rules": _rules_hash()} | summary(session, episodes)

    def summary_page(self, summary: Mapping[str, Any]) -> str:
        return render_page(Path(__file__).with_name("report.html"), **summary)

    def episode(self, session: Session, episode: Recorded) -> dict[str, Any]:
        return {"aepo": version("aepo"), "rules": _rules_hash()} | one_shift(session, episode)

    def episode_page(self, episode: Mapping[str, Any]) -> str:
        services = episode["timeline"]["services"].items()
        series = {
            "Payments that fail or time out, in per cent": {"all": _unserved(episode["timeline"])},
            "The oldest message's wait, in seconds": {n: each["wait_s"] for n, each in services},
            "Pods that are ready": {name: each["pods"] for name, each in services},
        }
        calls = [
            call
            | {"written": json.dumps(call["arguments"], ensure_ascii=False)}
            | {"really": _as_things_stood(episode, call["text"])}
            for call in episode["calls"]
        ]
        charts = [_chart(episode, *each) for each in series.items()]
        values = {**episode, "calls": calls, "charts": charts}
        return render_page(Path(__file__).with_name("episode.html"), **values)
