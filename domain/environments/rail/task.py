"""A scenario of the rail, fitted to the seam that all environments share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from aepo.domain.environments.core.rules import FIRST_ROLL, OPENING_ROLL, roll_for_next_step
from aepo.domain.environments.core.task import Dice, Ratio, TimeStep
from aepo.domain.environments.rail.chance import Luck, OpeningLuck
from aepo.domain.environments.rail.circuit_breaker import breaker_position
from aepo.domain.environments.rail.decisions import Decision, label
from aepo.domain.environments.rail.engine import open_rail, take_step
from aepo.domain.environments.rail.fraud import is_blind_spot
from aepo.domain.environments.rail.reward import Verdict, reward_by_name
from aepo.domain.environments.rail.scenario import Scenario
from aepo.domain.environments.rail.signals import Signals, as_observed, signals_by_name
from aepo.domain.environments.rail.state import Gateway, Rail, World, true_signals
from aepo.domain.environments.rail.tally import (
    Costs,
    Tally,
    count_step,
    episode_measures,
    episode_score,
    step_costs,
)

# Learners never ask for the measures, so steps are tallied in bulk, and only when they must be.
_MOST_UNTALLIED = 128
_LEAST_APPROVED = 0.5

Played = tuple[World, Decision, Gateway, Verdict]


class Progress(NamedTuple):
    rail: Rail
    truth: Signals
    reward: float = 0.0
    tally: Tally = Tally()
    untallied: tuple[Played, ...] = ()


def ending(verdict: Verdict) -> str | None:
    return "fraud" if verdict.fraud else "crash" if verdict.crash else None


@dataclass(frozen=True)
class RailTask:
    env: str
    name: str
    summary: str
    scenario: Scenario
    phase_names: tuple[str, ...]
    pass_mark: float
    first_graded_seed: int
    level: int
    document: Mapping[str, Any] | None = field(default=None, compare=False)
    """What a user's own scenario was built from."""

    @property
    def max_steps(self) -> int:
        return self.scenario.steps

    def escalated(self, escalation: float) -> "RailTask":
        return replace(self, scenario=self.scenario._replace(escalation=escalation))

    def options(self) -> Mapping[str, Any]:
        options = {"escalation": self.scenario.escalation, "scenario": self.document}
        return {name: value for name, value in options.items() if value}

    def start(self, dice: Dice) -> TimeStep[Progress, Signals]:
        opening = OpeningLuck._make(dice.roll(OPENING_ROLL)[: len(OpeningLuck._fields)])
        luck = Luck._make(dice.roll(FIRST_ROLL))
        rail = open_rail(self.scenario, opening, luck)
        truth = true_signals(rail)
        return TimeStep(Progress(rail, truth), as_observed(truth, luck, self.scenario.rules.noise))

    def step(self, state: Progress, action: Decision, dice: Dice) -> TimeStep[Progress, Signals]:
        scenario = self.scenario
        before, _, total, tally, untallied = state
        if len(untallied) == _MOST_UNTALLIED:
            tally, untallied = self._tally(state), ()
        luck = Luck._make(dice.roll(roll_for_next_step(before.step)))
        rail, verdict = take_step(before, action, luck, scenario)
        truth, reward = true_signals(rail), verdict.reward.final
        untallied += ((before.world, action, rail.gateway, verdict),)
        terminated = verdict.fraud or verdict.crash
        return TimeStep(
            Progress(rail, truth, total + reward, tally, untallied),
            as_observed(truth, luck, scenario.rules.noise),
            reward,
            terminated,
            rail.step >= scenario.steps and not terminated,
        )

    def info(self, state: Progress) -> dict[str, Any]:
        raw_obs = signals_by_name(state.truth)
        if not state.untallied:
            return {"task": self.name, "curriculum_level": self.level, "raw_obs": raw_obs}
        world, decision, gateway, verdict = state.untallied[-1]
        breakdown = reward_by_name(verdict.reward)
        if self.scenario.rules.prices.decline_cost:
            breakdown["decline_penalty"] = verdict.reward.decline_penalty
        return {
            "phase": self.phase_names[world.schedule.phase],
            "curriculum_level": self.level,
            "step_in_episode": state.rail.step,
            "raw_obs": raw_obs,
            "reward_breakdown": breakdown,
            "termination_reason": ending(verdict),
            "adversary_threat_level_raw": world.threat,
            "blind_spot_triggered": is_blind_spot(world.risk, decision, self.scenario.rules.fraud),
            "consecutive_deferred_async": gateway.deferral_streak,
            "settlement_backlog": gateway.backlog,
        }

    def costs(self, state: Progress) -> dict[str, float]:
        """Of the last step."""
        if not state.untallied:
            return Costs()._asdict()
        world, decision, gateway, _ = state.untallied[-1]
        return step_costs(world.risk, decision, gateway, self.scenario.rules)._asdict()

    def truth(self, state: Progress) -> dict[str, Any]:
        return state.truth._asdict()

    def score(self, state: Progress) -> float:
        return episode_score(state.reward, self.scenario.steps)

    def measures(self, state: Progress) -> Mapping[str, Ratio]:
        return episode_measures(self._tally(state))

    def job_was_done(self, measures: Mapping[str, Ratio]) -> bool:
        """Challenging is cheap enough that, on a hard day, never approving can reach the mark."""
        approved, low_risk = measures["low_risk_approved_share"]
        return not self.scenario.rules.prices.decline_cost or approved >= _LEAST_APPROVED * low_risk

    def render(self, state: Progress) -> str:
        step, gateway, world = state.rail
        rules = self.scenario.rules
        lines = [
            f"{self.name}, step {step}/{self.max_steps}, score so far {self.score(state):.3f}",
            f"lag {gateway.lag:.0f}/{rules.queue.crash_lag:.0f}"
            f"  p99 {gateway.p99:.0f}/{rules.sla.breach_ms:.0f} ms  pool {world.pool:.0f}%"
            f"  bank {world.bank.name.lower()}"
            f"  breaker {breaker_position(gateway.breaker_steps, rules.breaker)}"
            f"  next risk {world.risk:.0f}",
        ]
        if state.untallied:
            acted_on, decision, _, verdict = state.untallied[-1]
            lines.append(
                f"{self.phase_names[acted_on.schedule.phase]}: {' '.join(map(label, decision))}"
                f" -> {ending(verdict) or format(verdict.reward.final, '.2f')}"
            )
        return "\n".join(lines)

    def _tally(self, state: Progress) -> Tally:
        tally, rules = state.tally, self.scenario.rules
        for world, decision, after, verdict in state.untallied:
            tally = count_step(tally, world.risk, decision, after, verdict, rules)
        return tally
