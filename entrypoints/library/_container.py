"""The library's wiring. Each environment object gets its own, and so its own audit trail."""

from dependency_injector import containers, providers

from aepo.entrypoints.core import CoreContainer


@containers.copy(CoreContainer)
class LibraryContainer(CoreContainer):
    callers_session = providers.Factory(CoreContainer.session, policy="python")
