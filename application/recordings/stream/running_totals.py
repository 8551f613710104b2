"""Adds up a pipeline that lacks each partition's offsets, as `recordings.assemble` does."""

from collections.abc import Mapping, Sequence
from math import isnan

from aepo.application.diagnostics import Diagnostic
from aepo.application.recordings import codes
from aepo.application.recordings.stream.parts import Part
from aepo.application.recordings.time_series import COUNTS, FALLS, QUEUE, Kind
from aepo.domain.pipeline.monitoring.readings import outruns_traffic


def _are_offsets(parts: Sequence[Part]) -> bool:
    return bool(parts) and parts[0].key.kind is Kind.OFFSET


class RunningTotals:
    def __init__(self, stale_after: float) -> None:
        self._stale_after = stale_after
        self._parts: Mapping[str, Sequence[Part]] = {}
        self._notes: list[Diagnostic] = []
        self._counts = dict.fromkeys(COUNTS, 0.0)
        self._formula: object = None
        self._produced = self._shed = self._start = self._lowest = self._again = 0.0
        self._last: tuple[float, float] | None = None
        """The lag and the count of arrivals, unless that reading was in doubt."""
        self._rewinds: float | None = None

    def wire(self, parts: Mapping[str, Sequence[Part]]) -> None:
        if any(parts[it] != self._parts.get(it) for it in QUEUE):
            self._rewinds = self._last = None
        self._parts = parts

    def shed(self, now: float, notes: list[Diagnostic]) -> float:
        self._notes = notes
        self._count("shed", now)
        self._shed = max(self._shed, self._counts["shed"])
        return self._shed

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

    def read(self, now: float, notes: list[Diagnostic]) -> tuple[float | None, float | None]:
        """The lag, and what was produced."""
        self._notes = notes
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
        if lag is None or self._is_doubted(lag, has_ins=has_ins):
            return None, None
        if has_ins:
            count = self._counts["produced"] + self._read_again(now)
        elif has_outs and not ins:
            count = self._counts["consumed"] + lag
        else:
            return lag, None
        if self._formula != bool(ins):  # The two ways to count start from different moments.
            self._formula, self._start = bool(ins), count - self._produced
        self._produced = max(self._produced, count - self._start)
        return lag, self._produced

    def _is_doubted(self, lag: float, *, has_ins: bool) -> bool:
        """A lag that a fallen commit has raised is believed once the next reading bears it out."""
        last, produced, outs = self._last, self._counts["produced"], self._parts["consumed"]
        self._last = lag, produced
        if last is None:
            return False
        if _are_offsets(outs):
            is_doubted = lag > last[0] and any(part.is_doubted for part in outs)
        else:
            is_doubted = has_ins and outruns_traffic(lag - last[0], abs(produced - last[1]))
        if is_doubted:
            self._last = None
            self._notes.append(codes.FALL_DOUBTED("The commit"))
        return is_doubted

    def _read_again(self, now: float) -> float:
        """After a rewind the group has those messages to do again, as if they had just come."""
        ins, outs = self._parts["produced"], self._parts["consumed"]
        if not _are_offsets(outs) or any(isnan(part.level) for part in (*ins, *outs)):
            return self._again
        rewinds = self._counts["consumed"] - sum([part.offset(now) for part in outs])
        if _are_offsets(ins):
            rewinds -= self._counts["produced"] - sum([part.offset(now) for part in ins])
        if self._rewinds is not None and any(part.fell for part in outs):
            self._again += max(rewinds - self._rewinds, 0.0)
        self._rewinds = rewinds
        return self._again
