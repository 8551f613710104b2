"""The storm: more alerts than steps, from monitors that read high or low and sometimes flap."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from aepo.domain.environments.core.draws import Draws, Span, unit
from aepo.domain.environments.core.sealed import SealedTask, from_fields
from aepo.domain.environments.core.task import UNIFORMS_PER_ROLL, Dice, Ratio, TimeStep
from aepo.domain.environments.triage.alerts import (
    ALERT_TYPES,
    CRITICAL_FROM,
    FALSE_BELOW,
    Alert,
    AlertType,
    alert_from,
)
from aepo.domain.environments.triage.reward import ESCALATE, IGNORE, INVESTIGATE, Response, Triage
from aepo.domain.environments.triage.state import SHIFT_STEPS, chosen_alert, ranked
from aepo.domain.environments.triage.task import Pager, describe_pager, pager_of

ARRIVALS = 2
LIFETIME = 5
INVESTIGATIONS = 3
FALSE_PAGE_LIMIT = 5
FALSE_PAGE_COST = 2
FULL_MARKS = 30

SOUND_MONITORS = 3
SWAP_CHANCE = 0.12
RESTING_LEVEL: Span = (0.15, 0.55)
SPIKE, SPIKE_CHANCE = 0.30, 0.5
NOISE = 0.12
MONITOR_CONFIDENCE: Span = (0.30, 0.90)


class Storm(NamedTuple):
    resting: Mapping[AlertType, float]
    """What each monitor reads when nothing spikes."""
    monitors: tuple[AlertType, ...]
    """The sound ones come first. The others flap: their spikes mean nothing."""
    levels: Mapping[str, float]
    """By id, what an alert's monitor would read without noise."""
    queue: tuple[Alert, ...] = ()
    step: int = 0
    budget: int = INVESTIGATIONS
    incidents: tuple[str, ...] = ()
    caught: int = 0
    failures: int = 0
    """False pages. An incident that is missed goes unnoticed until the end."""
    new_failures: int = 0
    ending: str | None = None

    @property
    def earned(self) -> float:
        return (self.caught - FALSE_PAGE_COST * self.failures) / FULL_MARKS


_storm = from_fields(Storm)


def deviation(confidence: float) -> float:
    return NOISE * (1.2 - confidence)


def _reading(level: float, confidence: float, normal: float) -> tuple[float, float]:
    return round(unit(level + deviation(confidence) * normal), 3), round(confidence, 3)


def _with_arrivals(storm: Storm, dice: Dice) -> Storm:
    """Arrivals have a roll of their own, so that no response can change which ones come."""
    roll, monitors, step = dice.roll(2 + 2 * storm.step), storm.monitors, storm.step
    if roll[0] < SWAP_CHANCE:
        flapping = len(monitors) - SOUND_MONITORS
        one, other = int(roll[1] * SOUND_MONITORS), SOUND_MONITORS + int(roll[2] * flapping)
        swapped = list(monitors)
        swapped[one], swapped[other] = monitors[other], monitors[one]
        monitors = tuple(swapped)
    queue, levels, incidents = list(storm.queue), {**storm.levels}, storm.incidents
    for n in range(ARRIVALS):
        source, spiking, severity, sureness = roll[3 + 4 * n : 7 + 4 * n]
        alert_id, monitor = f"A{ARRIVALS * step + n + 1}", ALERT_TYPES[int(source * len(monitors))]
        spikes = spiking < SPIKE_CHANCE
        if spikes and monitor in monitors[:SOUND_MONITORS]:
            severity, incidents = 1.0 - (1.0 - CRITICAL_FROM) * severity, (*incidents, alert_id)
        else:
            severity *= FALSE_BELOW
        level = levels[alert_id] = storm.resting[monitor] + SPIKE * spikes
        low, high = MONITOR_CONFIDENCE
        reading = _reading(level, low + (high - low) * sureness, roll[UNIFORMS_PER_ROLL + n])
        queue.append(alert_from((alert_id, monitor, step, severity, None, *reading)))
    return _storm((storm[0], monitors, levels, ranked(queue), *storm[4:6], incidents, *storm[7:]))


def _looked_at(storm: Storm, alert: Alert, response: Response, dice: Dice) -> Alert:
    if response is INVESTIGATE or alert.confidence == 1.0:
        return Alert(*alert[:5], round(alert.true_severity, 3), 1.0)
    normal = dice.roll(3 + 2 * storm.step)[UNIFORMS_PER_ROLL]
    return Alert(*alert[:5], *_reading(storm.levels[alert.id], (1 + alert.confidence) / 2, normal))


@dataclass(frozen=True, kw_only=True)
class StormTask(SealedTask[Storm, Pager]):
    env = "triage"

    def start(self, dice: Dice) -> TimeStep[Storm, Pager]:
        draws = Draws(dice)
        resting = {each: draws.between(RESTING_LEVEL) for each in ALERT_TYPES}
        calm = Storm(resting, tuple(draws.shuffled(ALERT_TYPES)), {})
        return self.moment(_with_arrivals(calm, dice))

    def step(self, state: Storm, action: Triage, dice: Dice) -> TimeStep[Storm, Pager]:
        alert, response = chosen_alert(state, action), action.action_type
        step, budget, caught, false_page = state.step + 1, state.budget, False, False
        queue = [each for each in state.queue if each is not alert]
        if alert and response is ESCALATE:
            caught, false_page = alert.critical, not alert.critical
        elif alert and response is not IGNORE:
            queue.append(_looked_at(state, alert, response, dice))
            budget -= response is INVESTIGATE
        failures = state.failures + false_page
        answered = Storm(
            *state[:3],
            tuple([each for each in queue if step - each.raised_at < LIFETIME]),
            step,
            budget if step % SHIFT_STEPS else INVESTIGATIONS,
            state.incidents,
            state.caught + caught,
            failures,
            int(false_page),
            "cried_wolf" if failures >= FALSE_PAGE_LIMIT else None,
        )
        after = answered if self.ending(answered) else _with_arrivals(answered, dice)
        return self.settled(after, state.earned, after.earned)

    def observe(self, state: Storm) -> Pager:
        return pager_of(state, self.max_steps)

    def describe(self, observation: Pager) -> list[str]:
        return describe_pager(observation, FALSE_PAGE_LIMIT)

    def truth(self, state: Storm) -> dict[str, Any]:
        return {
            "resting_levels": {monitor.value: level for monitor, level in state.resting.items()},
            "sound_monitors": sorted(each.value for each in state.monitors[:SOUND_MONITORS]),
            "incidents": list(state.incidents),
            "true_severities": [[each.id, each.true_severity] for each in state.queue],
        }

    def grade(self, state: Storm) -> float:
        return unit(state.earned)

    def measure(self, state: Storm) -> Mapping[str, Ratio]:
        return {
            "recall_rate": Ratio(state.caught, len(state.incidents)),
            "precision_rate": Ratio(state.caught, state.caught + state.failures),
            "false_positives": Ratio(state.failures),
        }


STORM = StormTask(
    name="storm",
    summary="Keep track of which monitors to believe, and page only for real incidents.",
    max_steps=50,
    pass_mark=0.40,
)
