"""What jobs work with. Each process has its own."""

from typing import NamedTuple

from aepo.application.research.episodes.environment import Catalog
from aepo.application.research.evaluation.baseline import Baseline
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.application.research.registration import Registration


class Tools(NamedTuple):
    catalog: Catalog[Registration]
    baseline: Baseline
    policies: BuiltInPolicies
