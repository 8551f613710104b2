"""A consumer group played message by message, whose truth is known. It imports nothing of AEPO."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

EPOCH = 1_790_000_000
CAUSES = (
    "traffic",
    "slow-consumers",
    "hot-partition",
    "stuck-partition",
    "consumers-lost",
    "rebalances",
    "replay",
)


@dataclass(frozen=True)
class Group:
    rate: float = 100.0
    speed: float = 39.0
    """Messages a second for one member."""
    pods: int = 4
    partitions: int = 12
    members_per_pod: int = 1
    batch: int = 500
    commit_s: int = 5
    in_turns: bool = True
    eager: bool = True
    pause_s: int = 2
    start_s: int = 20
    session_s: int = 45
    skew: float = 0.0
    """The standard deviation of the logarithm of a partition's share."""
    seconds: int = 1200
    fault: str = ""
    """One of CAUSES, or `blocked`, when the victim's whole member hangs."""
    during: tuple[int, int] = (420, 780)
    strength: float = 2.0
    """A multiple of the traffic or of a call's time, the hot share, or the share of pods lost."""
    ramp_s: int = 15
    victim: int = 0
    seed: int = 0

    @property
    def cause(self):
        return "stuck-partition" if self.fault == "blocked" else self.fault


class Run(NamedTuple):
    """Each array has a row for each second."""

    ends: np.ndarray
    commits: np.ndarray
    members: np.ndarray
    ready: np.ndarray
    asked: np.ndarray

    @property
    def waits(self):
        """The true age of the oldest message that isn't committed."""
        now = np.arange(len(self.ends))
        pairs = zip(self.ends.T, self.commits.T, strict=True)
        born = [np.searchsorted(ends, commits, "right") for ends, commits in pairs]
        return (now - np.min(born, axis=0)).clip(0)

    def csv(self, scrape=15, *, pods=True, group="billing", leaves_out=lambda _t, _p: False):
        """As kafka_exporter and kube-state-metrics show it."""
        own = [f'partition=""{p}"",topic=""orders""' for p in range(self.ends.shape[1])]
        names = [f'"kafka_topic_partition_current_offset{{{it}}}"' for it in own]
        named = f'consumergroup=""{group}""'
        names += [f'"kafka_consumergroup_current_offset{{{named},{it}}}"' for it in own]
        names.append(f'"kafka_consumergroup_members{{{named}}}"')
        columns = [self.ends + 1000, self.commits + 1000, self.members]
        if pods:
            kinds = "status_replicas_ready", "spec_replicas"
            names += [f'"kube_deployment_{it}{{deployment=""{group}""}}"' for it in kinds]
            columns += [self.ready, self.asked]
        table, lines = np.column_stack(columns), [",".join(["time", *names])]
        for time in range(scrape, len(table), scrape):
            cells = [str(it) for it in table[time]]
            for p in range(len(own)):
                cells[len(own) + p] *= not leaves_out(time, p)
            lines.append(",".join([str(EPOCH + time), *cells]))
        return "\n".join(lines) + "\n"


@dataclass(eq=False)
class _Member:
    commit_at: float
    owned: list = field(default_factory=list)
    fetched: dict = field(default_factory=dict)
    batch: dict = field(default_factory=dict)
    work: float = 0.0
    died: float | None = None


class _Play:
    def __init__(self, group):
        self.group, self.dice = group, np.random.default_rng(group.seed)
        self.ends = self._arrivals().cumsum(axis=0)
        self.position, self.committed = [0] * group.partitions, [0] * group.partitions
        self.resumes = [0] * group.partitions
        self.pods = [self._pod(0) for _ in range(group.pods)]
        self.members = [member for pod in self.pods for member in pod]
        self.starting, self.is_rebalancing, self.next_fault = [], False, 0
        self._assign(-group.pause_s)

    def _strength(self, time):
        (start, end), ramp = self.group.during, self.group.ramp_s
        return np.clip(np.minimum(time - start, end - time) / ramp, 0, 1)

    def _arrivals(self):
        group, time = self.group, np.arange(self.group.seconds)
        shares = np.exp(group.skew * self.dice.standard_normal(group.partitions))
        shares = np.tile(shares / shares.sum(), (group.seconds, 1))
        rates = group.rate * (1 + 0.04 * np.sin(time / 47 + group.seed))
        if group.fault == "traffic":
            rates *= 1 + (group.strength - 1) * self._strength(time)
        if group.fault == "hot-partition":
            hot = group.strength * self._strength(time)
            shares *= 1 - hot[:, None]
            shares[:, group.victim] += hot
        return self.dice.poisson(rates[:, None] * shares)

    def _pod(self, now):
        return [_Member(now + self.group.commit_s) for _ in range(self.group.members_per_pod)]

    def _assign(self, now):
        group, members = self.group, self.members
        blocks = np.array_split(range(group.partitions), len(members)) if members else []
        for member, block in zip(members, blocks, strict=True):
            for p in block.tolist():
                if group.eager or p not in member.owned:
                    self.position[p], self.resumes[p] = self.committed[p], now + group.pause_s
            member.owned, member.fetched = block.tolist(), {}
        self.is_rebalancing = False

    def _change(self, joining=(), leaving=()):
        self.members = [it for it in self.members if it not in leaving] + list(joining)
        self.is_rebalancing |= bool(joining or leaving)

    def resize(self, now, asked):
        lacking = asked - len(self.pods)
        self.starting = (self.starting + [now + self.group.start_s] * asked)[: max(lacking, 0)]
        while len(self.pods) > asked:
            self._change(leaving=self.pods.pop())
        while self.starting and min(self.starting) <= now:
            self.starting.remove(min(self.starting))
            self.pods.append(self._pod(now))
            self._change(joining=self.pods[-1])
        expired = now - self.group.session_s
        self._change(leaving=[it for it in self.members if it.died and it.died <= expired])
        busy = any(it.batch or it.died for it in self.members)
        if self.is_rebalancing and not (busy and self.group.eager):
            for member in self.members:
                self._finish(member, now)
            self._assign(now)

    def misbehave(self, now):
        group, (start, end) = self.group, self.group.during
        if group.fault == "replay" and now == start:
            self.committed = self.ends[max(start - int(100 * group.strength), 0)].tolist()
            self.position = list(self.committed)
            for member in self.members:
                member.batch, member.fetched, member.work = {}, {}, 0.0
        if group.fault == "rebalances" and now == end:
            self._change([it for it in self.pods[0] if it not in self.members])
        if not start <= now < end:
            return
        if group.fault == "consumers-lost":
            kept = group.pods - max(1, round(group.strength * group.pods))
            while len(self.pods) > kept:
                for member in self.pods.pop():
                    member.died, member.batch = now, {}
        if group.fault == "rebalances" and now >= self.next_fault:
            # A member is thrown out and comes back, and each time the whole group stands.
            self.next_fault = now + self.dice.integers(12, 35)
            member = self.pods[0][0]
            self._change(*([[], [member]] if member in self.members else [[member]]))
            member.batch, member.owned = {}, []
            for other in self.members:
                other.work = max(other.work, 0.0) + 0.4 * group.strength * (self.next_fault - now)

    def _finish(self, member, now):
        for p, offset in member.batch.items():
            self.position[p] = max(self.position[p], offset)
        member.batch = {}
        if not member.died and (now >= member.commit_at or self.is_rebalancing):
            member.commit_at = now + self.group.commit_s
            for p in member.owned:
                self.committed[p] = self.position[p]

    def _poll(self, member, now, ends, stuck):
        readable = [p for p in member.owned if self.resumes[p] <= now and p != stuck]
        waiting = {p: member.fetched.get(p, 0) - self.position[p] for p in readable}
        if not self.group.in_turns or max(waiting.values(), default=0) <= 0:
            member.fetched = {p: ends[p] for p in readable}
            waiting = {p: ends[p] - self.position[p] for p in readable}
        left, total = self.group.batch, max(sum(waiting.values()), 1)
        for p, count in waiting.items():
            fair = count if self.group.in_turns else -(-count * self.group.batch // total)
            if (taken := min(count, fair, left)) > 0:
                member.batch[p], left = self.position[p] + taken, left - taken
        return self.group.batch - left

    def work(self, now):
        group, ends = self.group, self.ends[now].tolist()
        fault = group.fault if group.during[0] <= now < group.during[1] else ""
        each = 1 / group.speed
        if fault == "slow-consumers":
            each *= 1 + (group.strength - 1) * self._strength(now)
        stuck = group.victim if fault == "stuck-partition" else None
        for member in self.members:
            if member.died or (fault == "blocked" and group.victim in member.owned):
                continue
            member.work -= 1.0
            while member.work <= 0:
                self._finish(member, now)
                waits = self.is_rebalancing and group.eager
                if waits or not (taken := self._poll(member, now, ends, stuck)):
                    member.work = 0.0
                    break
                member.work += taken * each


def play(group, in_charge=None):
    """`in_charge(second, ends, commits, pods asked for)` is asked each second for the pods."""
    playing, asked, rows = _Play(group), group.pods, []
    for now in range(group.seconds):
        if in_charge:
            asked = in_charge(now, playing.ends[now], playing.committed, asked)
        playing.resize(now, asked)
        playing.misbehave(now)
        playing.work(now)
        rows.append((*playing.committed, len(playing.members), len(playing.pods), asked))
    table = np.array(rows)
    return Run(playing.ends, table[:, :-3], *table[:, -3:].T)


def healthy(seed):
    """A group whose busiest member works from a third to four fifths of the time."""
    dice = np.random.default_rng([seed, 1])
    partitions, per_pod = int(dice.choice([6, 8, 12, 16, 24])), int(dice.choice([1, 1, 2]))
    pods = int(dice.integers(2, min(partitions // per_pod, 6) + 1))
    speed, skew = float(dice.uniform(10, 60)), float(dice.choice([0.0, 0.15]))
    most = speed * partitions / -(-partitions // (pods * per_pod)) / (1 + skew)
    return Group(
        rate=float(dice.uniform(0.35, 0.8)) * most,
        speed=speed,
        pods=pods,
        partitions=partitions,
        members_per_pod=per_pod,
        batch=int(dice.choice([50, 100, 500])),
        commit_s=int(dice.choice([0, 1, 5, 5])),
        in_turns=bool(dice.random() < 0.7),
        eager=bool(dice.random() < 0.6),
        pause_s=int(dice.integers(1, 7)),
        start_s=int(dice.integers(10, 45)),
        skew=skew,
        victim=int(dice.integers(partitions)),
        seed=seed,
    )


def troubled(seed, fault):
    """One that meets a fault which is meant to be more than it can take."""
    group, dice = healthy(seed), np.random.default_rng([seed, 2])
    members = group.pods * group.members_per_pod
    spare, over = group.speed * members / group.rate, float(dice.uniform(1.25, 2.0))
    strength = {
        "hot-partition": min(over * group.speed / group.rate, 0.9),
        "consumers-lost": float(dice.uniform(0.3, 0.6)),
        "rebalances": over,
        "replay": over,
    }.get(fault, spare * over)
    start = int(dice.integers(300, 500))
    during = start, start + int(dice.integers(180, 500))
    ramp = int(dice.choice([3, 15, 60]))
    return replace(group, fault=fault, strength=strength, during=during, ramp_s=ramp)
