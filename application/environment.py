"""An environment as the use cases see it, and the catalogue of them all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from aepo.application.briefing import Briefing
from aepo.application.operation import Operation
from aepo.application.ports import Codec
from aepo.domain.errors import InvalidInputError
from aepo.domain.task import AnyTask, Campaign


def refuse_options(task: AnyTask, options: Mapping[str, Any]) -> AnyTask:
    raise InvalidInputError(f"unknown option {next(iter(options))!r} for {task.env}")


@dataclass(frozen=True)
class Environment:
    name: str
    summary: str
    tasks: tuple[AnyTask, ...]
    codec: Codec
    heuristic: Callable[[AnyTask], Callable[[Any], Any]]
    """Given the task, makes one episode's function from observation to action."""
    other_baselines: Mapping[str, Callable[[AnyTask], Callable[[Any], Any]]] = field(
        default_factory=dict
    )
    """More rules like the heuristic, each a policy by its name."""
    configure: Callable[[AnyTask, Mapping[str, Any]], AnyTask] = refuse_options
    """Applies a task's options: the inverse of `Task.options`."""
    campaign: Campaign | None = None
    compiled: bool = False
    recall: str = "none"
    """What PPO is shown of its own past: a key of `policies.recall.RECALLS`."""
    reward_range: tuple[float, float] | None = None
    """The least and most that a step can earn, for the server's schemas."""
    briefing: Briefing | None = None
    """Its prompt and reply parser. Without one, a model is told only the summary and schemas."""
    operations: tuple[Operation, ...] = ()
    """Its own routes and MCP tools, beyond those that every environment has."""
    ppo_settings: Mapping[str, float] = field(default_factory=dict)
    """Where its defaults differ from the rail's."""
    legend: Mapping[str, Any] = field(default_factory=dict)
    """What the console needs to know beyond the schemas, as JSON values."""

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


class Catalog:
    def __init__(self, environments: Iterable[Environment]) -> None:
        self._by_name = {environment.name: environment for environment in environments}

    def __iter__(self) -> Iterator[Environment]:
        return iter(self._by_name.values())

    def named(self, name: str) -> Environment:
        if name not in self._by_name:
            names = ", ".join(self._by_name)
            raise InvalidInputError(f"unknown environment {name!r}: choose from {names}")
        return self._by_name[name]
