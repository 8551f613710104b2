"""Forensic investigation's typed models and codec."""

from functools import cache
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from aepo.adapters.environments.forensics.features import WIDTH, CaseFeatures
from aepo.adapters.schemas.codec import WholeNumber
from aepo.adapters.schemas.sealed import Count, Identifier, LazySchema, SealedCodec
from aepo.application.arrays import Bools, Features
from aepo.domain.environments.forensics.analysis import Pattern
from aepo.domain.environments.forensics.inquiry import SHOWN_ENTITIES, SHOWN_PAYMENTS, Probe, Verb
from aepo.domain.environments.forensics.network import (
    HOURS,
    MAX_ENTITIES,
    Channel,
    Currency,
    Kind,
)
from aepo.domain.environments.forensics.schemes import MIN_ENTITIES
from aepo.domain.environments.forensics.task import CaseFile

MAX_STEPS = 1_000

_TARGET_FIELDS = {
    Verb.QUERY_ENTITY: "entity_id",
    Verb.TRACE_TRANSACTION: "transaction_id",
    Verb.FLAG_SUSPICIOUS: "transaction_id",
    Verb.ANALYZE_PATTERN: "pattern",
}
_VIEW = Probe(Verb.VIEW_NETWORK)
_ALWAYS_POSSIBLE = (
    *(Probe(Verb.ANALYZE_PATTERN, each.value) for each in Pattern),
    _VIEW,
    Probe(Verb.SUBMIT_REPORT),
)
_FIRST_TRACE = SHOWN_ENTITIES
_FIRST_FLAG = _FIRST_TRACE + SHOWN_PAYMENTS
_FIRST_OTHER = _FIRST_FLAG + SHOWN_PAYMENTS


@cache
def _open_mask(entities: int, payments: int) -> bytearray:
    """With so many of each on the page, and nothing flagged."""
    for_payments = (b"\1" * payments).ljust(SHOWN_PAYMENTS, b"\0")
    for_entities = (b"\1" * entities).ljust(SHOWN_ENTITIES, b"\0")
    return bytearray(for_entities + 2 * for_payments + b"\1" * len(_ALWAYS_POSSIBLE))


class Entity(LazySchema):
    """A node of the graph found so far."""

    id: str
    name: str = Field(description="Invented")
    kind: Kind
    country: str
    account_age_days: Count
    queried: bool


class Transaction(LazySchema):
    """An edge of the graph found so far. Either end may be on another page."""

    id: str
    sender: str = Field(description="An entity's id")
    receiver: str = Field(description="An entity's id")
    amount: float = Field(description="In its own currency")
    currency: Currency
    amount_usd: float = Field(title="Amount in dollars")
    channel: Channel
    hour: int = Field(ge=0, lt=HOURS, description="From the start of the thirty days")


class Finding(LazySchema):
    detail: str
    entity_ids: list[str]
    transaction_ids: list[str]


class NetworkStats(LazySchema):
    entities_found: Count
    transactions_found: Count
    total_entities: Count = Field(description="In the whole network, found or not")
    total_transactions: Count = Field(description="In the whole network, found or not")
    truncated: bool = Field(description="Whether more has been found than fits on one page")
    page: Count
    pages: Count


class ForensicsObservation(LazySchema):
    """The case file: one page of what has been found, with the latest first."""

    case_summary: str = Field(description="The alert that opened the case")
    subject_id: str = Field(description="The entity that the alert is about")
    message: str = Field(description="The reply to the last action")
    entities: list[Entity] = Field(max_length=SHOWN_ENTITIES)
    transactions: list[Transaction] = Field(max_length=SHOWN_PAYMENTS)
    traced: list[str] = Field(description="Ids of the transactions traced")
    flagged: list[str] = Field(description="Ids of the transactions flagged, which is for good")
    findings: list[Finding] = Field(description="From the last action, if it was an analysis")
    network_stats: NetworkStats
    step_count: Count
    steps_remaining: Count


class ForensicsAction(LazySchema):
    """One step of the investigation. An id must be one that has been found."""

    action_type: Verb
    entity_id: Identifier | None = Field(None, description="For query_entity")
    transaction_id: Identifier | None = Field(
        None, description="For trace_transaction and flag_suspicious"
    )
    pattern: Pattern | None = Field(None, description="For analyze_pattern")

    @model_validator(mode="after")
    def _has_just_its_target(self) -> Self:
        for field in dict.fromkeys(_TARGET_FIELDS.values()):
            needed = _TARGET_FIELDS.get(self.action_type) == field
            if needed != (getattr(self, field) is not None):
                problem = "needs one" if needed else "takes none"
                raise ValueError(f"{field}: {self.action_type} {problem}")
        return self


class ForensicsOptions(LazySchema):
    num_entities: WholeNumber | None = Field(None, ge=MIN_ENTITIES, le=MAX_ENTITIES)
    max_steps: WholeNumber | None = Field(None, ge=1, le=MAX_STEPS)


class ForensicsCodec(SealedCodec):
    option_counts = (_FIRST_OTHER + len(_ALWAYS_POSSIBLE),)
    number_names = ("the action",)
    width = WIDTH
    masked = True
    cosmetic_fields = frozenset({"name"})
    observation_model = ForensicsObservation
    action_model = ForensicsAction

    def __init__(self) -> None:
        super().__init__()
        self._features_of = CaseFeatures()

    def features(self, observation: CaseFile) -> Features:
        return self._features_of(observation)

    def action_mask(self, observation: CaseFile) -> Bools:
        shown, flagged = observation.transactions, observation.flagged
        mask = _open_mask(len(observation.entities), len(shown)).copy()
        if flagged:
            rows = self._features_of.page(observation).payment_rows
            for each in flagged:
                if each in rows:
                    mask[_FIRST_FLAG + rows[each]] = False
        return np.frombuffer(mask, np.bool_)

    def action_from_numbers(self, numbers: tuple[int, ...], observation: CaseFile) -> Probe:
        number, entities, shown = numbers[0], observation.entities, observation.transactions
        if number >= _FIRST_OTHER:
            return _ALWAYS_POSSIBLE[number - _FIRST_OTHER]
        if number < len(entities):
            return Probe(Verb.QUERY_ENTITY, entities[number].id)
        if 0 <= (place := number - _FIRST_TRACE) < len(shown):
            return Probe(Verb.TRACE_TRANSACTION, shown[place].id)
        if (
            0 <= (place := number - _FIRST_FLAG) < len(shown)
            and shown[place].id not in observation.flagged
        ):
            return Probe(Verb.FLAG_SUSPICIOUS, shown[place].id)
        return _VIEW

    def action_json(self, action: Probe) -> dict[str, Any]:
        field = _TARGET_FIELDS.get(action.verb)
        return {"action_type": action.verb.value} | ({field: str(action.target)} if field else {})

    def action_from_model(self, model: ForensicsAction) -> Probe:
        field = _TARGET_FIELDS.get(model.action_type)
        return Probe(model.action_type, str(getattr(model, field)) if field else "")
