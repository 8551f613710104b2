"""The list of environments. Each also has a line in `gym_ids.py`."""

from aepo.adapters.environments.forensics.registration import FORENSICS
from aepo.adapters.environments.ledger.registration import LEDGER
from aepo.adapters.environments.on_call.registration import ON_CALL
from aepo.adapters.environments.rail.registration import PRICED_RAIL, RAIL
from aepo.adapters.environments.root_cause.registration import ROOT_CAUSE
from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.adapters.environments.triage.registration import TRIAGE
from aepo.application.research.episodes.environment import Catalog
from aepo.application.research.registration import Registration
from aepo.entrypoints.gym_ids import offer_to_gymnasium

# The first is the default for `--env`, and is served at the server's root.
ENVIRONMENTS = (RAIL, PRICED_RAIL, TRIAGE, ROOT_CAUSE, LEDGER, FORENSICS, PIPELINE, ON_CALL)
DEFAULT_ENV = ENVIRONMENTS[0].name
# The one that `aepo shadow` reads telemetry for.
TELEMETRY_ENV = PRICED_RAIL

_registered: dict[str, Registration] = {each.name: each for each in ENVIRONMENTS}
CATALOG = Catalog(_registered)


def register(environment: Registration) -> None:
    """Offers an environment to Gymnasium, to every command and to any server started later."""
    _registered[environment.name] = environment
    compiled, text = environment.batch is not None, environment.toolbox is not None
    offer_to_gymnasium(environment.name, environment.gym_id, compiled, text)
