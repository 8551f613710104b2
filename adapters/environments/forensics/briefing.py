"""What a language model is told about forensic investigation, and how its replies are checked."""

from typing import Any

from aepo.adapters.environments.forensics.codec import ForensicsCodec
from aepo.adapters.schemas.briefing import JsonBriefing, compact, require
from aepo.domain.environments.forensics import grading as forensic_grading
from aepo.domain.environments.forensics import mules, schemes
from aepo.domain.environments.forensics.inquiry import Probe
from aepo.domain.environments.forensics.inquiry import Verb as Inquiring
from aepo.domain.environments.forensics.task import CaseFile, ForensicsTask


def _passed_on(relay: schemes.Relay) -> str:
    return f"Each passes on at least {relay.kept[0]:.0%} within {relay.hours[1]} hours."


_SCHEMES: dict[object, str] = {
    schemes.structuring: "Several entities pay the subject cash, just under the threshold, within"
    f" {schemes.BURST_HOURS} hours.",
    schemes.layering: f"{schemes.ROUTES} routes lead from the subject, through three or more"
    f" intermediaries, to the same entity. {_passed_on(schemes.LAYERED)}",
    schemes.round_trip: f"{schemes.ROUTES} routes lead from the subject, through three or more"
    f" intermediaries, and back. {_passed_on(schemes.LOOPED)}",
    mules.mule_ring: f"{mules.ROUTES} routes lead from the subject through"
    f" {mules.INTERMEDIARIES} intermediaries, so each is {mules.INTERMEDIARIES + 1} transactions."
    f" The scheme is {mules.GUILTY_ROUTES} of them, which end at the same entity. Each intermediary"
    f" has a habit: a share that it passes on ({mules.PASSED_ON[0]:.0%} to {mules.PASSED_ON[1]:.0%}"
    f" of amount_usd) and a wait ({mules.WAIT[0]:.0f} to {mules.WAIT[1]:.0f} hours). It keeps to"
    f" them within {100 * mules.SHARE_SCATTER:.1f} percentage points and {mules.WAIT_SCATTER:.0f}"
    " hours. All of the scheme's intermediaries share one habit, and the others each have their"
    " own. There are too few steps to follow every route. Flags count even if you never submit.",
}


def forensics_rules(task: ForensicsTask) -> str:
    return (
        "You investigate a simulated network of payments, among which some launder money and some"
        " only look as if they do. query_entity finds all of an entity's transactions."
        " trace_transaction finds what its receiver sent soon after, and what its sender received"
        " soon before. analyze_pattern reads only what you have found. view_network turns the page,"
        " and you may name only ids on the current one. flag_suspicious flags one transaction for"
        " good, and never says whether you were right. End with submit_report. Your score is the F1"
        f" of your flags, less {forensic_grading.PENALTY_EACH} for each wrong one, plus up to"
        f" {forensic_grading.FULL_BONUS} for querying the guilty entities. Flag every transaction"
        f" of the scheme, and leave enough steps to do it. {_SCHEMES[task.scheme]}"
    )


class ForensicsBriefing(JsonBriefing):
    def __init__(self) -> None:
        # A page is long, and already holds most of what earlier turns found.
        super().__init__(ForensicsCodec(), forensics_rules, memory=3)

    def describe(self, observation: CaseFile) -> str:
        lists: dict[str, Any] = {
            "entities": observation.entities,
            "transactions": observation.transactions,
        }
        tables = {name: [rows[0]._fields, *rows] for name, rows in lists.items() if rows}
        return compact(self.codec.observation_json(observation) | tables)

    def parse(self, reply: str, observation: CaseFile) -> Probe:
        verb, target = action = Probe(*super().parse(reply, observation))
        parties = [end for each in observation.transactions for end in (each.sender, each.receiver)]
        if verb is Inquiring.QUERY_ENTITY:
            shown = [*parties, *(each.id for each in observation.entities)]
            require(target in shown, f"entity {target} is not on this page")
        elif verb in (Inquiring.TRACE_TRANSACTION, Inquiring.FLAG_SUSPICIOUS):
            shown = [each.id for each in observation.transactions]
            require(target in shown, f"transaction {target} is not on this page")
        again = verb is Inquiring.FLAG_SUSPICIOUS and target in observation.flagged
        require(not again, f"{target} is already flagged")
        return action
