"""The audit trail port: one JSON line for each reset, step and close."""

import json
import os
import weakref
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from aepo.adapters.storage.appender import Appender
from aepo.application.research.episodes.environment import Catalog, Environment
from aepo.application.research.episodes.episode import Episode, NoAuditTrail
from aepo.application.research.episodes.ports import JsonCodec
from aepo.application.research.episodes.replay import closing_facts, opening_facts, step_facts
from aepo.domain.errors import InvalidInputError

FORMAT_VERSION = 1

_OPENING = b'{"version": '


def _line(event: str, episode: Episode, facts: dict[str, Any]) -> bytes:
    setting = episode.setting
    record = {
        "version": FORMAT_VERSION,
        "episode_id": setting.id,
        **({"episode_key": setting.key} if setting.key else {}),
        "seed": setting.seed,
        "policy": setting.policy,
        **facts,
        "event": event,
        "time": datetime.now(UTC).isoformat().replace("+00:00", "Z"),
    }
    return json.dumps(record, default=repr).encode() + b"\n"


class JsonLinesAuditTrail:
    """Only ever appends, a whole line at a time, so that processes can share a file."""

    def __init__(self, path: str | os.PathLike[str], catalog: Catalog[Environment]) -> None:
        try:
            self._appender = Appender(Path(path), _OPENING, sync=False)
        except OSError as error:
            raise InvalidInputError(f"cannot write to {path}: {error.strerror}") from None
        weakref.finalize(self, self._appender.close)
        self._catalog = catalog

    def __reduce__(self) -> tuple[type[NoAuditTrail], tuple[()]]:
        # A copied environment plays what-ifs, which are no part of the record.
        return NoAuditTrail, ()

    def opened(self, episode: Episode) -> None:
        task = episode.setting.task
        facts = opening_facts(episode, self._codec(episode))
        case = {"env": task.env, "task": task.name, "options": task.options()}
        self._appender.append(_line("reset", episode, case | facts))

    def stepped(self, episode: Episode, action: Any, flags: Sequence[str]) -> None:
        codec = self._codec(episode)
        choice = {"action": codec.action_json(action), "flags": list(flags)}
        lines = _line("step", episode, choice | step_facts(episode, codec))
        if episode.done:
            lines += _line("close", episode, closing_facts(episode))
        self._appender.append(lines)

    def closed(self, episode: Episode) -> None:
        """Its line went with the last step's, so that a full disk can't come between the two."""

    def _codec(self, episode: Episode) -> JsonCodec:
        return self._catalog.named(episode.setting.task.env).codec
