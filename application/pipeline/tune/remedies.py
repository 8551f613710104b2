"""What would meet a limit that no numbers meet. Each remedy is played in every case."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from aepo.application.pipeline.fitted_site import MAX_PARTITIONS
from aepo.application.pipeline.layout import with_partitions
from aepo.application.pipeline.tune.candidate_values import sizes_up_to
from aepo.application.pipeline.tune.cases import Cases
from aepo.application.words import figure
from aepo.domain.pipeline.scaling.conditions import ABOVE, BELOW, Comparison, Measure
from aepo.domain.pipeline.scaling.runbook import Action, Rule, Runbook
from aepo.domain.pipeline.site import Site

_SPEEDS = (1.1, 1.2, 1.3, 1.5, 2, 3, 5, 10)


@dataclass(frozen=True)
class Remedy:
    kind: str
    text: str
    worst_wait_s: float
    mean_consumers: float
    shed_share: float
    """Of the offered messages, in the case that sheds the most."""


class _Idea(NamedTuple):
    text: str
    runbook: Runbook
    alter: Callable[[Site], Site] = lambda site: site
    may_shed: bool = False


def _split(site: Site, ways: int) -> Site:
    return with_partitions(site, len(site.shares) * ways)


def _faster(site: Site, times: float) -> Site:
    return site._replace(concurrency=site.concurrency * times)


def _started_within(site: Site, seconds: float) -> Site:
    return site._replace(start_delay=min(site.start_delay, seconds))


class _Ideas:
    """Each kind's ideas, the mildest first, as changes to the runbook that came closest."""

    def __init__(self, closest: Runbook, site: Site, most: int, max_wait: float) -> None:
        self._closest, self._site, self._most, self._max_wait = closest, site, most, max_wait
        self._partitions = len(site.shares)

    def _always(self, size: int) -> Runbook:
        scaler = self._closest.autoscaler._replace(least_active=size)
        return self._closest._replace(least=size, most=size, autoscaler=scaler)

    def minimum(self) -> Iterator[_Idea]:
        for size in sizes_up_to(self._most, self._partitions):
            yield _Idea(f"Write {size} as both the minimum and the maximum.", self._always(size))

    def maximum(self) -> Iterator[_Idea]:
        for size in sizes_up_to(self._partitions, self._partitions):
            if size > self._most:
                text = f"Raise the maximum to {size}. With --max-consumers {size}, tune may do so."
                yield _Idea(text, self._always(size))

    def partitions(self) -> Iterator[_Idea]:
        for ways in (2, 4, 8):
            if (more := ways * self._partitions) <= MAX_PARTITIONS:
                for size in sizes_up_to(more, more):
                    text = (
                        f"Go from {self._partitions} partitions to {more}, with {size} consumers. "
                        "This assumes that each partition's keys split evenly."
                    )
                    yield _Idea(text, self._always(size), partial(_split, ways=ways))

    def start_delay(self) -> Iterator[_Idea]:
        now = self._site.start_delay
        for seconds in sorted({now // 2, now // 4, 0} - {now}, reverse=True):
            text = f"Start a consumer in {figure(seconds)} s instead of {figure(now)} s."
            yield _Idea(text, self._closest, partial(_started_within, seconds=seconds))

    def speed(self) -> Iterator[_Idea]:
        for times in _SPEEDS:
            text = f"Make each consumer {times - 1:.0%} faster."
            yield _Idea(text, self._closest, partial(_faster, times=times))

    def shedding(self) -> Iterator[_Idea]:
        size = min(self._closest.most, self._partitions)
        for share in (2, 4):
            high = float(f"{self._max_wait / share:.2g}")
            waits = Comparison(Measure.WAIT, ABOVE, high), Comparison(Measure.WAIT, BELOW, high / 2)
            for admit in (tenths / 10 for tenths in range(9, 0, -1)):
                rules = Rule(0, Action.ADMIT, admit), Rule(1, Action.ADMIT, 1.0)
                text = (
                    f"Keep {size} consumers, check the wait every 5 s, and admit {admit:.0%} of "
                    f"the messages from when it passes {high:g} s until it is under {high / 2:g} s."
                )
                yield _Idea(text, Runbook(size, size, 5.0, rules, waits), may_shed=True)


def _tried(kind: str, idea: _Idea, cases: Cases, max_wait: float) -> Remedy | None:
    wait = spent = shed_share = 0.0
    for case in list(cases.order):
        outcome = cases.play(idea.runbook, case, idea.alter)
        if outcome.wait > max_wait or (
            outcome.shed > cases.allowed_shed[case] and not idea.may_shed
        ):
            cases.found_hard(case)
            return None
        wait = max(wait, outcome.wait)
        spent += outcome.consumer_seconds if case in cases.as_recorded else 0.0
        if outcome.shed:
            trials, _, traffic = cases.all[case]
            shed_share = max(shed_share, outcome.shed / traffic / trials.timeline.offered.sum())
    return Remedy(kind, idea.text, wait, spent / cases.seconds, float(shed_share))


def remedies(closest: Runbook, cases: Cases, most: int, max_wait: float) -> tuple[Remedy, ...]:
    ideas = _Ideas(closest, cases.all[0].site, most, max_wait)

    def mildest(kind: Callable[[], Iterator[_Idea]]) -> Remedy | None:
        return next(
            filter(None, (_tried(kind.__name__, it, cases, max_wait) for it in kind())), None
        )

    # Partitions can't be taken back, so they are offered only if consumers alone won't do.
    size = mildest(ideas.minimum) or mildest(ideas.maximum) or mildest(ideas.partitions)
    others = map(mildest, (ideas.start_delay, ideas.speed, ideas.shedding))
    return tuple(filter(None, (size, *others)))
