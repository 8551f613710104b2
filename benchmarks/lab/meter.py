"""What the pods did, sampled as the run goes: for a member's speed, and a disturbed run."""

import time
from collections import defaultdict

from lab.bench import Bench
from lab.consumers.workload import Usage

EVERY_S = 5


class Meter:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._last: dict[str, Usage] = {}
        self._steps: dict[str, list[tuple[float, Usage]]] = defaultdict(list)

    def sample(self) -> None:
        second, usage = time.time() - self._bench.workload.begun, self._bench.workload.usage()
        for name, pod in list(self._bench.kubelet.pods.items()):
            if (now := usage.get(name)) and now.handled >= self._last.get(name, Usage()).handled:
                pairs = zip(now, self._last.get(name, Usage()), strict=True)
                self._steps[pod.group].append((second, Usage(*(a - b for a, b in pairs))))
        self._last = usage

    def late_share(self, group: str) -> float:
        """Of the members' work, the share that was a thread waking late."""
        steps = [step for _, step in self._steps[group]]
        return sum(it.late_s for it in steps) / (sum(it.work_s for it in steps) or 1)

    def pod_speed(self, group: str, since: float) -> float:
        """Messages a second for each pod."""
        handled = [step.handled for second, step in self._steps[group] if second >= since]
        return sum(handled) / EVERY_S / (len(handled) or 1)
