"""The ceilings of the desks' hard tasks: players that read the hidden state, under the same rules.

None of them can be beaten on any seed, for the reason that each gives.
"""

from aepo.domain.environments.forensics.inquiry import Probe, Verb
from aepo.domain.environments.ledger.repair import Operation, Repair
from aepo.domain.environments.root_cause.blackout import REMEDIES
from aepo.domain.environments.triage.reward import Response, Triage


def in_the_storm(storm):
    """Every incident is worth the same and takes one step, so earliest deadline first is best."""
    real = [alert for alert in storm.queue if alert.critical]
    oldest = min(real, key=lambda alert: alert.raised_at).id if real else None
    return Triage(oldest, Response.ESCALATE)


def in_the_blackout(blackout):
    """One step for each root cause, and no wrong repair."""
    root = blackout.uncured[0]
    return REMEDIES[root][blackout.ailments[root]]


def at_month_end(bench):
    """The budget pays for exactly one fix of each fault."""
    faulty, waits = {each.entry_id for each in bench.suspects}, bench.books.dependencies
    safe = (each for each in faulty if each not in waits or waits[each].prerequisite not in faulty)
    return Repair(Operation.FIX, min(safe))


def among_mules(inquiry):
    """It may flag only what it has found, like anyone else."""
    case = inquiry.case
    found = [each for each in inquiry.payments.values() if each.id in case.fraud]
    if not found:
        return Probe(Verb.QUERY_ENTITY, case.subject)
    if unflagged := [each.id for each in found if each.id not in inquiry.flagged]:
        return Probe(Verb.FLAG_SUSPICIOUS, unflagged[0])
    if len(found) == len(case.fraud):
        return Probe(Verb.SUBMIT_REPORT)
    senders = {each.sender for each in found}
    unfollowed = (each.receiver for each in found if each.receiver not in senders)
    return Probe(
        Verb.QUERY_ENTITY, next(each for each in unfollowed if each not in inquiry.queried)
    )


ORACLES = {
    "storm": in_the_storm,
    "blackout": in_the_blackout,
    "month-end": at_month_end,
    "mule-ring": among_mules,
}


def oracle_score(task, dice):
    now = task.start(dice)
    while not (now.terminated or now.truncated):
        now = task.step(now.state, ORACLES[task.name](now.state), dice)
    return task.score(now.state)
