"""A backtest's outcomes, and everything that was assumed on the way to them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from aepo.application.rail.backtest.outcomes import CRASH_LAG, crashes_in, outcome, verdict
from aepo.application.rail.backtest.simulate import Run
from aepo.application.rail.backtest.windows import Recovered
from aepo.application.rail.lag_model import LAG
from aepo.application.rail.shadow.doubts import MappingEvidence
from aepo.application.rail.shadow.logged import default_in_words
from aepo.application.rail.shadow.wording import many, raw, unit_of
from aepo.application.recordings.readings.ports import UNKNOWN
from aepo.application.recordings.readings.recording import skipped_in_words
from aepo.application.recordings.times import iso_times
from aepo.application.words import duration
from aepo.domain.environments.rail.priced import ENV, PRICED_RULES
from aepo.domain.environments.rail.recorded import NEUTRAL
from aepo.domain.environments.rail.signals import Signals

_NO_VERDICT = "No conclusion can be drawn until the lag at which your system is down is set."
_LEFT_OUT = {
    "risk_score": "fraud",
    "rolling_p99": "SLA breaches",
    "merchant_tier": "the choice of which app goes first",
}


def _assumptions(past: Recovered) -> Iterator[str]:
    stepped, usual = past.stepped, past.timeline.usual_spacing
    lag, queue = past.units.of("kafka_lag"), PRICED_RULES.queue
    yield (
        f"One row{f' ({duration(usual)})' if usual else ''} is one step of the priced rules, which"
        " were not fitted to this system, so the same incident at another spacing can rank the"
        " policies differently. The mapping's critical lag sets the physics as well as the crash"
        f" line: at {lag.words(CRASH_LAG)}, a throttle takes {lag.words(queue.relief_lag)} off the"
        " lag in a step. aepo backtest --site depends on neither: it uses a model in messages and"
        " seconds, which aepo fit makes from your own data."
    )
    yield (
        "A step's arrivals are the recorded change in lag, less the effect of what was done."
        " Every policy meets the same arrivals, and the recorded risk, bank status and pool."
    )
    logged = past.recording.actions[past.timeline.readings[stepped]]
    if unlogged := int((logged == UNKNOWN).any(axis=1).sum()):
        yield (
            f"On {many(unlogged, 'step')} the log lacks some or all of the decisions. They are"
            f" taken to be {default_in_words(past.default)}."
        )
    if past.assumed:
        values = ", ".join(f"{name} = {getattr(NEUTRAL, name):g}" for name in past.assumed)
        yield f"Not in the recording, so assumed: {values}."
    if left_out := [what for name, what in _LEFT_OUT.items() if name in past.assumed]:
        yield f"Left out of the scores, since nothing measured them: {'; '.join(left_out)}."
    if floored := int((past.signals[1:, LAG][stepped[:-1]] == 0).sum()):
        yield (
            f"After {many(floored, 'step')} the lag is 0, which hides any spare capacity."
            " None is assumed."
        )


def _mapping_doubts(past: Recovered) -> dict[str, str]:
    (evidence := MappingEvidence()).add(past.recording.values)
    return evidence.doubts(past.units)


def _holes(past: Recovered) -> Iterator[str]:
    timeline = past.timeline
    if added := int((timeline.added & past.stepped).sum()):
        yield (
            f"Short gaps lack {many(added, 'reading')}. The lag is taken to cross them in a"
            " straight line, and everything else to stay as it was."
        )
    if gaps := int(timeline.gaps.sum()):
        longest = duration(np.diff(timeline.times)[timeline.gaps[:-1]].max())
        yield (
            f"The recording has {many(gaps, 'gap')} too long to bridge, the longest of {longest}."
            " Nothing is simulated across one: every policy starts again from the next recorded"
            " state."
        )
    counts = past.unknown[~timeline.added].sum(axis=0).tolist()
    for name, count in zip(Signals._fields, counts, strict=True):
        readings = many(count, "reading")
        if count and name == "kafka_lag":
            yield f"Left out as stale: {readings}. Every policy starts again after them."
        elif count and name in past.recording.expectations.mapped:
            unscored = f", and the scores leave out {_LEFT_OUT[name]}" if name in _LEFT_OUT else ""
            yield (
                f"{name} is missing or stale in {readings}. The lag is still simulated there, with"
                f" a stand-in for it{unscored}."
            )


def cautions(past: Recovered) -> Iterator[str]:
    recording, timeline = past.recording, past.timeline
    over = (past.signals[:, LAG] > CRASH_LAG)[~timeline.added]
    for doubt in _mapping_doubts(past).values():
        yield f"{doubt}."
    if over.any():
        time = recording.times[first := int(over.argmax())]
        when = f"row {first + 1}" if np.isnan(time) else past.units.clock(time)
        yield (
            f"The recorded lag first passes the crash line at {when}, and is over it for"
            f" {many(int(over.sum()), 'reading')}. The simulation goes on, and such steps earn"
            " nothing. Arrivals recovered there may reflect an outage or a restart, not traffic."
        )
    yield from _holes(past)
    if len(recording.episode_starts) > 1:
        yield f"The trail has {len(recording.episode_starts):,} episodes. Each is simulated apart."
    elif repeats := int((np.diff(recording.times) == 0).sum()) * (not recording.episode_starts):
        yield (
            f"The time repeats in {many(repeats, 'reading')}, and each counts as a step."
            " If the file holds several rails, split it."
        )
    yield from recording.notes
    if recording.warnings:
        yield (
            f"A cell or a series could not be read in {many(len(recording.warnings), 'reading')}."
            f" The first: {recording.warnings[min(recording.warnings)][0]}."
        )
    if recording.skipped:
        yield f"Rows skipped: {skipped_in_words(recording.skipped)}."


def _restarts(past: Recovered, results: Sequence[dict[str, Any]]) -> Iterator[str]:
    stepped = past.stepped
    if cuts := sum(bool(each.first and stepped[each.first - 1]) for each in past.windows):
        yield (
            f"So that errors can't pile up, every policy is put back to the recorded state each"
            f" {many(past.longest_window, 'step')} ({many(cuts, 'time')} in all)."
        )
    if names := [each["policy"] for each in results if each["inherited_crash_steps"]]:
        yield (
            f"Put into a recorded crash: {', '.join(names)}. That counts towards no policy's"
            " crashes or peak lag, and the backtest can't tell whether it would have been avoided."
            " Nothing is earned until the lag is back under the line."
        )


def _p99_doubts(past: Recovered) -> Iterator[str]:
    if (fit := past.p99_fit) and not fit.holds:
        unit = unit_of("rolling_p99", past.units)
        yield (
            f"The recording has {many(fit.recorded_breaches, 'step')} in SLA breach (a p99 over"
            f" {unit.words(PRICED_RULES.sla.breach_ms)}). Simulating the same decisions gives"
            f" {fit.replayed_breaches:,}, and disagrees on {many(fit.disagreements, 'step')}, with"
            f" a p99 that is {unit.words(fit.mean_error)} off on average. The rules don't explain"
            " this system's p99, so simulated breaches are neither shown nor scored."
        )


def findings(past: Recovered, runs: Sequence[Run], warnings: Sequence[str] = ()) -> dict[str, Any]:
    times, timeline, fit = past.recording.times, past.timeline, past.p99_fit
    start, end = iso_times(np.array([times.min(), times.max()]))
    lags, lag, p99 = past.signals[:, LAG], past.units.of("kafka_lag"), past.units.of("rolling_p99")
    results = [outcome(past, run, is_replay=run is runs[0]) for run in runs]
    unscaled = not lag.scale_given and "kafka_lag" in _mapping_doubts(past)
    short_gaps = len(np.unique(timeline.readings[timeline.added]))
    return {
        "simulated": True,
        "env": ENV,
        "verdict": _NO_VERDICT if unscaled else verdict(crashes_in(lags), results),
        "recording": {
            "name": past.recording.name,
            "readings": len(times),
            "steps": int(past.stepped.sum()),
            "start": start,
            "end": end,
            "timezone": past.units.timezone or "UTC",
            "gaps": int(timeline.gaps.sum()) + short_gaps,
            "bridged_gaps": short_gaps,
            "crashes": crashes_in(lags),
            "raw_peak_lag": raw(float(np.nanmax(lags)), lag),
            "raw_crash_line": raw(CRASH_LAG, lag),
            "skipped": dict(past.recording.skipped),
            "assumed": list(past.assumed),
            "replay_lag_error": float(np.nanmax(np.abs(runs[0].lag - lags))),
            "sla_breach_steps": fit.recorded_breaches if fit else None,
            "replay_p99_error": fit.mean_error if fit else None,
            "raw_replay_p99_error": raw(fit.mean_error if fit else None, p99),
        },
        "results": results,
        "warnings": [*warnings, *cautions(past), *_p99_doubts(past), *_restarts(past, results)],
        "assumptions": list(_assumptions(past)),
    }
