"""The four kinds of phase, and the three classic tasks made of them."""

from aepo.domain.environments.rail.bank_api import BankHabits
from aepo.domain.environments.rail.phases import Phase
from aepo.domain.environments.rail.scenario import Scenario, Start
from aepo.domain.environments.rail.task import RailTask
from aepo.domain.numbers import Range

_UNSET = Range(1.0, 1.0)
_USUAL_ARRIVALS = Range(50.0, 150.0)

PHASE_KINDS = {
    "normal": Phase(
        steps=_UNSET,
        risk=Range(5.0, 30.0),
        arrivals=_USUAL_ARRIVALS,
        pool_target=35.0,
        throttle_cost=0.20,
        deferral_cost=0.15,
    ),
    "spike": Phase(
        steps=_UNSET,
        risk=Range(0.0, 10.0),
        arrivals=_USUAL_ARRIVALS,
        burst_chance=0.2,
        bank=BankHabits(degrades=0.30, recovers=0.40),
        pool_target=65.0,
        throttle_cost=0.10,
    ),
    "attack": Phase(
        steps=_UNSET,
        risk=Range(85.0, 100.0),
        arrivals=Range(100.0, 400.0),
        adversary_tilts_arrivals=True,
        bank=BankHabits(degrades=0.80, recovers=0.05),
        pool_target=80.0,
        throttle_cost=0.10,
    ),
    "recovery": Phase(
        steps=_UNSET,
        risk=Range(40.0, 70.0),
        arrivals=Range(-200.0, -100.0),
        bank=BankHabits(degrades=0.10, recovers=0.60),
        pool_target=40.0,
        throttle_cost=0.20,
    ),
}
_FIRST_GRADED_SEED = 42


def _task(
    level: int, name: str, summary: str, start: Start, pass_mark: float, **steps: float
) -> RailTask:
    phases = tuple(PHASE_KINDS[kind]._replace(steps=Range(n, n)) for kind, n in steps.items())
    return RailTask(
        env="rail",
        name=name,
        summary=summary,
        scenario=Scenario(phases, start),
        phase_names=tuple(steps),
        pass_mark=pass_mark,
        first_graded_seed=_FIRST_GRADED_SEED + level,
        level=level,
    )


EASY = _task(0, "easy", "An ordinary day.", Start(Range(0.0, 2.0)), 0.75, normal=100)
MEDIUM = _task(
    1,
    "medium",
    "A flash sale: bursts of honest traffic and a flickering bank.",
    Start(Range(3.0, 6.0)),
    0.45,
    normal=40,
    spike=60,
)
HARD = _task(
    2,
    "hard",
    "A sale, then a botnet while the bank struggles, then recovery.",
    Start(Range(7.0, 10.0), enterprise_share=1.0),
    0.30,
    normal=20,
    spike=20,
    attack=40,
    recovery=20,
)
CLASSIC_TASKS = (EASY, MEDIUM, HARD)
