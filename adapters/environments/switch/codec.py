"""The pipeline's observation and action, as people and programs read and write them."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from pydantic import ConfigDict, Field, create_model

from aepo.adapters.schemas.base import Schema
from aepo.adapters.schemas.codec import WholeNumber
from aepo.adapters.schemas.record_codec import RecordCodec
from aepo.application.arrays import Floats
from aepo.domain.environments.core.rules import decisions_of
from aepo.domain.environments.switch.dashboard import (
    MOST_CONSUMERS,
    MOST_MESSAGES,
    MOST_SECONDS,
    MOST_TIMES,
    Observation,
)
from aepo.domain.environments.switch.decisions import Decisions


class _Signal(NamedTuple):
    scale: float
    """A large but ordinary value, whose feature is 1."""
    most: float
    meaning: str


def _times(meaning: str) -> _Signal:
    return _Signal(4.0, MOST_TIMES, meaning)


def _share(meaning: str) -> _Signal:
    return _Signal(1.0, 1.0, meaning)


def _count(meaning: str) -> _Signal:
    return _Signal(32.0, MOST_CONSUMERS, meaning)


def _seconds(scale: float, meaning: str) -> _Signal:
    return _Signal(scale, MOST_SECONDS, meaning)


_SIGNALS = {
    "lag": _Signal(2.0**20, MOST_MESSAGES, "Messages produced and not yet committed"),
    "wait_s": _seconds(64.0, "How long ago the message now being committed was produced"),
    "backlog_s": _seconds(64.0, "The lag, in seconds of usual traffic"),
    "load": _times("Payments arriving, with bots and repeats, over the usual rate"),
    "produced": _times("Payments let into the queue, over the usual rate"),
    "consumed": _times("Payments committed, over the usual rate"),
    "slowdown": _times("How long a call to the bank takes, over the usual"),
    "consumers": _count("Consumers that have joined"),
    "contention": _share("The share of a message's time spent waiting for the database"),
    "shards": _Signal(4.0, 4.0, "Database shards in service"),
    "bank_errors": _share("The share of first calls to the bank that fail"),
    "repeats": _share("The share of the load that is customers trying again"),
    "risky": _share("The share of the queued payments whose risk score is above 60"),
    "challenged_away": _share("The share of the load that doesn't pass the edge's challenge"),
    "fraud": _Signal(1.0, MOST_TIMES, "Fraud reported, a minute or so late, over the usual fees"),
    "neft_batch_in_s": _seconds(2048.0, "Until NEFT's next batch"),
    "load_1m": _times("The load's mean over about a minute"),
    "load_5m": _times("The load's mean over about five minutes"),
    "slowdown_1m": _times("The slowdown's mean over about a minute"),
    "contention_1m": _share("The contention's mean over about a minute"),
    "risky_1m": _share("The risky share's mean over about a minute"),
    "strain": _times("Each consumer's time in calls to the bank, over the usual"),
    "strain_limit": _times("The strain during the latest backlog, which is the most they bear"),
    "calm_s": _seconds(512.0, "Since the last backlog"),
    "asked": _count("Consumers asked for"),
    "resized_s": _seconds(512.0, "Since that last changed"),
    "admit": _share("The share of the payments that is let in"),
    "verify_above": _Signal(128.0, 100.0, "The risk score above which a payment is verified"),
    "refuse_above": _Signal(128.0, 100.0, "The risk score above which a payment is refused"),
    "retry": _Signal(4.0, 3.0, "The retry policy last chosen"),
    "shards_asked": _Signal(4.0, 4.0, "Database shards asked for"),
    "challenge": _Signal(2.0, 2.0, "The challenge last chosen"),
    "rail": _Signal(4.0, 3.0, "The rail last chosen"),
    "partitions": _count("The topic's partitions"),
    "usual_consumers": _count("Consumers on a usual day"),
    "usual_per_s": _Signal(2.0**14, MOST_MESSAGES, "Payments a second on a usual day"),
    "usual_call_s": _seconds(1.0, "How long a call to the bank usually takes"),
    "patience_s": _seconds(32.0, "The wait at which half of the customers give up"),
}
FULL_SCALE = tuple(_SIGNALS[name].scale for name in Observation._fields)

_DECISIONS = {
    "consumers": "How to change the consumers asked for",
    "admit": "The share of the payments to let in",
    "verify": "The risk score above which to verify a payment",
    "refuse": "The risk score above which to refuse a payment",
    "retry": "How often to retry a failed call to the bank",
    "shards": "Database shards",
    "challenge": "The challenge at the edge",
    "rail": "Where eligible payments go",
}


class _Model(Schema):
    model_config = ConfigDict(defer_build=True)


def _decision(name: str, options: type[IntEnum]) -> Any:
    listed = ", ".join(f"{each.value} {each.name.lower()}" for each in options)
    described = f"{_DECISIONS[name]}: {listed}"
    return WholeNumber, Field(0, ge=0, le=len(options) - 1, description=described)


def _signal(name: str) -> Any:
    return float, Field(ge=0, le=_SIGNALS[name].most, description=_SIGNALS[name].meaning)


PipelineObservation = create_model(
    "PipelineObservation", __base__=_Model, **{name: _signal(name) for name in Observation._fields}
)
PipelineAction = create_model(
    "PipelineAction",
    __base__=_Model,
    **{
        name: _decision(name, options)
        for name, options in zip(Decisions._fields, decisions_of(Decisions), strict=True)
    },
)


class PipelineCodec(RecordCodec):
    def __init__(self) -> None:
        super().__init__(PipelineObservation, PipelineAction, Decisions, FULL_SCALE)

    @property
    def feature_limits(self) -> Floats:
        most: Floats = np.array([_SIGNALS[name].most for name in Observation._fields])
        return most / self.full_scale
