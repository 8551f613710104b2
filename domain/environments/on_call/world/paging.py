"""The team's alert rules, and the page that one of them sends."""

from typing import NamedTuple

from aepo.domain.environments.core.draws import Draws
from aepo.domain.environments.on_call.plant.records import STEP_SECONDS
from aepo.domain.environments.on_call.world.incident import LATEST_PAGE, ONSET, Incident
from aepo.domain.environments.on_call.world.metrics import COMMITTED, LAG, REQUESTS
from aepo.domain.environments.on_call.world.runs import Engine, Run
from aepo.domain.environments.on_call.world.system import System

LONGEST_ANSWER = 8
"""The steps that it may take to get to a laptop."""


class AlertRule(NamedTuple):
    name: str
    expr: str
    minutes: int
    summary: str


class Page(NamedTuple):
    rule: AlertRule
    group: str
    """Empty, unless the rule keeps that label."""
    fired_at: int
    answered_at: int


_COMPLAINTS = AlertRule("CustomerReports", "", 0, "support is getting complaints about payments")


def clock(system: System, step: int) -> str:
    second = (system.opens_at + step * STEP_SECONDS) % 86_400
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"


def draw_rules(draws: Draws, system: System, by_group: float) -> list[AlertRule]:
    """`by_group` is the chance that a rule says which consumer group it is about."""
    by = " by (consumergroup) " if draws.chance(by_group) else ""
    last, rate = system.services[-1].name, system.rate
    settled = f'sum(rate({COMMITTED}{{consumergroup="{last}"}}[2m]))'
    answered = f'sum(rate({REQUESTS}{{status=~"200|402"}}[1m]))'
    kinds = (
        (
            ("ConsumerLagHigh", "BacklogBudget"),
            f"sum{by}({LAG}) > {draws.choice((20, 25, 30)) * rate:.0f}",
            "consumers are behind",
        ),
        (
            ("PaymentsDelayed", "FreshnessSLO"),
            f"max{by}({LAG} / rate({COMMITTED}[2m])) > {draws.choice((45, 60))}",
            "payments are estimated to wait too long",
        ),
        (
            ("ThroughputLow", "FlowBelowFloor"),
            f"({settled} or vector(0)) < {0.85 * rate:.0f}",
            "fewer payments than usual reach the end of the pipeline",
        ),
        (
            ("SuccessRateLow", "CheckoutErrorBurn"),
            f"{answered} / sum(rate({REQUESTS}[1m])) < {draws.choice((0.95, 0.97))}",
            "too many payments fail at the edge",
        ),
    )
    return draws.shuffled(
        AlertRule(names[system.novel], expr, draws.choice((1, 2)), summary)
        for names, expr, summary in kinds
    )


def page_for(
    engine: Engine, incident: Incident, untouched: Run, rules: list[AlertRule], draws: Draws
) -> Page:
    """The first of the rules that fires at all is the one that pages. The others only post."""
    steps = range(ONSET + 2, LATEST_PAGE - LONGEST_ANSWER + 1, 2)
    answer = draws.whole(4, LONGEST_ANSWER)
    for rule in rules:
        if fired := engine.first_firing(rule.expr, 60.0 * rule.minutes, incident, untouched, steps):
            step, labels = fired
            return Page(rule, labels.get("consumergroup", ""), step, step + answer)
    return Page(_COMPLAINTS, "", steps[-1], steps[-1] + answer)


def page_text(system: System, page: Page) -> str:
    about = f' {{consumergroup="{page.group}"}}' if page.group else ""
    return (
        f"PAGE: {page.rule.name}{about}: {page.rule.summary}."
        f" Firing since {clock(system, page.fired_at)}."
    )
