"""One environment's share of the server."""

from collections.abc import Mapping
from typing import Any

from aepo.adapters.fastapi.operations import operations_of
from aepo.adapters.fastapi.service import Service
from aepo.application.environment import Environment


class Desk:
    def __init__(self, environment: Environment, service: Service, version: str) -> None:
        self.environment, self.service, self.version = environment, service, version
        self.lobby = service.lobby
        self.operations = operations_of(environment)

    async def perform(self, name: str, key: str | None, given: object) -> Mapping[str, Any]:
        return await self.service.perform(self.environment, self.operations[name], key, given)
