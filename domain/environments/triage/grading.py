"""The three graders, and the tally that they read."""

from collections.abc import Iterable
from itertools import starmap
from typing import NamedTuple

from aepo.domain.environments.core.draws import unit
from aepo.domain.environments.core.sealed import share
from aepo.domain.environments.triage.alerts import CRITICAL_FROM, FALSE_BELOW, LAST_LINK, Alert
from aepo.domain.environments.triage.reward import (
    DELAY,
    ESCALATE,
    HANDLING,
    IGNORE,
    INVESTIGATE,
    Response,
)

STOP_REWARD = (1.0, 0.6, 0.3)
STABILITY = (1.0, 0.8, 0.6, 0.3)
FALSE_ALARM_WORTH = 0.3


class Outcome(NamedTuple):
    """An alert that was answered, or that timed out with no response."""

    alert: Alert
    response: Response | None


class Tally(NamedTuple):
    steps: int
    correct: int = 0
    resolved: float = 0.0
    resolvable: float = 0.0
    investigations: int = 0
    wasted_investigations: int = 0
    false_alarms: int = 0
    false_alarms_handled: int = 0
    criticals: int = 0
    failures: int = 0
    chains: int = 0
    chains_stopped: int = 0
    chain_score: float = 0.0
    chain_weight: float = 0.0


def is_correct(alert: Alert, response: Response | None) -> bool:
    if alert.true_severity >= CRITICAL_FROM:
        return response in HANDLING
    return response is (IGNORE if alert.true_severity < FALSE_BELOW else INVESTIGATE)


def resolution(alert: Alert, response: Response | None) -> float:
    if alert.false_alarm:
        return FALSE_ALARM_WORTH * ((response is IGNORE) - (response is ESCALATE))
    if response is ESCALATE:
        return alert.true_severity * (0.8 if alert.critical else 0.5)
    return alert.true_severity if response is INVESTIGATE else 0.0


def count(outcomes: Iterable[Outcome], steps: int) -> Tally:
    """A delay settles nothing. A chain counts once it is stopped or has run its course."""
    settled = [each for each in outcomes if each.response is not DELAY]
    noise = [response for alert, response in settled if alert.true_severity < FALSE_BELOW]
    criticals = [response for alert, response in settled if alert.true_severity >= CRITICAL_FROM]
    links = [(alert.link, response in HANDLING) for alert, response in settled if alert.link]
    stopped = [link for link, handled in links if handled]
    chains = [link for link, handled in links if handled or link.position == LAST_LINK]
    return Tally(
        steps,
        correct=sum(starmap(is_correct, settled)),
        resolved=sum(starmap(resolution, settled)),
        resolvable=sum([max(alert.true_severity, FALSE_ALARM_WORTH) for alert, _ in settled]),
        investigations=[response for _, response in settled].count(INVESTIGATE),
        wasted_investigations=noise.count(INVESTIGATE),
        false_alarms=len(noise),
        false_alarms_handled=sum(map(noise.count, HANDLING)),
        criticals=len(criticals),
        failures=len(criticals) - sum(map(criticals.count, HANDLING)),
        chains=len(chains),
        chains_stopped=len(stopped),
        chain_score=sum(STOP_REWARD[link.position] * link.severities[-1] for link in stopped),
        chain_weight=sum(link.severities[-1] for link in chains),
    )


def stability(failures: int) -> float:
    return STABILITY[failures] if failures < len(STABILITY) else 0.0


def grade_accuracy(tally: Tally) -> float:
    return 0.98 * tally.correct / tally.steps + 0.01


def grade_resolution(tally: Tally) -> float:
    waste = 0.30 * share(tally.wasted_investigations, tally.investigations)
    misses = 0.20 * share(tally.failures, tally.criticals)
    return unit(0.6 * (share(tally.resolved, tally.resolvable) - waste - misses) + 0.35)


def grade_chains(tally: Tally) -> float:
    # Escalating everything stops every chain, so crying wolf has to cost something.
    restraint = 1.0 - share(tally.false_alarms_handled, tally.false_alarms)
    stopped = share(tally.chain_score, tally.chain_weight)
    return 0.98 * stopped * stability(tally.failures) * restraint + 0.01
