"""What each of the pipeline's agents observes and decides."""

from typing import Any

from pydantic import Field, create_model

from aepo.adapters.environments.switch.codec import (
    FULL_SCALE,
    PipelineAction,
    PipelineObservation,
)
from aepo.adapters.schemas.base import Schema
from aepo.adapters.schemas.codec import WholeNumber
from aepo.adapters.schemas.record_codec import RecordCodec
from aepo.domain.environments.switch.agents import (
    ATTACKER,
    RISK,
    SRE,
    Attack,
    Disguise,
    RiskDecisions,
    Size,
    SreDecisions,
)


class AttackAction(Schema):
    size: WholeNumber = Field(0, ge=0, lt=len(Size))
    disguise: WholeNumber = Field(0, ge=0, lt=len(Disguise))


class AttackerObservation(PipelineObservation):
    budget_left: float = Field(ge=0, le=1)
    time_left: float = Field(ge=0, le=1)


def _defender(decisions: Any) -> RecordCodec:
    fields: dict[str, Any] = {
        name: (int, PipelineAction.model_fields[name]) for name in decisions._fields
    }
    model = create_model(decisions.__name__, __base__=Schema, **fields)
    return RecordCodec(PipelineObservation, model, decisions, FULL_SCALE)


CODECS = {
    RISK: _defender(RiskDecisions),
    SRE: _defender(SreDecisions),
    ATTACKER: RecordCodec(AttackerObservation, AttackAction, Attack, (*FULL_SCALE, 1.0, 1.0)),
}
