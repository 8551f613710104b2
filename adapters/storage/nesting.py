"""The limit on nesting that every document of a user's is held to."""

from collections.abc import Mapping

from aepo.domain.errors import InvalidInputError

MAX_DEPTH = 32


def too_deep(name: object) -> InvalidInputError:
    return InvalidInputError(f"{name} is nested more than {MAX_DEPTH} levels deep")


def refuse_deep_nesting(document: object, name: object) -> None:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        containers = (each for each in level if isinstance(each, Mapping | list))
        level = [
            inner
            for each in containers
            for inner in (each.values() if isinstance(each, Mapping) else each)
        ]
    if level:
        raise too_deep(name)
