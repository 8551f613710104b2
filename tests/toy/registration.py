"""The toy's schemas and kernel, and what it can do."""

from functools import partial

from pydantic import Field

from aepo.adapters.schemas.base import Schema
from aepo.adapters.schemas.codec import WholeNumber
from aepo.adapters.schemas.record_codec import RecordCodec
from aepo.adapters.simulation.kernel import Kernel
from aepo.adapters.simulation.loading import SoloLoader, load_simulator
from aepo.application.research.episodes.environment import SameRule
from aepo.application.research.registration import Registration

from .rules import FULL_SCALE, RULES, TASKS, Staffing, staff_by_queue


class ToyObservation(Schema):
    queue: float = Field(ge=0, le=FULL_SCALE.queue, description="Customers waiting")


class ToyAction(Schema):
    counters: WholeNumber = Field(ge=0, le=2, description="Counters to open")


KERNEL = Kernel(RULES, FULL_SCALE)
TOY = Registration(
    name="toy",
    gym_id="aepo/Toy-v0",
    summary="Keep a shop's queue short with as few counters as you can.",
    tasks=TASKS,
    codec=RecordCodec(ToyObservation, ToyAction, Staffing, FULL_SCALE),
    heuristic=SameRule(staff_by_queue),
    reward_range=(0.0, 1.0),
    batch=partial(load_simulator, KERNEL),
    solo=SoloLoader(KERNEL),
)
