"""Adds up one pipeline's parts as they come, as `recordings.assemble` does for a recording."""

from collections.abc import Iterable, Sequence
from math import inf, isnan
from statistics import fmean

from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.partitions import numbering
from aepo.application.recordings.stream.parts import LastTwoSamples, Part
from aepo.application.recordings.stream.snapshot import Snapshot
from aepo.application.recordings.time_series import (
    COUNTS,
    FALLS,
    MEASURES,
    OWN,
    QUEUE,
    Kind,
    SeriesKey,
)


def _preferred(reports: Sequence[LastTwoSamples]) -> list[LastTwoSamples]:
    """Those of a measure's best name."""
    best = min(report.key.rank for report in reports)
    kept = [report for report in reports if report.key.rank == best]
    if all(report.key.partition is None for report in kept):
        return kept
    return [it for it in kept if not it.key.may_be_a_total]


def _are_offsets(parts: Sequence[Part]) -> bool:
    return bool(parts) and parts[0].key.kind is Kind.OFFSET


class RunningTotals:
    def __init__(self, stale_after: float) -> None:
        self._stale_after = stale_after
        self._known: dict[SeriesKey, Part] = {}
        self._parts: dict[str, list[Part]] = {measure: [] for measure in MEASURES}
        self._partitions: int | None = None
        self._lasting: list[Diagnostic] = []
        self._notes: list[Diagnostic] = []
        self._counts = dict.fromkeys(COUNTS, 0.0)
        self._formula: object = None
        self._produced = self._shed = self._start = self._lowest = 0.0
        self._lag = self._again = 0.0
        self._rewinds: float | None = None

    def wire(self, reports: Iterable[LastTwoSamples]) -> None:
        """Says which reports to add up from now on."""
        by_measure: dict[str, list[LastTwoSamples]] = {}
        for report in reports:
            by_measure.setdefault(report.key.measure, []).append(report)
        chosen = [report for each in by_measure.values() for report in _preferred(each)]
        own = [it for it in chosen if it.key.measure in OWN]
        heard = {it.key.part for it in own if it.last[0] > -inf}
        silent = {it.key.part: it for it in own if heard and it.key.part not in heard}
        known, self._known = self._known, {}
        for report in chosen:
            key = report.key
            if report.last[0] > -inf and key.part not in silent:
                merged = key._replace(reporter="") if key.may_be_reported_twice else key
                if merged not in self._known:
                    self._known[merged] = known.get(merged) or Part(key)
                    self._known[merged].reports = []
                self._known[merged].reports.append(report)
        self._parts = {measure: [] for measure in MEASURES}
        for part in self._known.values():
            self._parts[part.key.measure].append(part)
        if known.keys() != self._known.keys():
            self._rewinds = None
        if gone := [
            key for key, it in known.items() if key not in self._known and not it.is_a_pods
        ]:
            self._notes.append(codes.PART_GONE(gone[0].described()))
        self._describe(chosen, list(silent.values()))

    def snapshot(self, now: float) -> Snapshot:
        lag, produced = self._queue(now)
        self._count("shed", now)
        self._shed = max(self._shed, self._counts["shed"])
        members, calls = self._levels("consumers", now), self._levels("downstream", now)
        diagnostics, self._notes = (*self._lasting, *self._notes), []
        return Snapshot(
            time=now,
            lag=lag,
            produced=produced,
            shed=self._shed,
            consumers=round(max(members)) if members else None,
            downstream=fmean(calls) if calls else None,
            partitions=self._partitions,
            diagnostics=diagnostics,
        )

    def _describe(
        self, reports: Sequence[LastTwoSamples], silent: Sequence[LastTwoSamples]
    ) -> None:
        self._lasting = []
        if silent:
            self._lasting.append(codes.PARTS_UNHEARD(silent[0].key.described(), count=len(silent)))
        if len(present := [measure for measure in QUEUE if self._parts[measure]]) < 2:
            found = f"only {present[0]}" if present else "no value"
            self._lasting.append(codes.TOO_FEW_SO_FAR(found=found))
        numbers, absent = numbering(it.key for it in reports if it.key.measure in QUEUE)
        self._partitions = len(numbers) if numbers else None
        self._lasting += absent

    def _levels(self, measure: str, now: float) -> list[float]:
        levels = [(part.read_level(now), part.time) for part in self._parts[measure]]
        return [level for level, time in levels if now - time <= self._stale_after]

    def _count(self, measure: str, now: float) -> bool:
        """Moves the count on, and returns whether it is known."""
        for part in self._parts[measure]:
            self._counts[measure] += part.read_rise(now)
            fall = FALLS[part.key.kind] if part.fell else None
            if fall and all(it.figures.get("fall") != fall for it in self._notes):
                self._notes.append(codes.JUST_FELL(part.key.described(), fall=fall))
        return measure in QUEUE and self._is_known(measure, now)

    def _is_known(self, measure: str, now: float) -> bool:
        parts = self._parts[measure]
        if not (missing := [part for part in parts if part.missing]):
            return bool(parts)
        if len(missing) == len(parts):
            self._notes.append(codes.MEASURE_MISSING(measure))
            return False
        missing = [part for part in missing if not part.is_a_pods]
        if not missing:  # Only pods that have gone.
            return True
        oldest = min(missing, key=lambda part: part.time)
        which = oldest.key.described() + f" and {len(missing) - 1:,} more" * (len(missing) > 1)
        if isnan(oldest.level):
            self._notes.append(codes.PART_MISSING(which))
            return False
        is_stale = now - oldest.time > self._stale_after
        code = codes.PART_STALE if is_stale else codes.PART_CARRIED_ON
        self._notes.append(code(which, silent_s=now - oldest.time))
        return not is_stale

    def _queue(self, now: float) -> tuple[float | None, float | None]:
        """The lag, and what was produced."""
        ins, outs = self._parts["produced"], self._parts["consumed"]
        has_ins, has_outs = self._count("produced", now), self._count("consumed", now)
        measured = sum([part.read_level(now) for part in self._parts["lag"]])
        lag = measured if self._is_known("lag", now) else None
        are_offsets = _are_offsets(ins) and _are_offsets(outs)
        if lag is None and has_ins and has_outs and are_offsets:
            ends, commits = (sum([part.offset(now) for part in parts]) for parts in (ins, outs))
            lag = max(ends - commits, 0.0)
        elif has_ins and has_outs and not self._parts["lag"]:
            surplus = self._counts["produced"] - self._counts["consumed"]
            self._lowest = min(self._lowest, surplus)
            lag = surplus - self._lowest
            self._notes.append(codes.FIRST_LAG_ASSUMED())
        if lag is None:
            return None, None
        if has_ins:
            count = self._counts["produced"] + self._read_again(now, lag)
        elif has_outs and not ins:
            count = self._counts["consumed"] + lag
        else:
            return lag, None
        if self._formula != bool(ins):  # The two ways to count start from different moments.
            self._formula, self._start = bool(ins), count - self._produced
        self._lag, self._produced = lag, max(self._produced, count - self._start)
        return lag, self._produced

    def _read_again(self, now: float, lag: float) -> float:
        """After a rewind the group has those messages to do again, as if they had just come."""
        ins, outs = self._parts["produced"], self._parts["consumed"]
        if not _are_offsets(outs) or any(isnan(part.level) for part in (*ins, *outs)):
            return self._again
        rewinds = self._counts["consumed"] - sum([part.offset(now) for part in outs])
        doubted = sum([part.doubted_fall for part in outs])
        if _are_offsets(ins):
            rewinds -= self._counts["produced"] - sum([part.offset(now) for part in ins])
            doubted -= sum([part.doubted_fall for part in ins])
        if self._rewinds is not None and any(part.fell for part in outs):
            self._again += max(rewinds - self._rewinds, 0.0)
        self._rewinds = rewinds
        # A fall is believed at once as far as the lag bears it out.
        return self._again + max(min(doubted, lag - self._lag), 0.0)
