"""The investigator's queries. Each check reads metrics alone, so it runs on any Prometheus."""

from collections import Counter

from aepo.domain.environments.on_call.players.reading import Calls, Desk, Finding, Series
from aepo.domain.environments.on_call.world.faults import Cause
from aepo.domain.environments.on_call.world.metrics import COMMITTED, END, LAG, REQUESTS

Behind = dict[str, str]
"""The groups that are behind on a topic that matters, the worst first, and that topic."""

_LISTENER = "spring_kafka_listener_seconds"
_INFLOW = f"sum by (topic) (rate({END}[1m]))"
_LONG_SECONDS, _FAILING = 8.0, 0.06


def _ratio(by: str, above: str, below: str) -> str:
    return f"sum by ({by}) (rate({above}[1m])) / sum by ({by}) (rate({below}[1m]))"


LATENCY = _ratio("application", f"{_LISTENER}_sum", f"{_LISTENER}_count")
FAILURES = _ratio("application", f'{_LISTENER}_count{{result="failure"}}', f"{_LISTENER}_count")


def backlogs(desk: Desk) -> Calls[Behind]:
    """A flapping group is behind only at times, so it takes the worst of the last minutes."""
    lags = yield from desk.query(f"sum by (consumergroup, topic) (max_over_time({LAG}[2m]))")
    grown = [each for each in lags if each.now > 1.5 * each.usual]
    inflow = (yield from desk.by("topic", _INFLOW)) if grown else {}
    busiest = max((each.usual for each in inflow.values()), default=0.0)
    usual = {topic: each.usual for topic, each in inflow.items() if each.usual > 0.2 * busiest}
    return {
        each.labels["consumergroup"]: topic
        for each in grown
        if (topic := each.labels["topic"]) in usual and each.now > _LONG_SECONDS * usual[topic]
    }


def unserved_share(desk: Desk) -> Calls[float]:
    rows = yield from desk.query(
        f'sum(rate({REQUESTS}{{status=~"502|504"}}[1m])) / sum(rate({REQUESTS}[1m]))', minutes=0
    )
    return rows[0].now if rows else 0.0


def _in_calls(desk: Desk, service: str) -> Calls[bool]:
    """Whether its calls to a bank have slowed, as they also do when it is failing."""
    calls, own = "http_client_requests_seconds", f'application="{service}"'
    every = f"{calls}_count{{{own}}}"
    rails = yield from desk.query(_ratio("client_name", f"{calls}_sum{{{own}}}", every))
    return any(each.growth > 1.25 for each in rails)


def slow_work(desk: Desk, behind: Behind) -> Calls[list[Finding]]:
    if not behind:
        return []
    latency = yield from desk.by("application", LATENCY)
    slowed = sorted(
        (each for each in latency.items() if each[1].growth > 1.9), key=lambda each: -each[1].growth
    )
    found: list[Finding] = []
    for service, series in slowed:
        if (yield from _in_calls(desk, service)):
            found.append(Finding(Cause.BANK, service))
        elif all(each.cause is not Cause.BAD_DEPLOY for each in found):
            # The others may only share its database.
            found.append(Finding(Cause.BAD_DEPLOY, service, LATENCY, 1.9 * series.usual))
    return found


def failing_work(desk: Desk, behind: Behind) -> Calls[list[Finding]]:
    found = []
    for service, series in (yield from desk.by("application", FAILURES)).items():
        if series.now > _FAILING and (yield from _in_calls(desk, service)):
            found.append(Finding(Cause.BANK, service))
        elif series.now > _FAILING:
            found.append(Finding(Cause.BAD_DEPLOY, service, FAILURES, _FAILING))
    return found


def crashes(desk: Desk, behind: Behind) -> Calls[list[Finding]]:
    if not behind:
        return []
    counter, restarts = "kube_pod_container_status_restarts_total", Counter[str]()
    query = f"sum by (container, pod) (increase({counter}[4m]))"
    for series in (yield from desk.query(query, minutes=0)):
        # A pod has its deployment's name and two suffixes.
        name = series.labels.get("pod", "").rsplit("-", 2)[0] or series.labels["container"]
        restarts[name] += round(series.now)
    return [Finding(Cause.CRASH_LOOP, name) for name, count in restarts.items() if count > 1]


def stuck_partitions(desk: Desk, behind: Behind) -> Calls[list[Finding]]:
    """One that stands still has a bad message. Many have members that never get to commit."""
    if not behind:
        return []
    still = f"({LAG} > 50 and delta({COMMITTED}[90s]) == 0)"
    counts = yield from desk.query(f"count by (consumergroup) {still}", minutes=0)
    found = []
    for series in counts:
        if (group := series.labels["consumergroup"]) in behind and series.now > 1:
            found.append(Finding(Cause.POLL_TIMEOUT, group))
        elif group in behind:
            which = still.replace(LAG, f'{LAG}{{consumergroup="{group}"}}')
            partitions = yield from desk.query(which, minutes=0)
            found += [
                Finding(Cause.POISON, group, each.labels["partition"]) for each in partitions[:1]
            ]
    return found


def skew(desk: Desk, behind: Behind) -> Calls[list[Finding]]:
    if not behind:
        return []
    rates = f"rate({END}[2m])"
    peaks = yield from desk.by("topic", f"max by (topic) ({rates}) / avg by (topic) ({rates})")
    hot = [group for group, topic in behind.items() if topic in peaks and peaks[topic].now > 2.5]
    return [Finding(Cause.HOT_MERCHANT, group) for group in hot]


def surge(desk: Desk, behind: Behind) -> Calls[list[Finding]]:
    """Shoppers open a checkout first, and bots don't. With no word from the edge, it is a sale."""
    if not behind:
        return []
    group, topic = next(iter(behind.items()))
    attempts = yield from desk.by("attempt", "rate(payment_attempts_total[1m])")
    first = attempts.get("first") or (yield from desk.by("topic", _INFLOW))[topic]
    if first.growth < 1.55:
        return []
    sessions = yield from desk.query("rate(checkout_sessions_total[1m])")
    return [Finding(Cause.BOTNET if sessions and sessions[0].growth < 1.3 else Cause.SALE, group)]


def too_few_pods(desk: Desk, behind: Behind) -> Calls[list[Finding]]:
    if not behind:
        return []
    sizes = yield from desk.by("deployment", "min_over_time(kube_deployment_spec_replicas[5m])")
    return [Finding(Cause.AUTOSCALER, name) for name, each in sizes.items() if each.growth < 0.8]


def storm(desk: Desk, behind: Behind) -> Calls[list[Finding]]:
    if not behind:
        return []
    attempts: dict[str, Series] = yield from desk.by("attempt", "rate(payment_attempts_total[1m])")
    if not attempts or attempts["retry"].now < 0.8 * attempts["first"].now:
        return []
    return [Finding(Cause.RETRY_STORM, next(iter(behind)))]


CHECKS = (slow_work, crashes, stuck_partitions, skew, surge, too_few_pods, failing_work, storm)
