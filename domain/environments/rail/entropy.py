"""System entropy: threat and lag raise it, and a disorderly system has latency spikes."""

from typing import NamedTuple

from aepo.domain.environments.rail.signals import FULL_SCALE
from aepo.domain.numbers import Range, between, clamp


class EntropyRules(NamedTuple):
    base: float = 10.0
    per_threat: float = 3.0
    per_lag: float = 0.01
    pull: float = 0.3
    wobble: float = 10.0
    spikes_above: float = 70.0
    spike_ms: Range = Range(100.0, 300.0)


def spike_ms(entropy: float, draw: float, rules: EntropyRules) -> float:
    return between(rules.spike_ms, draw) if entropy > rules.spikes_above else 0.0


def next_entropy(
    entropy: float, threat: float, lag: float, draw: float, rules: EntropyRules
) -> float:
    target = rules.base + rules.per_threat * threat + rules.per_lag * lag
    drifted = entropy + rules.pull * (target - entropy) + rules.wobble * (2.0 * draw - 1.0)
    return clamp(drifted, 0.0, FULL_SCALE.system_entropy)
