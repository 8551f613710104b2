"""The PettingZoo environment's rules on the compiled batch, and our PPO seated at them.

Each agent is trained by the learner that `aepo train` uses, which takes the others for part of its
environment. That learner owns its loop, so each has a thread, and the threads take turns.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from gymnasium.vector.utils import batch_space

from aepo.adapters.environments.switch.agent_codecs import CODECS
from aepo.adapters.environments.switch.compiled_runbook import runbook_actions
from aepo.adapters.environments.switch.copies import opened
from aepo.adapters.environments.switch.recall import PipelineRecall
from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.adapters.learning.torch.ppo import PpoLearner
from aepo.adapters.rl.seeding import episode_seeds
from aepo.adapters.rl.single_env import spaces_for
from aepo.adapters.simulation.clock import MonotonicClock
from aepo.application.research.policies.base import batch_actor
from aepo.application.research.policies.network import restore_network
from aepo.domain.environments.switch import agents
from aepo.domain.environments.switch.agents import ATTACKER, RISK, SRE, Attack
from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import Decisions
from aepo.domain.environments.switch.money import Money

JOINT = "joint"
SEATS = {**CODECS, JOINT: PIPELINE.codec}


class AttackerRecall:
    """The defenders' inputs, what is left of the budget and of the episode, and its last move."""

    name = "attacker"

    def __init__(self, copies):
        self._dashboard = PipelineRecall(copies)

    def inputs(self, features, previous, fresh):
        dashboard = self._dashboard.inputs(features[:, :-2], previous, fresh)
        spare = features[:, -2:-1] - features[:, -1:]
        return np.hstack([dashboard, features[:, -2:], spare, previous], dtype=np.float32)


class Match:
    """An episode on each seed. `players` are the policies of the seats that aren't learning."""

    def __init__(self, task, seeds, players, budget=0.0):
        self.copies, self._steps = opened(task.scenario, seeds), task.max_steps
        self._budget, self.left = budget, np.full(len(seeds), budget)
        self._actors = {
            seat: batch_actor(policy, task, seeds, Observation._make)
            for seat, policy in players.items()
        }
        self._previous = {}

    def signals(self, seat):
        if seat != ATTACKER:
            return self.copies.signals()
        time_left = 1.0 - self.copies.steps() / self._steps
        return np.column_stack([self.copies.signals(), self.left / self._budget, time_left])

    def features(self, seat):
        return (self.signals(seat) * (1.0 / SEATS[seat].full_scale)).astype(np.float32)

    def step(self, learners_actions):
        """Returns what the rules were given: the eight decisions, and any botnets."""
        actions = self._previous = learners_actions | {
            seat: act(self.signals(seat), self._previous.get(seat)).actions
            for seat, act in self._actors.items()
        }
        decisions, botnets = actions.get(JOINT), None
        if decisions is None:
            risk, sre = agents.RiskDecisions(*actions[RISK].T), agents.SreDecisions(*actions[SRE].T)
            decisions = np.column_stack(agents.together(risk, sre))
        if ATTACKER in actions:
            attacks = map(Attack._make, actions[ATTACKER].tolist())
            botnets, left = zip(*map(agents.launch, attacks, self.left.tolist()), strict=True)
            botnets, self.left = np.array(botnets), np.array(left)
        self.copies.step(np.ascontiguousarray(decisions), botnets)
        return decisions, botnets

    def rewards(self, incentives):
        profit, lines = self.copies.rewards(), Money._make(self.copies.money().T)
        return agents.rewards(profit, lines, incentives) | {JOINT: profit}


class _Table:
    """Moves one match on when every learner has made its move. The first seat's seeds are used."""

    def __init__(self, seats, open_match, incentives):
        self._seats, self._open_match, self._incentives = seats, open_match, incentives
        self._moves, self._resetting = {}, True
        self.turn, self.barrier = threading.Lock(), threading.Barrier(len(seats), self._advance)

    def _advance(self):
        if self._resetting:
            self._match = self._open_match(self._moves[self._seats[0]])
        else:
            self._match.step(dict(self._moves))
            self._rewards = self._match.rewards(self._incentives)

    def _wait(self, seat, move, resetting):
        self._moves[seat], self._resetting = move, resetting
        self.turn.release()
        try:
            self.barrier.wait()
        finally:
            self.turn.acquire()
        return self._match.features(seat)

    def vector(self, seat, task, count):
        """As much of a Gymnasium vector environment as a round of PPO uses."""

        def reset(seed):
            return self._wait(seat, episode_seeds(seed, count, training=True), True), {}

        def step(actions):
            features = self._wait(seat, actions, False)
            ended = self._match.copies.steps() >= task.max_steps
            return features, self._rewards[seat], np.zeros(count, np.bool_), ended, {}

        space = batch_space(spaces_for(SEATS[seat])[1], count)
        return SimpleNamespace(num_envs=count, action_space=space, reset=reset, step=step)


class _Unwatched:
    """Takes the place of a learner's checkpoints, of its curve's runner and of its listener."""

    def load(self, run): ...
    def save(self, run, state): ...
    def advanced(self, share_done, point): ...

    def play(self, task, policy, seeds):
        return SimpleNamespace(scores=np.full(1, np.nan))


def _teacher(seat):
    """The runbook's choices for a defender's own decisions."""
    if seat == ATTACKER:
        return None
    own = {RISK: agents.RiskDecisions, SRE: agents.SreDecisions, JOINT: Decisions}[seat]
    columns = [Decisions._fields.index(name) for name in own._fields]
    return lambda signals: runbook_actions(signals)[:, columns]


def train(task, seats, incentives, settings, seed, others=None, budget=0.0):
    """A policy for each seat, learned from the same episodes. `others` don't learn."""
    table = _Table(seats, lambda seeds: Match(task, seeds, others or {}, budget), incentives)
    unwatched = _Unwatched()

    def learn(number, seat):
        def make_vector(environment, task, num_envs):
            return table.vector(seat, task, num_envs)

        recall = AttackerRecall if seat == ATTACKER else PipelineRecall
        tools = unwatched, make_vector, unwatched, MonotonicClock()
        with table.turn:
            try:
                learned = PpoLearner(settings, *tools, recall=recall, teacher=_teacher(seat)).learn(
                    replace(PIPELINE, codec=SEATS[seat]),
                    task,
                    seed * len(SEATS) + number,
                    unwatched,
                )
            except BaseException:
                table.barrier.abort()
                raise
        return restore_network(recall, learned.policy, seat, SEATS[seat])

    with ThreadPoolExecutor(len(seats)) as pool:
        try:
            return dict(zip(seats, pool.map(learn, range(len(seats)), seats), strict=True))
        finally:
            table.barrier.abort()  # After Ctrl-C, the learners stop at their next step.
