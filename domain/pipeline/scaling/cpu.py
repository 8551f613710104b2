"""The size that a metric of the pods' CPU proposes."""

import math
from typing import NamedTuple

from aepo.domain.pipeline.scaling.hpa import FAILED, SLACK, Behavior, tolerated, whole_pods


class Pods(NamedTuple):
    measured: int
    """Those that have been ready for the whole of their sample."""
    cores: float
    """What the measured ones use together."""
    unready: int
    """Pending, starting, or only just ready."""
    missing: int = 0
    """Running, with no sample."""


def _ratio(cores: float, pods: int, target: float, request: float) -> float:
    if request == 0.0:
        return cores / pods / target
    return (cores * 100.0 / (pods * request) + SLACK) // 1.0 / target


def cpu_proposal(behavior: Behavior, pods: Pods, target: float, request: float, size: int) -> int:
    """`target` is a per cent of each pod's `request`, or cores for each pod if that is 0.

    Pods that aren't measured are taken to use whatever would make the change smallest.
    """
    if pods.measured == 0 or math.isnan(pods.cores):
        return FAILED
    counted, cores = pods.measured, pods.cores
    first = _ratio(cores, counted, target, request)
    if pods.missing == 0 and not (pods.unready and first > 1.0):
        return size if tolerated(behavior, first) else whole_pods(first * counted)
    if first < 1.0:
        counted += pods.missing
        cores += pods.missing * (request * max(100.0, target) / 100.0 if request else target)
    elif first > 1.0:
        counted += pods.missing + pods.unready
    ratio = _ratio(cores, counted, target, request)
    wanted = whole_pods(ratio * counted)
    turned = (first - 1.0) * (ratio - 1.0) < 0.0 or (ratio - 1.0) * (wanted - size) < 0.0
    return size if turned or tolerated(behavior, ratio) else wanted
