"""A case file as Gymnasium's array.

Joining rows that were packed once is several times quicker than converting each number every step.
"""

import math
from functools import lru_cache
from itertools import count, islice, repeat
from operator import itemgetter
from struct import Struct, pack
from typing import NamedTuple

import numpy as np

from aepo.adapters.schemas.sealed import one_hot
from aepo.application.arrays import Features
from aepo.domain.environments.core.draws import unit
from aepo.domain.environments.core.sealed import from_fields
from aepo.domain.environments.forensics.inquiry import SHOWN_ENTITIES, SHOWN_PAYMENTS
from aepo.domain.environments.forensics.network import (
    HOURS,
    OLDEST_ACCOUNT_DAYS,
    Channel,
    Currency,
    Kind,
    Payment,
    SeenEntity,
)
from aepo.domain.environments.forensics.task import CaseFile

_ABOUT_THE_CASE, _ABOUT_AN_ENTITY, _ABOUT_A_PAYMENT = 5, 6, 8 + len(Channel) + len(Currency)
_FIRST_PAYMENT = _ABOUT_THE_CASE + SHOWN_ENTITIES * _ABOUT_AN_ENTITY
WIDTH = _FIRST_PAYMENT + SHOWN_PAYMENTS * _ABOUT_A_PAYMENT

_DIGITS_AT_FULL_SCALE = 7
# The columns that are marked after the rows are joined.
_SUBJECT, _ENTITY_CITED = 1, 5
_TRACED, _FLAGGED, _CITED = 5, 6, 7
# A page each for a few environments.
_ROWS_KEPT = 512

_ID = itemgetter(0)
_COMPANY = Kind.COMPANY
_FLOAT32 = np.dtype(np.float32)
_pack_case = Struct("5f").pack_into
_pack_entity, _pack_payment = Struct("6f").pack, Struct("2f12x").pack
_NO_CASE, _NO_ENTITY = bytes(4 * _ABOUT_THE_CASE), bytes(4 * _ABOUT_AN_ENTITY)
_PRESENT = pack("f", 1.0)
# How a payment names each party: by its slot on the page, if it has one.
_ELSEWHERE, *_SLOTS = (pack("f", n / SHOWN_ENTITIES) for n in range(SHOWN_ENTITIES + 1))
_ONE_HOT = {
    (channel, currency): pack(
        "9f", *one_hot(channel, list(Channel)), *one_hot(currency, list(Currency))
    )
    for channel in Channel
    for currency in Currency
}


@lru_cache(_ROWS_KEPT)
def _entity_row(entity: SeenEntity) -> bytes:
    age = entity.account_age_days / OLDEST_ACCOUNT_DAYS
    return _pack_entity(1.0, 0.0, entity.kind is _COMPANY, age, entity.queried, 0.0)


@lru_cache(_ROWS_KEPT)
def _payment_row(payment: Payment) -> bytes:
    """What follows its parties' slots."""
    _, _, _, _, currency, dollars, channel, hour = payment
    size = unit(math.log10(dollars) / _DIGITS_AT_FULL_SCALE)
    return _pack_payment(size, hour / HOURS) + _ONE_HOT[channel, currency]


class Page(NamedTuple):
    entities: tuple[SeenEntity, ...]
    payments: tuple[Payment, ...]
    packed: bytes
    """The whole array, with nothing about the case and no marks."""
    entity_ids: list[str]
    payment_rows: dict[str, int]


_page = from_fields(Page)


def _page_of(entities: tuple[SeenEntity, ...], payments: tuple[Payment, ...]) -> Page:
    entity_ids = list(map(_ID, entities))
    slot_of = dict(zip(entity_ids, _SLOTS, strict=False)).get
    ids, senders, receivers = islice(zip(*payments, strict=True), 3) if payments else ((), (), ())
    parts = [_PRESENT] * (4 * len(payments))
    parts[1::4] = map(slot_of, senders, repeat(_ELSEWHERE))
    parts[2::4] = map(slot_of, receivers, repeat(_ELSEWHERE))
    parts[3::4] = map(_payment_row, payments)
    parts[:0] = _NO_CASE, *map(_entity_row, entities), _NO_ENTITY * (SHOWN_ENTITIES - len(entities))
    packed = b"".join(parts).ljust(4 * WIDTH, b"\0")
    rows = dict(zip(ids, count()))
    return _page((entities, payments, packed, entity_ids, rows))


class CaseFeatures:
    """It keeps the last page, which a flag or an analysis leaves as it was."""

    def __init__(self) -> None:
        self._last = _page_of((), ())

    def page(self, file: CaseFile) -> Page:
        page = self._last
        if page.payments != file.transactions or page.entities != file.entities:
            page = self._last = _page_of(file.entities, file.transactions)
        return page

    def __call__(self, file: CaseFile) -> Features:
        _, subject, _, _, _, traced, flagged, findings, stats, steps, left = file
        entities, payments, all_entities, all_payments, _, page, pages = stats
        _, _, unmarked, entity_ids, payment_rows = self.page(file)
        packed, limit = bytearray(unmarked), steps + left
        found = entities / all_entities, payments / all_payments
        _pack_case(packed, 0, steps / limit, len(flagged) / limit, *found, (page - 1) / pages)
        cells = memoryview(packed).cast("f")
        payment_marks = [(_TRACED, traced), (_FLAGGED, flagged)]
        entity_marks = [(_SUBJECT, subject)]
        for _, cited_entities, cited_payments in findings:
            payment_marks.append((_CITED, cited_payments))
            entity_marks += zip(repeat(_ENTITY_CITED), cited_entities)
        for column, ids in payment_marks:
            for each in ids:
                if each in payment_rows:
                    cells[_FIRST_PAYMENT + payment_rows[each] * _ABOUT_A_PAYMENT + column] = 1.0
        for column, each in entity_marks:
            if each in entity_ids:
                cells[_ABOUT_THE_CASE + entity_ids.index(each) * _ABOUT_AN_ENTITY + column] = 1.0
        return np.frombuffer(packed, _FLOAT32)
