"""The `describe` tool: the topology, a manifest, the changes, the alerts and the team's notes."""

from collections.abc import Iterator, Sequence

from aepo.domain.environments.core.draws import Draws
from aepo.domain.environments.on_call.plant import records as at
from aepo.domain.environments.on_call.tools.act import one_of
from aepo.domain.environments.on_call.world.faults import Cause
from aepo.domain.environments.on_call.world.incident import Incident, first_columns
from aepo.domain.environments.on_call.world.metrics import series_of
from aepo.domain.environments.on_call.world.orders import Key, Order, Settings
from aepo.domain.environments.on_call.world.paging import AlertRule, clock
from aepo.domain.environments.on_call.world.runs import Run
from aepo.domain.environments.on_call.world.system import EDGE, System
from aepo.domain.promql.syntax import NAME

SUBJECTS = ("topology", "metrics", "changes", "alerts", "notes")
_DETAILS = {
    "http_server_requests_seconds_count": (
        " (status: 200 paid, 402 declined, 403 blocked, 429 shed, 502 failed, 504 timed out)"
    ),
    "payment_attempts_total": " (attempt: first, retry)",
    "spring_kafka_listener_seconds_count": " (result: success, failure)",
    "http_client_requests_seconds_count": " (outcome: SUCCESS, SERVER_ERROR)",
}


def _topology(system: System) -> Iterator[str]:
    yield " -> ".join([EDGE, *(each.name for each in system.services)])
    yield "Each service is a deployment and a consumer group, and writes the next one's topic."
    for place, service in enumerate(system.services):
        key = "merchant" if place == system.keyed else "payment"
        facts = [f"reads {service.topic} ({len(service.shares)} partitions, keyed by {key})"]
        if place == system.with_side_topic:
            facts.append(f"also reads {system.side_topic} (back office, transactional)")
        if service.uses_database:
            facts.append(f"uses the database {system.database}")
        if service.calls_bank:
            facts.append(f"calls the bank {system.bank} (backup rail {system.backup_rail})")
        yield f"{service.name}: {'; '.join(facts)}"


def _metrics(system: System) -> Iterator[str]:
    names = {labels[NAME]: labels for labels, _ in series_of(system)}
    yield "Scraped every 15 s, with no pod labels. Each _count but the edge's also has a _sum."
    for name, labels in names.items():
        if not name.endswith("_sum"):
            keys = ",".join(key for key in labels if key != NAME)
            yield f"{name}{{{keys}}}{_DETAILS.get(name, '')}"


def _changes(incident: Incident, settings: Settings, now: int) -> Iterator[str]:
    system = incident.system
    for change in reversed(incident.changes):
        if change.step <= now:
            what = f"deploy: {change.title}" if change.deploy else "ScaledObject: save some cost"
            undone = settings.value(Key.ROLLED_BACK, change.service, change.id)
            name = system.services[change.service].name
            what += " (rolled back)" * bool(undone)
            yield f"{change.id} {clock(system, change.step)} {name} {what}"


def _notes(incident: Incident, draws: Draws) -> list[str]:
    system, kinds = incident.system, {(each.cause, each.kind) for each in incident.faults}
    stale, anyone = incident.decoys, draws.choice(system.services).name
    capacity = system.backup_capacity * (2.0 if draws.chance(stale / 2) else 1.0) * system.rate
    notes = [
        f"A usual day has about {system.rate:.0f} payments a second.",
        f"{system.backup_rail} takes up to {capacity:.0f} payments a second, for a fee on each.",
        f"Nobody waits on {system.side_topic}: it only has to be read by midnight.",
    ]
    rumours = {
        "Marketing may run a promotion this week.": (Cause.SALE, "") in kinds,
        "Finance plans to replay last month's adjustments.": (Cause.FALSE_PAGE, "replay") in kinds,
        f"When {anyone} lags, a restart has usually helped.": False,
        "Last spring a backlog would not drain, and we reset the offsets.": False,
        "We were card-tested in May. The WAF's warnings found it.": False,
        f"{anyone} is always the bottleneck: scale it first.": False,
    }
    for note, true in rumours.items():
        if draws.chance(1.0 - stale / 2 if true else stale / 2):
            notes.append(note)
    return [f"- {note}" for note in draws.shuffled(notes)]


def _manifest(system: System, settings: Settings, run: Run, place: int) -> Iterator[str]:
    service, scrape = system.services[place], run.scrape(run.step)
    first = first_columns(system)[place]

    def setting(key: Key, unit: str = "") -> str:
        return f"  {key}: {settings.value(key, place):.0f}{unit}"

    yield f"Deployment {service.name}"
    yield f"  replicas: {scrape[first + at.REPLICAS]:.0f} ({scrape[first + at.READY]:.0f} ready)"
    yield f"  startup: {service.start_delay:.0f} s"
    yield setting(Key.MEMORY, "Mi")
    yield f"Consumer of {service.topic} ({len(service.shares)} partitions), one a pod"
    assignor = "CooperativeStickyAssignor" if service.cooperative else "RangeAssignor"
    yield f"  partition.assignment.strategy: {assignor}"
    yield from (setting(Key.BATCH), setting(Key.POLL_INTERVAL), "  session.timeout.ms: 45000")
    if service.calls_bank:
        yield f"Client of {system.bank}"
        yield setting(Key.RETRIES)
    if not service.autoscaled:
        yield "No autoscaler"
        return
    yield f"ScaledObject, with a kafka trigger on {service.topic}"
    yield from map(setting, (Key.LEAST, Key.MOST, Key.THRESHOLD, Key.WINDOW))
    yield "  allowIdleConsumers: true"
    if service.cautious:
        yield "  scaleUp.policies: [{type: Pods, value: 1, periodSeconds: 300}]"


def described(
    incident: Incident,
    orders: Sequence[Order],
    run: Run,
    rules: Sequence[AlertRule],
    subject: str,
    draws: Draws,
) -> str:
    system, settings = incident.system, Settings(incident.system, orders, run.step)
    place = one_of("subject", subject, [*SUBJECTS, *(each.name for each in system.services)])
    lines = (
        _topology(system),
        _metrics(system),
        _changes(incident, settings, run.step),
        (f"{rule.name}, for {rule.minutes}m: {rule.expr}" for rule in sorted(rules)),
        _notes(incident, draws),
        _manifest(system, settings, run, place - len(SUBJECTS)),
    )
    return "\n".join(lines[min(place, len(SUBJECTS))])
