"""The user's alert rules, read against live rows. Nobody is paged."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from aepo.application.diagnostics import Diagnostic
from aepo.application.pipeline.alerts.playing import RECORDED, AlertPlayer
from aepo.application.pipeline.alerts.rules import Alert, AlertRules
from aepo.application.pipeline.alerts.scrapes import Scrapes, streamed
from aepo.application.promql import INTERPRETED
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.domain.promql.machine.alerts import AlertState, inactive, next_state
from aepo.domain.promql.machine.program import LOOKBACK
from aepo.domain.promql.syntax import Selector, Subquery

_LONGEST_PAST = 6 * 3600.0


class LiveAlerts:
    """For one group. Each rule is evaluated at its own interval from the first snapshot on."""

    def __init__(self, rules: AlertRules, labels: Mapping[str, str]) -> None:
        # One evaluation at a time is too little to repay compiling.
        self._player, self._labels = AlertPlayer(rules, None, INTERPRETED), labels
        self._snapshots = deque[Snapshot]()
        self._due: dict[int, float] = {}
        self._states: dict[int, dict[frozenset[tuple[str, str]], AlertState]] = {}
        reads = [rules.read_by(alert) for alert in rules.alerts]
        ranges = [
            [it for it in each.nodes if isinstance(it, Selector | Subquery)] for each in reads
        ]
        longest = max((sum(it.window + it.offset for it in each) for each in ranges), default=0)
        self._past = min((longest + LOOKBACK) / 1000, _LONGEST_PAST)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return self._player.diagnostics

    def see(self, snapshot: Snapshot) -> tuple[str, ...]:
        """The names of the alerts that fire."""
        now, held, alerts = snapshot.time, self._snapshots, self._player.rules.alerts
        held.append(snapshot)
        while len(held) > 1 and held[1].time < now - self._past:
            held.popleft()
        if due := [it for it in alerts if self._due.setdefault(it.order, now) <= now]:
            scrapes = streamed(held, self._labels)
            for alert in due:
                self._evaluate(alert, scrapes, now)
        firing = (
            alert.name
            for alert in alerts
            if any(state.fires for state in self._states.get(alert.order, {}).values())
        )
        return tuple(dict.fromkeys(firing))

    def _evaluate(self, alert: Alert, scrapes: Scrapes, now: float) -> None:
        """Only the latest evaluation that is due, since those in a gap had nothing new to read."""
        time = now - (now - self._due[alert.order]) % alert.interval
        self._due[alert.order] = time + alert.interval
        played = self._player.evaluated(alert, scrapes, RECORDED, np.array([time - alert.delay]))
        if not played or played.values.failure:
            return
        pairs = zip(played.labels, played.values.present[0], strict=True)
        holding = {frozenset(labels.items()) for labels, holds in pairs if holds}
        before, clock = self._states.get(alert.order, {}), round(time * 1000)
        lengths = alert.hold * 1000, alert.keep_firing * 1000
        after = {
            it: next_state(before.get(it, inactive()), it in holding, clock, *lengths)
            for it in holding | before.keys()
        }
        self._states[alert.order] = {
            it: state for it, state in after.items() if state != inactive()
        }
