"""Says where a result leans on something that the site's recordings didn't show."""

import numpy as np

from aepo.application.pipeline.simulation import Trace
from aepo.application.pipeline.trials import Trials
from aepo.application.words import figure

_BEYOND = 1.2


def caveats(trials: Trials, trace: Trace, traffic: float) -> list[str]:
    site, recorded, said = trials.site, trials.site.recorded, []
    jumps = np.diff(trace.consumers)
    fewest, most = int(trace.consumers.min()), int(trace.consumers.max())
    if recorded is None:
        return ["The site doesn't say what it was fitted to, so this may lie far outside that."]
    if recorded.backlogged_consumers is None:
        said.append("It leans on a consumer's speed, of which the fit saw only a lower bound.")
    elif site.assumes("crowding") and {fewest, most} != set(recorded.backlogged_consumers):
        said.append("It leans on how consumers slow each other, which the fit couldn't see.")
    if jumps.any() and site.assumes("rebalance"):
        said.append("It leans on the cost of a rebalance, which the fit couldn't see.")
    elif (largest := jumps.max(initial=0)) > 2 * recorded.largest_rescale > 0:
        said.append(
            f"It adds {largest} consumers at once, and the fit saw at most "
            f"{recorded.largest_rescale} join, so the rebalance may take longer."
        )
    seen = _range(*recorded.consumers)
    if fewest < recorded.consumers[0] or most > recorded.consumers[1]:
        said.append(f"It runs {_range(fewest, most)} consumers; the fit saw {seen}.")
    if (rate := trials.timeline.peak_rate() * traffic) > _BEYOND * recorded.peak_rate:
        said.append(
            f"Traffic reaches {figure(rate)} a second; the fit saw {figure(recorded.peak_rate)}."
        )
    return said + _slow_calls(trials)


def _range(least: int, most: int) -> str:
    return f"{least} to {most}" if least < most else f"only {most}"


def _slow_calls(trials: Trials) -> list[str]:
    recorded, calls = trials.site.recorded, trials.timeline.downstream
    if trials.slowdowns is not None and (slow := trials.slowdowns[trials.slowdowns > 1]).size:
        return [
            f"For {figure(len(slow))} s the group consumed about {figure(float(np.median(slow)))} "
            "times slower than the site should. That was inferred from this recording's backlog "
            "and is applied to every row, so `replayed` is no independent check."
        ]
    if calls is None or recorded is None or recorded.downstream is None:
        return []
    slowest = float(np.quantile(calls, 0.98))
    if slowest <= _BEYOND * recorded.downstream[1]:
        return []
    said = (
        f"The downstream call reaches {figure(slowest * 1000)} ms, "
        f"and the fit saw {figure(recorded.downstream[1] * 1000)} ms."
    )
    if trials.call_share is not None:
        said += (
            f" This recording's backlog shows that the call is usually {trials.call_share:.0%} "
            "of a message's time, and every row uses that."
        )
    return [said]
