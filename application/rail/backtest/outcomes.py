"""What each policy's run came to, and the conclusion in a sentence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aepo.application.arrays import Bools, Floats
from aepo.application.rail.backtest.evidence import P99, Opening, inherited
from aepo.application.rail.backtest.simulate import Run
from aepo.application.rail.backtest.windows import Recovered
from aepo.application.rail.lag_model import RISK
from aepo.application.rail.shadow.wording import many, raw
from aepo.domain.environments.rail.priced import PRICED_RULES
from aepo.domain.environments.rail.tally import episode_measures

CRASH_LAG = PRICED_RULES.queue.crash_lag
_BREACH_MS = PRICED_RULES.sla.breach_ms
# With less of the p99 than this, the breaches may all lie in what is missing.
_ENOUGH_MEASURED = 0.95
_SHARES = ("honest_served_share", "fraud_through_share")


def crashes_in(lag: Floats) -> int:
    """A crash that spans rows with no lag counts once."""
    over = lag[~np.isnan(lag)] > CRASH_LAG
    return int((np.diff(over.astype(np.int8), prepend=0) > 0).sum())


def _inherited(past: Recovered, run: Run, gauge: str, limit: float) -> Bools:
    starts = {past.windows[0].first, *past.recording.episode_starts}
    openings = [
        Opening(first, steps, getattr(opening, gauge), first not in starts)
        for first, steps, opening in past.windows
    ]
    return inherited(getattr(run, gauge), limit, openings)


def outcome(past: Recovered, run: Run, *, is_replay: bool) -> dict[str, Any]:
    """The replay answers for every recorded state, since those were the operator's own."""
    stepped, measures = past.stepped, episode_measures(run.tally)
    not_its_lag = _inherited(past, run, "lag", CRASH_LAG) & (not is_replay)
    not_its_p99 = _inherited(past, run, "p99", _BREACH_MS) & (not is_replay)
    lag = np.where(not_its_lag, np.nan, run.lag)
    peak = None if np.isnan(lag).all() else float(np.nanmax(lag))
    judged = np.roll(stepped, 1) & ~past.unscored[:, P99]
    breaches = judged & (run.p99 > _BREACH_MS) & ~not_its_p99 & ~not_its_lag
    p99_known = judged.sum() >= _ENOUGH_MEASURED * stepped.sum()
    risk_known = not past.unscored[stepped, RISK].all()
    return {
        "policy": run.policy,
        "score": run.tally.reward / int(stepped.sum()),
        "crashes": crashes_in(lag),
        "steps_past_crash_line": int((lag > CRASH_LAG).sum()),
        "inherited_crash_steps": int((not_its_lag & (run.lag > CRASH_LAG)).sum()),
        "peak_lag": peak,
        "raw_peak_lag": raw(peak, past.units.of("kafka_lag")),
        "sla_breach_steps": int(breaches.sum()) if p99_known else None,
        **{it: measures[it][0] / measures[it][1] if measures[it][1] else None for it in _SHARES},
        "unverified_high_risk_approvals": int(run.tally.fraud_endings) if risk_known else None,
        "flags": dict(+run.flags),
    }


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _fate(result: Mapping[str, Any]) -> str:
    if result["crashes"]:
        return f"had {many(result['crashes'], 'crash', 'crashes')}"
    if result["inherited_crash_steps"]:
        return "had only a crash taken over from the recording"
    return "had no crash"


def verdict(recorded_crashes: int, results: Sequence[Mapping[str, Any]]) -> str:
    """Scores that are the same to three decimals, as they are shown, are a tie."""
    by_fate: dict[str, list[str]] = {}
    for result in results[1:]:
        by_fate.setdefault(_fate(result), []).append(result["policy"])
    fates = [f"{_listed(names)} {fate}" for fate, names in by_fate.items()]
    names = ["what was done", *(result["policy"] for result in results[1:])]
    scores = [round(result["score"], 3) for result in results]
    best = [name for name, score in zip(names, scores, strict=True) if score == max(scores)]
    ranking = (
        "no policy scored more than the replay of what was done"
        if scores[0] == max(scores)
        else f"{_listed(best)} scored best ({max(scores):.3f}, against {scores[0]:.3f} for the"
        " replay of what was done)"
    )
    recorded = many(recorded_crashes, "crash", "crashes") if recorded_crashes else "no crash"
    return f"The recording has {recorded}; in the simulation, {'; '.join([*fates, ranking])}."
