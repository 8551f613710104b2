"""Root-cause repair's typed models and codec."""

from enum import StrEnum
from functools import cache
from struct import Struct
from typing import Any, Self

import numpy as np
from pydantic import Field, StrictBool, model_validator

from aepo.adapters.schemas.sealed import Count, LazySchema, SealedCodec, Share, one_hot
from aepo.application.arrays import Features
from aepo.domain.environments.root_cause.symptoms import LOG_LINES, LOGS, SLOWEST_MS, Clue
from aepo.domain.environments.root_cause.system import COMPONENTS, MOVES, Component, Move, Verb
from aepo.domain.environments.root_cause.task import FREE_INSPECTIONS, MAX_STEPS, Symptoms, in_order

_CLUES = tuple(Clue)
_CLUE_FLAGS = {each: np.array(one_hot(each, _CLUES), np.float32).tobytes() for each in _CLUES}
_pack_component, _pack_progress = Struct("5f").pack, Struct("2f").pack
_NEED_A_TARGET = (Verb.SCALE_UP, Verb.RESTART_SERVICE)


@cache
def _log_shares(logs: tuple[str, ...]) -> bytes:
    return np.array([logs.count(line) / LOG_LINES for line in LOGS], np.float32).tobytes()


def _name_of(move: Move) -> str:
    return f"inspect_{move.target}" if move.verb is Verb.INSPECT else move.verb.value


_WHOLE_MOVES = {_name_of(move): move for move in MOVES if move.verb not in _NEED_A_TARGET}
_NAMES = map(_name_of, (*MOVES, Move(Verb.DIAGNOSE)))
ActionType = StrEnum("ActionType", {name.upper(): name for name in _NAMES})  # type: ignore[misc]


class ComponentMetrics(LazySchema):
    """Noisy readings, which don't show whether the component is a root cause."""

    latency: int = Field(ge=0, le=SLOWEST_MS, description="Milliseconds")
    error_rate: Share
    cpu_usage: float = Field(ge=0, le=100, description="Per cent")
    queue_load: Share


class RootCauseObservation(LazySchema):
    """Symptoms. The task's briefing says how trouble spreads, and what cures it."""

    metrics: dict[Component, ComponentMetrics]
    logs: list[str] = Field(description="Each line has more than one possible source")
    clues: dict[Component, Clue] = Field(description="What each one's latest inspection found")
    restoring: list[Component] = Field(description="Repairs that finish in the next step")
    diagnosis: list[Component] = Field(description="The root causes you have claimed, if any")
    step_count: Count
    inspections_remaining: Count = Field(
        description="Free ones. Later ones cost 0.1. In a blackout, 0: each costs just a step"
    )


class RootCauseAction(LazySchema):
    """An inspection, a repair, a wait or a diagnosis."""

    action_type: ActionType
    target: Component | None = Field(None, description="For scale_up and restart_service")
    root_causes: list[Component] = Field(
        [], max_length=len(COMPONENTS), description="For diagnose, which is allowed once"
    )

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        name, whole = self.action_type.value, _WHOLE_MOVES.get(self.action_type)
        if name in _NEED_A_TARGET and self.target is None:
            raise ValueError(f"target: {name} needs one")
        if name not in _NEED_A_TARGET and self.target not in (None, whole and whole.target):
            raise ValueError(f"target: {name} cannot act on {self.target}")
        if bool(self.root_causes) != (name == Verb.DIAGNOSE):
            raise ValueError("root_causes: give at least one with diagnose, and none otherwise")
        return self


class RootCauseOptions(LazySchema):
    pinned: StrictBool | None = None


class RootCauseCodec(SealedCodec):
    option_counts = (len(MOVES),)
    number_names = ("the action",)
    width = len(COMPONENTS) * (5 + len(_CLUES)) + len(LOGS) + 2
    observation_model = RootCauseObservation
    action_model = RootCauseAction

    def features(self, observation: Symptoms) -> Features:
        metrics, logs, clues, restoring, _, step, inspections = observation
        packed = bytearray()
        for each, (latency, errors, cpu, load), clue in zip(
            COMPONENTS, metrics, clues, strict=True
        ):
            packed += _pack_component(
                latency / SLOWEST_MS, errors, cpu / 100, load, each in restoring
            )
            packed += _CLUE_FLAGS[clue]
        packed += _log_shares(logs)
        packed += _pack_progress(step / MAX_STEPS, inspections / FREE_INSPECTIONS)
        return np.frombuffer(packed, np.float32)

    def observation_json(self, observation: Symptoms) -> dict[str, Any]:
        fields, names = super().observation_json(observation), [each.value for each in COMPONENTS]
        by_name = {key: dict(zip(names, fields[key], strict=True)) for key in ("metrics", "clues")}
        return fields | by_name

    def action_json(self, action: Move) -> dict[str, Any]:
        fields: dict[str, Any] = {"action_type": _name_of(action)}
        if action.target and action.verb in _NEED_A_TARGET:
            fields["target"] = action.target.value
        if action.claim:
            fields["root_causes"] = [each.value for each in in_order(action.claim)]
        return fields

    def action_from_numbers(self, numbers: tuple[int, ...], observation: Any) -> Move:
        return MOVES[numbers[0]]

    def action_from_model(self, model: RootCauseAction) -> Move:
        name = model.action_type.value
        return _WHOLE_MOVES.get(name) or Move(
            Verb(name), model.target, frozenset(model.root_causes)
        )
