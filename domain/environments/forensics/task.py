"""Forensic investigation's three tasks, fitted to the seam."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from aepo.domain.environments.core.sealed import SealedTask, from_fields
from aepo.domain.environments.core.task import Dice, Ratio, TimeStep
from aepo.domain.environments.forensics import inquiry, schemes
from aepo.domain.environments.forensics.analysis import Finding, Pattern
from aepo.domain.environments.forensics.grading import FULL_BONUS, report_on
from aepo.domain.environments.forensics.inquiry import (
    SHOWN_ENTITIES,
    SHOWN_PAYMENTS,
    Inquiry,
    Probe,
    Verb,
)
from aepo.domain.environments.forensics.network import Payment, SeenEntity
from aepo.domain.environments.forensics.ports import Graphs, Names

USUAL_ENTITIES = 80
OUT_OF_STEPS_PENALTY = -0.1
_QUERY, _TRACE, _FLAG = Verb.QUERY_ENTITY, Verb.TRACE_TRANSACTION, Verb.FLAG_SUSPICIOUS
REWARD_RANGE = (inquiry.WRONG_FLAG + OUT_OF_STEPS_PENALTY, 1.0 + FULL_BONUS)


class NetworkStats(NamedTuple):
    entities_found: int
    transactions_found: int
    total_entities: int
    total_transactions: int
    truncated: bool
    page: int
    pages: int


class CaseFile(NamedTuple):
    case_summary: str
    subject_id: str
    message: str
    entities: tuple[SeenEntity, ...]
    transactions: tuple[Payment, ...]
    traced: tuple[str, ...]
    flagged: tuple[str, ...]
    findings: tuple[Finding, ...]
    network_stats: NetworkStats
    step_count: int
    steps_remaining: int


_case_file, _network_stats = from_fields(CaseFile), from_fields(NetworkStats)


@dataclass(frozen=True, kw_only=True)
class ForensicsTask(SealedTask[Inquiry, CaseFile]):
    env = "forensics"
    names: Names
    graphs: Graphs
    scheme: schemes.Scheme
    alert: str
    telling: Pattern
    """The analysis that suits the scheme."""
    num_entities: int = USUAL_ENTITIES

    def options(self) -> Mapping[str, Any]:
        return {"num_entities": self.num_entities, "max_steps": self.max_steps}

    def start(self, dice: Dice) -> TimeStep[Inquiry, CaseFile]:
        case = schemes.open_case(self.scheme, self.num_entities, dice, self.names)
        return self.moment(inquiry.opened(case))

    def step(self, state: Inquiry, action: Probe, dice: Dice) -> TimeStep[Inquiry, CaseFile]:
        after, reward = self.answer(state, action)
        out_of_steps = after.step >= self.max_steps and not after.ending
        return self.moment(after, reward + OUT_OF_STEPS_PENALTY * out_of_steps)

    def answer(self, state: Inquiry, action: Probe) -> inquiry.Result:
        verb, target = action
        if verb is _QUERY:
            return inquiry.query(state, target)
        if verb is _TRACE:
            return inquiry.trace(state, target)
        if verb is _FLAG:
            return inquiry.flag(state, target)
        if verb is Verb.ANALYZE_PATTERN:
            return inquiry.run_analysis(state, Pattern(target), self.telling, self.graphs)
        if verb is Verb.VIEW_NETWORK:
            return inquiry.view(state)
        report = report_on(state)
        return inquiry.submit(state), report.f1 + report.bonus

    def observe(self, state: Inquiry) -> CaseFile:
        case, entities, message, payments, _, traced, flagged, _, findings, page, step, _ = state
        network, pages = case.network, state.pages
        stats = len(entities), len(payments), network.size, network.total, pages > 1
        return _case_file(
            (
                self.alert.format(case.subject),
                case.subject,
                message,
                tuple(entities.values())[page * SHOWN_ENTITIES : (page + 1) * SHOWN_ENTITIES],
                tuple(payments.values())[page * SHOWN_PAYMENTS : (page + 1) * SHOWN_PAYMENTS],
                tuple(sorted(traced)),
                flagged,
                findings,
                _network_stats((*stats, page + 1, pages)),
                step,
                self.max_steps - step,
            )
        )

    def describe(self, observation: CaseFile) -> list[str]:
        stats = observation.network_stats
        return [
            observation.case_summary,
            observation.message,
            f"found {stats.entities_found} entities and {stats.transactions_found} transactions,"
            f" flagged {len(observation.flagged)}",
            *(f"finding: {each.detail}" for each in observation.findings),
            *(
                f"{each.id:<6}{each.sender:>5} -> {each.receiver:<6}${each.amount_usd:>11,.2f}"
                f"  sent as {each.currency} by {each.channel:<13}hour {each.hour:>3}"
                f"{'  flagged' if each.id in observation.flagged else ''}"
                for each in observation.transactions
            ),
        ]

    def truth(self, state: Inquiry) -> dict[str, Any]:
        return {
            "fraud_transactions": sorted(state.case.fraud),
            "fraud_entities": sorted(state.case.fraud_entities),
        }

    def grade(self, state: Inquiry) -> float:
        return report_on(state).score

    def measure(self, state: Inquiry) -> Mapping[str, Ratio]:
        report = report_on(state)
        return {
            "precision_rate": Ratio(report.right, report.right + report.wrong),
            "recall_rate": Ratio(report.right, report.planted),
            "false_positives": Ratio(report.wrong),
            "entity_discovery_rate": Ratio(report.guilty_queried, report.guilty),
            "submission_rate": Ratio(float(state.ending is not None)),
        }


def forensics_tasks(names: Names, graphs: Graphs) -> tuple[ForensicsTask, ...]:
    task = partial(ForensicsTask, names=names, graphs=graphs)
    return (
        task(
            name="structuring",
            summary="Find the cash deposits that were split to stay under the reporting threshold.",
            max_steps=20,
            pass_mark=0.85,
            scheme=schemes.structuring,
            alert="{} may be receiving cash split to stay under the $10,000 reporting threshold.",
            telling=Pattern.TEMPORAL_BURST,
        ),
        task(
            name="layering",
            summary="Follow money through chains of intermediaries to one beneficiary.",
            max_steps=25,
            pass_mark=0.70,
            scheme=schemes.layering,
            alert="{} may be moving money quickly through intermediaries to one beneficiary.",
            telling=Pattern.CENTRALITY,
        ),
        task(
            name="round-trip",
            summary="Find the money that leaves the subject and comes back by a long way round.",
            max_steps=28,
            pass_mark=0.55,
            scheme=schemes.round_trip,
            alert="{} may be sending money out that returns to it through other parties.",
            telling=Pattern.CYCLES,
        ),
    )
