"""The three ways money is laundered here, each among honest payments that resemble it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, count, islice, pairwise
from typing import NamedTuple

from aepo.domain.environments.core.draws import Draws, Span, TapeDraws
from aepo.domain.environments.core.sealed import from_fields
from aepo.domain.environments.core.task import Dice
from aepo.domain.environments.forensics.network import (
    HOURS,
    Case,
    Network,
    Transfer,
    draws_needed,
    usual_dollars,
)
from aepo.domain.environments.forensics.ports import Names

MIN_ENTITIES = 40
SUBJECT = 0
ROUTES = 2
BURST_HOURS = 72
JUST_UNDER: Span = (9_000.0, 9_950.0)

# Places in the list mean nothing once ids are dealt, so roles are simply handed out in order.
Cast = Iterator[int]
Scheme = Callable[[Cast, Draws], list[Transfer]]


class Relay(NamedTuple):
    """How each party on a route passes money on: the share, and the hours it waits."""

    kept: Span
    hours: tuple[int, int]


LAYERED = Relay((0.94, 0.99), (2, 36))
LOOPED = Relay((0.88, 0.99), (6, 96))
_SUPPLIED = Relay((0.45, 0.85), (2, 96))
_SAVED = Relay((0.94, 0.99), (130, 220))
_REFUNDED = Relay((1.0, 1.0), (6, 96))

_transfer = from_fields(Transfer)


def _route(
    parties: Sequence[int], relay: Relay, draws: Draws, *, fraud: bool = False
) -> list[Transfer]:
    waits = [0, *accumulate(draws.whole(*relay.hours) for _ in parties[2:])]
    start, dollars = draws.below(HOURS - waits[-1]), usual_dollars(draws.between((0.0, 1.8)))
    transfers = []
    for (sender, receiver), wait in zip(pairwise(parties), waits, strict=True):
        transfers.append(_transfer((sender, receiver, dollars, start + wait, fraud, False)))
        dollars *= draws.between(relay.kept)
    return transfers


def _from_subject(cast: Cast, others: int) -> list[int]:
    return [SUBJECT, *islice(cast, others)]


def structuring(cast: Cast, draws: Draws) -> list[Transfer]:
    """Cash kept just under the reporting threshold, paid in by several people in three days."""
    runners, start = list(islice(cast, draws.whole(3, 4))), draws.below(HOURS - BURST_HOURS)

    def deposit(sender: int, hour: int, *, fraud: bool = False) -> Transfer:
        return Transfer(sender, SUBJECT, draws.between(JUST_UNDER), hour, fraud, cash=True)

    transfers = [
        deposit(runners[n % len(runners)], start + draws.below(BURST_HOURS), fraud=True)
        for n in range(draws.whole(6, 9))
    ]
    shop, first_takings = next(cast), draws.below(7 * 24)
    transfers += [deposit(shop, first_takings + week * 7 * 24) for week in range(4)]
    sale = draws.below(HOURS - BURST_HOURS)
    return transfers + [
        Transfer(customer, SUBJECT, usual_dollars(draws.normal()), sale + draws.below(BURST_HOURS))
        for customer in islice(cast, 5)
    ]


def layering(cast: Cast, draws: Draws) -> list[Transfer]:
    """Two routes that hurry nearly all of a sum through intermediaries to one beneficiary."""
    beneficiary, transfers = next(cast), []
    for _ in range(ROUTES):
        parties = [*_from_subject(cast, draws.whole(3, 4)), beneficiary]
        transfers += _route(parties, LAYERED, draws, fraud=True)
    for relay, hops in ((LAYERED, 2), (LAYERED, 3), (_SUPPLIED, 4), (_SAVED, 4)):
        transfers += _route(_from_subject(cast, hops), relay, draws)
    return transfers


def round_trip(cast: Cast, draws: Draws) -> list[Transfer]:
    """Two sums that leave the subject, change hands slowly, and come back a little smaller."""
    transfers = []
    for _ in range(ROUTES):
        parties = [*_from_subject(cast, draws.whole(3, 5)), SUBJECT]
        transfers += _route(parties, LOOPED, draws, fraud=True)
    for hops in (3, 4, 5):
        transfers += _route(_from_subject(cast, hops), LOOPED, draws)
    transfers += _route([*_from_subject(cast, 1), SUBJECT], _REFUNDED, draws)
    return transfers + _route([*_from_subject(cast, 3), SUBJECT], _SUPPLIED, draws)


def open_case(scheme: Scheme, size: int, dice: Dice, names: Names) -> Case:
    tape = dice.tape(draws_needed(size))
    draws = TapeDraws(tape)
    planted = scheme(count(SUBJECT + 1), draws)
    network = Network(size, planted, tape, draws.stop(), names)
    fraud = [n for n, each in enumerate(planted) if each.fraud]
    return Case(
        network.ids[SUBJECT],
        network,
        frozenset(map(network.payment_id, fraud)),
        frozenset([network.ids[party] for n in fraud for party in planted[n][:2]]),
    )
