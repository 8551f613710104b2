"""One environment's share of the server."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import jsonref

from aepo.adapters.schemas.base import Message
from aepo.adapters.schemas.tools import arguments_schema
from aepo.adapters.server.grading import Grading
from aepo.adapters.server.operations import operations_of
from aepo.adapters.server.service import Service
from aepo.application.research.registration import Registration


def _self_contained(model: type[Any]) -> dict[str, Any]:
    """Some MCP clients don't follow a `$ref`, and then send the object as a string."""
    schema = jsonref.replace_refs(model.model_json_schema(), proxies=False, merge_props=True)
    return {key: value for key, value in schema.items() if key != "$defs"}


class ServedEnvironment:
    def __init__(
        self,
        environment: Registration,
        service: Service,
        version: str,
        grading: Grading | None = None,
    ) -> None:
        self.environment, self.service, self.version = environment, service, version
        self.pool = service.pool
        self.operations = operations_of(environment)
        toolbox = environment.toolbox
        self.named_tools = {tool.name: tool for tool in toolbox.tools} if toolbox else {}
        if grading:
            self.operations = grading.operations(self.operations)

    @cached_property
    def tools(self) -> list[dict[str, Any]]:
        """The operations, as MCP lists them."""
        named = [
            {
                "name": tool.name,
                "description": tool.description,
                "inputSchema": arguments_schema(tool),
            }
            for tool in self.named_tools.values()
        ]
        return named + [
            {
                "name": operation.name,
                "description": operation.summary,
                "inputSchema": _self_contained(operation.request_model or Message),
            }
            for operation in self.operations.values()
            # The named tools take the place of these.
            if not (named and operation.name in ("step", "state", "render"))
        ]

    async def perform(self, name: str, key: str | None, given: object) -> Mapping[str, Any]:
        return await self.service.perform(self.environment, self.operations[name], key, given)
