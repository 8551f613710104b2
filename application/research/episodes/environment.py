"""An environment as the use cases see it, and the catalogue of them all."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

from aepo.application.research.episodes.briefing import Briefing
from aepo.application.research.episodes.ports import Codec, JsonCodec
from aepo.application.research.episodes.simulator import Simulator
from aepo.application.research.episodes.solo import SoloSource
from aepo.domain.environments.core.task import AnyTask, Campaign
from aepo.domain.environments.core.tools import Toolbox
from aepo.domain.errors import InvalidInputError


def refuse_options(task: AnyTask, options: Mapping[str, Any]) -> AnyTask:
    raise InvalidInputError(f"unknown option {next(iter(options))!r} for {task.env}")


Rule = Callable[[Any], Any]
"""One episode's function from an observation to an action."""


@dataclass(frozen=True, kw_only=True)
class Environment:
    """All that it takes to play an environment. `Registration` adds what else it can do."""

    name: str
    summary: str
    tasks: tuple[AnyTask, ...]
    codec: JsonCodec
    """A whole `Codec`, unless there is a toolbox."""
    toolbox: Toolbox | None = None
    """Makes it an environment of text and tools, which has no features and no numbered options."""
    heuristic: Callable[[AnyTask], Rule]
    """The built-in baseline. It is made afresh for each episode."""
    idle: Any = None
    """What nobody does, which plays out an episode that is left. Without it, the rest earns 0."""
    other_baselines: Mapping[str, Callable[[AnyTask], Rule]] = field(default_factory=dict)
    """More rules like the heuristic, each a policy by its name."""
    configure: Callable[[AnyTask, Mapping[str, Any]], AnyTask] = refuse_options
    """Applies a task's options: the inverse of `Task.options`."""
    campaign: Campaign | None = None
    """The curriculum that adaptive play follows, if there is one."""
    batch: Callable[[], Simulator] | None = None
    """Loads the compiled rules, which play many episodes at once. Loading may take seconds."""
    solo: SoloSource | None = None
    """The compiled rules for one Gymnasium environment, which is otherwise interpreted."""
    case_bytes: Callable[[Any], int] | None = None
    """About how much memory an episode of a task holds, if options can make that megabytes."""
    reward_range: tuple[float, float] | None = None
    """The least and most that a step can earn, for the server's schemas."""
    briefing: Briefing | None = None
    """Its prompt and reply parser. Without one, a model is told only the summary and schemas."""
    trained_only_by_name: tuple[str, ...] = ()
    """Tasks that training leaves out unless one is named, since their rules and rewards differ."""
    held_out: tuple[str, ...] = ()
    """Tasks that a trained policy is scored on, but that PPO and datasets take only by name."""

    @property
    def training_tasks(self) -> list[AnyTask]:
        return [task for task in self.tasks if task.name not in self.trained_only_by_name]

    @property
    def numeric(self) -> Codec:
        if self.toolbox:
            raise InvalidInputError(
                f"{self.name} is played in text, through tools: it has no features or numbers"
            )
        return cast(Codec, self.codec)

    def simulator(self) -> Simulator:
        if self.batch is None:
            raise InvalidInputError(f"this needs compiled rules, and {self.name} has none")
        return self.batch()

    def task(self, name: object = None, options: Mapping[str, Any] | None = None) -> AnyTask:
        """The first task, unless another is named. Options may describe one with its own name."""
        named = next((task for task in self.tasks if task.name == name), None)
        task = named or self.tasks[0]
        if options:
            task = self.configure(task, options)
        if name is None or task.name == name:
            return task
        if named:
            raise InvalidInputError(f"name the task {name} or describe {task.name}, not both")
        names = ", ".join(task.name for task in self.tasks)
        raise InvalidInputError(f"unknown task {name!r} for {self.name}: choose from {names}")


Entry = TypeVar("Entry", bound=Environment, covariant=True)


class Catalog(Generic[Entry]):
    """The environments by name. It sees whatever is later added to the mapping it was given."""

    def __init__(self, by_name: Mapping[str, Entry]) -> None:
        self._by_name = by_name

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._by_name.values())

    def named(self, name: str) -> Entry:
        if name not in self._by_name:
            names = ", ".join(self._by_name)
            raise InvalidInputError(f"unknown environment {name!r}: choose from {names}")
        return self._by_name[name]


@dataclass(frozen=True)
class SameRule:
    """A baseline that needs neither the task nor a memory. Unlike a lambda, it can be pickled."""

    rule: Rule

    def __call__(self, _task: AnyTask) -> Rule:
        return self.rule
