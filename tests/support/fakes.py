"""Stand-ins for the ports, on the standard library and the interpreted rules."""

import random
from itertools import count
from typing import NamedTuple

import numpy as np

from aepo.application.rail.lag_model import HIDDEN_UNITS, INPUTS, LagModel
from aepo.application.research.episodes.episode import ApplyDecision, CloseEpisode, ResetEpisode
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED
from aepo.application.research.episodes.session import Session
from aepo.application.research.episodes.simulator import BatchStep
from aepo.application.research.evaluation.runners import InterpretedRunner
from aepo.domain.environments.core.draws import below_from
from aepo.domain.environments.core.sealed import SealedTask
from aepo.domain.environments.core.task import Ratio
from aepo.domain.environments.rail.decisions import DECISION_BY_NUMBERS
from aepo.domain.environments.rail.signals import Signals
from aepo.entrypoints.registry import ENVIRONMENTS

RAIL = ENVIRONMENTS[0]
NUMERIC = [each for each in ENVIRONMENTS if not each.toolbox]
DESKS = [each for each in NUMERIC if isinstance(each.tasks[0], SealedTask)]


class FakeDice:
    def __init__(self, seed):
        self.seed = seed

    def roll(self, number):
        draws = random.Random(self.seed * 100_003 + number)
        return [draws.random() for _ in range(14)] + [draws.gauss(), draws.gauss()]

    def tape(self, length):
        return FakeTape([draw for n in range(length // 14 + 1) for draw in self.roll(n)[:14]])


class FakeTape(NamedTuple):
    uniforms: list

    def belows(self, start, stride, limits, count):
        limits = [limits] * count if isinstance(limits, int) else limits
        places = range(start, start + stride * count, stride)
        pairs = zip(places, limits, strict=True)
        return [below_from(*self.uniforms[at : at + 2], limit) for at, limit in pairs]

    def pairs(self, start, stride, limit, count, after):
        firsts = self.belows(start, stride, limit, count)
        onward = self.belows(start + 2, stride, limit - 1, count)
        drawn = [(one, (one + 1 + on) % limit) for one, on in zip(firsts, onward, strict=True)]
        return tuple(map(FakeColumn, zip(*after, *drawn, strict=True)))


class FakeColumn(NamedTuple):
    numbers: tuple

    def places_of(self, number):
        return [place for place, each in enumerate(self.numbers) if each == number]


class FakeRandomSource:
    def __init__(self):
        self._ids = count(1)

    def dice(self, seed):
        return FakeDice(seed)

    def seed_after(self, seed):
        return FIRST_TRAINING_SEED + (seed or 0) % 1000 + 1

    def fresh_id(self):
        return f"episode-{next(self._ids)}"

    def pick(self, seeds, step, option_counts):
        return np.array([np.random.default_rng([s, step]).integers(option_counts) for s in seeds])

    def generator(self, seed):
        return np.random.default_rng(seed)


class FakeClock:
    def __init__(self, tick=0.0):
        self.now, self.tick = 0.0, tick

    def seconds(self):
        self.now += self.tick
        return self.now


class ListAuditTrail:
    def __init__(self):
        self.events = []

    def opened(self, episode):
        self.events.append(("opened", episode))

    def stepped(self, episode, action, flags):
        self.events.append(("stepped", episode, action, flags))

    def closed(self, episode):
        self.events.append(("closed", episode))


def use_cases(audit=None):
    audit = audit or ListAuditTrail()
    return ResetEpisode(FakeRandomSource(), audit), ApplyDecision(audit), CloseEpisode(audit)


def make_session(environment=RAIL, audit=None):
    return Session(environment, FakeRandomSource(), *use_cases(audit))


def make_runner(audit=None):
    return InterpretedRunner(*use_cases(audit))


class InterpretedBatch:
    def __init__(self, task, seeds):
        self.task, self.dice = task, [FakeDice(seed) for seed in seeds.tolist()]
        self.now = [task.start(dice) for dice in self.dice]

    @property
    def signals(self):
        return np.array([now.observation for now in self.now])

    @property
    def running(self):
        return np.array([not (now.terminated or now.truncated) for now in self.now])

    def step(self, actions):
        for n in np.flatnonzero(self.running):
            action = DECISION_BY_NUMBERS[tuple(actions[n])]
            self.now[n] = self.task.step(self.now[n].state, action, self.dice[n])
        rows = [(now.reward, now.terminated, now.state.truth.kafka_lag) for now in self.now]
        return BatchStep(self.signals, *map(np.array, zip(*rows, strict=True)))

    def scores(self):
        return np.array([self.task.score(now.state) for now in self.now])

    def measures(self):
        each = [self.task.measures(now.state) for now in self.now]
        return {name: Ratio(*np.sum([m[name] for m in each], axis=0)) for name in each[0]}


class InterpretedSimulator:
    def __init__(self):
        self.opened = []

    def observation_of(self, row):
        return Signals._make(row)

    def open(self, task, seeds):
        self.opened.append((task, seeds))
        return InterpretedBatch(task, seeds)


def linear_lag_model(drift=0.0, skip_verify=-250.0, routing=-250.0, typical_error=0.0):
    """Lag changes by `drift`, plus so much for SkipVerify and for each level of routing."""
    hidden = np.zeros((INPUTS, HIDDEN_UNITS), np.float32)
    hidden[11, 0], hidden[12, 1] = 1, 2
    output = np.zeros(HIDDEN_UNITS, np.float32)
    output[:2] = skip_verify, routing
    bias, error = np.float32([[drift], [typical_error]])
    return LagModel(hidden, np.zeros(HIDDEN_UNITS, np.float32), output, bias, error)


class FakeWorldModel:
    def __init__(self, seed=0):
        self.steps_seen = 0

    def learn(self, signals, actions, next_lag):
        self.steps_seen += len(next_lag)

    def frozen(self):
        return linear_lag_model(drift=250.0)


class MemoryStore:
    checked = False

    def check_writable(self):
        self.checked = True

    def save(self, policy, metrics):
        self.policy, self.metrics = policy, metrics


class ListListener:
    def __init__(self):
        self.shares, self.milestones = [], []

    def advanced(self, share_done, point):
        self.shares.append(share_done)

    def reached(self, milestone):
        self.milestones.append(milestone)
