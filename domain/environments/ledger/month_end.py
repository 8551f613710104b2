"""Month end: every batch must be fixed in the same hidden order, on a budget with no slack."""

from dataclasses import dataclass
from itertools import pairwise

from aepo.domain.environments.core.draws import Draws, unit
from aepo.domain.environments.core.task import Dice, TimeStep
from aepo.domain.environments.ledger.books import (
    Books,
    Dependency,
    Entry,
    Leg,
    Tangle,
    audited,
    misstated,
)
from aepo.domain.environments.ledger.repair import Repair, Workbench
from aepo.domain.environments.ledger.task import Audit, LedgerTask

FAULTS_PER_BATCH = 4

# The memo, the account debited and the account credited. A batch has one entry of each, in order.
KINDS = (
    ("capture", "acquirer_receivable", "merchant_payable"),
    ("fee", "merchant_payable", "fee_revenue"),
    ("refund", "merchant_payable", "acquirer_receivable"),
    ("chargeback", "dispute_losses", "acquirer_receivable"),
    ("reserve", "merchant_payable", "rolling_reserve"),
    ("settlement", "bank", "acquirer_receivable"),
    ("payout", "merchant_payable", "bank"),
)


class BatchAudit(Audit):
    """An audit in which a suspect's id tells its batch and its kind."""

    __slots__ = ()


def batch_and_kind(entry_id: int) -> tuple[int, int]:
    return divmod(entry_id, len(KINDS))


def _entry(entry_id: int, draws: Draws) -> Entry:
    batch, kind = batch_and_kind(entry_id)
    (memo, debited, credited), amount = KINDS[kind], 500 + int(250_000 * draws.uniform())
    legs = Leg(debited, amount), Leg(credited, -amount)
    return Entry(entry_id, f"BATCH-{batch:06}", memo, legs)


def write_batches(size: int, error_rate: float, dependants: int, draws: Draws) -> Books:
    """Which entries are faulty, and how, is drawn with no regard to the order."""
    order = draws.shuffled(range(len(KINDS)))
    entries = tuple([_entry(entry_id, draws) for entry_id in range(size)])
    batches = [range(size)[at : at + len(KINDS)] for at in range(0, size, len(KINDS))]
    left = max(1, round(size * error_rate))
    in_each, groups = max(FAULTS_PER_BATCH, -(-left // len(batches))), []
    for batch in draws.shuffled(batches):
        if left:
            groups.append(draws.shuffled(batch)[: min(in_each, left)])
            left -= len(groups[-1])
    faulty = {each for group in groups for each in group}
    planted = [
        audited(entry, entry.legs[:-1])
        if draws.chance(0.5)
        else misstated(entry, draws.whole(1, 9_999))
        for entry in entries
        if entry.id in faulty
    ]
    sound, dependencies = draws.shuffled(n for n in range(size) if n not in faulty), {}
    for group in groups:
        group.sort(key=lambda entry_id: order.index(batch_and_kind(entry_id)[1]))
        for prerequisite, entry_id in pairwise(group):
            harmed = tuple(sound.pop() for _ in range(min(dependants, len(sound))))
            dependencies[entry_id] = Dependency(prerequisite, harmed, 0, draws.whole(1, 9_999))
    return Books(entries, tuple(planted), dependencies)


def _removed(bench: Workbench) -> float:
    return 1.0 - bench.errors / len(bench.books.planted)


@dataclass(frozen=True, kw_only=True)
class MonthEndTask(LedgerTask):
    def start(self, dice: Dice) -> TimeStep[Workbench, Audit]:
        size, dependants = self.num_transactions, self.tangle.dependants
        books = write_batches(size, self.error_probability, dependants, Draws(dice))
        return self.moment(Workbench(books, books.planted, len(books.planted)))

    def step(self, state: Workbench, action: Repair, dice: Dice) -> TimeStep[Workbench, Audit]:
        after = self.worked(state, action)[0]
        # Damage shows at once, so the observation already tells what is paid here.
        return self.settled(after, _removed(state), _removed(after))

    def observe(self, state: Workbench) -> Audit:
        return BatchAudit(*super().observe(state))

    def grade(self, state: Workbench) -> float:
        return unit(_removed(state))


MONTH_END = MonthEndTask(
    name="month-end",
    summary="Work out the order that every batch must be fixed in, from few mistakes.",
    max_steps=250,
    pass_mark=0.65,
    num_transactions=140,
    error_probability=2 / 7,
    budget=400.0,
    tangle=Tangle(share=0.75, dependants=3),
)
