"""What an investigator has found, and what each of the six actions adds and earns."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from operator import itemgetter
from typing import NamedTuple

from aepo.domain.environments.core.sealed import from_fields
from aepo.domain.environments.forensics.analysis import Finding, Pattern, analyse
from aepo.domain.environments.forensics.network import Case, Payment, SeenEntity
from aepo.domain.environments.forensics.ports import Graphs
from aepo.domain.errors import InvalidInputError

SHOWN_ENTITIES, SHOWN_PAYMENTS = 25, 60
TRACE_HOURS = 120
SUBMITTED = "submitted"

RIGHT_FLAG, WRONG_FLAG = 0.1, -0.05
GUILTY_ENTITY, GUILTY_TRACE = 0.02, 0.03
TELLING_ANALYSIS, RELEVANT_ANALYSIS = 0.02, 0.01


class Verb(StrEnum):
    QUERY_ENTITY = "query_entity"
    TRACE_TRANSACTION = "trace_transaction"
    FLAG_SUSPICIOUS = "flag_suspicious"
    ANALYZE_PATTERN = "analyze_pattern"
    VIEW_NETWORK = "view_network"
    SUBMIT_REPORT = "submit_report"


class Probe(NamedTuple):
    """`target` is an entity's id, a transaction's id or a pattern, as the verb requires."""

    verb: Verb
    target: str = ""


class Inquiry(NamedTuple):
    """`entities` and `payments` are what has been found, by id, with the latest first."""

    case: Case
    entities: Mapping[str, SeenEntity]
    message: str
    payments: Mapping[str, Payment]
    queried: frozenset[str] = frozenset()
    traced: frozenset[str] = frozenset()
    flagged: tuple[str, ...] = ()
    paid_analyses: frozenset[Pattern] = frozenset()
    findings: tuple[Finding, ...] = ()
    page: int = 0
    step: int = 0
    ending: str | None = None

    @property
    def pages(self) -> int:
        last_entity, last_payment = len(self.entities) - 1, len(self.payments) - 1
        return 1 + max(last_entity // SHOWN_ENTITIES, last_payment // SHOWN_PAYMENTS)


Result = tuple[Inquiry, float]


_inquiry, _entity = from_fields(Inquiry), from_fields(SeenEntity)
_ID = itemgetter(0)


def opened(case: Case) -> Inquiry:
    entities = {case.subject: case.network.entity(case.subject)}
    return Inquiry(case, entities, f"Start by querying {case.subject}.", {})


def _revealing(
    inquiry: Inquiry,
    first: SeenEntity,
    found: Sequence[Payment],
    message: str,
    queried: frozenset[str],
    traced: frozenset[str],
) -> Inquiry:
    case, met, _, seen, _, _, flagged, paid, _, _, step, _ = inquiry
    entities, payments = {first.id: first}, {}
    for payment in found:
        payments[payment.id] = payment
        for party in payment[1:3]:
            if party not in entities:
                entities[party] = met.get(party) or case.network.entity(party)
    # A key keeps its first place, so what was found earlier comes after these.
    entities.update(met)
    entities[first.id] = first
    payments.update(seen)
    return _inquiry(
        (case, entities, message, payments, queried, traced, flagged, paid, (), 0, step + 1, None)
    )


def _next(
    inquiry: Inquiry,
    message: str,
    flagged: tuple[str, ...],
    paid: frozenset[Pattern],
    findings: tuple[Finding, ...] = (),
) -> Inquiry:
    """One step on, with nothing more found."""
    case, entities, _, payments, queried, traced, _, _, _, page, step, _ = inquiry
    known = case, entities, message, payments, queried, traced
    return _inquiry((*known, flagged, paid, findings, page, step + 1, None))


def _found_payment(inquiry: Inquiry, payment_id: str) -> Payment:
    # The same words whether it exists or not, so that guessing ids teaches nothing.
    if payment_id not in inquiry.payments:
        raise InvalidInputError(f"transaction_id: {payment_id!r} is not among those found")
    return inquiry.payments[payment_id]


def query(inquiry: Inquiry, entity_id: str) -> Result:
    if entity_id not in inquiry.entities:
        raise InvalidInputError(f"entity_id: {entity_id!r} is not among those found")
    payments = inquiry.case.network.involving(entity_id)
    earns = entity_id in inquiry.case.fraud_entities and entity_id not in inquiry.queried
    message = f"{entity_id} has {len(payments)} transactions, now listed first."
    queried = inquiry.queried | {entity_id}
    shown = _entity((*inquiry.entities[entity_id][:-1], True))
    after = _revealing(inquiry, shown, payments, message, queried, inquiry.traced)
    return after, GUILTY_ENTITY * earns


def trace(inquiry: Inquiry, payment_id: str) -> Result:
    traced, network = _found_payment(inquiry, payment_id), inquiry.case.network
    sender, receiver, hour = traced.sender, traced.receiver, traced.hour
    onward = network.between(receiver, hour + 1, hour + TRACE_HOURS, sent=True)
    earlier = network.between(sender, hour - TRACE_HOURS, hour - 1, sent=False)
    earns = payment_id in inquiry.case.fraud and payment_id not in inquiry.traced
    message = (
        f"Within five days of {payment_id}, {receiver} then sent {_listed(onward)},"
        f" and {sender} had received {_listed(earlier)}."
    )
    found, all_traced = [traced, *onward, *earlier], inquiry.traced | {payment_id}
    shown = inquiry.entities[receiver]
    after = _revealing(inquiry, shown, found, message, inquiry.queried, all_traced)
    return after, GUILTY_TRACE * earns


def _listed(payments: Sequence[Payment]) -> str:
    return ", ".join(map(_ID, payments)) or "nothing"


def flag(inquiry: Inquiry, payment_id: str) -> Result:
    _found_payment(inquiry, payment_id)
    if payment_id in inquiry.flagged:
        raise InvalidInputError(f"transaction_id: {payment_id} is already flagged")
    flagged = (*inquiry.flagged, payment_id)
    after = _next(inquiry, f"{payment_id} is flagged.", flagged, inquiry.paid_analyses)
    return after, RIGHT_FLAG if payment_id in inquiry.case.fraud else WRONG_FLAG


def run_analysis(inquiry: Inquiry, pattern: Pattern, telling: Pattern, graphs: Graphs) -> Result:
    case, findings = inquiry.case, analyse(pattern, list(inquiry.payments.values()), graphs)
    # A finding is judged by its payments; only one that names none is judged by its entity.
    relevant = pattern not in inquiry.paid_analyses and any(
        not case.fraud.isdisjoint(each.transaction_ids)
        if each.transaction_ids
        else not case.fraud_entities.isdisjoint(each.entity_ids)
        for each in findings
    )
    paid = inquiry.paid_analyses | {pattern} if relevant else inquiry.paid_analyses
    message = f"Findings from the {pattern} analysis: {len(findings)}."
    after = _next(inquiry, message, inquiry.flagged, paid, findings)
    return after, relevant * (TELLING_ANALYSIS if pattern is telling else RELEVANT_ANALYSIS)


def view(inquiry: Inquiry) -> Result:
    page = (inquiry.page + 1) % inquiry.pages
    message = f"Page {page + 1} of {inquiry.pages} of what has been found."
    return inquiry._replace(page=page, message=message, findings=(), step=inquiry.step + 1), 0.0


def submit(inquiry: Inquiry) -> Inquiry:
    message = "The report is submitted."
    return inquiry._replace(ending=SUBMITTED, message=message, findings=(), step=inquiry.step + 1)
