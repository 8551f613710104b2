"""A shop: open enough counters to keep the queue short, but each one costs."""

from enum import IntEnum
from typing import NamedTuple

from aepo.domain.environments.core.pure_task import PureTask
from aepo.domain.environments.core.rules import PureRules
from aepo.domain.environments.core.task import Ratio
from aepo.domain.numbers import at_least, at_most

SERVED_PER_COUNTER = 3.0
COST_PER_COUNTER = 0.3
LONGEST_QUEUE = 20.0


class Day(NamedTuple):
    steps: int
    most_arrivals: float


class Shop(NamedTuple):
    step: int
    queue: float


class Counters(IntEnum):
    NONE = 0
    ONE = 1
    TWO = 2


class Staffing(NamedTuple):
    counters: Counters


class Luck(NamedTuple):
    arrivals: float


class Seen(NamedTuple):
    queue: float


class Outcome(NamedTuple):
    reward: float
    terminated: bool


class Tally(NamedTuple):
    reward: float = 0.0
    peak_queue: float = 0.0


def start(day: Day, opening: Luck, luck: Luck) -> Shop:
    return Shop(0, opening.arrivals * day.most_arrivals)


def step(shop: Shop, staffing: Staffing, luck: Luck, day: Day) -> tuple[Shop, Outcome]:
    counters = staffing.counters.value
    waiting = shop.queue + luck.arrivals * day.most_arrivals
    queue = at_least(0.0, waiting - counters * SERVED_PER_COUNTER)
    overrun = queue > LONGEST_QUEUE
    reward = 0.0 if overrun else 1.0 - counters * COST_PER_COUNTER
    return Shop(shop.step + 1, queue), Outcome(reward, overrun)


def observe(shop: Shop, luck: Luck, day: Day) -> Seen:
    return Seen(at_most(LONGEST_QUEUE, shop.queue))


def count(tally: Tally, staffing: Staffing, outcome: Outcome, after: Shop, day: Day) -> Tally:
    return Tally(tally.reward + outcome.reward, at_least(tally.peak_queue, after.queue))


def score(tally: Tally, day: Day) -> float:
    return tally.reward / day.steps


def measures(tally: Tally) -> dict[str, Ratio]:
    return {"peak_queue": Ratio(tally.peak_queue)}


def staff_by_queue(seen: Seen) -> Staffing:
    return Staffing(Counters(min(2, int(seen.queue // 6))))


FULL_SCALE = Seen(LONGEST_QUEUE)
RULES = PureRules(
    start=start, step=step, observe=observe, count=count, score=score, measures=measures
)
TASKS = tuple(
    PureTask(env="toy", name=name, summary=summary, rules=RULES, scenario=day, pass_mark=0.6)
    for name, summary, day in [
        ("quiet", "A quiet day.", Day(steps=30, most_arrivals=4.0)),
        ("busy", "A busy day.", Day(steps=30, most_arrivals=8.0)),
    ]
)
