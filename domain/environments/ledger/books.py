"""A double-entry ledger in cents, the faults planted in it, and how an audit sees them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from aepo.domain.environments.core.draws import Draws

FEE_PER_THOUSAND = 25

# The memo, the account debited, the account credited, and whether a fee is split off.
_TEMPLATES = (
    ("card capture", "acquirer_receivable", "merchant_payable", True),
    ("UPI capture", "bank", "merchant_payable", True),
    ("acquirer settlement", "bank", "acquirer_receivable", False),
    ("merchant payout", "merchant_payable", "bank", False),
    ("refund", "merchant_payable", "acquirer_receivable", False),
)


class Leg(NamedTuple):
    """Debits are positive and credits negative, so a sound entry sums to zero."""

    account: str
    amount: int


Legs = tuple[Leg, ...]


class Entry(NamedTuple):
    """As its source document has it. A retry's document posts nothing: it has no legs."""

    id: int
    reference: str
    memo: str
    legs: Legs


class Symptom(StrEnum):
    UNBALANCED = "unbalanced"
    MISSING_LEG = "missing_leg"
    REPEATED_REFERENCE = "repeated_reference"


class Suspect(NamedTuple):
    """An entry as it is posted, where that differs from its source document."""

    entry_id: int
    reference: str
    memo: str
    symptom: Symptom
    legs: Legs
    imbalance: int


class Dependency(NamedTuple):
    """Fixing an entry while its prerequisite is faulty spreads a bad figure to its dependants."""

    prerequisite: int
    dependants: tuple[int, ...]
    delay: int
    slip: int


class Books(NamedTuple):
    entries: tuple[Entry, ...]
    planted: tuple[Suspect, ...]
    dependencies: Mapping[int, Dependency]


class Tangle(NamedTuple):
    share: float = 0.0
    """Of the faults, how many have a prerequisite."""
    dependants: int = 0
    longest_delay: int = 0


def audited(entry: Entry, posted: Legs) -> Suspect:
    if not entry.legs:
        symptom = Symptom.REPEATED_REFERENCE
    else:
        symptom = Symptom.MISSING_LEG if len(posted) < len(entry.legs) else Symptom.UNBALANCED
    imbalance = sum(leg.amount for leg in posted)
    return Suspect(entry.id, entry.reference, entry.memo, symptom, posted, imbalance)


def misstated(entry: Entry, slip: int) -> Suspect:
    debit, *credits = entry.legs
    return audited(entry, (Leg(debit.account, debit.amount + slip), *credits))


def _sound_entry(entry_id: int, draws: Draws) -> Entry:
    memo, debited, credited, has_fee = draws.choice(_TEMPLATES)
    amount = draws.whole(500, 250_000)
    fee = amount * FEE_PER_THOUSAND // 1000 if has_fee else 0
    legs = (Leg(debited, amount), Leg(credited, fee - amount), Leg("fee_revenue", -fee))
    return Entry(entry_id, f"PAY-{draws.below(16**8):08X}", memo, legs if fee else legs[:2])


def _slip(draws: Draws) -> int:
    return draws.whole(1, 9_999)


def write_books(size: int, error_rate: float, tangle: Tangle, draws: Draws) -> Books:
    entries = [_sound_entry(entry_id, draws) for entry_id in range(size)]
    order, fault_count = draws.shuffled(range(size)), max(1, round(size * error_rate))
    faulty, sound = order[:fault_count], order[fault_count:]
    unspoilt, planted = set(sound), []
    for entry_id in faulty:
        entry, kind = entries[entry_id], draws.below(3)
        if kind == 0 and entry_id - 1 in unspoilt:
            original = entries[entry_id - 1]
            entries[entry_id] = original._replace(id=entry_id, legs=())
            planted.append(audited(entries[entry_id], original.legs))
        elif kind == 1:
            planted.append(audited(entry, entry.legs[:-1]))
        else:
            planted.append(misstated(entry, _slip(draws)))

    # A prerequisite comes earlier in `faulty`, so some order of fixes is always safe.
    dependencies = {}
    for place in range(max(1, fault_count - round(fault_count * tangle.share)), fault_count):
        dependants = tuple(sound.pop() for _ in range(min(tangle.dependants, len(sound))))
        delay = draws.whole(0, tangle.longest_delay)
        dependencies[faulty[place]] = Dependency(
            faulty[draws.below(place)], dependants, delay, _slip(draws)
        )
    return Books(tuple(entries), tuple(draws.shuffled(planted)), dependencies)
