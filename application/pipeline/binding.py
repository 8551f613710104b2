"""Shows a runbook its group: which partitions each trigger sees, the dates, and the CPU."""

from collections.abc import Sequence
from dataclasses import replace
from math import nan

from aepo.application.diagnostics import Code, Diagnostic, Severity
from aepo.application.pipeline.group_facts import GroupFacts
from aepo.application.pipeline.runbooks import Metric, NamedRunbook, TunableRunbook
from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.exporters import GroupCatalog, GroupNames
from aepo.domain.pipeline.monitoring.waits import TopicPartition
from aepo.domain.pipeline.scaling.autoscaler import scrape_all, served
from aepo.domain.pipeline.scaling.queries import NO_QUERY, lower_query
from aepo.domain.pipeline.scaling.runbook import Runbook, first_orders, memory_cells
from aepo.domain.pipeline.scaling.triggers import Source, Trigger
from aepo.domain.promql.syntax import Aggregate, Binary

LEFT_OUT = Trigger(Source.CRON)
"""A schedule that is never on asks for no pods."""

NOT_SIMULATED = Code(
    "trigger-not-simulated",
    "Left out {trigger}, which {why}. It can only add pods, so the real group may cost more than "
    "this, and wait less.",
)
NOTHING_TO_SCALE_ON = Code("nothing-to-scale-on", "{subject}: {trigger} {why}")
TOPICS_UNKNOWN = Code(
    "topics-not-recorded",
    "The recording doesn't tell {topics:list} apart, so each is taken to have an equal part of the "
    "partitions. Record each partition's offsets to do better.",
)
NEVER_SLEEPS = Code(
    "markers-keep-it-active",
    "It never goes to zero: transactions' markers leave a lag of {lag:figure}, which keeps a "
    "trigger active. Raise the activation threshold to let it.",
    Severity.INFO,
)
MANY_SERIES = Code(
    "query-gives-many-series",
    "The query of {trigger} gives {series:count result}, which KEDA takes for a failure, and so "
    "it is played. Put it inside sum() or max().",
)


class Binding:
    """Made once for a runbook and a group. It then serves that runbook with any numbers."""

    def __init__(self, named: NamedRunbook, facts: GroupFacts) -> None:
        self._facts, self._said = facts, list[Diagnostic]()
        topics = {it.topic for it in facts.partitions}
        # One that the user paired, or that no recording names, is taken to mean this group.
        self._group = None if named.origin.paired_with else facts.name
        strange = named.origin.paired_with and not topics & set(named.origin.topics)
        self._partitions = list(facts.partitions)
        if strange or not any(topics):
            self._partitions = self._dealt(named)
        pairs = zip(named.runbook.autoscaler.triggers, named.metrics, strict=False)
        made = [(metric, self._bound(trigger, metric)) for trigger, metric in pairs]
        lost = [(metric.place, it) for metric, it in made if isinstance(it, str)]
        self._triggers = [LEFT_OUT if isinstance(it, str) else it for _, it in made]
        in_formula = named.runbook.autoscaler.formula.terms and any(
            m.about_kafka for m, it in made if isinstance(it, str)
        )
        if lost and (in_formula or all(it is LEFT_OUT for it in self._triggers)):
            raise NOTHING_TO_SCALE_ON.error(named.origin.file, trigger=lost[0][0], why=lost[0][1])
        self._said += [NOT_SIMULATED(trigger=place, why=why) for place, why in lost]
        # Nothing that is simulated would wake a group that has only CPU left.
        self._sleeps = any(it is not LEFT_OUT and it.source != Source.CPU for it in self._triggers)
        if self._sleeps and self._is_active_at_rest(self.applied(named.runbook)):
            self._sleeps = False
            self._said.append(NEVER_SLEEPS(lag=sum(facts.markers)))
        said = (*named.diagnostics, *self._said)
        self.named = replace(named, runbook=self.applied(named.runbook), diagnostics=said)

    def _is_active_at_rest(self, runbook: Runbook) -> bool:
        """The model has no transactions' markers, whose lag stays when all the work is done."""
        ends = self._facts.markers
        if not any(ends) or runbook.least == runbook.autoscaler.least_active:
            return False
        idle = Reading(0, sum(ends), 0, 0, 0, 1, 0, len(ends), 0, 1, 0, nan, ends, [0] * len(ends))
        first_orders(runbook, 1, memory := [0.0] * memory_cells(runbook))
        scrape_all(runbook.autoscaler, idle, memory)
        return served(runbook.autoscaler, idle, True, memory)[1]

    def applied(self, runbook: Runbook) -> Runbook:
        if not self._triggers:
            return runbook
        scaler = runbook.autoscaler
        triggers = tuple(
            LEFT_OUT
            if bound is LEFT_OUT
            else bound._replace(
                target=new.target, schedule=bound.schedule._replace(replicas=new.schedule.replicas)
            )
            for bound, new in zip(self._triggers, scaler.triggers, strict=True)
        )
        least = runbook.least if self._sleeps else scaler.least_active
        return runbook._replace(least=least, autoscaler=scaler._replace(triggers=triggers))

    def _dealt(self, named: NamedRunbook) -> list[TopicPartition]:
        """Names for partitions that have none: those of the topics that the triggers name."""
        count = len(self._facts.partitions)
        apart = {it.topics for it in named.metrics if it.topics}
        topics = named.origin.topics
        if len(apart) < 2 or count < len(topics):
            return [TopicPartition(None, at) for at in range(count)]
        self._said.append(TOPICS_UNKNOWN(topics=topics[:10]))
        owners = [topics[at * len(topics) // count] for at in range(count)]
        return [TopicPartition(it, at - owners.index(it)) for at, it in enumerate(owners)]

    def _bound(self, trigger: Trigger, metric: Metric) -> Trigger | str:
        """Or else why it can't be played."""
        if trigger.source == Source.KAFKA:
            return self._kafka(trigger, metric)
        if trigger.source == Source.QUERY:
            return self._query(trigger, metric)
        if trigger.source == Source.CPU:
            if not (cpu := self._facts.cpu):
                return "needs the pods' CPU, and the recording has no cpu measure"
            return trigger._replace(cpu=cpu._replace(request=trigger.cpu.request))
        if not metric.timetable:
            return LEFT_OUT
        edges, done = [], 0.0
        for first, last in self._facts.spans:
            edges += [it for on in metric.timetable.windows(max(first, done), last) for it in on]
            done = max(done, last)
        return trigger._replace(schedule=trigger.schedule._replace(edges=tuple(edges)))

    def _kafka(self, trigger: Trigger, metric: Metric) -> Trigger | str:
        if self._group and metric.groups and self._group not in metric.groups:
            return f"reads another group, {metric.groups[0]}"
        seen = tuple(
            at
            for at, (topic, number) in enumerate(self._partitions)
            if (not topic or not metric.topics or topic in metric.topics)
            and (not metric.partitions or any(number in it for it in metric.partitions))
        )
        if self._partitions and not seen:
            return self._unrecorded(metric)
        return trigger._replace(kafka=trigger.kafka._replace(partitions=seen))

    def _query(self, trigger: Trigger, metric: Metric) -> Trigger | str:
        assert metric.query is not None
        partitions = [(it.topic or "", it.partition) for it in self._partitions] or [("", 0)]
        catalog = GroupCatalog(GroupNames(self._group, partitions))
        query = lower_query(metric.query, catalog, self._facts.began)
        if catalog.unmatched and not catalog.sources:
            return self._unrecorded(metric)
        if catalog.unmatched:
            part = f"a part of {metric.place}"
            self._said.append(NOT_SIMULATED(trigger=part, why="selects nothing of this group"))
        expr, series = metric.query, len(query.program.results)
        filters = isinstance(expr, Binary) and expr.op not in "+-*/%^"
        picks = isinstance(expr, Aggregate) and expr.name in ("topk", "bottomk")
        if series > 1 and not (filters or picks):
            self._said.append(MANY_SERIES(trigger=metric.place, series=series))
            return trigger._replace(query=NO_QUERY, if_empty=nan)
        return trigger._replace(query=query)

    def _unrecorded(self, metric: Metric) -> str:
        recorded = sorted({it.topic for it in self._partitions if it.topic})
        named = ", ".join((metric.topics or metric.groups)[:5]) or "partitions"
        has = f" (it has {', '.join(recorded[:5])})" if recorded else ""
        return f"reads {named}, which this group's recording lacks{has}"


class BoundFile:
    """A file to be tuned, as it would act on one group."""

    def __init__(self, file: TunableRunbook, binding: Binding) -> None:
        self._file, self._binding = file, binding
        self.named, self.parameters = binding.named, file.parameters

    def rewritten(self, values: Sequence[float]) -> str:
        return self._file.rewritten(values)

    def with_values(self, values: Sequence[float]) -> Runbook:
        return self._binding.applied(self._file.with_values(values))
