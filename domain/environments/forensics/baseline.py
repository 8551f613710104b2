"""An investigator who knows each scheme's shape, and follows the largest payments first."""

from collections.abc import Generator, Iterator
from typing import cast

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.forensics import schemes
from aepo.domain.environments.forensics.analysis import densest_burst
from aepo.domain.environments.forensics.inquiry import Probe, Verb
from aepo.domain.environments.forensics.network import REPORTING_THRESHOLD, Channel, Payment
from aepo.domain.environments.forensics.task import CaseFile, ForensicsTask

_SHORTEST_ROUTE, _LONGEST_ROUTE = 4, 6


class Investigator:
    """Plays one episode. Its plan is a generator, which reads the latest case file as it goes."""

    _file: CaseFile

    def __init__(self, task: AnyTask) -> None:
        self._scheme = cast(ForensicsTask, task).scheme
        self._suspects: dict[str, None] = {}
        self._plan = self._investigate()

    def __call__(self, file: CaseFile) -> Probe:
        self._file = file
        submit = Probe(Verb.SUBMIT_REPORT)
        return next(self._plan, submit) if file.steps_remaining > 1 else submit

    def _investigate(self) -> Iterator[Probe]:
        subject = self._file.subject_id
        yield Probe(Verb.QUERY_ENTITY, subject)
        if self._scheme is schemes.structuring:
            yield from self._flag(self._split_deposits())
        else:
            yield from self._follow_outflows()
        yield from (Probe(Verb.QUERY_ENTITY, each) for each in self._suspects if each != subject)

    def _flag(self, payments: list[Payment]) -> Iterator[Probe]:
        for payment in payments:
            self._suspects |= {payment.sender: None, payment.receiver: None}
            if payment.id not in self._file.flagged:
                yield Probe(Verb.FLAG_SUSPICIOUS, payment.id)

    def _split_deposits(self) -> list[Payment]:
        deposits = [
            each
            for each in self._file.transactions
            if each.receiver == self._file.subject_id
            and each.channel is Channel.CASH_DEPOSIT
            and schemes.JUST_UNDER[0] <= each.amount_usd < REPORTING_THRESHOLD
        ]
        burst = densest_burst(deposits)
        regulars = {each.sender for each in deposits if each not in burst}
        return [each for each in burst if each.sender not in regulars]

    def _follow_outflows(self) -> Iterator[Probe]:
        subject, looping = self._file.subject_id, self._scheme is schemes.round_trip
        outflows = [each for each in self._file.transactions if each.sender == subject]
        routes_left = schemes.ROUTES
        for first in sorted(outflows, key=lambda each: -each.amount_usd):
            route = yield from self._follow(first, schemes.LOOPED if looping else schemes.LAYERED)
            if len(route) >= _SHORTEST_ROUTE and (route[-1].receiver == subject) == looping:
                yield from self._flag(route)
                if not (routes_left := routes_left - 1):
                    return

    def _follow(
        self, first: Payment, relay: schemes.Relay
    ) -> Generator[Probe, None, list[Payment]]:
        route = [first]
        while len(route) < _LONGEST_ROUTE and (last := route[-1]).receiver != first.sender:
            yield Probe(Verb.TRACE_TRANSACTION, last.id)
            onward = [
                each
                for each in self._file.transactions
                if each.sender == last.receiver
                and 0 < each.hour - last.hour <= relay.hours[1]
                and relay.kept[0] <= each.amount_usd / last.amount_usd <= 1.0
            ]
            if not onward:
                break
            route.append(onward[0])
        return route
