"""The pipeline's decisions and rules, in a player's words. The numbers are the rules' own."""

from collections.abc import Iterable
from typing import Any

from aepo.adapters.schemas.legends import in_words
from aepo.domain.environments.switch import bank, money, screening, switch
from aepo.domain.environments.switch.decisions import (
    ADMITTED,
    RISK_CUTS,
    SHARD_COUNTS,
    STEP_SECONDS,
)
from aepo.domain.environments.switch.task import PipelineTask


def _within_a_phrase(label: str) -> str:
    return label if label[:2].isupper() else label.lower()


def _decision(
    name: str, title: str, note: str, options: Iterable[str], named: str
) -> dict[str, Any]:
    """`named` makes an option's label into words that can stand without the title."""
    listed = [{"title": each, "alone": named.format(_within_a_phrase(each))} for each in options]
    return {"name": name, "title": title, "note": note, "options": listed}


_CUTS = ("None", *(f"Risk over {cut:.0f}" for cut in RISK_CUTS[1:]))
_PUT_OFF = screening.CUSTOMERS_PUT_OFF

DECISIONS = [
    _decision(
        "admit",
        "Let in",
        "The rest are told at once that the switch is busy",
        (f"{share:.0%}" for share in ADMITTED),
        "Let in {}",
    ),
    _decision(
        "retry",
        "Retry a failed bank call",
        "Saves payments, and loads the bank",
        ("Once", "Never", "3 times", "3, backing off"),
        "Retry {}",
    ),
    _decision(
        "rail",
        "Rail",
        f"NEFT takes {bank.TO_NEFT[1]:.0%} off the bank and RTGS {bank.TO_RTGS[2]:.0%}, at a price",
        ("UPI", "NEFT", "RTGS", "NEFT and RTGS"),
        "By {}",
    ),
    _decision(
        "challenge",
        "Challenge",
        f"Stops crude bots, and {_PUT_OFF[1]:.0%} or {_PUT_OFF[2]:.0%} of customers",
        ("Off", "Light", "Strict"),
        "Challenge {}",
    ),
    _decision(
        "verify",
        "Verify",
        f"Catches {screening.VERIFICATION_CATCHES:.0%} of their fraud, for twice the work",
        _CUTS,
        "Verify {}",
    ),
    _decision("refuse", "Refuse", "Free, but some are honest customers", _CUTS, "Refuse {}"),
    _decision(
        "shards",
        "Database shards",
        f"A move takes {switch.COPY_SECONDS:.0f} s, then pauses {switch.CUTOVER_SECONDS:.0f} s",
        (f"{count:.0f}" for count in SHARD_COUNTS),
        "Shards: {}",
    ),
]
"""All but the consumers, which a person sets as a number."""


def rules_in_words(task: PipelineTask) -> dict[str, Any]:
    lines = (
        f"A payment served in time earns one fee. A customer who leaves costs {money.LOST_CUSTOMER}"
        " of one, and consumers, shards and fraud cost too. A score of 0 is doing nothing, and 1 is"
        " serving everyone with no waste.",
        "Customers who wait too long give up, and may try again. Their first payment still takes"
        " its turn in the queue, so an overload can outlast its cause.",
        "New consumers take a while to start, and every change pauses the group. Partitions are"
        " dealt out whole, so the consumer with the most of them sets the pace.",
        f"A step is {STEP_SECONDS} s, and the dashboard is noisy and a step late. Retry, verify and"
        " refuse take a step to apply, and rail and challenge take two.",
    )
    return in_words(lines, {})
