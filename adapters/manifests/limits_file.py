"""The limits file, version 1: the longest wait for each pattern of group."""

from pathlib import Path

from aepo.adapters.schemas.tables import checked_table, refuse
from aepo.adapters.sources.mappings.units import seconds_in
from aepo.adapters.storage.toml_file import read_toml
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.recordings.selection import GroupSelection
from aepo.domain.errors import InvalidInputError

FORMAT_VERSION = 1
MAX_LIMITS = 2000
_ALL = "*"


def _limit(given: object, place: str) -> tuple[GroupSelection, float]:
    table = checked_table(given, ("group", "max_wait"), place)
    if missing := [key for key in ("group", "max_wait") if key not in table]:
        raise InvalidInputError(f"{place} needs {missing[0]}")
    patterns = table["group"] if isinstance(table["group"], list) else [table["group"]]
    if not (patterns and all(isinstance(it, str) and it for it in patterns)):
        refuse(f"{place}: group", 'a name or a pattern such as "pay-*", or a list', table["group"])
    try:
        return GroupSelection.of(patterns), seconds_in(table["max_wait"])
    except ValueError as error:
        raise InvalidInputError(f"{place}: max_wait: {error}") from None


def _limits(document: dict[str, object], otherwise: float | None) -> WaitLimits:
    version = document.get("version", FORMAT_VERSION)
    if type(version) is not int or version != FORMAT_VERSION:
        refuse("version", f"{FORMAT_VERSION}, the only one that this release reads", version)
    tables = checked_table(document, ("version", "limits"), "").get("limits")
    if not (tables and isinstance(tables, list)):
        raise InvalidInputError("each limit must start with [[limits]], in double brackets")
    if len(tables) > MAX_LIMITS:
        raise InvalidInputError(f"it has more than {MAX_LIMITS:,} limits")
    limits = [_limit(table, f"limit {number}") for number, table in enumerate(tables, 1)]
    for number, (groups, wait) in enumerate(limits, 1):
        if _ALL in groups.include:
            if number < len(limits):
                raise InvalidInputError(f'limit {number} is for "*", so it must be the last')
            return WaitLimits(wait, limits[:-1])
    if otherwise is None:
        raise InvalidInputError(
            'other groups would have no limit: end with one for group = "*", or give --max-wait'
        )
    return WaitLimits(otherwise, limits)


def read_limits(path: Path, otherwise: float | None) -> WaitLimits:
    """`otherwise` is for the groups that the file leaves out."""
    document = read_toml(path)
    try:
        return _limits(document, otherwise)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None
