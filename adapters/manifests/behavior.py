"""An autoscaler's `behavior`, which a ScaledObject passes on as it is."""

from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.notes import Notes
from aepo.application.pipeline.runbooks import ParameterKind
from aepo.domain.pipeline.scaling.hpa import Behavior, RateLimit, Scaling, Select

MAX_POLICIES = 50
# Kubernetes' own limits.
_LONGEST_WINDOW, _LONGEST_PERIOD = 3600, 1800
_WINDOW = "stabilizationWindowSeconds"


def _limit(policy: Fields, down: bool, notes: Notes) -> RateLimit:
    notes.known(policy, ("type", "value", "periodSeconds"))
    percent = policy.choice("type", ("Pods", "Percent"), "") == "Percent"
    kind = ParameterKind.THRESHOLD if percent else ParameterKind.STEP
    value = notes.whole(
        policy, "value", kind, None, 1, 2**31 - 1, 100 if percent and down else None
    )
    return RateLimit(percent, value, float(policy.whole("periodSeconds", None, 1, _LONGEST_PERIOD)))


def _scaling(behavior: Fields, key: str, default: Scaling, notes: Notes) -> Scaling:
    fields = notes.known(behavior.table(key), (_WINDOW, "policies", "selectPolicy", "tolerance"))
    if len(policies := fields.tables("policies")) > MAX_POLICIES:
        fields.refuse("policies", f"has more than {MAX_POLICIES} entries")
    usual = int(default.window)
    window = notes.whole(fields, _WINDOW, ParameterKind.SECONDS, usual, 0, _LONGEST_WINDOW)
    limits = tuple(_limit(policy, key == "scaleDown", notes) for policy in policies)
    select = Select[fields.choice("selectPolicy", ("Max", "Min", "Disabled"), "Max").upper()]
    tolerance, _ = fields.quantity("tolerance", str(default.tolerance))
    return Scaling(float(window), limits or default.limits, select, tolerance)


def read_behavior(holder: Fields, notes: Notes) -> Behavior:
    fields, usual = notes.known(holder.table("behavior"), ("scaleUp", "scaleDown")), Behavior()
    up = _scaling(fields, "scaleUp", usual.up, notes)
    return Behavior(
        "behavior" in holder.given, up, _scaling(fields, "scaleDown", usual.down, notes)
    )
