"""The user's own runbook, read against live rows. Nothing that it asks for is done."""

from math import floor, inf, nan

from aepo.application.diagnostics import Diagnostic
from aepo.application.pipeline.advise.goal import View
from aepo.application.pipeline.advise.outlook import Recommendation
from aepo.application.pipeline.binding import Binding
from aepo.application.pipeline.group_facts import GroupFacts
from aepo.application.pipeline.pairing import is_for
from aepo.application.pipeline.runbooks import MAX_CONSUMERS, NamedRunbook
from aepo.application.words import figure
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.control import Orders, Reading
from aepo.domain.pipeline.scaling.runbook import (
    carried_over,
    first_orders,
    memory_cells,
    next_orders,
    starting_at,
)
from aepo.domain.pipeline.scaling.triggers import CpuUse

# A row that comes this share of the rows' spacing early still counts as on time.
_JITTER = 0.1
_SCHEDULED_AHEAD = 86_400.0


class DryRun:
    """Its rules count from the size that they last asked for, as they would if in charge."""

    def __init__(self, named: NamedRunbook, group: str | None = None) -> None:
        self._named, self._group, self._runbook = named, group, named.runbook
        self._memory: list[float] = []
        self._orders: Orders | None = None
        self._began = self._due = -inf
        self._facts = GroupFacts(group, (), [(-inf, -inf)])
        self._why = f"{named.name} has asked for no change."
        self._refusal = ""
        self.diagnostics: tuple[Diagnostic, ...] = ()

    def advise(self, view: View, *, worded: bool) -> Recommendation | str:
        now, snapshot = view.measures, view.snapshot
        if not is_for(self._named, self._group):
            return f"Nothing in {self._named.origin.given} is for this group."
        if self._orders is None:
            self._began, self._due = now.time - now.elapsed, 0.0
        self._bind(view)
        if self._refusal:
            return self._refusal
        if self._orders is None:
            pods = snapshot and (snapshot.desired_replicas or snapshot.replicas)
            if (size := pods or now.consumers) is None:
                return "The group's size hasn't been read, and the runbook counts from it."
            self._orders = first_orders(self._runbook, size, self._memory)
        clock, every = now.time - self._began + _JITTER * now.spacing, self._runbook.every
        if clock >= self._due:
            # The rules' own clock keeps whole periods, so that `for` and `cooldown` end on time.
            time = floor(clock / every) * every
            self._read(view, time, self._orders)
            self._due = time + every
        size, admit, paging = self._orders
        pages = tuple(text for bit, text in enumerate(self._named.pages) if paging >> bit & 1)
        return Recommendation(size, admit, (self._why,) if worded else (), pages)

    def _bind(self, view: View) -> None:
        """Again whenever partitions come or go, the CPU first shows, or the dates run out."""
        snapshot, time, known = view.snapshot, view.measures.time, self._facts
        names = tuple(it.name for it in snapshot.by_partition) if snapshot else ()
        cpu = CpuUse() if snapshot and snapshot.cpu is not None else known.cpu
        if (names, cpu) == (known.partitions, known.cpu) and time + 60 < known.spans[0][1]:
            return
        span = time - view.measures.elapsed - 60, time + _SCHEDULED_AHEAD
        self._facts = GroupFacts(self._group, names, [span], cpu, self._began)
        try:
            bound = Binding(self._named, self._facts).named
        except InvalidInputError as error:
            self._refusal = f"{error}."
            return
        self._runbook, self._refusal = starting_at(bound.runbook, self._began), ""
        self.diagnostics = bound.diagnostics
        if self._orders is None:
            self._memory = [0.0] * memory_cells(self._runbook)
        elif (names, cpu) != (known.partitions, known.cpu):
            self._memory = carried_over(self._runbook, self._memory)

    def _read(self, view: View, time: float, before: Orders) -> None:
        now, partitions, snapshot = view.measures, view.partitions or MAX_CONSUMERS, view.snapshot
        offsets = snapshot.by_partition if snapshot else ()
        reading = Reading(
            time,
            now.lag,
            now.wait,
            now.produced_per_s,
            now.consumed_per_s,
            before.consumers if now.consumers is None else now.consumers,
            now.downstream.value if now.downstream else nan,
            partitions,
            min(partitions, int(now.lag)),
            ready=snapshot.replicas if snapshot and snapshot.replicas is not None else -1,
            cpu=snapshot.cpu if snapshot and snapshot.cpu is not None else nan,
            ends=[it.end for it in offsets],
            commits=[it.commit for it in offsets],
        )
        self._orders = after = next_orders(self._runbook, reading, before, self._memory)
        changes = []
        if after.consumers != before.consumers:
            changes.append(f"went from {before.consumers} to {after.consumers} consumers")
        if after.admit != before.admit:
            changes.append(f"let in {after.admit:.0%}")
        if changes:
            self._why = (
                f"{self._named.name} {' and '.join(changes)} at a lag of {now.lag:,.0f} "
                f"and a wait of {figure(now.wait)} s."
            )
