"""The settings that an exporter or the brokers give."""

from collections.abc import Sequence

from aepo.application.pipeline import settings as keys
from aepo.application.pipeline.pods import members_per_pod
from aepo.application.pipeline.settings import Value
from aepo.application.recordings.codes import PODS_FOR_MEMBERS
from aepo.application.recordings.history import History
from aepo.domain.errors import InvalidInputError


def stated_settings(histories: Sequence[History]) -> dict[str, Value]:
    """What the exporter or the brokers said."""
    said: dict[str, str | int] = {}
    for history in histories:
        if history.protocol:
            said["group.protocol"] = history.protocol
        elif history.members is None and any(
            it.kind is PODS_FOR_MEMBERS for it in history.diagnostics
        ):
            # Exporters ask for the members in a way that only a classic group answers.
            said["group.protocol"] = "consumer"
        if history.assignor:
            said[keys.ASSIGNOR] = history.assignor
        if members := members_per_pod(history):
            said[keys.MEMBERS_PER_POD] = members
    try:
        return keys.read_settings(said)
    except InvalidInputError:  # An assignor of the group's own making.
        return keys.read_settings(said | {keys.ASSIGNOR: "even"})
