"""Looks one step ahead, and swaps an action that is predicted to crash the queue."""

from itertools import product
from typing import cast

import numpy as np

from aepo.application.arrays import Floats, Ints
from aepo.application.rail.acting import start_rail_batch
from aepo.application.rail.lag_model import RISK, LagModel, restore_lag_model
from aepo.application.research.episodes.ports import Codec
from aepo.application.research.policies.base import VETO, ArrayPolicy, BatchActor, Choices, Policy
from aepo.application.research.policies.saved import SavedPolicy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.rail.decisions import RiskDecision, Routing, Verification
from aepo.domain.environments.rail.scenario import Rules
from aepo.domain.environments.rail.task import RailTask

# The model predicts the mean, and a crash comes from the unlucky side of it.
MARGIN_IN_TYPICAL_ERRORS = 2.0

# Only these two decisions are ever swapped: who gets approved stays the policy's call.
_VERIFY_AND_ROUTING = slice(1, 3)
_ALTERNATIVES = np.array(list(product(Verification, Routing)), dtype=np.int64)


def safer_actions(signals: Floats, actions: Ints, model: LagModel, rules: Rules) -> Ints:
    """The fewest changes predicted to be safe; failing that, the lowest predicted lag."""
    limit = rules.queue.crash_lag - MARGIN_IN_TYPICAL_ERRORS * model.typical_error.item()
    doomed = np.flatnonzero(model.predict(signals, actions) > limit)
    if not len(doomed):
        return actions

    options = np.repeat(actions[doomed, None], len(_ALTERNATIVES), axis=1)
    options[..., _VERIFY_AND_ROUTING] = _ALTERNATIVES
    seen = np.repeat(signals[doomed], len(_ALTERNATIVES), axis=0)
    lags = model.predict(seen, options.reshape(len(seen), -1)).reshape(len(doomed), -1)
    changes = (options != actions[doomed, None]).sum(axis=2)
    lets_fraud_in = (
        (signals[doomed, RISK, None] > rules.fraud.high_risk_above)
        & (options[..., 0] == RiskDecision.APPROVE)
        & (options[..., 1] == Verification.SKIP_VERIFY)
    )
    best = np.lexsort((lags, changes * (lags <= limit), lags > limit, lets_fraud_in))[:, 0]

    swapped = actions.copy()
    swapped[doomed] = options[np.arange(len(doomed)), best]
    return swapped


class VetoedPolicy(ArrayPolicy):
    def __init__(self, policy: Policy, model: LagModel, codec: Codec) -> None:
        super().__init__(f"{policy.name}+veto", codec)
        self.lockstep = policy.lockstep
        self._policy = policy
        self._model = model

    def start_batch(self, task: AnyTask, seeds: Ints) -> BatchActor:
        propose = start_rail_batch(self._policy, task, seeds)
        rules = cast(RailTask, task).scenario.rules

        def act(signals: Floats, previous: Ints | None) -> Choices:
            proposed, flags = propose(signals, previous)
            actions = safer_actions(signals, proposed, self._model, rules)
            return Choices(actions, {**flags, VETO: (actions != proposed).any(axis=1)})

        return act


def behind_veto(policy: Policy, saved: SavedPolicy, name: str, codec: Codec) -> Policy:
    """The policy, checked by the lag model of the saved policy called `name`."""
    return VetoedPolicy(policy, restore_lag_model(saved, name), codec)
