"""Joins the rail's advisor and readers into what its registration offers."""

from functools import partial
from pathlib import Path

from aepo.adapters.environments.rail.advice_wording import RailWording
from aepo.adapters.environments.rail.telemetry.mapping_draft import draft_mapping
from aepo.adapters.environments.rail.telemetry.opening import EXAMPLE, follow_readings
from aepo.adapters.environments.rail.telemetry.vocabulary import VOCABULARY
from aepo.adapters.storage.policy_file import read_policy
from aepo.application.rail.lag_model import has_lag_model, restore_lag_model
from aepo.application.rail.shadow.advise import Advise
from aepo.application.research.policies.chosen import ChosenPolicy
from aepo.application.research.policies.saved import SavedPolicy
from aepo.application.research.registration import Telemetry
from aepo.domain.environments.rail.priced import ENV, PRICED_RULES


def _advisor(pretrained: Path, chosen: ChosenPolicy) -> Advise:
    """A policy with no lag model of its own borrows that of the shipped policy."""
    from aepo.adapters.environments.rail.compiled_what_if import CompiledWhatIf

    if chosen.saved and has_lag_model(chosen.saved):
        lag_model = restore_lag_model(chosen.saved, chosen.policy.name)
    else:
        lag_model = restore_lag_model(read_policy(pretrained), "pretrained")
    return Advise(chosen.policy, chosen.label, lag_model, CompiledWhatIf(PRICED_RULES))


def _policy_warnings(name: str, saved: SavedPolicy) -> tuple[str, ...]:
    warning = (
        f"{name} was trained on the classic rules, where declining honest customers costs nothing:"
        f" train with --env {ENV} for advice."
    )
    return (warning,) if saved.env != ENV else ()


def rail_telemetry(pretrained: Path) -> Telemetry:
    return Telemetry(
        vocabulary=VOCABULARY,
        example=EXAMPLE,
        advisor=partial(_advisor, pretrained),
        wording=RailWording,
        draft_mapping=draft_mapping,
        follow=follow_readings,
        policy_warnings=_policy_warnings,
    )
