"""The user's own runbook, read against live rows. Nothing that it asks for is done."""

from math import floor, inf, nan

from aepo.application.pipeline.advise.goal import View
from aepo.application.pipeline.advise.outlook import Recommendation
from aepo.application.pipeline.runbooks import MAX_CONSUMERS, NamedRunbook
from aepo.application.words import figure
from aepo.domain.pipeline.control import Orders, Reading
from aepo.domain.pipeline.scaling.runbook import first_orders, memory_cells, next_orders

# A row that comes this share of the rows' spacing early still counts as on time.
_JITTER = 0.1


class DryRun:
    """Its rules count from the size that they last asked for, as they would if in charge."""

    def __init__(self, named: NamedRunbook) -> None:
        self._named = named
        self._memory = [0.0] * memory_cells(named.runbook)
        self._orders: Orders | None = None
        self._began = self._due = -inf
        self._why = f"{named.name} has asked for no change."

    def advise(self, view: View, *, worded: bool) -> Recommendation | str:
        now, runbook = view.measures, self._named.runbook
        if self._orders is None:
            if now.consumers is None:
                return "The group's size hasn't been read, and the runbook counts from it."
            self._orders = first_orders(runbook, now.consumers, self._memory)
            self._began, self._due = now.time - now.elapsed, 0.0
        clock = now.time - self._began + _JITTER * now.spacing
        if clock >= self._due:
            # The rules' own clock keeps whole periods, so that `for` and `cooldown` end on time.
            time = floor(clock / runbook.every) * runbook.every
            self._read(view, time, self._orders)
            self._due = time + runbook.every
        size, admit, paging = self._orders
        pages = tuple(text for bit, text in enumerate(self._named.pages) if paging >> bit & 1)
        return Recommendation(size, admit, (self._why,) if worded else (), pages)

    def _read(self, view: View, time: float, before: Orders) -> None:
        now, partitions = view.measures, view.partitions or MAX_CONSUMERS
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
        )
        self._orders = after = next_orders(self._named.runbook, reading, before, self._memory)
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
