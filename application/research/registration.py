"""Everything that an environment can do. Shared code asks this, and imports no environment."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from aepo.application.arrays import Floats, Ints
from aepo.application.recordings.readings.ports import Log, TelemetrySource
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.application.recordings.readings.vocabulary import Vocabulary
from aepo.application.recordings.request import ReadRequest
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.episode import Episode
from aepo.application.research.episodes.operation import Operation
from aepo.application.research.episodes.ports import Codec
from aepo.application.research.evaluation.exploits import Family, Script
from aepo.application.research.evaluation.recorded import Publisher
from aepo.application.research.evaluation.suite import SuiteTask
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.application.research.policies.chosen import ChosenPolicy
from aepo.application.research.policies.saved import SavedPolicy
from aepo.application.research.training.method import LearningMethod, TrainingTools
from aepo.application.research.training.ports import WorldModelFitter
from aepo.application.shadow.ports import AdviceWording, Advisor
from aepo.domain.errors import InvalidInputError


class PanelReader(NamedTuple):
    """What a person is shown of an episode beyond its observation."""

    model: type[Any]
    read: Callable[[Episode], dict[str, Any]]


@dataclass(frozen=True)
class Board:
    """What the console needs beyond the schemas. Without any of it, it draws a plain board."""

    legend: Mapping[str, Any] = field(default_factory=dict)
    """Hints for drawing, as JSON values."""
    panel: PanelReader | None = None
    operations: Callable[[BuiltInPolicies, type[Any]], Sequence[Operation]] | None = None
    """Routes that help a person play, given the model of a step's request. They are never MCP
    tools, so that no language model is handed a tutor."""
    script: Path | None = None
    """A JavaScript module that draws the board. The files beside it are served with it."""


class Scenarios(NamedTuple):
    """For an environment whose `scenario` option describes a whole task."""

    examples: Mapping[str, Path]
    document_of: Callable[[Any], Mapping[str, Any]]
    """Writes a task out as a scenario."""


class OwnRanges(NamedTuple):
    """For an environment whose options take a range, and whose rules draw from it."""

    names: Collection[str]
    drawn: Callable[[Any, Ints], Mapping[str, Floats]]
    """What a task's episodes draw, given their seeds."""


@dataclass(frozen=True, kw_only=True)
class Telemetry:
    """What `aepo shadow` needs from an environment."""

    vocabulary: Vocabulary
    example: Path
    """The recording that the source `example` names."""
    advisor: Callable[[ChosenPolicy], Advisor]
    wording: Callable[[SiteUnits], AdviceWording]
    draft_mapping: Callable[[Iterable[bytes], str], str]
    """From a file's content and name, a guessed mapping as TOML, for a person to check."""
    follow: Callable[[ReadRequest, Log, bool, Path | None], AbstractContextManager[TelemetrySource]]
    """Takes whether to skip a topic's past, and the file of an earlier run's advice."""
    policy_warnings: Callable[[str, SavedPolicy], tuple[str, ...]] = lambda _name, _saved: ()
    """Reasons to distrust a trained policy on real telemetry."""


@dataclass(frozen=True, kw_only=True)
class Registration(Environment):
    """An environment, with whatever it offers beyond being played. Only `gym_id` is needed."""

    gym_id: str
    learners: tuple[LearningMethod, ...] = ()
    """What `aepo train` may use. The first is the default."""
    world_model: Callable[[Environment, TrainingTools], WorldModelFitter] | None = None
    """Fits a model of the environment into each trained policy."""
    veto: Callable[[Policy, SavedPolicy, str, Codec], Policy] | None = None
    """Puts a policy behind the world model of a saved policy, given with its name."""
    pretrained: Path | None = None
    """The shipped policy."""
    exploits: Sequence[Family | Script] = ()
    """Degenerate policies for `aepo exploits`, beyond constants, cycles and fixed schedules."""
    suite: Sequence[SuiteTask] = ()
    """Its tasks in `aepo evaluate --suite`, with their published figures."""
    scenarios: Scenarios | None = None
    own_ranges: OwnRanges | None = None
    read_files: Callable[[Mapping[str, Any]], Mapping[str, Any]] = dict
    """Puts what a file holds in place of an option that names it. The server never calls it."""
    site_task: str | None = None
    """What `aepo train --site` trains on, if the environment takes a fitted site."""
    operations: tuple[Operation, ...] = ()
    """Its own routes and MCP tools, beyond those that every environment has."""
    board: Board = field(default_factory=Board)
    publisher: Callable[[], Publisher] | None = None
    """Loads what `aepo report` draws its recorded episodes with."""
    telemetry: Callable[[], Telemetry] | None = None
    """Loads what it takes to read a real system's metrics. Most runs never need it."""

    def load_telemetry(self) -> Telemetry:
        if self.telemetry is None:
            raise InvalidInputError(f"{self.name} reads no telemetry")
        return self.telemetry()

    def learner(self, name: str | None = None) -> LearningMethod:
        """The first, unless another is named."""
        for method in self.learners:
            if name in (None, method.name):
                return method
        if not self.learners:
            raise InvalidInputError(f"no agent can be trained on {self.name}")
        names = ", ".join(method.name for method in self.learners)
        raise InvalidInputError(f"{self.name} has no {name} agent: choose from {names}")
