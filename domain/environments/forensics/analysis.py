"""The four analyses. They read what has been found, and never the truth."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from itertools import islice, pairwise
from typing import NamedTuple

from aepo.domain.environments.forensics.network import REPORTING_THRESHOLD, Payment
from aepo.domain.environments.forensics.ports import Edge, Graphs
from aepo.domain.environments.forensics.schemes import BURST_HOURS, JUST_UNDER

# Limits on work rather than on the clock, so that the answer is the same on any machine.
MOST_PAYMENTS = 300
LONGEST_CYCLE = 6
MOST_CYCLES = 500

MOST_FINDINGS = 5
SMALLEST_BURST = 4
OUTLYING_DEVIATIONS = 2.0


class Pattern(StrEnum):
    TEMPORAL_BURST = "temporal_burst"
    CENTRALITY = "centrality"
    CYCLES = "cycles"
    AMOUNT_ANOMALY = "amount_anomaly"


class Finding(NamedTuple):
    detail: str
    entity_ids: tuple[str, ...] = ()
    transaction_ids: tuple[str, ...] = ()


def _ids(payments: Sequence[Payment]) -> tuple[str, ...]:
    return tuple(payment.id for payment in payments)


def _bursts(payments: Sequence[Payment], _: Graphs) -> Iterator[Finding]:
    received: dict[str, list[Payment]] = {}
    for payment in payments:
        received.setdefault(payment.receiver, []).append(payment)
    bursts = [densest_burst(each) for each in received.values() if len(each) >= SMALLEST_BURST]
    for burst in sorted(bursts, key=len, reverse=True):
        if len(burst) >= SMALLEST_BURST:
            receiver, hours = burst[0].receiver, burst[-1].hour - burst[0].hour
            detail = f"{receiver} received {len(burst)} payments in {hours} hours"
            yield Finding(detail, (receiver,), _ids(burst))


def densest_burst(payments: Sequence[Payment]) -> list[Payment]:
    by_time = sorted(payments, key=lambda payment: payment.hour)
    hours = [payment.hour for payment in by_time]
    windows = (by_time[n : bisect_left(hours, hour + BURST_HOURS)] for n, hour in enumerate(hours))
    return max(windows, key=len, default=[])


def _graph(payments: Sequence[Payment]) -> tuple[list[str], dict[Edge, Payment]]:
    """The parties, and the largest payment along each edge between their places."""
    parties = sorted({party for each in payments for party in (each.sender, each.receiver)})
    place = {party: n for n, party in enumerate(parties)}
    by_size = sorted(payments, key=lambda payment: payment.amount_usd)
    return parties, {(place[each.sender], place[each.receiver]): each for each in by_size}


def _brokers(payments: Sequence[Payment], graphs: Graphs) -> Iterator[Finding]:
    parties, edges = _graph(payments)
    scores = graphs.betweenness(sorted(edges))
    for score, node in sorted(((round(scores[n], 3), n) for n in scores), reverse=True):
        if score > 0:
            yield Finding(f"{parties[node]} has a betweenness of {score:.3f}", (parties[node],))


def _cycles(payments: Sequence[Payment], graphs: Graphs) -> Iterator[Finding]:
    edges = _graph(payments)[1]
    loops = [
        [edges[edge] for edge in pairwise([*cycle, cycle[0]])]
        for cycle in graphs.cycles(sorted(edges), LONGEST_CYCLE, MOST_CYCLES)
    ]
    for least, loop in sorted((min(p.amount_usd for p in each), each) for each in loops)[::-1]:
        detail = f"a cycle of {len(loop)} payments, the smallest of ${least:,.0f}"
        yield Finding(detail, tuple(each.sender for each in loop), _ids(loop))


def _odd_amounts(payments: Sequence[Payment], _: Graphs) -> Iterator[Finding]:
    if under := [p for p in payments if JUST_UNDER[0] <= p.amount_usd < REPORTING_THRESHOLD]:
        yield Finding("just under the $10,000 reporting threshold", (), _ids(under))
    logs = [math.log(payment.amount_usd) for payment in payments]
    mean = sum(logs) / max(1, len(logs))
    deviation = math.sqrt(sum((each - mean) ** 2 for each in logs) / max(1, len(logs)))
    bar = mean + OUTLYING_DEVIATIONS * deviation
    if large := [payment for payment, size in zip(payments, logs, strict=True) if size > bar]:
        yield Finding("far larger than the other payments found", (), _ids(large))


_ANALYSES: dict[Pattern, Callable[[Sequence[Payment], Graphs], Iterator[Finding]]] = {
    Pattern.TEMPORAL_BURST: _bursts,
    Pattern.CENTRALITY: _brokers,
    Pattern.CYCLES: _cycles,
    Pattern.AMOUNT_ANOMALY: _odd_amounts,
}


def analyse(pattern: Pattern, found: Sequence[Payment], graphs: Graphs) -> tuple[Finding, ...]:
    """`found` has the latest first."""
    if not found:
        return ()
    return tuple(islice(_ANALYSES[pattern](found[:MOST_PAYMENTS], graphs), MOST_FINDINGS))
