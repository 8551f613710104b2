"""A KEDA ScaledObject, as a runbook."""

import math

from aepo.adapters.manifests.behavior import read_behavior
from aepo.adapters.manifests.formulas import parse_formula
from aepo.adapters.manifests.keda_triggers import add_trigger, is_per_pod
from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.notes import LARGE, MAX_TRIGGERS, Notes
from aepo.adapters.manifests.workloads import Workload
from aepo.application.diagnostics import Code, Severity
from aepo.application.pipeline.binding import LEFT_OUT
from aepo.application.pipeline.runbooks import MAX_CONSUMERS, ParameterKind
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.autoscaler import Autoscaler, Formula
from aepo.domain.pipeline.scaling.hpa import SYNC_SECONDS, Behavior, Select
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.scaling.triggers import Source

_SPEC = """scaleTargetRef pollingInterval cooldownPeriod initialCooldownPeriod idleReplicaCount
minReplicaCount maxReplicaCount fallback advanced triggers"""
_ADVANCED = "horizontalPodAutoscalerConfig restoreToOriginalReplicaCount scalingModifiers"
_ANNOTATION = "autoscaling.keda.sh/"
FALLBACK_UNUSED = Code(
    "fallback-unused", "fallback is never used here, since the scaler never fails.", Severity.INFO
)
COOLDOWN_UNUSED = Code(
    "cooldown-unused",
    "cooldownPeriod does nothing here: it governs only the step down to zero.",
    Severity.INFO,
)
OVERRIDDEN = Code(
    "autoscaler-overridden", "The annotation {key} at line {line} overrides it, and is obeyed."
)


def _annotated(top: Fields, name: str, notes: Notes) -> bool:
    annotations, key = top.table("metadata").table("annotations"), _ANNOTATION + name
    if annotations.text(key, "false").lower() == "false":
        return False
    notes.diagnostics.append(OVERRIDDEN(key=key, line=annotations.line_of(key)))
    return True


def _add_triggers(spec: Fields, workload: Workload, notes: Notes) -> None:
    triggers = spec.tables("triggers")
    if not 0 < len(triggers) <= MAX_TRIGGERS:
        spec.refuse("triggers", f"must hold from 1 to {MAX_TRIGGERS} triggers")
    names = [name for it in triggers if (name := it.text("name"))]
    if len(set(names)) < len(names):
        spec.refuse("triggers", "has two of one name, so KEDA would reject it")
    for at, trigger in enumerate(triggers):
        notes.prefix = f"triggers[{at}]." if len(triggers) > 1 else ""
        add_trigger(trigger, workload, notes)
    notes.prefix = ""
    notes.refuse_if_all_left_out()


def _formula(spec: Fields, modifiers: Fields, notes: Notes) -> Formula:
    notes.known(modifiers, ("formula", "target", "activationTarget", "metricType"))
    if not (text := modifiers.text("formula")):
        if modifiers.text("target"):
            modifiers.refuse("formula", "is missing, so KEDA would reject it")
        return Formula()
    pairs = enumerate(zip(spec.tables("triggers"), notes.triggers, strict=True))
    names = {
        fields.text("name"): at
        for at, (fields, trigger) in pairs
        if fields.text("name") and trigger is not LEFT_OUT and trigger.source != Source.CPU
    }
    try:
        terms = parse_formula(text, names, len(notes.triggers))
    except InvalidInputError as error:
        modifiers.refuse("formula", str(error))
    activation, _ = modifiers.quantity("activationTarget", "0", signed=True)
    return Formula(terms, notes.target(modifiers, "target"), is_per_pod(modifiers), activation)


def _sizes(spec: Fields, notes: Notes) -> tuple[int, int, int]:
    """At rest, the least while active, and the most."""
    idle = spec.whole("idleReplicaCount", 0, 0, MAX_CONSUMERS)
    kind = None if idle else ParameterKind.LEAST
    least = notes.whole(spec, "minReplicaCount", kind, 0, 0, MAX_CONSUMERS)
    most = notes.whole(spec, "maxReplicaCount", ParameterKind.MOST, 100, 1, MAX_CONSUMERS)
    if least > most:
        spec.refuse("minReplicaCount", f"({least}) is above maxReplicaCount ({most})")
    if "idleReplicaCount" not in spec.given:
        return least, max(least, 1), most
    if idle >= least:
        spec.refuse("idleReplicaCount", "is not below minReplicaCount, so KEDA would reject it")
    return idle, least, most


def _without(behavior: Behavior, growing: bool, shrinking: bool) -> Behavior:
    up, down = (
        scaling._replace(select=Select.DISABLED) if is_off else scaling
        for scaling, is_off in ((behavior.up, growing), (behavior.down, shrinking))
    )
    return Behavior(behavior.given or growing or shrinking, up, down)


def read_scaled_object(top: Fields, workload: Workload, notes: Notes) -> Runbook:
    spec = notes.known(top.table("spec"), _SPEC.split())
    advanced = notes.known(spec.table("advanced"), _ADVANCED.split())
    config = notes.known(advanced.table("horizontalPodAutoscalerConfig"), ("name", "behavior"))
    at_rest, least, most = _sizes(spec, notes)
    _add_triggers(spec, workload, notes)
    formula = _formula(spec, advanced.table("scalingModifiers"), notes)
    if _annotated(top, "paused-replicas", notes):
        annotations = top.table("metadata").table("annotations")
        size = annotations.whole(f"{_ANNOTATION}paused-replicas", None, 0, MAX_CONSUMERS)
        return Runbook(size, size)
    if _annotated(top, "paused", notes):
        return Runbook(0, MAX_CONSUMERS)
    no_out, no_in = (_annotated(top, f"paused-scale-{way}", notes) for way in ("out", "in"))
    if no_in or _annotated(top, "force-activation", notes):
        at_rest = least
    if "fallback" in spec.given:
        notes.diagnostics.append(FALLBACK_UNUSED())
    sleeps, polling = at_rest < least, spec.whole("pollingInterval", 30, 1, LARGE)
    if sleeps and no_out:
        spec.refuse("minReplicaCount", "lets it sleep, and paused-scale-out would never wake it")
    if not sleeps and "cooldownPeriod" in spec.given:
        notes.diagnostics.append(COOLDOWN_UNUSED())
    cooldown = notes.whole(
        spec, "cooldownPeriod", ParameterKind.SECONDS if sleeps else None, 300, 0
    )
    polls = sleeps or any(it.cached or it.kafka.exclude_persistent_lag for it in notes.triggers)
    scaler = Autoscaler(
        tuple(notes.triggers),
        _without(read_behavior(config, notes), no_out, no_in),
        formula,
        least_active=least,
        polling_interval=float(polling if polls else 0),
        cooldown_period=float(cooldown),
    )
    every = math.gcd(int(SYNC_SECONDS), int(scaler.polling_interval))
    return Runbook(at_rest, most, float(every), autoscaled=True, autoscaler=scaler)
