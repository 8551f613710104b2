"""Backtest: runs policies against a recording's arrivals, under the priced rules."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aepo.application.arrays import Floats, Ints
from aepo.application.rail.acting import start_rail_batch
from aepo.application.rail.backtest.evidence import rules_without
from aepo.application.rail.backtest.windows import Recovered, Window
from aepo.application.rail.lag_model import RISK
from aepo.application.recordings.readings.ports import UNKNOWN
from aepo.application.research.policies.base import BatchActor, Choices, Policy
from aepo.domain.environments.rail.decisions import DECISION_BY_NUMBERS
from aepo.domain.environments.rail.priced import MIXED
from aepo.domain.environments.rail.recorded import TRAINED_UP_TO, replay_step
from aepo.domain.environments.rail.signals import Signals
from aepo.domain.environments.rail.tally import Tally, count_step

LOGGED, DEFAULT = "logged actions", "default action"

_WINDOWS_IN_LOCKSTEP = 64
_GAUGES = slice(Signals._fields.index("kafka_lag"), Signals._fields.index("rolling_p99") + 1)


class Run(NamedTuple):
    """Arrays go by the timeline's rows, with NaN or UNKNOWN where nothing was simulated."""

    policy: str
    lag: Floats
    p99: Floats
    actions: NDArray[np.int8]
    tally: Tally
    flags: Counter[str]


def _run(name: str, start: Callable[[Ints], BatchActor], together: int, past: Recovered) -> Run:
    lag, p99 = np.full((2, len(past.signals)), np.nan)
    run = Run(name, lag, p99, np.full_like(past.actions, UNKNOWN), Tally(), Counter())
    for window in past.windows:
        lag[window.first], p99[window.first] = window.opening.lag, window.opening.p99
    windows = sorted(past.windows, key=lambda window: -window.steps)
    for at in range(0, len(windows), together):
        run = _play(run, windows[at : at + together], start, past)
    return run


def _play(
    run: Run, windows: Sequence[Window], start: Callable[[Ints], BatchActor], past: Recovered
) -> Run:
    """The longest window comes first. Nothing ends early: a real rail's traffic goes on."""
    firsts, steps = np.array([window[:2] for window in windows]).T
    gateways, tally = [window.opening for window in windows], run.tally
    act, actions = start(firsts), None
    for step in range(steps[0]):
        rows, playing = firsts + np.minimum(step, steps - 1), int((steps > step).sum())
        signals = past.signals[rows]
        signals[:, _GAUGES] = [(each.lag, each.latency, each.p99) for each in gateways]
        actions, flags = act(np.minimum(signals, TRAINED_UP_TO), actions)
        rows = rows[:playing]
        each_window = signals.tolist(), past.arrivals[rows].tolist(), actions.tolist()
        unscored = past.unscored[rows].tolist()
        for at, (row, arrivals, numbers) in enumerate(zip(*each_window, strict=False)):
            seen, decision = Signals._make(row), DECISION_BY_NUMBERS[tuple(numbers)]
            rules = rules_without(unscored[at])
            after, verdict = replay_step(gateways[at], seen, arrivals, decision, rules)
            if unscored[at][RISK]:  # Nothing says which payments were honest.
                tally = tally._replace(reward=tally.reward + verdict.reward.final)
            else:
                tally = count_step(tally, seen.risk_score, decision, after, verdict, rules)
            gateways[at] = after
        run.actions[rows] = actions[:playing]
        run.lag[rows + 1] = [each.lag for each in gateways[:playing]]
        run.p99[rows + 1] = [each.p99 for each in gateways[:playing]]
        run.flags.update({flag: int(raised[:playing].sum()) for flag, raised in flags.items()})
    return run._replace(tally=tally)


def _as_recorded(past: Recovered) -> Run:
    def start(firsts: Ints) -> BatchActor:
        rows = firsts - 1

        def act(_signals: Floats, _previous: Ints | None) -> Choices:
            np.minimum(rows + 1, len(past.actions) - 1, out=rows)
            return Choices(past.actions[rows].astype(np.int64))

        return act

    name = LOGGED if (past.recording.actions != UNKNOWN).any() else DEFAULT
    return _run(name, start, _WINDOWS_IN_LOCKSTEP, past)


def backtest(past: Recovered, policies: Sequence[Policy]) -> list[Run]:
    """The first run repeats what the operator did, or is assumed to have done."""

    def run(policy: Policy) -> Run:
        together = _WINDOWS_IN_LOCKSTEP if policy.lockstep else 1
        return _run(policy.name, lambda it: start_rail_batch(policy, MIXED, it), together, past)

    return [_as_recorded(past), *map(run, policies)]
