"""A runbook for the storm, and a player that weighs every reading."""

import math
from itertools import combinations

from aepo.domain.environments.triage import storm
from aepo.domain.environments.triage.alerts import ALERT_TYPES, CRITICAL_FROM, AlertType
from aepo.domain.environments.triage.reward import Response, Triage
from aepo.domain.environments.triage.state import SHIFT_STEPS
from aepo.domain.environments.triage.task import Pager, SeenAlert

PASS = Triage(None, Response.DELAY)

_LOW, _HIGH = storm.RESTING_LEVEL
_LEVELS = [_LOW + (_HIGH - _LOW) * (n + 0.5) / 16 for n in range(16)]
_SOUND_SETS = [frozenset(each) for each in combinations(ALERT_TYPES, storm.SOUND_MONITORS)]
_ONE_SWAP_AWAY = [
    [n for n, other in enumerate(_SOUND_SETS) if len(each - other) == 1] for each in _SOUND_SETS
]


def _verdict(last: Triage, pager: Pager) -> bool | None:
    """Whether the alert just escalated or investigated was real, if that can be seen."""
    if last.action_type is Response.ESCALATE:
        return not pager.failures_this_step
    if last.action_type is Response.INVESTIGATE:
        for alert in pager.alerts:
            if alert.id == last.alert_id:
                return alert.visible_severity >= CRITICAL_FROM
    return None


def _can_investigate(alert: SeenAlert) -> bool:
    """Or it would time out before the answer could be used."""
    return alert.confidence < 1.0 and alert.age < storm.LIFETIME - 1


class StormRunbook:
    """A spike is a reading above its monitor's average. It pages for spikes from the monitors whose
    last spike was real, and investigates a spike from the one that it has gone longest without."""

    MARGIN, STALE, RECHECK, RISKED_PAGES = 0.05, 20, 7, 2

    def __init__(self, *, investigates: bool = True) -> None:
        """If it may not investigate, it finds out by paging."""
        self._check = Response.INVESTIGATE if investigates else Response.ESCALATE
        self._readings: dict[AlertType, dict[str, float]] = {each: {} for each in ALERT_TYPES}
        self._trusted: set[AlertType] = set()
        self._checked_at = dict.fromkeys(ALERT_TYPES, -100)
        self._last, self._monitor = PASS, ALERT_TYPES[0]

    def __call__(self, pager: Pager) -> Triage:
        if (real := _verdict(self._last, pager)) is not None:
            self._checked_at[self._monitor] = pager.episode_step
            (self._trusted.add if real else self._trusted.discard)(self._monitor)
        for alert in pager.alerts:
            self._readings[alert.alert_type].setdefault(alert.id, alert.visible_severity)
        alert, response = self._choose(pager)
        self._last, self._monitor = Triage(alert.id, response), alert.alert_type
        return self._last

    def _height(self, alert: SeenAlert) -> float:
        readings = self._readings[alert.alert_type].values()
        usual = (_LOW + _HIGH + storm.SPIKE) / 2
        return alert.visible_severity - (usual + sum(readings)) / (1 + len(readings))

    def _choose(self, pager: Pager) -> tuple[SeenAlert, Response]:
        def unchecked_for(alert: SeenAlert) -> int:
            return pager.episode_step - self._checked_at[alert.alert_type]

        unsure = [each for each in pager.alerts if each.confidence < 1.0]
        spikes = [each for each in unsure if self._height(each) > self.MARGIN]
        real = [
            each
            for each in pager.alerts
            if (each.confidence == 1.0 and each.visible_severity >= CRITICAL_FROM)
            or (
                each in spikes
                and each.alert_type in self._trusted
                and unchecked_for(each) < self.STALE
            )
        ]
        due = [a for a in spikes if _can_investigate(a) and unchecked_for(a) >= self.RECHECK]
        oldest = max(real, key=lambda each: each.age, default=None)
        may_check = pager.resource_budget and (
            self._check is Response.INVESTIGATE or pager.failures_count < self.RISKED_PAGES
        )
        if may_check and due and not (oldest and oldest.age >= storm.LIFETIME - 2):
            return max(due, key=unchecked_for), self._check
        if oldest:
            return oldest, Response.ESCALATE
        return min(pager.alerts, key=lambda each: abs(self._height(each))), Response.DELAY


def _scaled(weights: list[float]) -> list[float]:
    total = sum(weights)
    return [each / total for each in weights]


class StormBayesian:
    """Keeps the odds of each monitor's resting level, and of each set of sound monitors."""

    PAGE_FROM, SURE, WORTH_A_LOOK = 0.66, 0.78, 0.6

    def __init__(self, *, investigates: bool = True, page_from: float | None = None) -> None:
        self._investigates, self._page_from = investigates, page_from or self.PAGE_FROM
        self._levels = {each: [1.0] * len(_LEVELS) for each in ALERT_TYPES}
        self._fits: dict[str, tuple[list[float], list[float]]] = {}
        """By id, how well its readings fit each resting level, at rest and as a spike."""
        self._confidence: dict[str, float] = {}
        self._raised: dict[str, tuple[AlertType, int]] = {}
        self._verdicts: dict[str, bool] = {}
        self._last = PASS

    def __call__(self, pager: Pager) -> Triage:
        real = _verdict(self._last, pager)
        if real is not None and self._last.alert_id:
            self._verdicts[self._last.alert_id] = real
        for alert in pager.alerts:
            self._raised[alert.id] = alert.alert_type, pager.episode_step - alert.age
            if self._confidence.get(alert.id, 0.0) < alert.confidence < 1.0:
                self._read(alert)
        self._last = self._choose(pager)
        return self._last

    def _read(self, alert: SeenAlert) -> None:
        spread, ones = storm.deviation(alert.confidence) + 0.005, [0.5] * len(_LEVELS)
        before = self._fits.get(alert.id, (ones, ones))
        rest, spike = (
            [
                fit * (1e-9 + math.exp(-0.5 * ((alert.visible_severity - at - up) / spread) ** 2))
                for fit, at in zip(fits, _LEVELS, strict=True)
            ]
            for fits, up in zip(before, (0.0, storm.SPIKE), strict=True)
        )
        rows = zip(self._levels[alert.alert_type], rest, spike, *before, strict=True)
        self._levels[alert.alert_type] = _scaled([w * (r + s) / (a + b) for w, r, s, a, b in rows])
        self._fits[alert.id], self._confidence[alert.id] = (rest, spike), alert.confidence

    def _spikes(self, alert_id: str) -> float:
        rows = zip(self._levels[self._raised[alert_id][0]], *self._fits[alert_id], strict=True)
        return sum([weight * spike / (rest + spike) for weight, rest, spike in rows])

    def _soundness(self, now: int) -> list[list[float]]:
        """For each recent step, the odds of each set of sound monitors, given every verdict."""
        first = max(0, now - 3 * SHIFT_STEPS)
        evidence = [[1.0] * len(_SOUND_SETS) for _ in range(first, now + 1)]
        for alert_id, real in self._verdicts.items():
            monitor, step = self._raised[alert_id]
            if step >= first:
                if_sound, if_not = (1.0, 1e-6) if real else (1.001 - self._spikes(alert_id), 1.0)
                for n, each in enumerate(_SOUND_SETS):
                    evidence[step - first][n] *= if_sound if monitor in each else if_not

        def drifted(odds: list[float], seen: list[float]) -> list[float]:
            odds = _scaled([a * b for a, b in zip(odds, seen, strict=True)])
            return [
                (1 - storm.SWAP_CHANCE) * here
                + storm.SWAP_CHANCE * sum([odds[n] for n in near]) / len(near)
                for here, near in zip(odds, _ONE_SWAP_AWAY, strict=True)
            ]

        forward, backward = [[1.0] * len(_SOUND_SETS)], [[1.0] * len(_SOUND_SETS)]
        for seen in evidence[:-1]:
            forward.append(drifted(forward[-1], seen))
        for seen in evidence[: -storm.LIFETIME : -1]:
            backward.append(drifted(backward[-1], seen))
        by_age = zip(forward[::-1], backward, evidence[::-1], strict=False)
        return [_scaled([a * b * c for a, b, c in zip(*each, strict=True)]) for each in by_age]

    def _choose(self, pager: Pager) -> Triage:
        by_age, chance = self._soundness(pager.episode_step), {}
        for alert in pager.alerts:
            odds = zip(by_age[alert.age], _SOUND_SETS, strict=True)
            sound = sum([weight for weight, each in odds if alert.alert_type in each])
            chance[alert] = self._verdicts.get(alert.id, sound * self._spikes(alert.id))

        def worth(alert: SeenAlert) -> float:
            return chance[alert] * (1 - chance[alert]) * self._spikes(alert.id)

        good = [each for each in pager.alerts if chance[each] > self._page_from]
        oldest = max(good, key=lambda each: (each.age, chance[each]), default=None)
        pressed = (
            any(
                sum(each.age >= age for each in good) >= storm.LIFETIME - age
                for age in range(storm.LIFETIME)
            )
            or len(good) >= pager.time_remaining
        )
        doubts = list(filter(_can_investigate, pager.alerts))
        budget = (pager.resource_budget or 0) * self._investigates
        if budget and doubts and not pressed:
            doubt = max(doubts, key=worth)
            shift_left = SHIFT_STEPS - pager.episode_step % SHIFT_STEPS
            if worth(doubt) > 0.25 * self.WORTH_A_LOOK * min(1.0, (shift_left / budget - 1) / 2):
                return Triage(doubt.id, Response.INVESTIGATE)
        if oldest and (pressed or chance[oldest] > self.SURE or not doubts):
            return Triage(oldest.id, Response.ESCALATE)
        if good and max(map(chance.__getitem__, good)) > self.SURE:
            return Triage(max(good, key=chance.__getitem__).id, Response.ESCALATE)
        unclear = max(doubts, key=lambda a: chance[a] * (1 - self._spikes(a.id)), default=None)
        return Triage(unclear.id, Response.DELAY) if unclear else PASS
