"""Ledger repair's typed models and codec."""

import numpy as np
from pydantic import Field, model_validator

from aepo.adapters.schemas.codec import WholeNumber
from aepo.adapters.schemas.sealed import Count, LazySchema, SealedCodec, Share
from aepo.application.arrays import Bools, Features, Floats
from aepo.domain.environments.ledger.books import Symptom
from aepo.domain.environments.ledger.month_end import BatchAudit
from aepo.domain.environments.ledger.repair import COSTS, Operation, Repair
from aepo.domain.environments.ledger.task import LISTED_SUSPECTS, MAX_TRANSACTIONS, Audit

MAX_STEPS = 100_000
MOST_DOLLARS = MAX_STEPS * max(COSTS.values())

_OPERATIONS = tuple(Operation)


class Leg(LazySchema):
    account: str
    amount: int = Field(description="Cents. A debit is positive and a credit negative")


class SuspectEntry(LazySchema):
    """An entry that fails the audit, as it is posted."""

    entry_id: Count
    reference: str
    memo: str
    symptom: Symptom
    legs: list[Leg]
    imbalance: int = Field(description="The sum of its legs, in cents")


class LedgerObservation(LazySchema):
    """What the audit shows. Damage that has not surfaced yet is not in it."""

    error_ratio: Share = Field(description="The share of entries that are suspect")
    total_cost: Count = Field(description="Dollars spent")
    actions_taken: Count
    num_transactions: Count
    num_errors: Count = Field(description="How many entries are suspect")
    budget: float = Field(gt=0, description="Dollars. Spending more ends the episode")
    max_steps: Count
    revertible_entry: Count | None = Field(description="The entry whose fix a revert would undo")
    suspects: list[SuspectEntry] = Field(
        max_length=LISTED_SUSPECTS, description="The current one first"
    )


class LedgerAction(LazySchema):
    """Fix an entry for $10, revert the last fix for $5, or skip to the next suspect."""

    operation: Operation
    entry_id: WholeNumber | None = Field(
        None, description="The suspect to fix or skip past. The current one, if left out"
    )

    @model_validator(mode="after")
    def _reverts_only_the_last(self) -> "LedgerAction":
        if self.operation is Operation.REVERT and self.entry_id is not None:
            raise ValueError("entry_id: a revert takes none, since it undoes the last fix")
        return self


class LedgerOptions(LazySchema):
    num_transactions: WholeNumber | None = Field(None, ge=1, le=MAX_TRANSACTIONS)
    error_probability: float | None = Field(None, gt=0, le=1, strict=True)
    budget: float | None = Field(None, gt=0, le=MOST_DOLLARS, strict=True)
    max_steps: WholeNumber | None = Field(None, ge=1, le=MAX_STEPS)


def _possible(observation: Audit) -> tuple[bool, bool, bool]:
    return observation.num_errors > 0, observation.revertible_entry is not None, True


class LedgerCodec(SealedCodec):
    option_counts = (len(_OPERATIONS),)
    width = 4
    masked = True
    observation_model = LedgerObservation
    action_model = LedgerAction

    @property
    def feature_limits(self) -> Floats:
        return np.array([1.0, MOST_DOLLARS, MAX_STEPS, MAX_TRANSACTIONS])

    def features(self, observation: Audit) -> Features:
        error_ratio, total_cost, actions_taken, last = observation[:4]
        if isinstance(observation, BatchAudit):
            # Without the current suspect's batch and kind, there would be no order to learn.
            last = observation.suspects[0].entry_id if observation.suspects else 0
        return np.array((error_ratio, total_cost, actions_taken, last), np.float32)

    def action_mask(self, observation: Audit) -> Bools:
        return np.array(_possible(observation))

    def action_from_numbers(self, numbers: tuple[int, ...], observation: Audit) -> Repair:
        number = numbers[0]
        return Repair(_OPERATIONS[number] if _possible(observation)[number] else Operation.SKIP)

    def action_from_model(self, model: LedgerAction) -> Repair:
        return Repair(model.operation, model.entry_id)
