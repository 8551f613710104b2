"""A policy that a user picked to advise with."""

from typing import NamedTuple

from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.saved import SavedPolicy


class ChosenPolicy(NamedTuple):
    policy: Policy
    label: str
    """Its name and, if it was trained, a short hash that tells one training from another."""
    saved: SavedPolicy | None = None
    warnings: tuple[str, ...] = ()
