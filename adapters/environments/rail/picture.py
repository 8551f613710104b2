"""A frame of the rail: lag, p99 and risk so far, against their thresholds."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from aepo.adapters.reports.style import COLOURS, GREY, stacked_axes
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.rail.task import Progress, RailTask


def draw_episode(task: AnyTask, states: Sequence[Progress]) -> Any:
    rules = cast(RailTask, task).scenario.rules
    panels = [
        ("lag", "kafka_lag", rules.queue.crash_lag, "crash"),
        ("p99 (ms)", "rolling_p99", rules.sla.breach_ms, "SLA"),
        ("risk", "risk_score", rules.fraud.high_risk_above, "high risk"),
    ]
    figure, axes = stacked_axes(8.0, 4.8, [1, 1, 1])
    for each, colour, (name, signal, threshold, meaning) in zip(
        axes, COLOURS, panels, strict=False
    ):
        values = [getattr(state.truth, signal) for state in states]
        each.plot(values, color=colour, marker="o", markevery=[-1], markersize=4)
        each.axhline(threshold, color=GREY, linestyle="--", linewidth=1)
        each.text(0.5, threshold, meaning, color=GREY, va="bottom", fontsize=8)
        each.set(
            ylabel=name, xlim=(0, task.max_steps), ylim=(0, 1.1 * max(1.2 * threshold, *values))
        )
    axes[-1].set_xlabel("step")
    caption = f"{task.render(states[-1])}\n".split("\n")[:3]
    figure.suptitle("\n".join(caption), x=0.01, ha="left", fontsize=9, parse_math=False)
    canvas: Any = figure.canvas
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
