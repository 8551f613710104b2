"""Entities, the payments between them, and the case that holds both."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from aepo.domain.environments.core.draws import below_from, normal_from, shuffle_by
from aepo.domain.environments.core.sealed import from_fields
from aepo.domain.environments.core.task import Tape
from aepo.domain.environments.forensics.ports import Names

HOURS = 30 * 24
MAX_ENTITIES = 5_000
PAYMENTS_PER_ENTITY = 5
REPORTING_THRESHOLD = 10_000.0
OLDEST_ACCOUNT_DAYS = 3650
COUNTRIES = ("US", "GB", "DE", "IN", "SG", "AE")

_NAME_NUMBERS = 2**24
# How many draws each takes. An everyday transfer's are two each for its sender, how far on its
# receiver is, its amount and its hour.
_PER_EVERYDAY, _PER_ENTITY, _PER_PAYMENT = 8, 6, 2


class Kind(StrEnum):
    PERSON = "person"
    COMPANY = "company"


class Currency(StrEnum):
    USD = "USD"
    EUR = "EUR"
    GBP = "GBP"
    INR = "INR"


class Channel(StrEnum):
    WIRE = "wire"
    ACH = "ach"
    SWIFT = "swift"
    CRYPTO = "crypto"
    CASH_DEPOSIT = "cash_deposit"


PER_DOLLAR = {Currency.USD: 1.0, Currency.EUR: 0.92, Currency.GBP: 0.79, Currency.INR: 83.0}
_KINDS, _CHANNELS = tuple(Kind), tuple(Channel)
_CURRENCIES = (Currency.USD, Currency.USD, *Currency)


class SeenEntity(NamedTuple):
    id: str
    name: str
    kind: Kind
    country: str
    account_age_days: int
    queried: bool


class Payment(NamedTuple):
    id: str
    sender: str
    receiver: str
    amount: float
    currency: Currency
    amount_usd: float
    channel: Channel
    hour: int


class Transfer(NamedTuple):
    """A payment being planned, between entities' places in the list."""

    sender: int
    receiver: int
    dollars: float
    hour: int
    fraud: bool = False
    cash: bool = False


_entity, _payment = from_fields(SeenEntity), from_fields(Payment)


def usual_dollars(deviations: float) -> float:
    return 4_000.0 * math.exp(1.2 * deviations)


def draws_needed(size: int) -> int:
    """Enough for a network, since no scheme spends more on a payment than an everyday one does."""
    return size * (2 + _PER_ENTITY + PAYMENTS_PER_ENTITY * (_PER_EVERYDAY + 2 + _PER_PAYMENT))


@lru_cache(maxsize=8)
def _entity_ids(size: int) -> tuple[str, ...]:
    return tuple(f"E{number}" for number in range(1, size + 1))


class Network:
    """A scheme's transfers, and everyday ones up to a fixed total, which so says nothing of it.

    An investigation sees little of the network, so each part is made when it is first asked for,
    from the draws at its own place on the tape. From `start`, the tape holds the everyday
    transfers, the shuffle of the entities' ids, their details, the shuffle of the payments' ids,
    and their currencies and channels. None of those depends on who is guilty.
    """

    def __init__(
        self, size: int, planted: Sequence[Transfer], tape: Tape, start: int, names: Names
    ) -> None:
        self.size, self.total = size, size * PAYMENTS_PER_ENTITY
        self._planted, self._uniforms, self._names = planted, tape.uniforms, names
        self._everyday_at, everyday = start, self.total - len(planted)
        parties = [each[:2] for each in planted]
        self._senders, self._receivers = tape.pairs(start, _PER_EVERYDAY, size, everyday, parties)
        self._hours = [each.hour for each in planted]
        self._hours += tape.belows(start + 6, _PER_EVERYDAY, HOURS, everyday)
        ids_at = start + everyday * _PER_EVERYDAY
        self._entities_at = ids_at + 2 * (size - 1)
        numbers_at = self._entities_at + size * _PER_ENTITY
        self._payments_at = numbers_at + 2 * (self.total - 1)
        picks = tape.belows(ids_at, 2, range(size, 1, -1), size - 1)
        self.ids = shuffle_by(list(_entity_ids(size)), picks)
        self._places = dict(zip(self.ids, range(size), strict=True))
        picks = tape.belows(numbers_at, 2, range(self.total, 1, -1), self.total - 1)
        self._ranks = list(range(self.total))
        # A shuffle's swaps, made in reverse, tell where each transfer ends up.
        ranks = self._ranks
        for place, other in enumerate(reversed(picks), 1):
            ranks[place], ranks[other] = ranks[other], ranks[place]
        self._cash = sorted(ranks[n] for n, each in enumerate(planted) if each.cash)
        self._made: dict[int, Payment] = {}

    def payment_id(self, transfer: int) -> str:
        return f"T{self._ranks[transfer] + 1}"

    def entity(self, entity_id: str) -> SeenEntity:
        """As it is shown until it is queried."""
        at, names = self._entities_at + self._places[entity_id] * _PER_ENTITY, self._names
        kind, country, age, finer_age, name, finer_name = self._uniforms[at : at + _PER_ENTITY]
        is_a, number = _KINDS[int(kind * len(_KINDS))], below_from(name, finer_name, _NAME_NUMBERS)
        called = names.company(number) if is_a is _KINDS[1] else names.person(number)
        days = 30 + below_from(age, finer_age, OLDEST_ACCOUNT_DAYS - 29)
        home = COUNTRIES[int(country * len(COUNTRIES))]
        return _entity((entity_id, called, is_a, home, days, False))

    def involving(self, entity_id: str) -> list[Payment]:
        """An entity's payments, in and out, by time."""
        place = self._places[entity_id]
        return self._by_time(self._senders.places_of(place) + self._receivers.places_of(place))

    def between(self, entity_id: str, first: int, last: int, *, sent: bool) -> list[Payment]:
        """What it sent, or else received, from one hour to another, by time."""
        parties, hours = self._senders if sent else self._receivers, self._hours
        transfers = parties.places_of(self._places[entity_id])
        within = [each for each in transfers if first <= hours[each] <= last]
        return self._by_time(within) if within else []

    def payments(self) -> list[Payment]:
        """All of them, by time."""
        return self._by_time(range(self.total))

    def _by_time(self, transfers: Iterable[int]) -> list[Payment]:
        hours, ranks, made = self._hours, self._ranks, self._made
        order = sorted([(hours[each], ranks[each], each) for each in transfers])
        return [made.get(each) or self._make(each) for _, _, each in order]

    def _make(self, transfer: int) -> Payment:
        uniforms, rank = self._uniforms, self._ranks[transfer]
        if (everyday := transfer - len(self._planted)) < 0:
            _, _, dollars, _, _, cash = self._planted[transfer]
        else:
            at = self._everyday_at + everyday * _PER_EVERYDAY
            dollars, cash = usual_dollars(normal_from(uniforms[at + 4], uniforms[at + 5])), False
        if cash:
            currency, channel = Currency.USD, Channel.CASH_DEPOSIT
        else:
            # Cash takes no draws.
            at = self._payments_at + (rank - bisect_left(self._cash, rank)) * _PER_PAYMENT
            currency = _CURRENCIES[int(uniforms[at] * len(_CURRENCIES))]
            channel = _CHANNELS[int(uniforms[at + 1] * len(_CHANNELS))]
        rate, in_dollars = PER_DOLLAR[currency], round(dollars, 2)
        amount = in_dollars if rate == 1.0 else round(dollars * rate, 2)
        sender = self.ids[self._senders.numbers[transfer]]
        receiver, hour = self.ids[self._receivers.numbers[transfer]], self._hours[transfer]
        payment = self._made[transfer] = _payment(
            (f"T{rank + 1}", sender, receiver, amount, currency, in_dollars, channel, hour)
        )
        return payment


class Case(NamedTuple):
    subject: str
    network: Network
    fraud: frozenset[str]
    fraud_entities: frozenset[str]
