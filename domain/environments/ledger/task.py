"""Ledger repair's three scenarios, their reward and their grader."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from aepo.domain.environments.core.draws import Draws, unit
from aepo.domain.environments.core.sealed import SealedTask, share
from aepo.domain.environments.core.task import Dice, Ratio, TimeStep
from aepo.domain.environments.ledger.books import Suspect, Tangle, write_books
from aepo.domain.environments.ledger.repair import (
    COSTS,
    Operation,
    Repair,
    Workbench,
    carry_out,
    surface_damage,
)

MAX_TRANSACTIONS = 10_000
LISTED_SUSPECTS = 50
CONSISTENT, OVER_BUDGET = "consistent", "over_budget"

EVERY_ACTION, PROGRESS, CONSISTENCY_BONUS, OVERSPENDING = -0.5, 10.0, 50.0, -20.0
FOR_OPERATION = {Operation.FIX: 0.0, Operation.REVERT: -3.0, Operation.SKIP: -1.0}
REWARD_RANGE = (
    EVERY_ACTION + FOR_OPERATION[Operation.REVERT] + OVERSPENDING,
    EVERY_ACTION + PROGRESS + CONSISTENCY_BONUS,
)


class Audit(NamedTuple):
    error_ratio: float
    total_cost: int
    actions_taken: int
    num_transactions: int
    num_errors: int
    budget: float
    max_steps: int
    revertible_entry: int | None
    suspects: tuple[Suspect, ...]


def _money(cents: int) -> str:
    return f"{cents / 100:+,.2f}"


@dataclass(frozen=True, kw_only=True)
class LedgerTask(SealedTask[Workbench, Audit]):
    env = "ledger"
    num_transactions: int
    error_probability: float
    budget: float
    tangle: Tangle

    def options(self) -> Mapping[str, Any]:
        names = ("num_transactions", "error_probability", "budget", "max_steps")
        return {name: getattr(self, name) for name in names}

    def start(self, dice: Dice) -> TimeStep[Workbench, Audit]:
        books = write_books(self.num_transactions, self.error_probability, self.tangle, Draws(dice))
        return self.moment(Workbench(books, books.planted, len(books.planted)))

    def step(self, state: Workbench, action: Repair, dice: Dice) -> TimeStep[Workbench, Audit]:
        return self.moment(*self.worked(state, action))

    def worked(self, state: Workbench, action: Repair) -> tuple[Workbench, float]:
        done = carry_out(state, action)
        step, cost = state.step + 1, state.cost + COSTS[action.operation]
        reward = EVERY_ACTION + FOR_OPERATION[action.operation]
        if cost > self.budget:
            refused = state._replace(step=step, cost=cost, ending=OVER_BUDGET)
            return refused, reward + OVERSPENDING
        after = surface_damage(done._replace(step=step, cost=cost))
        # Only a new low is paid, or fixing, reverting and fixing again would be an income.
        if action.operation is Operation.FIX and len(after.suspects) < state.fewest_errors:
            after, reward = after._replace(fewest_errors=len(after.suspects)), reward + PROGRESS
        if not after.errors:
            after, reward = after._replace(ending=CONSISTENT), reward + CONSISTENCY_BONUS
        return after, reward

    def observe(self, state: Workbench) -> Audit:
        return Audit(
            len(state.suspects) / self.num_transactions,
            state.cost,
            state.step,
            self.num_transactions,
            len(state.suspects),
            self.budget,
            self.max_steps,
            state.fixes[-1].before.entry_id if state.fixes else None,
            state.suspects[:LISTED_SUSPECTS],
        )

    def describe(self, observation: Audit) -> list[str]:
        return [
            f"{observation.num_errors} of {observation.num_transactions} entries suspect"
            f"  spent ${observation.total_cost:,} of ${observation.budget:,.10g}",
            *(
                f"{'>' if place == 0 else ' '}{each.entry_id:>4} {each.reference} {each.memo:<20}"
                f"{each.symptom.replace('_', ' '):<19}off by {_money(each.imbalance)}"
                for place, each in enumerate(observation.suspects)
            ),
        ]

    def truth(self, state: Workbench) -> dict[str, Any]:
        return {
            "planted_faults": sorted(each.entry_id for each in state.books.planted),
            "dependencies": [
                {"entry_id": entry_id, **each._asdict(), "dependants": list(each.dependants)}
                for entry_id, each in state.books.dependencies.items()
            ],
            "pending_damage": [each.suspect.entry_id for each in state.pending],
            "overcorrections": state.overcorrections,
        }

    def parts(self, state: Workbench) -> dict[str, float]:
        return {
            "consistency": unit(1.0 - state.errors / len(state.books.planted)),
            "cost_efficiency": unit(1.0 - state.cost / self.budget),
            "action_efficiency": 1.0 - state.step / self.max_steps,
            "stability": 1.0 - share(state.overcorrections, state.step),
        }

    def grade(self, state: Workbench) -> float:
        consistency, cost, actions, stability = self.parts(state).values()
        # Thrift counts only as far as the work got done, or doing nothing would earn 0.45.
        return consistency * (0.40 + 0.35 * cost + 0.15 * actions + 0.10 * stability)

    def measure(self, state: Workbench) -> Mapping[str, Ratio]:
        parts = {f"{name}_share": Ratio(value) for name, value in self.parts(state).items()}
        return {"repair_rate": Ratio(float(state.ending == CONSISTENT)), **parts}


LEDGER_TASKS = (
    LedgerTask(
        name="easy",
        summary="Fix faults that are independent of each other.",
        max_steps=50,
        pass_mark=0.80,
        num_transactions=20,
        error_probability=0.3,
        budget=200.0,
        tangle=Tangle(),
    ),
    LedgerTask(
        name="hard",
        summary="Find a safe order: a fix made too early corrupts other entries.",
        max_steps=50,
        pass_mark=0.70,
        num_transactions=30,
        error_probability=0.2,
        budget=150.0,
        tangle=Tangle(share=0.5, dependants=4, longest_delay=1),
    ),
    LedgerTask(
        name="expert",
        summary="Untangle chains of faults on a tight budget, when damage shows late.",
        max_steps=100,
        pass_mark=0.55,
        num_transactions=60,
        error_probability=1 / 6,
        budget=200.0,
        tangle=Tangle(share=0.6, dependants=4, longest_delay=2),
    ),
)
