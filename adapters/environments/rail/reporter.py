"""What `RailTask.info` and `RailTask.costs` say, for the compiled rules."""

from typing import Any, NamedTuple

from aepo.adapters.simulation.reporter import Reporter
from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.fraud import is_blind_spot
from aepo.domain.environments.rail.reward import Reward
from aepo.domain.environments.rail.scenario import Scenario
from aepo.domain.environments.rail.signals import Signals
from aepo.domain.environments.rail.state import Rail, true_signals
from aepo.domain.environments.rail.tally import Costs, step_costs
from aepo.domain.environments.rail.task import RailTask


class Standing(NamedTuple):
    raw_obs: Signals
    step_in_episode: int
    consecutive_deferred_async: int
    settlement_backlog: float


class Happened(NamedTuple):
    reward_breakdown: Reward
    costs: Costs
    adversary_threat_level_raw: float
    blind_spot_triggered: bool
    phase: int
    fraud: bool
    crash: bool


def standing(rail: Rail, _scenario: Scenario) -> Standing:
    gateway = rail.gateway
    return Standing(true_signals(rail), rail.step, gateway.deferral_streak, gateway.backlog)


def happened(decision: Decision, outcome: Any, after: Rail, scenario: Scenario) -> Happened:
    verdict, rules = outcome.verdict, scenario.rules
    return Happened(
        verdict.reward,
        step_costs(outcome.risk, decision, after.gateway, rules),
        after.world.threat,
        is_blind_spot(outcome.risk, decision, rules.fraud),
        outcome.phase,
        verdict.fraud,
        verdict.crash,
    )


def constants(task: RailTask) -> dict[str, float]:
    return {"curriculum_level": task.level}


def describe(task: RailTask, now: tuple[Any, ...], step: tuple[Any, ...] | None) -> dict[str, Any]:
    """Spelled out, because these dicts are most of what a single compiled step costs."""
    card, risk, threat, entropy, lag, latency, p99, pool, bank, tier, steps, streak, backlog = now
    raw_obs = {
        "transaction_type": card,
        "risk_score": risk,
        "adversary_threat_level": threat,
        "system_entropy": entropy,
        "kafka_lag": lag,
        "api_latency": latency,
        "rolling_p99": p99,
        "db_connection_pool": pool,
        "bank_api_status": bank,
        "merchant_tier": tier,
    }
    if step is None:
        return {"task": task.name, "curriculum_level": task.level, "raw_obs": raw_obs}
    base, losses, sla, infra, db, late, bonus, final, declines = step[:9]
    blind_spot, phase, fraud, crash = step[-4:]
    breakdown = {
        "base": base,
        "fraud_penalty": losses,
        "sla_penalty": sla,
        "infra_penalty": infra,
        "db_penalty": db,
        "settlement_penalty": late,
        "bonus": bonus,
        "final": final,
    }
    if task.scenario.rules.prices.decline_cost:
        breakdown["decline_penalty"] = declines
    return {
        "phase": task.phase_names[phase],
        "curriculum_level": task.level,
        "step_in_episode": steps,
        "raw_obs": raw_obs,
        "reward_breakdown": breakdown,
        "termination_reason": "fraud" if fraud else "crash" if crash else None,
        "adversary_threat_level_raw": threat,
        "blind_spot_triggered": blind_spot,
        "consecutive_deferred_async": streak,
        "settlement_backlog": backlog,
    }


RAIL_REPORTER = Reporter(
    of_state=standing,
    of_step=happened,
    codes=("phase", "fraud", "crash"),
    constants=constants,
    describe=describe,
)
