"""What is noted while one object is read: its triggers, its tunable numbers, and any doubts."""

from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches

from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.parsed_runbook import WrittenParameter
from aepo.adapters.manifests.yaml_documents import shown
from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.binding import LEFT_OUT, NOT_SIMULATED
from aepo.application.pipeline.runbooks import Metric, ParameterKind, TunableParameter
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.triggers import Trigger

LARGE = 10**15
MAX_TRIGGERS = 100
_MOST_UNKNOWN_KEYS = 10

UNKNOWN_KEY = Code(
    "unknown-key", "The key {key} at line {line} means nothing there, and is ignored{hint}."
)


@dataclass
class Notes:
    triggers: list[Trigger] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    parameters: list[WrittenParameter] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Why, for each trigger that isn't simulated."""
    prefix: str = ""
    """Tells one trigger's numbers from another's."""

    def add(self, trigger: Trigger, metric: Metric) -> None:
        self.triggers.append(trigger)
        self.metrics.append(metric)

    def leave_out(self, place: str, why: str) -> None:
        self.add(LEFT_OUT, Metric(place))
        self.left_out.append(f"{place} {why}")
        self.diagnostics.append(NOT_SIMULATED(trigger=place, why=why))

    def refuse_if_all_left_out(self) -> None:
        if len(self.left_out) == len(self.triggers):
            why = "; ".join(self.left_out[:5])
            raise InvalidInputError(f"nothing that it scales on is simulated: {why}")

    def known(self, fields: Fields, keys: Collection[str]) -> Fields:
        """The cluster drops or ignores any other key, so a slip goes unnoticed there."""
        for key in [it for it in fields.given if it not in keys][:_MOST_UNKNOWN_KEYS]:
            close = get_close_matches(str(key)[:80], keys, 1, 0.7)
            hint = f" (did you mean {close[0]}?)" if close else ""
            line = fields.line_of(key)
            self.diagnostics.append(UNKNOWN_KEY(key=shown(key), line=line, hint=hint))
        return fields

    def whole(
        self,
        fields: Fields,
        key: str,
        kind: ParameterKind | None,
        default: int | None,
        low: int,
        high: int = LARGE,
        sensible: int | None = None,
    ) -> int:
        value = fields.whole(key, default, low, high)
        if kind:
            self._note(fields, key, TunableParameter(key, kind, value, highest=sensible or high))
        return value

    def target(self, fields: Fields, key: str) -> float:
        value, unit = fields.quantity(key)
        if not 0 < value <= LARGE:
            fields.refuse(key, f"must be above 0, and at most {LARGE:,}")
        # Kubernetes keeps a target in thousandths.
        grain = unit if (value / unit).is_integer() and value / unit >= 10 else 0.001
        parameter = TunableParameter(key, ParameterKind.THRESHOLD, value, grain, LARGE)
        self._note(fields, key, parameter, unit)
        return value

    def _note(self, fields: Fields, key: str, its: TunableParameter, unit: float = 1.0) -> None:
        """Unless an alias uses the number elsewhere too."""
        if (scalar := fields.given.get(key)) and not scalar.aliased:
            name = f"{fields.path}.{key}".partition(".behavior.")[2] or self.prefix + key
            named = TunableParameter(name, its.kind, its.value, its.grain, its.highest)
            self.parameters.append(WrittenParameter(named, scalar.span, unit))
