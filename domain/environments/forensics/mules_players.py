"""A runbook for the mule ring, and a player that weighs every hop."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from math import prod

from aepo.domain.environments.core.draws import Span
from aepo.domain.environments.forensics import mules
from aepo.domain.environments.forensics.inquiry import Probe, Verb
from aepo.domain.environments.forensics.network import HOURS, Payment, usual_dollars
from aepo.domain.environments.forensics.task import CaseFile

Hop = tuple[float, float]
"""The share that an intermediary passed on, and the hours that it waited."""

_LENGTH = mules.INTERMEDIARIES + 1
# Cents and hours are rounded, so a hop can stray a little further than the scatter.
_HABITS = (mules.PASSED_ON, mules.SHARE_SCATTER + 1e-4), (mules.WAIT, mules.WAIT_SCATTER + 0.5)
_LATEST_START = HOURS - mules.INTERMEDIARIES * (mules.WAIT[1] + mules.WAIT_SCATTER)


def _hops(route: Sequence[Payment]) -> tuple[Hop, ...]:
    return tuple((b.amount_usd / a.amount_usd, b.hour - a.hour) for a, b in pairwise(route))


def _room(values: Sequence[float], habits: Span, scatter: float) -> float:
    """The share of habits that could give all of these values."""
    span = min(habits[1], min(values) + scatter) - max(habits[0], max(values) - scatter)
    return max(0.0, span) / (habits[1] - habits[0])


@lru_cache(maxsize=4096)
def _fit(hops: tuple[Hop, ...]) -> float:
    """How much likelier these hops are from one habit than from a habit each. 0 if impossible."""
    ratio = 1.0
    for values, limits in zip(zip(*hops, strict=True), _HABITS, strict=False):
        if not (together := _room(values, *limits)):
            return 0.0
        ratio *= together / prod(_room([each], *limits) for each in values)
    return ratio


class _Tracer(ABC):
    """Keeps the routes that leave the subject, each as far as it has been traced."""

    def __init__(self) -> None:
        self.routes: list[list[Payment]] = []
        self._tracing: list[Payment] = []

    @abstractmethod
    def choose(self, file: CaseFile) -> Probe: ...

    def __call__(self, file: CaseFile) -> Probe:
        if file.step_count == 0:
            return Probe(Verb.QUERY_ENTITY, file.subject_id)
        if file.step_count == 1:
            least, most = usual_dollars(-1.0), usual_dollars(1.8)
            self.routes = [
                [each]
                for each in file.transactions
                if each.sender == file.subject_id
                and each.hour < _LATEST_START
                and least <= each.amount_usd <= most
            ]
        if route := self._tracing:
            onward = [
                each
                for each in file.transactions
                if each.sender == route[-1].receiver and _fit(_hops([route[-1], each]))
            ]
            if onward:
                route.append(max(onward, key=lambda each: _fit(_hops([*route, each]))))
            else:
                self.routes.remove(route)
        self._tracing = []
        return self.choose(file)

    def trace(self, route: list[Payment]) -> Probe:
        self._tracing = route
        return Probe(Verb.TRACE_TRANSACTION, route[-1].id)


def _unflagged(routes: Sequence[Sequence[Payment]], file: CaseFile) -> list[str]:
    return [each.id for route in routes for each in route if each.id not in file.flagged]


class MulesRunbook(_Tracer):
    """Follows one route at a time, and drops it at the first hop that breaks its pattern. Once it
    has flagged a route, the others must keep to that route's pattern from their first hop."""

    def choose(self, file: CaseFile) -> Probe:
        whole = [each for each in self.routes if len(each) == _LENGTH and _fit(_hops(each))]
        pattern = _hops(whole[0]) if whole else ()
        fitting = [each for each in self.routes if _fit((*pattern, *_hops(each)))]
        to_flag = _unflagged([each for each in fitting if len(each) > 3 - len(pattern[:2])], file)
        unfinished = [each for each in fitting if len(each) < _LENGTH]
        done = sum(each in fitting for each in whole) == mules.GUILTY_ROUTES
        if unfinished and not done and file.steps_remaining > len(to_flag):
            return self.trace(max(unfinished, key=len))
        return Probe(Verb.FLAG_SUSPICIOUS, to_flag[0]) if to_flag else Probe(Verb.SUBMIT_REPORT)


class MulesBayesian(_Tracer):
    """Keeps the odds of each set of guilty routes. Once a whole route looks guilty, it queries the
    far end, and matches what arrived there with what left the subject."""

    UNTRACED, DEPTH, QUERY_FROM, FLAG_FROM = 0.8, 2.0, 0.4, 0.55
    IF_MATCHED, IF_UNMATCHED, IF_JOINED = 14.0, 0.01, 200.0

    def __init__(self) -> None:
        super().__init__()
        self._arrivals: dict[str, list[Payment]] = {}
        self._queried = ""

    def trace(self, route: list[Payment]) -> Probe:
        """A query finds the next hop too, and earns the bonus if the entity is guilty."""
        super().trace(route)
        return Probe(Verb.QUERY_ENTITY, route[-1].receiver)

    def _could_end_in(self, route: list[Payment], last: Payment, pattern: tuple[Hop, ...]) -> bool:
        tail, hops = route[-1], _LENGTH - len(route)
        mean = (last.amount_usd / tail.amount_usd) ** (1 / hops), (last.hour - tail.hour) / hops
        return _fit((*pattern, mean)) > 0

    def _odds(self, ring: Sequence[list[Payment]]) -> float:
        pattern = tuple(hop for route in ring for hop in _hops(route))
        ends = [route[-1].receiver for route in ring if len(route) == _LENGTH]
        if len(set(ends)) > 1 or not (odds := _fit(pattern)):
            return 0.0
        odds *= self.IF_JOINED ** len(ends[1:])
        for route in (each for each in ring if len(each) < _LENGTH):
            # A payment that has not been traced may be an everyday one, which leads nowhere.
            odds *= self.UNTRACED if len(route) == 1 else 1.0
            if ends and ends[0] in self._arrivals:
                matched = any(
                    self._could_end_in(route, a, pattern) for a in self._arrivals[ends[0]]
                )
                odds *= self.IF_MATCHED if matched else self.IF_UNMATCHED
        return odds

    def _ranked(self) -> list[tuple[float, list[Payment]]]:
        """Each route with its chance of guilt, the likeliest first."""
        odds, total = [0.0] * len(self.routes), 1e-12
        for ring in combinations(range(len(odds)), mules.GUILTY_ROUTES):
            total += (weight := self._odds([self.routes[n] for n in ring]))
            for n in ring:
                odds[n] += weight
        chances = (each / total for each in odds)
        return sorted(zip(chances, self.routes, strict=True), key=lambda each: -each[0])

    def choose(self, file: CaseFile) -> Probe:
        if end := self._queried:
            self._arrivals[end] = [each for each in file.transactions if each.receiver == end]
            self._queried = ""
        for route in self.routes:
            for last in (each for found in self._arrivals.values() for each in found):
                if len(route) == _LENGTH - 1 and last.sender == route[-1].receiver:
                    route.append(last)
        ranked = self._ranked()
        to_flag = _unflagged([route for chance, route in ranked if chance > self.FLAG_FROM], file)
        unfinished = [each for each in ranked if each[0] > 0 and len(each[1]) < _LENGTH]
        if unfinished and file.steps_remaining > len(to_flag):
            for chance, route in ranked:
                end = route[-1].receiver
                if len(route) == _LENGTH and chance > self.QUERY_FROM and end not in self._arrivals:
                    self._queried = end
                    return Probe(Verb.QUERY_ENTITY, end)
            # A route that is nearly finished settles more, sooner.
            _, route = max(unfinished, key=lambda each: each[0] * self.DEPTH ** len(each[1]))
            return self.trace(route)
        return Probe(Verb.FLAG_SUSPICIOUS, to_flag[0]) if to_flag else Probe(Verb.SUBMIT_REPORT)


class FlagAnyRoute(_Tracer):
    """Follows routes to their ends and flags each, without comparing one hop with another."""

    def choose(self, file: CaseFile) -> Probe:
        whole = [each for each in self.routes if len(each) == _LENGTH]
        if to_flag := _unflagged(whole, file):
            return Probe(Verb.FLAG_SUSPICIOUS, to_flag[0])
        unfinished = [each for each in self.routes if len(each) < _LENGTH]
        return self.trace(max(unfinished, key=len)) if unfinished else Probe(Verb.SUBMIT_REPORT)
