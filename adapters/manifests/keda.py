"""A KEDA ScaledObject with one Kafka trigger, as a runbook."""

import math
import re
from typing import Any

from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.parsed_runbook import Edits, ParsedRunbook, Span, WrittenParameter
from aepo.adapters.manifests.yaml_documents import manifests_in
from aepo.adapters.schemas.base import quoted
from aepo.application.diagnostics import Code, Diagnostic, Severity
from aepo.application.pipeline.runbooks import (
    MAX_CONSUMERS,
    NamedRunbook,
    ParameterKind,
    TunableParameter,
)
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.autoscaler import Autoscaler
from aepo.domain.pipeline.scaling.hpa import SYNC_SECONDS, Behavior, RateLimit, Scaling, Select
from aepo.domain.pipeline.scaling.kafka_lag import KafkaScaler
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.scaling.triggers import Trigger

MAX_POLICIES = 50

_NOT_MODELLED = "would change the result, and is not modelled"
_KAFKA = ("kafka", "apache-kafka")
_LARGE = 10**15
# Kubernetes' own limits.
_LONGEST_WINDOW, _LONGEST_PERIOD = 3600, 1800

_SPEC = """scaleTargetRef pollingInterval cooldownPeriod initialCooldownPeriod idleReplicaCount
minReplicaCount maxReplicaCount fallback advanced triggers"""
_ADVANCED = "horizontalPodAutoscalerConfig restoreToOriginalReplicaCount scalingModifiers"
_TRIGGER = "type name metadata authenticationRef metricType useCachedMetrics"
_SCALER = """lagThreshold activationLagThreshold allowIdleConsumers limitToPartitionsWithLag
ensureEvenDistributionOfPartitions excludePersistentLag partitionLimitation"""
# These say how to reach the group, or matter only before its first commit.
_CONNECTION = """bootstrapServers consumerGroup topic offsetResetPolicy scaleToZeroOnInvalidOffset
version tls unsafeSsl sasl saslTokenProvider username password awsRegion awsEndpoint awsRoleArn
awsAccessKeyID awsSecretAccessKey identityOwner"""
FALLBACK_UNUSED = Code(
    "fallback-unused", "fallback is never used here, since the scaler never fails.", Severity.INFO
)
COOLDOWN_UNUSED = Code(
    "cooldown-unused",
    "cooldownPeriod does nothing here: it governs only the step down to zero.",
    Severity.INFO,
)


def _chosen(manifests: list[dict[str, Any]], wanted: str | None) -> dict[str, Any]:
    def name(manifest: dict[str, Any]) -> str:
        return Fields(manifest.get("metadata"), "metadata", {}).text("name")

    def reads_kafka(manifest: dict[str, Any]) -> bool:
        triggers = Fields(manifest.get("spec"), "spec", {}).tables("triggers")
        return any(trigger.text("type") in _KAFKA for trigger in triggers)

    found = [each for each in manifests if each.get("kind") == "ScaledObject"]
    if not found:
        kinds = {quoted(it["kind"]) for it in manifests if isinstance(it.get("kind"), str)}
        others = f", only {', '.join(sorted(kinds)[:10])}" if kinds else ""
        raise InvalidInputError(f"it holds no KEDA ScaledObject{others}")
    if wanted is None:
        fitting = [each for each in found if reads_kafka(each)] or found
    else:
        fitting = [each for each in found if name(each) == wanted]
    if len(fitting) != 1:
        names = ", ".join(quoted(name(each)) for each in (fitting or found)[:10])
        raise InvalidInputError(
            f"its ScaledObjects are {names}: choose one by adding #NAME to the file's name"
        )
    return fitting[0]


def _kafka_trigger(spec: Fields) -> Fields:
    triggers = spec.tables("triggers")
    for trigger in triggers:
        if (kind := trigger.text("type")) not in _KAFKA:
            trigger.refuse("type", f"is {quoted(kind)}: only a kafka trigger is modelled")
    if len(triggers) != 1:
        spec.refuse("triggers", f"must hold one kafka trigger, not {len(triggers)}")
    trigger = triggers[0].only(_TRIGGER.split())
    why = f"other than AverageValue {_NOT_MODELLED}"
    trigger.choice("metricType", ["AverageValue"], "AverageValue", why)
    if trigger.flag("useCachedMetrics"):
        trigger.refuse("useCachedMetrics", _NOT_MODELLED)
    metadata, connection = trigger.table("metadata"), _CONNECTION.split()
    from_environment = [key for key in metadata.given if str(key).endswith("FromEnv")]
    for key in from_environment:
        if key.removesuffix("FromEnv") not in connection:
            metadata.refuse(key, _NOT_MODELLED)
    metadata.only([*_SCALER.split(), *connection, *from_environment])
    if metadata.flag("excludePersistentLag"):
        metadata.refuse("excludePersistentLag", _NOT_MODELLED)
    if metadata.text("partitionLimitation"):
        metadata.refuse("partitionLimitation", _NOT_MODELLED)
    if metadata.flag("allowIdleConsumers") and metadata.flag("limitToPartitionsWithLag"):
        metadata.refuse("allowIdleConsumers", "and limitToPartitionsWithLag can't both be true")
    return metadata


def _tolerance(fields: Fields) -> float:
    text = fields.text("tolerance", "0.1")
    if not (quantity := re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]*)?|\.[0-9]+)(m?)", text)):
        fields.refuse("tolerance", "must be a share, such as 0.05")
    return float(quantity[1]) / (1000 if quantity[2] else 1)


class _Reader:
    def __init__(self, manifest: dict[str, Any], edits: Edits) -> None:
        self.parameters: list[WrittenParameter] = []
        self.diagnostics: list[Diagnostic] = []
        self._top = Fields(manifest, "", edits)

    def runbook(self) -> Runbook:
        self._refuse_pauses()
        spec = self._top.table("spec").only(_SPEC.split())
        metadata, advanced = _kafka_trigger(spec), spec.table("advanced").only(_ADVANCED.split())
        if advanced.table("scalingModifiers").given:
            advanced.refuse("scalingModifiers", _NOT_MODELLED)
        if "fallback" in spec.given:
            self.diagnostics.append(FALLBACK_UNUSED())
        config = advanced.table("horizontalPodAutoscalerConfig").only(("name", "behavior"))
        behavior = config.table("behavior").only(("scaleUp", "scaleDown"))
        least = self._parameter(spec, "minReplicaCount", ParameterKind.LEAST, 0, 0, MAX_CONSUMERS)
        most = self._parameter(spec, "maxReplicaCount", ParameterKind.MOST, 100, 1, MAX_CONSUMERS)
        if least > most:
            spec.refuse("minReplicaCount", f"({least}) is above maxReplicaCount ({most})")
        if spec.text("idleReplicaCount", "0") != "0":
            spec.refuse("idleReplicaCount", f"other than 0 {_NOT_MODELLED}")
        sleeps = least == 0 or "idleReplicaCount" in spec.given
        polling = spec.whole("pollingInterval", 30, 1, _LARGE)
        trigger = Trigger(
            target=float(self._parameter(metadata, "lagThreshold", ParameterKind.THRESHOLD, 10, 1)),
            activation=float(metadata.whole("activationLagThreshold", 0, 0, _LARGE)),
            kafka=KafkaScaler(
                allow_idle_consumers=metadata.flag("allowIdleConsumers"),
                limit_to_partitions_with_lag=metadata.flag("limitToPartitionsWithLag"),
                even_distribution=metadata.flag("ensureEvenDistributionOfPartitions"),
            ),
        )
        scaler = Autoscaler(
            (trigger,),
            least_active=max(least, 1),
            polling_interval=float(polling) if sleeps else 0.0,
            cooldown_period=float(
                self._parameter(
                    spec, "cooldownPeriod", ParameterKind.SECONDS if sleeps else None, 300, 0
                )
            ),
            behavior=Behavior(
                "behavior" in config.given,
                up=self._scaling(behavior, "scaleUp", Behavior().up),
                down=self._scaling(behavior, "scaleDown", Behavior().down),
            ),
        )
        if not sleeps and "cooldownPeriod" in spec.given:
            self.diagnostics.append(COOLDOWN_UNUSED())
        every = float(math.gcd(int(SYNC_SECONDS), polling)) if sleeps else SYNC_SECONDS
        return Runbook(0 if sleeps else least, most, every, autoscaled=True, autoscaler=scaler)

    def _refuse_pauses(self) -> None:
        annotations = self._top.table("metadata").table("annotations")
        for key in map(str, annotations.given):
            overrides = key.startswith(("autoscaling.keda.sh/pause", "autoscaling.keda.sh/force"))
            if overrides and annotations.text(key).lower() != "false":
                annotations.refuse(key, _NOT_MODELLED)

    def _scaling(self, behavior: Fields, key: str, default: Scaling) -> Scaling:
        fields = behavior.table(key)
        fields.only(("stabilizationWindowSeconds", "policies", "selectPolicy", "tolerance"))
        if len(policies := fields.tables("policies")) > MAX_POLICIES:
            fields.refuse("policies", f"has more than {MAX_POLICIES} entries")
        window = self._parameter(
            fields,
            "stabilizationWindowSeconds",
            ParameterKind.SECONDS,
            int(default.window),
            0,
            _LONGEST_WINDOW,
        )
        limits = []
        for policy in policies:
            policy.only(("type", "value", "periodSeconds"))
            percent = policy.choice("type", ("Pods", "Percent"), "") == "Percent"
            kind = ParameterKind.THRESHOLD if percent else ParameterKind.STEP
            sensible = 100 if percent and key == "scaleDown" else None
            value = self._parameter(policy, "value", kind, None, 1, 2**31 - 1, sensible)
            period = policy.whole("periodSeconds", None, 1, _LONGEST_PERIOD)
            limits.append(RateLimit(percent, value, float(period)))
        select = Select[fields.choice("selectPolicy", ("Max", "Min", "Disabled"), "Max").upper()]
        return Scaling(float(window), tuple(limits) or default.limits, select, _tolerance(fields))

    def _parameter(
        self,
        fields: Fields,
        key: str,
        kind: ParameterKind | None,
        default: int | None,
        low: int,
        high: int = _LARGE,
        sensible: int | None = None,
    ) -> int:
        """Reads a whole number, and notes its place unless an alias uses it elsewhere too."""
        value, scalar = fields.whole(key, default, low, high), fields.given.get(key)
        if kind and scalar and not scalar.aliased:
            name = f"{fields.path}.{key}".partition(".behavior.")[2] or key
            parameter = TunableParameter(name, kind, value, highest=sensible or high)
            self.parameters.append(WrittenParameter(parameter, scalar.span))
        return value


def read_scaled_object(text: str, name: str, wanted: str | None) -> ParsedRunbook:
    manifest = _chosen(manifests_in(text), wanted)
    reader = _Reader(manifest, {})
    named = NamedRunbook(name, reader.runbook(), diagnostics=tuple(reader.diagnostics))
    # A scalar's span takes in its anchor, tag and quotes. Only its digits are ever rewritten.
    scalars: dict[Span, Span] = {}
    parameters = []
    for parameter, (start, end), _ in reader.parameters:
        digits = re.compile(rf"(?<![\w\\]){parameter.value}(?=\s*[\"']?\s*\Z)").search(
            text, start, end
        )
        if digits:
            scalars[digits.span()] = (start, end)
            parameters.append(WrittenParameter(parameter, digits.span()))

    def reread(edits: Edits) -> Runbook:
        return _Reader(manifest, {scalars[span]: new for span, new in edits.items()}).runbook()

    return ParsedRunbook(named, tuple(parameters), reread)
