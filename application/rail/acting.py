"""Any policy of the rail, acting on many rows of signals at once."""

from aepo.application.arrays import Ints
from aepo.application.research.policies.base import BatchActor, Policy, batch_actor
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.rail.signals import Signals


def start_rail_batch(policy: Policy, task: AnyTask, seeds: Ints) -> BatchActor:
    return batch_actor(policy, task, seeds, Signals._make)
