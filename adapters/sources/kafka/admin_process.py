"""Keeps the admin client in a process of its own, which is replaced when it dies or fails.

librdkafka 2.16 crashes when a group's coordinator moves during a request for its offsets, as in
a rolling restart: https://github.com/confluentinc/librdkafka/issues/5040. If it lives, its
requests to a coordinator that has restarted may time out for ever.
"""

import multiprocessing
import signal
from collections.abc import Collection, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from aepo.application.brokers.ports import BrokerReading, Moment, Stamp
from aepo.application.recordings.selection import GroupSelection
from aepo.domain.errors import AepoError

# Each request has a time-out of its own, so only a client that hangs takes this long.
_LONGEST_ANSWER_SECONDS = 600


class _ClientDiedError(AepoError):
    pass


def _serve(pipe: Connection, address: str, settings: Mapping[str, str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    from aepo.adapters.sources.kafka.admin import KafkaBrokers

    brokers = None
    with suppress(EOFError, ConnectionError):  # The parent has gone.
        while True:
            method, argument = pipe.recv()
            try:
                brokers = brokers or KafkaBrokers(address, settings)
                answer = getattr(brokers, method)(argument)
            except AepoError as error:
                answer = error
            pipe.send((answer, brokers is None or brokers.has_failed))


class BrokersProcess:
    def __init__(self, address: str, settings: Mapping[str, str]) -> None:
        self._arguments = address, settings
        self._child: tuple[BaseProcess, Connection] | None = None

    def read(self, selection: GroupSelection) -> BrokerReading:
        try:
            reading: BrokerReading = self._ask("read", selection)
        except _ClientDiedError:  # A new one finds the coordinators afresh.
            reading = self._ask("read", selection)
        return reading

    def first_since(self, moments: Collection[Moment]) -> dict[Moment, Stamp | None]:
        with suppress(_ClientDiedError):
            return dict(self._ask("first_since", moments))
        return {}

    def close(self) -> None:
        if self._child:
            (process, pipe), self._child = self._child, None
            process.kill()
            process.join()
            pipe.close()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, *self._arguments), daemon=True)
        process.start()
        theirs.close()
        return process, ours

    def _ask(self, method: str, argument: object) -> Any:
        self._child = _, pipe = self._child or self._start()
        with suppress(EOFError, ConnectionError):
            pipe.send((method, argument))
            if pipe.poll(_LONGEST_ANSWER_SECONDS):
                answer, has_failed = pipe.recv()
                if has_failed:
                    self.close()
                if isinstance(answer, AepoError):
                    raise answer
                return answer
        self.close()
        raise _ClientDiedError("Kafka's client library crashed")
