"""What jobs work with. Each process has its own."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from aepo.application.research.episodes.environment import Catalog
from aepo.application.research.evaluation.baseline import Baseline
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.application.research.registration import Registration

if TYPE_CHECKING:
    from aepo.application.pipeline.use_cases import UseCases


class Tools(NamedTuple):
    catalog: Catalog[Registration]
    baseline: Baseline
    policies: BuiltInPolicies
    use_cases: Callable[[], "UseCases"]
    """A loader, since they are slow to import and many servers never need them."""
