"""The library's wiring. Each environment object gets its own, and so its own audit trail."""

from dependency_injector import containers, providers

from aepo.entrypoints.core import CoreContainer, on_demand


@containers.copy(CoreContainer)
class LibraryContainer(CoreContainer):
    vector_env = providers.Factory(
        on_demand("gymnasium.vector:CompiledVectorEnv"), randomness=CoreContainer.randomness
    )
