"""A scenario of the rail, fitted to the seam that all environments share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from aepo.domain.rail.chance import Luck, OpeningLuck
from aepo.domain.rail.circuit_breaker import breaker_position
from aepo.domain.rail.decisions import Decision, label
from aepo.domain.rail.engine import (
    FIRST_PAYMENT_ROLL,
    OPENING_ROLL,
    open_rail,
    roll_for_next_step,
    take_step,
)
from aepo.domain.rail.fraud import is_blind_spot
from aepo.domain.rail.reward import Reward, Verdict
from aepo.domain.rail.scenario import Scenario
from aepo.domain.rail.signals import Signals, as_observed
from aepo.domain.rail.state import Rail, World, true_signals
from aepo.domain.rail.tally import Tally, count_step, episode_measures, episode_score
from aepo.domain.task import Dice, Moment, Ratio


class LastStep(NamedTuple):
    acted_on: World
    decision: Decision
    verdict: Verdict


class Progress(NamedTuple):
    rail: Rail
    truth: Signals
    tally: Tally = Tally()
    last: LastStep | None = None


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

    @property
    def max_steps(self) -> int:
        return self.scenario.steps

    def escalated(self, escalation: float) -> "RailTask":
        return replace(self, scenario=self.scenario._replace(escalation=escalation))

    def options(self) -> Mapping[str, Any]:
        return {"escalation": self.scenario.escalation} if self.scenario.escalation else {}

    def start(self, dice: Dice) -> Moment[Progress, Signals]:
        opening = OpeningLuck._make(dice.roll(OPENING_ROLL)[: len(OpeningLuck._fields)])
        luck = Luck._make(dice.roll(FIRST_PAYMENT_ROLL))
        rail = open_rail(self.scenario, opening, luck)
        truth = true_signals(rail)
        return Moment(Progress(rail, truth), as_observed(truth, luck, self.scenario.rules.noise))

    def step(self, state: Progress, action: Decision, dice: Dice) -> Moment[Progress, Signals]:
        scenario, world = self.scenario, state.rail.world
        luck = Luck._make(dice.roll(roll_for_next_step(state.rail)))
        rail, verdict = outcome = take_step(state.rail, action, luck, scenario)
        tally = count_step(state.tally, world.risk, action, outcome, scenario.rules)
        truth = true_signals(rail)
        terminated = verdict.fraud or verdict.crash
        return Moment(
            Progress(rail, truth, tally, LastStep(world, action, verdict)),
            as_observed(truth, luck, scenario.rules.noise),
            verdict.reward.final,
            terminated,
            rail.step >= scenario.steps and not terminated,
        )

    def info(self, state: Progress) -> dict[str, Any]:
        rail, truth, _, last = state
        raw_obs = dict(zip(Signals._fields, truth, strict=False))
        if last is None:
            return {"task": self.name, "curriculum_level": self.level, "raw_obs": raw_obs}
        world, decision, verdict = last
        return {
            "phase": self.phase_names[world.schedule.phase],
            "curriculum_level": self.level,
            "step_in_episode": rail.step,
            "raw_obs": raw_obs,
            "reward_breakdown": dict(zip(Reward._fields, verdict.reward, strict=False)),
            "termination_reason": ending(verdict),
            "adversary_threat_level_raw": world.threat,
            "blind_spot_triggered": is_blind_spot(world.risk, decision, self.scenario.rules.fraud),
            "consecutive_deferred_async": rail.gateway.deferral_streak,
            "settlement_backlog": rail.gateway.backlog,
        }

    def score(self, state: Progress) -> float:
        return episode_score(state.tally, self.scenario.steps)

    def measures(self, state: Progress) -> Mapping[str, Ratio]:
        return episode_measures(state.tally)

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
        if state.last:
            acted_on, decision, verdict = state.last
            lines.append(
                f"{self.phase_names[acted_on.schedule.phase]}: {' '.join(map(label, decision))}"
                f" -> {ending(verdict) or format(verdict.reward.final, '.2f')}"
            )
        return "\n".join(lines)
