"""Tells a wrong configuration, which ends a run, from trouble, which is waited out."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from aepo.application.recordings.readings.ports import Log
from aepo.domain.errors import AepoError, InvalidInputError


class RefusedError(AepoError):
    """The other side turned down our address, login or request, as it would a wrong one."""


@dataclass
class Troubles:
    """The errors of one source or sink.

    A refusal ends the run only if nothing has worked yet. Once something has, the configuration
    is known to be right, and every error is logged once and left to be tried again.
    """

    log: Log
    subject: str
    has_worked: bool = field(default=False, init=False)
    _reported: set[object] = field(default_factory=set, init=False)

    def note(self, error: AepoError, kind: Hashable = None) -> None:
        """Errors of one `kind` are the same trouble, however their words differ."""
        if not self.has_worked and isinstance(error, InvalidInputError | RefusedError):
            raise error
        if (trouble := (type(error), kind)) not in self._reported:
            self._reported.add(trouble)
            self.log.warning(f"waiting for {self.subject}: {error}")

    def worked(self) -> None:
        if self._reported:
            self.log.info(f"no longer waiting for {self.subject}")
        self.has_worked = True
        self._reported.clear()
