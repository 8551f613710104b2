"""Errors whose message is written for the user."""


class AepoError(Exception):
    """The work could not be done."""


class InvalidInputError(AepoError, ValueError):
    """The caller asked for something that makes no sense. Nothing was changed."""


class EpisodeNotRunningError(AepoError, RuntimeError):
    """There is no episode to act on: it has not been reset, or it has ended."""


class BusyError(AepoError):
    """There is no room now. There may be later."""


class UnknownSessionError(AepoError):
    def __init__(self) -> None:
        super().__init__("no such session: it was closed, has expired or never existed")
